#include "choose/decision.hpp"

#include "choose/bucketing.hpp"
#include "choose/buffers.hpp"
#include "choose/candidates.hpp"
#include "choose/tiling.hpp"

namespace einloom::detail {
namespace {

// Fitted on Zen 5. A search for a tile takes some 20,000 cycles, and must stay a small part of the
// work, so a small step has one, and a large one more for candidates that are nearly the best.
constexpr double cycles_per_search = 1e6;
constexpr double small_products = 1e6;
constexpr double large_slack = 1.7;

Scheme copy_scheme(const Nest& nest, const Target& target) {
  Scheme scheme({.swaps = false, .lane_group = column_group, .packed = {}, .copies = true}, nest,
                target);
  price_moves(scheme, whole_extents(nest), target.machine);
  return scheme;
}

Decision search(const Nest& nest, const Target& target) {
  const Nest exchanged = swapped(nest);
  const std::uint32_t seed = target.overrides.seed;
  const double slack = seed != 0 ? endless : nest.products() < small_products ? 1 : large_slack;
  const Candidates candidates = candidates_for(nest, exchanged, target, slack);
  EINLOOM_INVARIANT(!candidates.empty());
  const auto tiled = [&](int index) {
    const SchemeChoice& choice = candidates[index].scheme;
    return decide_tiling(Scheme(choice, choice.swaps ? exchanged : nest, target), target);
  };
  Decision best = tiled(static_cast<int>(seed / 2 % candidates.size()));
  const double least = candidates[0].cycles;
  for (int index = 1; seed == 0 && index < candidates.size(); ++index) {
    if (index * cycles_per_search > least || candidates[index].cycles > slack * least) break;
    if (const Decision other = tiled(index); other.tiling.score < best.tiling.score) best = other;
  }
  return best;
}

/// The decision for the nest's bucket, if it has one and that decision fits the nest itself.
std::optional<Decision> borrowed(const Nest& nest, const Target& target) {
  std::optional<Nest> other = bucketed_nest(nest);
  if (!other) return std::nullopt;
  Decision decision =
      target.memo != nullptr ? target.memo->find(*other, target, search) : search(*other, target);
  Chunks& chunks = decision.tiling.chunks;
  for (int index = 0; index < chunks.size(); ++index)
    chunks[index] = std::min(chunks[index], nest.axes[index].extent);
  if (decision.scheme.swaps) other = swapped(nest);
  const Scheme scheme(decision.scheme, decision.scheme.swaps ? *other : nest, target);
  CostModel(scheme, target).evaluate(decision.tiling);
  if (!decision.tiling.fits || ragged_axes(nest, chunks) > max_ragged_axes) return std::nullopt;
  return decision;
}

}  // namespace

bool is_plain_copy(const Nest& nest) {
  const Descriptor& from = nest.descriptors[side_b];
  const Descriptor& to = nest.descriptors[side_c];
  return !nest.has_a && nest.extent[summand_group] == 1 && !from.conjugated &&
         from.stored != DType::boolean && same_bits(from.stored, from.via) &&
         same_bits(from.stored, to.via) && same_bits(from.stored, to.stored);
}

Decision decide_tiling(Scheme scheme, const Target& target) {
  Tiling tiling = choose_tiling(scheme, target);
  if (tiling.cycles > cycles_per_search && !scheme.copies) {
    price_moves(scheme, tiling.chunks, target.machine);
    CostModel(scheme, target).evaluate(tiling);
  }
  return {scheme, tiling};
}

Decision decide(const Nest& nest, const Target& target, bool may_copy) {
  if (may_copy && is_plain_copy(nest)) return decide_tiling(copy_scheme(nest, target), target);
  const Overrides& overrides = target.overrides;
  const bool is_forced = overrides.strategy || overrides.seed != 0;
  const std::optional<Decision> decision = is_forced ? std::nullopt : borrowed(nest, target);
  return decision ? *decision : search(nest, target);
}

double estimate_cycles(const Nest& nest, const Target& target) {
  if (!is_plain_copy(nest)) return candidates_for(nest, swapped(nest), target, 1)[0].cycles;
  return CostModel(copy_scheme(nest, target), target).untiled_cycles(whole_extents(nest));
}

}  // namespace einloom::detail
