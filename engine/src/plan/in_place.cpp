#include "plan/in_place.hpp"

namespace einloom::detail {
namespace {

struct Touch {
  const PlannedWave* wave;
  const PlannedSubtree* subtree;
  const PlacedStep* step;
  int tensor;
};

bool comes_first(const Graph& graph, const Touch& read, const Touch& write) {
  if (read.wave != write.wave) return read.wave < write.wave;
  if (read.subtree != write.subtree || read.step > write.step) return false;
  const Labels& from = graph.axes_of(read.tensor);
  const Labels& to = graph.axes_of(write.tensor);
  // Within a step, only an element's own value may go into it.
  if (read.step == write.step)
    return from == to && graph.labels_of(*write.step->operation).size() == to.size();
  // Each piece must read just what it writes.
  return std::ranges::all_of(read.subtree->loops, [&](const PlannedSubtree::Loop& loop) {
    const auto is_cut = [&](Label label) { return holds(loop.slice.labels, label); };
    return std::ranges::any_of(to, is_cut) && std::ranges::equal(from, to, {}, is_cut, is_cut);
  });
}

}  // namespace

std::vector<bool> reads_before_writing(const PlannedEinsum& plan, std::span<const int> held) {
  const Graph& graph = plan.graph;
  std::multimap<int, Touch> reads;
  std::map<int, Touch> first_writes;
  for (const PlannedWave& wave : plan.waves) {
    for (const PlannedSubtree& subtree : wave.subtrees) {
      for (const PlacedStep& placed : subtree.steps) {
        if (!placed.operation) continue;
        const int c = placed.operation->c;
        for (const int input : graph.inputs_of(*placed.operation))
          reads.emplace(graph.stored(input), Touch{&wave, &subtree, &placed, input});
        first_writes.try_emplace(graph.stored(c), Touch{&wave, &subtree, &placed, c});
      }
    }
  }
  std::vector<bool> is_safe(held.size());
  for (std::size_t result = 0; result < held.size(); ++result) {
    if (held[result] < 0) continue;
    const auto write = first_writes.find(graph.first_result + static_cast<int>(result));
    const auto [begin, end] = reads.equal_range(held[result]);
    is_safe[result] = write == first_writes.end() || std::all_of(begin, end, [&](const auto& read) {
                        return comes_first(graph, read.second, write->second);
                      });
  }
  return is_safe;
}

}  // namespace einloom::detail
