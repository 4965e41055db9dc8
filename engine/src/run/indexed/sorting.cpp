#include "run/indexed/sorting.hpp"

#include <cstring>
#include <numeric>

#include "run/indexed/tables.hpp"
#include "run/pieces.hpp"

namespace einloom::detail {
namespace {

/// A tensor that a step finds further on in each piece.
struct Moving {
  Place* place;
  std::int64_t piece_bytes;
  int tensor;
};

std::vector<Moving> moving_tensors(PlannedSubtree& subtree, const Graph& graph) {
  std::vector<Moving> all;
  for (std::vector<PlacedStep>* steps : {&subtree.steps, &subtree.edge_steps}) {
    for (PlacedStep& placed : *steps) {
      const Operation operation =
          placed.operation.value_or(Operation{no_tensor, no_tensor, no_tensor});
      const PerSide<int> sides{operation.a, operation.b, operation.c};
      for (const Side side : all_sides)
        all.push_back({&placed.places[side], placed.piece_strides[0][side], sides[side]});
      for (int input = 0; input < std::ssize(placed.inputs); ++input) {
        PlacedInput& own = placed.inputs[input];
        all.push_back({&own.place, own.piece_strides[0], graph.inputs_of(operation)[input]});
      }
    }
  }
  std::erase_if(all, [](const Moving& x) { return x.piece_bytes == 0; });
  return all;
}

/// For each entry, its row of the first target. Empty unless an entry is one place of the slices.
std::vector<std::int64_t> rows_of_entries(const PlannedSubtree& subtree, const Addresses& address,
                                          std::byte* scratch) {
  std::vector<std::int64_t> rows;
  for (std::int64_t piece = 0; piece < subtree.summed_pieces; ++piece) {
    const PerAxis<std::int64_t> indices = indices_of(subtree, {0, piece});
    const auto is_first = [](const PlacedStep& x) {
      return x.indexed() && x.indexed()->target == 0;
    };
    const PlacedStep& placed = *std::ranges::find_if(steps_at(subtree, indices), is_first);
    const IndexedStep& step = placed.indexed()->step;
    const SmallVector<std::byte*, 16> tensors = index_arrays_of(placed, indices, address);
    EntryTables tables(step, step.inner, tensors, scratch);
    for (std::int64_t tile = 0; tile < step.inner.tiles; ++tile) {
      tables.fill(tile, true);
      for (const std::int64_t offset : std::span(tables.offsets(step.result()), tables.entries()))
        rows.push_back(offset / step.row_bytes);
    }
    const Slice& slice = subtree.loops[0].slice;
    if (std::ssize(rows) != std::min((piece + 1) * slice.chunk, slice.size)) return {};
  }
  return rows;
}

/// Turns each row into the place that its entry gets. Equal ones keep their order.
void counting_sort(std::vector<std::int64_t>& rows) {
  const auto [least, most] = std::ranges::minmax(rows);
  const std::int64_t width = (most - least) / std::ssize(rows) + 1;
  std::vector<std::int64_t> starts(rows.size());
  for (std::int64_t& row : rows) ++starts[row = (row - least) / width];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
  for (std::int64_t& row : rows) row = starts[row]++;
}

}  // namespace

bool sort_entries(PlannedSubtree& subtree, PlannedEinsum& plan, KeptOperands& constants,
                  const Addresses& address, std::byte* scratch) {
  if (subtree.loops.size() != 1 || plan.has_memory_limit) return false;
  const std::vector<Moving> moving = moving_tensors(subtree, plan.graph);
  const auto is_constant_list = [&](const Moving& x) {
    return x.place->kind == Place::Kind::operand && constants[x.place->at] && x.piece_bytes > 0 &&
           x.tensor != no_tensor && plan.graph.labels[x.tensor].size() == 1 &&
           meet(plan.graph.axes_of(x.tensor), plan.graph.labels[x.tensor]);
  };
  if (!std::ranges::all_of(moving, is_constant_list)) return false;
  std::vector<std::int64_t> places = rows_of_entries(subtree, address, scratch);
  if (places.empty()) return false;
  counting_sort(places);

  std::map<std::tuple<std::size_t, std::int64_t, std::int64_t>, std::size_t> sorted;
  for (const auto [place, piece_bytes, tensor] : moving) {
    const auto [found, is_new] =
        sorted.try_emplace({place->at, place->offset, piece_bytes}, constants.size());
    if (is_new) {
      const DType dtype = constants[place->at]->dtype();
      const auto bytes = static_cast<std::int64_t>(size_of(dtype));
      const std::int64_t step = piece_bytes / subtree.loops[0].slice.chunk;
      const auto copy =
          std::make_shared<Tensor>(Layout(dtype, {std::ssize(places)}, {step / bytes}));
      const std::byte* const from = address(*place);
      for (std::int64_t entry = 0; entry < std::ssize(places); ++entry)
        std::memcpy(static_cast<std::byte*>(copy->data()) + places[entry] * step,
                    from + entry * step, bytes);
      add_constant(copy, plan, constants);
    }
    *place = {Place::Kind::operand, found->second};
  }
  return true;
}

}  // namespace einloom::detail
