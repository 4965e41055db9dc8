#include "schedule/waves.hpp"

#include <cmath>

namespace einloom::detail {
namespace {

constexpr double wanted_tasks = 256;  // By design.

struct Sharing {
  double output_pieces = 1;
  double partials = 1;
  std::vector<int> sums = {};  ///< The tensors that the summed pieces add to.
};

Sharing sharing_of(const Graph& graph, const Subtree& subtree, double partial_elements) {
  Sharing sharing;
  double summed_pieces = 1;
  for (const Slice& slice : subtree.slices) {
    (slice.partial.empty() ? sharing.output_pieces : summed_pieces) *=
        std::ceil(static_cast<double>(slice.size) / static_cast<double>(slice.chunk));
    if (!slice.partial.empty()) sharing.sums = slice.partial;
  }
  // A scatter's target has copies only of the parts that pieces turn out to have in common.
  for (const Operation& operation : subtree.operations) {
    if (graph.adds_entries(operation)) std::erase(sharing.sums, graph.stored(operation.c));
  }
  double elements = 0;
  for (const int sum : sharing.sums) elements += graph.size_of(graph.labels[sum]);
  sharing.partials = std::max(
      1.0, std::floor(std::min({summed_pieces, wanted_tasks / sharing.output_pieces,
                                sharing.sums.empty() ? endless : partial_elements / elements})));
  return sharing;
}

/// Sends what the subtree writes to `sum` to a new temporary, and returns the operation that
/// finishes it from there.
Operation divert(int sum, Subtree& subtree, Graph& graph) {
  const auto number_parts = [&](Labels& labels) {
    if (subtree.partial_label >= 0) labels.push_back(subtree.partial_label);
  };
  const int parts = graph.add_tensor(graph.labels[sum]);
  number_parts(graph.labels[parts]);
  std::shared_ptr<const Map> writer;
  for (Operation& operation : subtree.operations) {
    if (graph.stored(operation.c) == sum && operation.map >= 0)
      writer = graph.maps[operation.map].map;
    if (operation.c == sum) {
      operation.c = parts;
    } else if (graph.stored(operation.c) == sum) {
      graph.aliases[operation.c].stored = parts;
      number_parts(graph.aliases[operation.c].axes);
      number_parts(graph.labels[operation.c]);
    }
  }
  for (Slice& slice : subtree.slices) std::ranges::replace(slice.partial, sum, parts);
  const auto storage = graph.storages.find(sum);
  const bool has_storage = storage != graph.storages.end();
  if (!has_storage && (!writer || writer->reduction == Reduction::sum))
    return {no_tensor, parts, sum};
  if (has_storage) graph.storages[parts] = storage->second;
  const MapNode part{
      .op = Op::load, .type = has_storage ? storage->second : writer->root().type, .factor = 0};
  return graph.add_map(std::make_shared<const Map>(Map{{part}, writer->reduction}), {parts}, sum);
}

}  // namespace

bool Subtree::sums_pieces_in(int tensor) const {
  return std::ranges::any_of(
      slices, [&](const Slice& slice) { return std::ranges::count(slice.partial, tensor) > 0; });
}

double tasks_of(const Graph& graph, const Subtree& subtree, double partial_elements) {
  const Sharing sharing = sharing_of(graph, subtree, partial_elements);
  return sharing.output_pieces * sharing.partials;
}

void add_wave(Subtree subtree, bool concurrent, SummingRoom room, const Setting& setting,
              Graph& graph, Schedule& schedule) {
  if (setting.measures_pieces && !subtree.slices.empty()) {
    const int leaving = subtree.operations.back().c;
    const int piece = subtree.operations.back().c = graph.add_tensor(graph.labels[leaving]);
    subtree.operations.push_back({no_tensor, piece, leaving});
  }
  Sharing sharing = sharing_of(graph, subtree, room.partials);
  if (!concurrent) sharing.partials = 1;
  subtree.copied_elements = room.copies;
  if (sharing.partials > 1) {
    subtree.partial_label = static_cast<Label>(graph.sizes.size());
    graph.sizes.push_back(static_cast<std::int64_t>(sharing.partials));
  }
  std::vector<Operation> endings;
  for (const int sum : sharing.sums) {
    if (sharing.partials > 1 || (graph.is_result(sum) && !setting.result_accumulates))
      endings.push_back(divert(sum, subtree, graph));
  }
  schedule.emplace_back().subtrees.push_back(std::move(subtree));
  schedule.back().concurrent = concurrent;
  for (const Operation& ending : endings) schedule.push_back({{{{ending}}}});
}

}  // namespace einloom::detail
