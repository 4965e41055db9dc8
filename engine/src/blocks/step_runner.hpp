#pragma once

#include "blocks/planned.hpp"
#include "run/progress.hpp"
#include "run/threads/region.hpp"

namespace einloom::detail::blocks {

/// Runs the steps of one value. Each element has one owner, so the threads change no bits.
class StepRunner {
 public:
  /// `tensors` has the addresses of each value that is known, and of the one to write.
  StepRunner(const PlannedBlocks& plan, const BlockSteps& steps,
             std::span<void* const* const> tensors, Progress& progress, int threads,
             bool accumulates, bool is_caller = true);

  /// With each step shared among the threads.
  void run(std::byte* workspace);

  /// With each piece on one thread, in a workspace of its own, so that no temporary travels between
  /// cores. Does nothing, and returns false, if that would leave threads idle.
  bool run_side_by_side(const Tasks& pieces);

 private:
  using Work = std::function<void(int item, std::byte* scratch, bool is_caller)>;

  void run_steps(int begin, int end);
  void* const* bases_of(int source) const;
  int threads_for(const Tasks& tasks) const;
  void share(const Tasks& tasks, int threads, std::int64_t scratch_bytes, const Work& work);
  void run_dense(const BlockStep& step, const DenseStep& dense);

  // In run_grids.cpp.
  void run_grids(const BlockStep& step, const GridStep& grids);

  const PlannedBlocks& plan_;
  const BlockSteps& steps_;
  std::span<void* const* const> tensors_;
  void* workspace_ = nullptr;
  Progress& progress_;
  Pace pace_;
  Burst burst_;
  int cap_;
  bool accumulates_;
};

}  // namespace einloom::detail::blocks
