#include "schedule/classes.hpp"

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
      for (const Label label : graph.tied_labels_of(operations[index]))
        tied_.push_back(owners.emplace_back(label, index).first);
    }
    std::ranges::sort(owners);
    for (const auto& [label, index] : owners) {
      if (labels_.empty() || labels_.back() != label) {
        parents_.push_back(static_cast<int>(labels_.size()));
        labels_.push_back(label);
        operations_.emplace_back();
      }
      operations_.back().push_back(index);
    }
  }

  /// Axis by axis. Unless it `must`, no operation gets two labels of one class.
  void join(int first, int second, bool must) {
    for (std::size_t axis = 0; first != second && axis < graph_.axes_of(first).size(); ++axis) {
      if (!must && (graph_.alias(first).is_tied(axis) || graph_.alias(second).is_tied(axis)))
        continue;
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

  /// Each with the operations that loop over it, in order.
  std::vector<std::pair<LabelClass, std::vector<int>>> classes() && {
    std::vector<std::pair<LabelClass, std::vector<int>>> all(labels_.size());
    for (const Label label : labels_) {
      const int root = root_of(label);
      auto& [found, loopers] = all[root];
      if (found.labels.empty()) loopers = std::move(operations_[root]);
      found.labels.push_back(label);
      found.may_slice = std::ranges::adjacent_find(loopers) == loopers.end();
    }
    for (const Label label : tied_) all[root_of(label)].first.may_slice = false;
    std::erase_if(all, [](const auto& entry) { return entry.first.labels.empty(); });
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
  Labels tied_;
  std::vector<int> parents_;
  std::vector<std::vector<int>> operations_;
};

/// Follows what one range of a class gives of each tensor that some operations write.
class Flow {
 public:
  Flow(const Graph& graph, std::span<const Operation> operations, const std::vector<int>& leaving)
      : graph_(graph) {
    std::map<int, int> numbers;
    const auto number_of = [&](int tensor) {
      const auto found = numbers.find(graph.stored(tensor));
      return found == numbers.end() ? 0 : found->second;
    };
    for (const Operation& operation : operations) {
      const int stored = graph.stored(operation.c);
      if (numbers.try_emplace(stored, tensors_.size()).second)
        tensors_.push_back({stored, holds(leaving, stored)});
      TensorList inputs = graph.inputs_of(operation);
      for (int& input : inputs) input = number_of(input);
      steps_.push_back({inputs, number_of(stored), operation});
    }
  }

  /// A part of a sum may only go on through products with what is the same for every range. What
  /// leaves must differ from range to range, or it would be added or written many times. A formed
  /// sum goes on only as a whole, and the parts of two statements' sums are never mixed.
  bool allows_slicing(LabelClass& found, std::span<const int> loopers) {
    for (Written& tensor : tensors_) tensor.share = Share::unwritten;
    for (int index = 0; index < std::ssize(steps_); ++index) {
      const auto& [inputs, made, operation] = steps_[index];
      const bool loops = !loopers.empty() && loopers.front() == index;
      loopers = loopers.subspan(loops ? 1 : 0);
      int parts = 0;
      for (const int input : inputs) {
        const Written& read = tensors_[input];
        if (read.share == Share::shifted) return false;
        if (read.share != Share::part_of_sum) continue;
        if (!operation.is_contraction() || graph_.has_ties(operation.c) || read.leaves ||
            graph_.alias(read.writer->c).is_formed)
          return false;
        ++parts;
      }
      if (parts + (loops ? 1 : 0) > 1) return false;
      const Share share = loops       ? share_of(operation, found)
                          : parts > 0 ? Share::part_of_sum
                                      : Share::whole;
      if (share == Share::part_of_sum && operation.map >= 0 &&
          graph_.maps[operation.map].map->has_fixed_order)
        return false;
      if (!take(tensors_[made], share, operation)) return false;
    }
    for (const Written& tensor : tensors_) {
      if (tensor.leaves && tensor.share == Share::part_of_sum)
        found.partial.push_back(tensor.stored);
    }
    std::ranges::sort(found.partial);
    return true;
  }

 private:
  /// What is `shifted` has places of its own for each range, which no other operation knows of.
  enum class Share : std::uint8_t { unwritten, whole, range, shifted, part_of_sum };

  struct Written {
    int stored = no_tensor;
    bool leaves = false;
    Share share = Share::unwritten;
    const Operation* writer = nullptr;  ///< The first.
  };
  struct Numbered {
    TensorList inputs;
    int made;
    Operation operation;
  };

  /// Of an operation that loops over the class.
  Share share_of(const Operation& operation, const LabelClass& found) const {
    if (meet(graph_.axes_of(operation.c), found.labels)) return Share::range;
    return graph_.has_ties(operation.c) && !graph_.scatters(operation) ? Share::shifted
                                                                       : Share::part_of_sum;
  }

  bool take(Written& tensor, Share share, const Operation& operation) const {
    const Share earlier = std::exchange(tensor.share, share);
    if (earlier == Share::unwritten) tensor.writer = &operation;
    if (share == Share::shifted) return earlier == Share::unwritten;
    if (earlier != Share::unwritten && earlier != share) return false;
    if (share != Share::part_of_sum) return share != Share::whole || !tensor.leaves;
    // Pieces share out the two kinds of sums in different ways.
    return graph_.alias(tensor.writer->c).statement == graph_.alias(operation.c).statement &&
           graph_.scatters(*tensor.writer) == graph_.scatters(operation);
  }

  const Graph& graph_;
  std::vector<Written> tensors_{1};  ///< The first stands for all that are only read.
  std::vector<Numbered> steps_;
};

}  // namespace

std::vector<LabelClass> classes_of(const Graph& graph, std::span<const Operation> operations,
                                   const std::vector<int>& leaving) {
  Joiner joiner(graph, operations);
  std::map<int, int> written;
  std::multimap<double, int, std::greater<>> inputs;
  for (const Operation& operation : operations) {
    const int c = operation.c;
    for (const int input : graph.inputs_of(operation)) {
      if (const auto found = written.find(graph.stored(input)); found != written.end()) {
        joiner.join(found->second, input, true);
      } else if (graph.is_alias(input) && !graph.is_counter(graph.stored(input))) {
        inputs.emplace(graph.size_of(graph.labels[graph.stored(input)]), input);
      }
    }
    joiner.join(written.try_emplace(graph.stored(c), c).first->second, c, true);
  }
  // Readers of one tensor can share a pass over it. The largest has the first say.
  std::map<int, int> read;
  for (const auto& [size, input] : inputs)
    joiner.join(read.try_emplace(graph.stored(input), input).first->second, input, false);

  Flow flow(graph, operations, leaving);
  std::vector<LabelClass> classes;
  for (auto& [found, loopers] : std::move(joiner).classes()) {
    found.may_slice = found.may_slice && flow.allows_slicing(found, loopers);
    classes.push_back(std::move(found));
  }
  return classes;
}

}  // namespace einloom::detail
