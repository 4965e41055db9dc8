#include "schedule/staging.hpp"

#include <map>

namespace einloom::detail {
namespace {

// By design.
constexpr std::int64_t least_lanes = 16;
constexpr double max_problem_elements = 128;

/// For each axis of a tensor, the slice that cuts it, or -1.
std::vector<int> slices_along(const Subtree& subtree, const Labels& axes) {
  std::vector<int> found;
  for (const Label label : axes) {
    const auto cuts = [&](const Slice& slice) { return holds(slice.labels, label); };
    const auto slice = std::ranges::find_if(subtree.slices, cuts);
    found.push_back(
        slice == subtree.slices.end() ? -1 : static_cast<int>(slice - subtree.slices.begin()));
  }
  return found;
}

/// Whether it is a constant that can be turned once, piece by piece.
bool may_stay_staged(int stored, std::span<const int> aliases, const Subtree& subtree,
                     const Graph& graph, const Setting& setting) {
  const std::vector<int> cuts = slices_along(subtree, graph.axes_of(aliases[0]));
  return holds(setting.constants, stored) && std::ssize(aliases) == setting.touches[stored] &&
         distinct(graph.axes_of(aliases[0])).size() == cuts.size() &&
         std::ranges::count(cuts, -1) + 1 == std::ssize(cuts);
}

/// By stored tensor, the aliases that are worth a copy.
std::map<int, std::vector<int>> worth_turning(const Subtree& subtree, int lanes, const Graph& graph,
                                              const Setting& setting) {
  std::map<int, std::vector<int>> uses;
  for (const Operation& operation : subtree.operations) {
    for (const int tensor : graph.tensors_of(operation))
      uses[graph.stored(tensor)].push_back(tensor);
  }
  for (const Operation& operation : subtree.operations) {
    // A copy has just its piece, which serves no subscript that reaches beyond that.
    for (const int tensor : graph.tensors_of(operation)) {
      const auto is_cut = [&](const Slice& x) {
        return std::ranges::any_of(x.labels,
                                   [&](Label label) { return graph.is_shifted_by(tensor, label); });
      };
      if (operation.indexed >= 0 || std::ranges::any_of(subtree.slices, is_cut))
        uses.erase(graph.stored(tensor));
    }
  }
  const Slice& slice = subtree.slices[lanes];
  std::erase_if(uses, [&](const auto& entry) {
    const int stored = entry.first;
    const std::vector<int>& aliases = entry.second;
    const Labels& order = setting.memory_orders[aliases[0]];
    const std::vector<int> cuts = slices_along(subtree, graph.axes_of(aliases[0]));
    const auto is_alike = [&](int x) { return slices_along(subtree, graph.axes_of(x)) == cuts; };
    const bool is_shared_result =
        graph.is_result(stored) &&
        (std::ssize(aliases) < setting.touches[stored] || subtree.sums_pieces_in(stored) ||
         holds(graph.prefilled, stored));
    // The copies are contractions, in the program's own dtype.
    return graph.storages.contains(stored) ||
           (order.empty()
                ? !may_stay_staged(stored, aliases, subtree, graph, setting) || cuts.size() < 2
                : holds(slice.labels, order[0])) ||
           std::ranges::count(cuts, lanes) != 1 || is_shared_result ||
           !std::ranges::all_of(aliases, is_alike) ||
           graph.size_of(graph.labels[stored]) >
               max_problem_elements * static_cast<double>(slice.size);
  });
  return uses;
}

}  // namespace

bool stage(Subtree& subtree, Graph& graph, const Setting& setting) {
  if (subtree.slices.empty() || setting.measures_pieces) return false;
  const auto longest = std::ranges::max_element(subtree.slices, {}, &Slice::chunk);
  if (longest->chunk < least_lanes && !setting.fuses_all) return false;
  const auto lanes = static_cast<int>(longest - subtree.slices.begin());
  // Gathers and scatters turn their rows as they go.
  const auto is_indexed = [](const Operation& x) { return x.indexed >= 0; };
  if (subtree.operations.size() > 1 && std::ranges::any_of(subtree.operations, is_indexed))
    subtree.innermost_slice = lanes;
  for (const auto& [stored, aliases] : worth_turning(subtree, lanes, graph, setting)) {
    subtree.innermost_slice = lanes;
    if (may_stay_staged(stored, aliases, subtree, graph, setting)) {
      subtree.staged_constants.push_back(aliases[0]);
      continue;
    }
    const Labels axes = graph.fresh_labels(graph.labels[stored]);
    const std::vector<int> cuts = slices_along(subtree, graph.axes_of(aliases[0]));
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (cuts[axis] >= 0) subtree.slices[cuts[axis]].labels.push_back(axes[axis]);
    }
    const int turned = graph.add_tensor(graph.labels[stored]);
    for (Operation& operation : subtree.operations) {
      for (int* tensor : {&operation.a, &operation.b, &operation.c}) {
        if (*tensor == stored) *tensor = graph.add_alias({stored, graph.labels[stored]});
      }
      for (const int tensor : graph.tensors_of(operation)) {
        if (graph.stored(tensor) == stored) graph.aliases[tensor].stored = turned;
      }
    }
    const int outer = graph.add_alias({stored, axes});
    const int inner = graph.add_alias({turned, axes});
    std::vector<Operation>& operations = subtree.operations;
    const auto touches = [&](const Operation& x) {
      return std::ranges::any_of(graph.tensors_of(x),
                                 [&](int y) { return graph.stored(y) == turned; });
    };
    if (graph.is_result(stored)) {
      const auto last = std::find_if(operations.rbegin(), operations.rend(), touches);
      operations.insert(last.base(), {no_tensor, inner, outer});
    } else {
      operations.insert(std::ranges::find_if(operations, touches), {no_tensor, outer, inner});
    }
  }
  return subtree.innermost_slice >= 0;
}

}  // namespace einloom::detail
