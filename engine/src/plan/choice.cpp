#include "plan/choice.hpp"

#include <cmath>
#include <limits>

#include "plan/tiling.hpp"

namespace einloom::detail {
namespace {

/// What makes a scheme, and its cost as one tile.
struct Candidate {
  const Nest* nest;
  Group lane_group;
  PerSide<bool> packed;
  bool straddles;
  double cycles;
  PerSide<double> move_cycles = {};
};

bool is_plain_copy(const Nest& nest) {
  const Port& from = nest.ports[side_b];
  const Port& to = nest.ports[side_c];
  return !nest.has_a && nest.extent[step_group] == 1 && !from.conjugated &&
         from.stored != DType::boolean && same_bits(from.stored, from.via) &&
         same_bits(from.stored, to.via) && same_bits(from.stored, to.stored);
}

/// Whether c is too large to stay in cache, and writing it is a fair part of the work.
bool may_stream(const Nest& nest, const Target& target) {
  if (nest.by_stride[side_c].empty() || nest.axes[nest.by_stride[side_c][0]].stride[side_c] != 1)
    return false;
  if (target.overrides.tiny_tiles) return target.overrides.cost_noise % 2 == 1;
  if (target.caches.are_amd && nest.footprint(side_c) < 0.7 * target.caches.last) return false;
  return target.parallel && nest.bytes(side_c) > 0.3 * target.caches.last &&
         nest.extent[step_group] <= 100;
}

Streaming streaming_for(const Scheme& scheme, const Target& target) {
  const Nest& nest = *scheme.nest;
  if (!may_stream(nest, target)) return Streaming::never;
  if (scheme.copies || scheme.packed[side_c] || scheme.straddles ||
      scheme.lane_group == step_group || scheme.contiguous_axes == 0) {
    return Streaming::from_outbox;
  }
  const auto is_whole_lines = [&](const Axis& axis) {
    return axis.stride[side_c] == 1 || axis.stride[side_c] * nest.element_bytes[side_c] % 64 == 0;
  };
  return std::ranges::all_of(nest.axes, is_whole_lines) ? Streaming::from_registers
                                                        : Streaming::from_outbox;
}

Scheme copy_scheme(const Nest& nest, const Target& target) {
  Scheme scheme = make_scheme(nest, column_group, {}, *target.kernels);
  scheme.copies = true;
  scheme.streaming = streaming_for(scheme, target);
  scheme.lanes = target.kernels->vector_bytes / nest.element_bytes[side_c];
  price_moves(scheme, whole_extents(nest), *target.kernels);
  return scheme;
}

Scheme scheme_of(const Candidate& candidate, const Target& target) {
  Scheme scheme =
      make_scheme(*candidate.nest, candidate.lane_group, candidate.packed, *target.kernels);
  scheme.straddles = candidate.straddles;
  scheme.streaming = streaming_for(scheme, target);
  return scheme;
}

/// 1, or for tests a factor between 1/30 and 30.
double noise(const Candidate& candidate, bool swaps, const Target& target) {
  std::uint64_t mixed = target.overrides.cost_noise;
  if (mixed == 0) return 1;
  for (const int part : {+candidate.lane_group, +candidate.packed[0], +candidate.packed[1],
                         +candidate.packed[2], +candidate.straddles, +swaps}) {
    mixed = (mixed ^ mixed >> 29 ^ part) * 0x9e3779b97f4a7c15U;
  }
  return std::exp2(static_cast<double>(mixed >> 54) / 102.4 - 5);
}

/// Whether a tensor's unit stride lies in the group, as vectors need if it is not packed.
bool leads_with(const Nest& nest, Side side, Group group) {
  if (nest.by_stride[side].empty()) return false;
  const Axis& first = nest.axes[nest.by_stride[side][0]];
  return first.group == group && first.stride[side] == 1;
}

/// A quick figure that the cost model is unlikely to come in under.
double least_cycles(const Nest& nest, Group lane_group, PerSide<bool> packed, int vector_bytes) {
  const auto bytes = static_cast<double>(size_of(nest.arithmetic));
  double lanes = std::min(vector_bytes / bytes, nest.extent[lane_group]);
  double cycles = 70;
  for (const Side side : all_sides) {
    if (nest.elements[side] == 0) continue;
    const bool is_turned = runs_through(lane_group, side) && !leads_with(nest, side, lane_group);
    if (packed[side]) cycles += 40 + nest.bytes(side) * (is_turned ? 3 : 1.5) / vector_bytes;
    if (is_turned && !packed[side]) lanes = 1;
    if (nest.footprint(side) > 0x1p16) cycles += 0.006 * nest.bytes(side);
  }
  const bool has_reuse = nest.extent[row_group] > 1 && nest.extent[column_group] > 1;
  const double sums = nest.elements[side_c] * (lane_group == step_group ? 4.5 : 1.3 / lanes);
  return cycles + sums + nest.products() / lanes * (has_reuse ? 0.58 : 1);
}

class Candidates {
 public:
  /// Leaves out those that cost over `slack` times the best.
  Candidates(const Nest& nest, const Nest& exchanged, const Target& target, double slack)
      : target_(target), exchanged_(exchanged), slack_(slack), whole_(whole_extents(nest)) {
    const std::optional<Strategy> forced = nest.has_a ? target.overrides.strategy : std::nullopt;
    PerAxis<std::pair<const Nest*, Group>> ways;
    if (forced == Strategy::lanes || (!forced && nest.extent[batch_group] > 1))
      ways.push_back({&nest, batch_group});
    if (!forced || forced == Strategy::packed || forced == Strategy::direct) {
      const bool has_columns = nest.extent[column_group] > 1;
      const bool has_rows = nest.extent[row_group] > 1;
      if (has_rows) ways.push_back({&exchanged, column_group});
      if (has_columns || (!has_rows && (forced || nest.products() == 1)))
        ways.push_back({&nest, column_group});
    }
    if (forced == Strategy::dot || (!forced && nest.extent[step_group] > 1)) {
      // A kernel keeps its rows in cache and streams the columns past them, so a is the larger.
      const bool exchange = nest.has_a && nest.extent[column_group] > nest.extent[row_group] &&
                            nest.extent[row_group] > 1;
      ways.push_back({exchange ? &exchanged : &nest, step_group});
    }
    // The likeliest first, since a low cost early lets most of the rest go unpriced.
    ways.sort_by([](const auto& way) {
      double bytes_to_pack = 0;
      for (const Side side : all_sides) {
        if (runs_through(way.second, side) && !leads_with(*way.first, side, way.second))
          bytes_to_pack += way.first->bytes(side);
      }
      return bytes_to_pack;
    });
    for (const auto& [oriented, lane_group] : ways) add(*oriented, lane_group);
    list_.sort_by([](const Candidate& candidate) { return candidate.cycles; });
  }

