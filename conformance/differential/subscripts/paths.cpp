#include "subscripts/paths.hpp"

namespace einloom::differential {
namespace {

using detail::IndexedStep;
using Kind = detail::IndexedScheme::Kind;
using Taken = std::map<std::string, bool>;

constexpr std::int64_t long_row_bytes = 512;

void note_paths(const IndexedStep& step, bool has_copies, Taken& taken) {
  const bool multiplies = step.row_factors.size() + step.scalar_factors.size() > 1;
  const auto has_counter = [](const auto& position) { return position.counter >= 0; };
  for (const auto& [name, is_taken] : Taken{
           {"products of elements", multiplies && step.kind == Kind::rows && step.lanes == 1},
           {"products of rows", multiplies && step.kind == Kind::rows && step.lanes > 1},
           {"dots", step.kind == Kind::dots},
           {"GEMMs", step.kind == Kind::gemm},
           {"long rows", step.row_bytes >= long_row_bytes},
           {"converted rows", step.packing && step.kind != Kind::gemm},
           {"several tiles", step.inner.tiles > 1},
           {"two levels of indices",
            !step.inner.positions.empty() && !step.outer.positions.empty()},
           {"counters", std::ranges::any_of(step.inner.positions, has_counter)},
           {"grouped places", step.grouping == IndexedStep::Grouping::by_result},
           {"copies of a target", has_copies},
       })
    taken[name] |= is_taken;
}

}  // namespace

void count_paths(const detail::PlannedEinsum& plan, PathCounts& counts) {
  Taken taken;
  plan.for_each_placed([&](const auto& subtree, const detail::PlacedStep& placed) {
    const bool has_copies = subtree.scatters && subtree.scatters->room_bytes > 0;
    if (placed.indexed() != nullptr) note_paths(placed.indexed()->step, has_copies, taken);
  });
  for (const auto& [name, is_taken] : taken) counts[name] += is_taken ? 1 : 0;
}

}  // namespace einloom::differential
