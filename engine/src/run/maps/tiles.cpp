#include "run/maps/tiles.hpp"

#include "platform/float_flags.hpp"

namespace einloom::detail {
namespace {

/// One thread's walk through the tiles.
class TileWalk {
 public:
  TileWalk(const MapStep& step, const MapRoutine& routine, std::span<std::byte* const> tensors,
           const Worker& worker)
      : step_(step),
        routine_(routine),
        tensors_(tensors),
        worker_(worker),
        indices_(static_cast<int>(step.loops.size()), 0),
        pointers_(step.tensor_count, nullptr) {
    for (const auto [offset, table] : routine.pointers)
      pointers_.push_back(table != nullptr ? const_cast<std::byte*>(table)
                                           : worker.scratch + offset);
    pointers_[step.tensor_count] = reinterpret_cast<std::byte*>(&ahead_);
  }

  TileWalk(const TileWalk&) = delete;
  TileWalk& operator=(const TileWalk&) = delete;

  bool has_left_range() const { return has_left_range_; }

  /// Whole reductions, or with a `part` to leave its wide results in, some of one.
  void run(std::int64_t begin, std::int64_t end, std::byte* part) {
    if (part != nullptr) pointers_[routine_.wide] = part;
    const double cycles =
        step_.cycles / static_cast<double>(step_.kept_tiles * step_.reduced_tiles);
    const std::int64_t length = std::min(end - begin, step_.reduced_tiles);
    const std::int64_t block = step_.block_tiles > 0 ? step_.block_tiles : length;
    seek(begin);
    int moved = indices_.size();
    for (std::int64_t tile = begin; tile < end; tile += length) {
      for (std::int64_t done = 0; done < length; done += block) {
        for (std::int64_t taken = 0; taken < std::min(block, length - done); ++taken) {
          if (tile + done + taken > begin) moved = advance();
          if (!step_.fetched.empty()) list_next_lines();
          call(std::span(routine_.body).subspan(routine_.starts[moved]), extent(step_.rows),
               extent(step_.lanes), taken > 0);
          if (!worker_.pace.advance(cycles)) return;
        }
        if (step_.block_tiles > 0) call_on_result(routine_.widen[done > 0 ? 1 : 0]);
      }
      if (part == nullptr) call_on_result(routine_.finish);
    }
  }

  void join_parts(std::int64_t kept_tile, std::byte* parts) {
    seek(kept_tile * step_.reduced_tiles);
    pointers_[routine_.wide] = parts;
    for (std::int64_t part = 1; part < step_.splits; ++part) {
      pointers_[routine_.other_wide] = parts + part * step_.part_bytes;
      call_on_result(routine_.join_parts);
    }
    call_on_result(routine_.finish);
  }

 private:
  /// As integers, since a counter's pointer is one.
  void move(int loop, std::int64_t steps) {
    const std::int64_t* const stride = step_.loops[loop].stride.data();
    indices_[loop] += steps;
    for (int tensor = 0; tensor < step_.tensor_count; ++tensor)
      pointers_[tensor] = offset_by(pointers_[tensor], steps * stride[tensor]);
  }

  void seek(std::int64_t tile) {
    std::ranges::copy(tensors_, pointers_.begin());
    for (int loop = 0; loop < indices_.size(); ++loop) {
      indices_[loop] = 0;
      if (tile != 0) move(loop, tile % step_.loops[loop].count);
      if (tile != 0) tile /= step_.loops[loop].count;
    }
  }

  /// Returns the outermost loop that moved.
  int advance() {
    int loop = 0;
    for (; ++indices_[loop] == step_.loops[loop].count; ++loop) indices_[loop] = 0;
    const std::int64_t* const jump = step_.loops[loop].jump.data();
    std::byte** const pointers = pointers_.begin();
    for (int tensor = step_.tensor_count - 1; tensor >= 0; --tensor)
      pointers[tensor] = offset_by(pointers[tensor], jump[tensor]);
    return loop;
  }

  /// After the last tile, the next piece most often goes on as the outermost loop would.
  void list_next_lines() {
    int loop = 0;
    while (loop + 1 < indices_.size() && indices_[loop] + 1 == step_.loops[loop].count) ++loop;
    auto* const list = reinterpret_cast<std::uintptr_t*>(worker_.scratch + step_.line_list);
    std::uintptr_t* end = list;
    for (const auto& [tensor, lines] : step_.fetched) {
      if (const std::int64_t jump = step_.loops[loop].jump[tensor]; jump != 0)
        end = list_lines(offset_by(pointers_[tensor], jump), lines, end);
    }
    ahead_ = {list, end, false};
  }

  std::int64_t extent(const MapStep::Side& side) const {
    return side.loop >= 0 && indices_[side.loop] + 1 == step_.loops[side.loop].count ? side.edge
                                                                                     : side.whole;
  }

  void call(std::span<const Instruction> list, std::int64_t rows, std::int64_t lanes,
            bool continues) {
    for (const Instruction& next : list) {
      if (next.links == nullptr && next.moves == nullptr) {
        for (int line = 0; line < next.lookahead_lines && ahead_.next != ahead_.end; ++line)
          __builtin_prefetch(offset_by(nullptr, static_cast<std::int64_t>(*ahead_.next++)), 0, 2);
      }
      if (next.is_guarded) take_flags(range_flags);
      next.kernel(next, pointers_.begin(), next.shape.has_rows ? rows : 1,
                  next.shape.has_lanes ? lanes : splat_elements, continues);
      if (next.is_guarded && take_flags(range_flags) != 0) has_left_range_ = true;
    }
  }

  void call_on_result(const Instructions& list) {
    if (list.empty()) return;
    const MapStep::Side& kept = step_.lanes.is_reduced ? step_.rows : step_.lanes;
    call(list, 1, kept.is_reduced ? 1 : extent(kept), false);
  }

  const MapStep& step_;
  const MapRoutine& routine_;
  std::span<std::byte* const> tensors_;
  const Worker& worker_;
  PerAxis<std::int64_t> indices_;
  SmallVector<std::byte*, 64> pointers_;
  Lookahead ahead_{};
  bool has_left_range_ = false;
};

}  // namespace

bool run_map(const MapStep& step, std::span<std::byte* const> tensors, std::byte* parts, bool adds,
             Team& team, const Worker& worker) {
  const KeptFlags kept;
  const MapRoutine& routine = step.routines[adds ? 1 : 0];
  const std::int64_t length = step.reduced_tiles;
  std::atomic<bool> has_left_range = false;
  team.share_tasks(
      {step.cycles, step.parallel}, step.tasks(), worker, [&](std::int64_t task, const Worker& by) {
        TileWalk walk(step, routine, tensors, by);
        if (step.splits == 1) {
          const std::int64_t first = task * step.tiles_per_task;
          walk.run(first * length, std::min(first + step.tiles_per_task, step.kept_tiles) * length,
                   nullptr);
        } else {
          const auto start = [&](std::int64_t part) {
            return task / step.splits * length + length * part / step.splits;
          };
          walk.run(start(task % step.splits), start(task % step.splits + 1),
                   parts + task * step.part_bytes);
        }
        if (walk.has_left_range()) has_left_range = true;
      });
  for (std::int64_t tile = 0; step.splits > 1 && tile < step.kept_tiles && !team.is_stopped();
       ++tile)
    TileWalk(step, routine, tensors, worker)
        .join_parts(tile, parts + tile * step.splits * step.part_bytes);
  return has_left_range;
}

}  // namespace einloom::detail
