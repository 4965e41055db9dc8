#include "plan/storage.hpp"

#include <queue>
#include <utility>

#include "core/text.hpp"

namespace einloom::detail {
namespace {

/// Placing a span compares it with all before it. Past this many, the rest, which are the
/// smallest, only take over one another's places.
constexpr std::size_t max_fitted_spans = 4096;

/// Gives offsets, the largest first, each in the lowest gap that is free for its whole life.
/// Returns the bytes they take.
std::size_t place_by_lifetime(std::vector<Lifetime>& spans) {
  std::vector<Lifetime*> largest_first;
  for (Lifetime& span : spans) {
    span.bytes = (span.bytes + cache_line_bytes - 1) / cache_line_bytes * cache_line_bytes;
    largest_first.push_back(&span);
  }
  std::ranges::stable_sort(largest_first, std::greater(), &Lifetime::bytes);

  std::vector<Lifetime> by_offset;
  using Slot = std::pair<int, std::size_t>;  // When it is last used, and its offset.
  std::priority_queue<Slot, std::vector<Slot>, std::greater<>> slots;
  std::size_t end = 0;
  for (Lifetime* span : largest_first) {
    span->offset = end;
    if (by_offset.size() < max_fitted_spans) {
      span->offset = 0;
      for (const Lifetime& other : by_offset) {
        if (other.last < span->first || other.first > span->last) continue;
        if (other.offset >= span->offset + span->bytes) break;
        span->offset = std::max(span->offset, other.offset + other.bytes);
      }
      EINLOOM_INVARIANT(std::ranges::none_of(by_offset, [&](const Lifetime& other) {
        return other.last >= span->first && other.first <= span->last &&
               other.offset < span->offset + span->bytes &&
               span->offset < other.offset + other.bytes;
      }));
      by_offset.insert(std::ranges::upper_bound(by_offset, span->offset, {}, &Lifetime::offset),
                       *span);
    } else {
      if (!slots.empty() && slots.top().first < span->first) {
        span->offset = slots.top().second;
        slots.pop();
      }
      slots.emplace(span->last, span->offset);
    }
    end = std::max(end, span->offset + span->bytes);
    if (end > std::size_t{1} << 62) {
      fail(ErrorKind::memory, "the plan needs over ", bytes_text(static_cast<double>(end)));
    }
  }
  return end;
}

void resolve(PlannedSubtree& subtree, Place::Kind kind, const std::vector<Lifetime>& spans) {
  const auto settle = [&](Place& place) {
    if (place.kind == kind) place.at = spans[place.at].offset;
  };
  settle(subtree.line_list);
  if (subtree.scatters) {
    settle(subtree.scatters->copies);
    std::ranges::for_each(subtree.scatters->targets, settle, &ScatterTarget::place);
  }
  for (std::vector<PlacedStep>* steps : {&subtree.steps, &subtree.edge_steps}) {
    for (PlacedStep& placed : *steps) {
      std::ranges::for_each(placed.places, settle);
      if (auto* pass = std::get_if<std::unique_ptr<LogPass>>(&placed.work))
        std::ranges::for_each((*pass)->buffers, settle);
      std::ranges::for_each(placed.inputs, settle, &PlacedInput::place);
      if (PlacedMap* const map = placed.map()) settle(map->parts);
    }
  }
}

}  // namespace

Storage::Storage(const Schedule& schedule, const Graph& graph, int first_literal,
                 Place::Kind literal)
    : graph_(graph), uses_(graph.labels.size()) {
  const auto for_each_touch = [&](const auto& visit) {
    for (int wave = 0; wave < std::ssize(schedule); ++wave) {
      for (const Subtree& subtree : schedule[wave].subtrees) {
        for (const Operation& operation : subtree.operations) {
          for (const int tensor : graph.tensors_of(operation))
            visit(uses_[graph.stored(tensor)], {&operation, &subtree}, wave);
        }
      }
    }
  };
  for_each_touch([](Use& use, Touch, int) { ++use.touch_count; });
  int count = 0;
  for (Use& use : uses_)
    use.first_touch = std::exchange(count, count + std::exchange(use.touch_count, 0));
  touches_.resize(count);
  for_each_touch([&](Use& use, Touch touch, int wave) {
    touches_[use.first_touch + use.touch_count++] = touch;
    use.last_wave = wave;
  });
  for (int operand = 0; operand < graph.operand_count; ++operand) {
    uses_[operand].place = {operand < first_literal ? Place::Kind::operand : literal,
                            static_cast<std::size_t>(operand)};
  }
  for (int result = 0; result < graph.result_count; ++result)
    uses_[graph.first_result + result].place = {Place::Kind::result,
                                                static_cast<std::size_t>(result)};
}

std::span<const Storage::Touch> Storage::touches(int tensor) const {
  const Use& use = uses_[graph_.stored(tensor)];
  return std::span(touches_).subspan(use.first_touch, use.touch_count);
}

bool Storage::is_local(int tensor) const {
  return graph_.is_temporary(graph_.stored(tensor)) &&
         touches(tensor).front().subtree == touches(tensor).back().subtree;
}

bool Storage::is_near(int tensor, const Subtree& subtree, const Operation& operation,
                      bool is_written) const {
  const auto cuts = [&](const Slice& x) { return meet(graph_.labels[tensor], x.labels); };
  const auto is_earlier = [&](const Touch& touch) {
    return touch.subtree == &subtree && touch.operation < &operation;
  };
  return !subtree.slices.empty() && ((!is_written && std::ranges::none_of(subtree.slices, cuts)) ||
                                     std::ranges::any_of(touches(tensor), is_earlier));
}

bool Storage::adds(const Operation& operation) const {
  return touches(operation.c).front().operation != &operation ||
         holds(graph_.prefilled, graph_.stored(operation.c));
}

void Storage::add(int tensor, int index, std::size_t bytes) {
  Use& use = uses_[graph_.stored(tensor)];
  if (is_local(tensor)) {
    const auto [last, subtree] = touches(tensor).back();
    use.place = add_local(index, static_cast<int>(last - subtree->operations.data()), bytes);
  } else {
    use.place = {Place::Kind::workspace, workspace_.size()};
    workspace_.push_back({bytes, wave_, use.last_wave});
  }
}

Place Storage::add_local(int first, int last, std::size_t bytes) {
  local_.push_back({bytes, first, last});
  return {Place::Kind::local, local_.size() - 1};
}

Place Storage::add_for_wave(std::size_t bytes) {
  workspace_.push_back({bytes, wave_, wave_});
  return {Place::Kind::workspace, workspace_.size() - 1};
}

void Storage::finish(PlannedSubtree& subtree, PlannedWave& wave) {
  if (local_.empty()) return;
  wave.local_bytes = std::max(wave.local_bytes, place_by_lifetime(local_));
  resolve(subtree, Place::Kind::local, local_);
  local_.clear();
}

void Storage::finish(PlannedWave& wave) {
  if (!wave.concurrent && wave.local_bytes > 0) {
    wave.local_offset = workspace_.size();
    workspace_.push_back({wave.local_bytes, wave_, wave_});
  }
  ++wave_;
}

void Storage::finish(PlannedEinsum& plan) {
  if (workspace_.empty()) return;
  // The caller's workspace may start anywhere in a cache line.
  plan.workspace_bytes = place_by_lifetime(workspace_) + cache_line_bytes;
  for (PlannedWave& wave : plan.waves) {
    if (!wave.concurrent && wave.local_bytes > 0)
      wave.local_offset = workspace_[wave.local_offset].offset;
    for (PlannedSubtree& subtree : wave.subtrees)
      resolve(subtree, Place::Kind::workspace, workspace_);
  }
}

}  // namespace einloom::detail
