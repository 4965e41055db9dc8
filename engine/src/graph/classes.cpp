#include "graph/classes.hpp"

#include <map>
#include <utility>

namespace einloom::detail {
namespace {

/// Joins labels into classes, and knows which operations each class is in.
class Joiner {
 public:
  Joiner(const Graph& graph, std::span<const Operation> operations) : graph_(graph) {
    std::vector<std::pair<Label, int>> owners;
    for (int index = 0; index < std::ssize(operations); ++index) {
      for (const Label label : graph.labels_of(operations[index]))
        owners.emplace_back(label, index);
    }
    std::ranges::sort(owners);
    for (const auto& [label, index] : owners) {
      parents_.push_back(static_cast<int>(labels_.size()));
      labels_.push_back(label);
      operations_.push_back({index});
    }
  }

  /// Axis by axis. Unless it `must`, no operation gets two labels of one class.
  void join(int first, int second, bool must) {
    for (std::size_t axis = 0; axis < graph_.axes_of(first).size(); ++axis) {
      const int kept = root_of(graph_.axes_of(first)[axis]);
      const int joined = root_of(graph_.axes_of(second)[axis]);
      if (kept == joined) continue;
      Labels all;
      std::ranges::merge(operations_[kept], operations_[joined], std::back_inserter(all));
      if (!must && std::ranges::adjacent_find(all) != all.end()) continue;
      parents_[joined] = kept;
      operations_[kept] = std::move(all);
    }
  }

  std::vector<LabelClass> classes() {
    std::vector<LabelClass> all(labels_.size());
    for (const Label label : labels_) {
      const int root = root_of(label);
      all[root].labels.push_back(label);
      all[root].may_slice =
          std::ranges::adjacent_find(operations_[root]) == operations_[root].end();
    }
    std::erase_if(all, [](const LabelClass& found) { return found.labels.empty(); });
    return all;
  }

 private:
  int root_of(Label label) {
    auto place = static_cast<int>(std::ranges::lower_bound(labels_, label) - labels_.begin());
    while (parents_[place] != place) place = parents_[place] = parents_[parents_[place]];
    return place;
  }

  const Graph& graph_;
  Labels labels_;
  std::vector<int> parents_;
  std::vector<std::vector<int>> operations_;
};

/// What one range of a class gives of a tensor.
enum class Share : std::uint8_t { unwritten, whole, range, part_of_sum };

/// A part of a sum may only go on through products with what is the same for every range. What
/// leaves must differ from range to range, or it would be added or written many times. A formed
/// sum goes on only as a whole, and the parts of two statements' sums are never mixed.
bool follow(const Graph& graph, std::span<const Operation> operations,
            const std::vector<int>& leaving, LabelClass& found) {
  std::map<int, Share> shares;
  std::map<int, const Alias*> writers;  // Of parts of sums.
  const auto has = [&](int tensor) {
    return tensor != no_tensor && meet(graph.labels[tensor], found.labels);
  };
  for (const auto [a, b, c] : operations) {
    int parts = 0;
    for (const int input : {graph.stored(a), graph.stored(b)}) {
      if (shares[input] != Share::part_of_sum) continue;
      if (holds(leaving, input) || writers[input]->is_formed) return false;
      ++parts;
    }
    const bool loops = has(a) || has(b) || has(c);
    if (parts + (loops ? 1 : 0) > 1) return false;
    const Share share = has(c)               ? Share::range
                        : loops || parts > 0 ? Share::part_of_sum
                                             : Share::whole;
    const Share earlier = std::exchange(shares[graph.stored(c)], share);
    if (earlier != Share::unwritten && earlier != share) return false;
    if (share == Share::whole && holds(leaving, graph.stored(c))) return false;
    if (share != Share::part_of_sum) continue;
    const Alias* const writer = &graph.aliases[c];
    if (writers.try_emplace(graph.stored(c), writer).first->second->statement != writer->statement)
      return false;
  }
  std::ranges::copy_if(leaving, std::back_inserter(found.partial),
                       [&](int tensor) { return shares[tensor] == Share::part_of_sum; });
  return true;
}

std::vector<LabelClass> classes_of_tree(const Graph& graph, std::span<const Operation> operations) {
  Labels all;
  for (const Operation& operation : operations)
    std::ranges::copy(graph.labels_of(operation), std::back_inserter(all));
  const int root = operations.back().c;
  std::vector<LabelClass> classes;
  for (const Label label : distinct(std::move(all))) {
    classes.push_back({{label}});
    if (!holds(graph.labels[root], label)) classes.back().partial = {root};
  }
  return classes;
}

}  // namespace

std::vector<LabelClass> classes_of(const Graph& graph, std::span<const Operation> operations,
                                   const std::vector<int>& leaving) {
  if (graph.is_tree()) return classes_of_tree(graph, operations);
  Joiner joiner(graph, operations);
  std::map<int, int> written;
  std::multimap<double, int, std::greater<>> inputs;
  for (const auto [a, b, c] : operations) {
    for (const int input : {a, b}) {
      if (const auto found = written.find(graph.stored(input)); found != written.end()) {
        joiner.join(found->second, input, true);
      } else if (input != no_tensor) {
        inputs.emplace(graph.size_of(graph.labels[graph.stored(input)]), input);
      }
    }
    joiner.join(written.try_emplace(graph.stored(c), c).first->second, c, true);
  }
  // Readers of one tensor can share a pass over it. The largest has the first say.
  std::map<int, int> read;
  for (const auto& [size, input] : inputs)
    joiner.join(read.try_emplace(graph.stored(input), input).first->second, input, false);

  std::vector<LabelClass> classes = joiner.classes();
  for (LabelClass& found : classes)
    found.may_slice = found.may_slice && follow(graph, operations, leaving, found);
  return classes;
}

}  // namespace einloom::detail