  const PerAxis<Candidate>& cheapest_first() const { return list_; }

 private:
  /// Whether packing could gain anything. It is a must for a tensor that converts.
  bool may_pack(const Nest& nest, Group lane_group, Side side) const {
    if (nest.elements[side] == 0) return false;
    if (target_.overrides.cost_noise != 0 || target_.overrides.strategy) return true;
    if (nest.products() <= 128) return false;
    if (runs_through(lane_group, side)) return true;
    if (side == side_c || nest.bytes(side) <= target_.caches.first) return false;
    const Axis& first = nest.axes[nest.by_stride[side][0]];
    return first.group != step_group || first.extent * nest.element_bytes[side] < 128;
  }

  void add(const Nest& nest, Group lane_group) {
    for (int set = 0; set < 8; ++set) {
      const PerSide<bool> packed{(set & 1) != 0, (set & 2) != 0, (set & 4) != 0};
      const bool allowed = std::ranges::all_of(all_sides, [&](Side side) {
        if (nest.converts[side]) return packed[side];
        if (side == side_b && nest.has_a && target_.overrides.strategy &&
            lane_group == column_group) {
          return packed[side] == (target_.overrides.strategy == Strategy::packed);
        }
        return !packed[side] || may_pack(nest, lane_group, side);
      });
      if (!allowed) continue;
      if (target_.overrides.cost_noise == 0 &&
          least_cycles(nest, lane_group, packed, target_.kernels->vector_bytes) > slack_ * least_)
        continue;
      Candidate candidate{&nest, lane_group, packed, false, 0};
      Scheme scheme = scheme_of(candidate, target_);
      price(candidate, scheme);
      candidate.straddles = scheme.straddles = true;
      if (lane_group == column_group && packed[side_b] && !packed[side_c] &&
          spans_runs(scheme, lane_runs(scheme, whole_))) {
        scheme.streaming = streaming_for(scheme, target_);
        price(candidate, scheme);
      }
    }
  }

  void price(Candidate candidate, Scheme& scheme) {
    const double factor = noise(candidate, candidate.nest == &exchanged_, target_);
    const CostModel model(scheme, target_);
    scheme.move_cycles = {};
    if (scheme.packed != PerSide<bool>{}) {
      if (!list_.empty() && model.untiled_cycles(whole_) * factor > slack_ * least_) return;
      price_moves(scheme, whole_, *target_.kernels);
    }
    candidate.cycles = model.untiled_cycles(whole_) * factor;
    candidate.move_cycles = scheme.move_cycles;
    least_ = std::min(least_, candidate.cycles);
    list_.push_back(candidate);
  }

  const Target& target_;
  const Nest& exchanged_;
  double slack_;
  Chunks whole_;
  double least_ = std::numeric_limits<double>::infinity();
  PerAxis<Candidate> list_;
};

/// How much dearer than the best a candidate may be, untiled, and still get a tile searched.
double slack_for(const Nest& nest) {
  return nest.products() < 1e6 && nest.bytes(side_a) + nest.bytes(side_b) + nest.bytes(side_c) < 2e6
             ? 1
             : 1.7;
}

}  // namespace

Choice::Choice(const Nest& nest, const Target& target, bool may_copy) : Choice(nest) {
  if (may_copy && is_plain_copy(nest)) {
    scheme_ = copy_scheme(nest, target);
    tiling_ = choose_tiling(scheme_, target);
    return;
  }
  const Overrides& overrides = target.overrides;
  const bool is_forced = overrides.strategy || overrides.tiny_tiles || overrides.cost_noise != 0;
  const std::optional<Nest> stand_in = is_forced ? std::nullopt : stand_in_for(nest);
  if (!stand_in || !adopt(nest, *stand_in, target)) search(nest, target);
}

Decision Choice::decide(const Nest& nest, const Target& target) {
  Choice choice(nest);
  choice.search(nest, target);
  const Scheme& scheme = choice.scheme_;
  Decision decision{choice.swaps(),   scheme.lane_group,  scheme.packed,
                    scheme.straddles, scheme.move_cycles, {}};
  std::ranges::copy(choice.tiling_.chunks, decision.chunks.begin());
  return decision;
}

bool Choice::adopt(const Nest& nest, const Nest& stand_in, const Target& target) {
  const Decision decision = remembered(stand_in, target, decide);
  Scheme scheme = scheme_of({decision.swaps ? &swapped_ : &nest, decision.lane_group,
                             decision.packed, decision.straddles, 0},
                            target);
  scheme.move_cycles = decision.move_cycles;
  Chunks chunks;
  for (int index = 0; index < nest.axes.size(); ++index)
    chunks.push_back(std::min(decision.chunks[index], nest.axes[index].extent));
  const std::optional<Tiling> tiling = tiling_of(chunks, scheme, target);
  if (!tiling) return false;
  scheme_ = scheme;
  tiling_ = *tiling;
  return true;
}

void Choice::search(const Nest& nest, const Target& target) {
  const double slack = slack_for(nest);
  const Candidates candidates(nest, swapped_, target, slack);
  const double least = candidates.cheapest_first()[0].cycles;
  // A search for a tile takes some 20,000 cycles, and must stay a small part of the work.
  double searches = 1 + least / 1e6;
  double best = std::numeric_limits<double>::infinity();
  for (const Candidate& candidate : candidates.cheapest_first()) {
    if (searches < 1 || candidate.cycles > slack * least) break;
    --searches;
    Scheme scheme = scheme_of(candidate, target);
    scheme.move_cycles = candidate.move_cycles;
    Tiling tiling = choose_tiling(scheme, target);
    if (least > 1e6) {
      price_moves(scheme, tiling.chunks, *target.kernels);
      CostModel(scheme, target).evaluate(tiling);
    }
    const double score = tiling.score * noise(candidate, candidate.nest == &swapped_, target);
    if (scheme_.nest != nullptr && score >= best) continue;
    best = score;
    scheme_ = scheme;
    tiling_ = tiling;
  }
}

double estimate_cycles(const Nest& nest, const Target& target) {
  if (is_plain_copy(nest)) {
    return CostModel(copy_scheme(nest, target), target).untiled_cycles(whole_extents(nest));
  }
  const Nest exchanged = swapped(nest);
  return Candidates(nest, exchanged, target, 1).cheapest_first()[0].cycles;
}

}  // namespace einloom::detail
