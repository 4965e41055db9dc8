#include "blocks/step_runner.hpp"

#include "run/invoke.hpp"
#include "run/scratch.hpp"
#include "run/threads/task_queue.hpp"
#include "run/threads/thread_limits.hpp"

namespace einloom::detail::blocks {

StepRunner::StepRunner(const PlannedBlocks& plan, const BlockSteps& steps,
                       std::span<void* const* const> tensors, Progress& progress, int threads,
                       bool accumulates, bool is_caller)
    : plan_(plan),
      steps_(steps),
      tensors_(tensors),
      progress_(progress),
      pace_(progress, is_caller),
      cap_(thread_cap(threads)),
      accumulates_(accumulates) {
  if (!plan.room || steps.scratch_bytes == 0) return;
  const std::int64_t fitting = (*plan.room - steps.workspace_bytes) / steps.scratch_bytes;
  cap_ = static_cast<int>(std::clamp<std::int64_t>(fitting, 1, cap_));
}

void StepRunner::run(std::byte* workspace) {
  workspace_ = workspace;
  run_steps(0, static_cast<int>(steps_.all.size()));
}

bool StepRunner::run_side_by_side(const Tasks& pieces) {
  const int threads = pieces.longest_first.empty() ? 1 : threads_for(pieces);
  if (threads == 1 || threads < available_threads(cap_)) return false;
  std::vector<double> loads(threads);
  for (const Task& task : pieces.longest_first) *std::ranges::min_element(loads) += task.cycles;
  constexpr double tolerated_imbalance = 1.15;  // Sharing each step costs more between L3s.
  if (plan_.machine.threshold(std::ranges::max(loads) * threads) >
      tolerated_imbalance * pieces.cycles)
    return false;
  share(pieces, threads, 0, [&](int piece, std::byte* /*scratch*/, bool is_caller) {
    const Lease workspace(Lease::Use::workspace, steps_.workspace_bytes, false);
    StepRunner alone(plan_, steps_, tensors_, progress_, 1, accumulates_, is_caller);
    alone.workspace_ = workspace.data();
    alone.run_steps(piece == 0 ? 0 : steps_.piece_ends[piece - 1], steps_.piece_ends[piece]);
  });
  return true;
}

void StepRunner::run_steps(int begin, int end) {
  for (const BlockStep& step : std::span(steps_.all).subspan(begin, end - begin)) {
    if (const auto* grids = std::get_if<GridStep>(&step.work)) run_grids(step, *grids);
    if (const auto* dense = std::get_if<DenseStep>(&step.work)) run_dense(step, *dense);
  }
}

void* const* StepRunner::bases_of(int source) const {
  static constinit bool one = true;
  static void* const of_ones = &one;
  return source == in_workspace ? &workspace_ : source == all_ones ? &of_ones : tensors_[source];
}

int StepRunner::threads_for(const Tasks& tasks) const {
  const Machine& machine = plan_.machine;
  const double joining = machine.threshold(machine.prices.joining);
  // Workers stay awake from one step to the next, so the whole run must be worth waking them.
  const bool is_worth_waking =
      plan_.cycles >= machine.threshold(machine.prices.waking) || burst_.follows_closely();
  if (!is_worth_waking || tasks.cycles < joining) return 1;
  const double most =
      std::min({static_cast<double>(cap_), static_cast<double>(tasks.longest_first.size()),
                std::max(2.0, tasks.cycles / (1 + joining))});
  return available_threads(std::max(1, static_cast<int>(most)));
}

void StepRunner::share(const Tasks& tasks, int threads, std::int64_t scratch_bytes,
                       const Work& work) {
  if (tasks.longest_first.empty()) return;
  // A piece's steps count themselves.
  const bool counts_progress = workspace_ != nullptr;
  TaskQueue queue(std::ssize(tasks.longest_first), threads, {.longest_first = true});
  const auto join = [&](bool is_caller) {
    const Lease scratch(Lease::Use::packing, scratch_bytes, plan_.room.has_value());
    Pace own(progress_, false);
    TaskQueue::Seat seat(queue, is_caller);
    for (auto range = seat.take(); range.begin < range.end; range = seat.take()) {
      for (auto index = range.begin; index < range.end && !progress_.stopped; ++index) {
        const Task& task = tasks.longest_first[index];
        for (int item = task.begin; item < task.end; ++item) work(item, scratch.data(), is_caller);
        (is_caller ? pace_ : own).advance(counts_progress ? task.cycles : 0);
      }
    }
  };
  threads > 1 ? run_on_threads(threads, std::ref(join)) : join(true);
  if (progress_.stopped) fail(ErrorKind::cancelled, "the einsum was cancelled");
}

void StepRunner::run_dense(const BlockStep& step, const DenseStep& dense) {
  if (dense.outputs.empty()) return;
  // Where one block is much of the work, each einsum gets all the threads instead.
  const int threads = threads_for(dense.tasks);
  const bool shares_each = 2 * dense.tasks.longest_first[0].cycles * threads > dense.tasks.cycles &&
                           dense.tasks.cycles / static_cast<double>(dense.plan_of_call.size()) >
                               plan_.machine.prices.joining;
  RunOptions options{.threads = shares_each ? cap_ : 1};
  if (shares_each && progress_.callback) options.progress = [&](double) { return pace_.report(); };
  const bool adds = accumulates_ && step.target != in_workspace;
  const auto address = [&](int source, const BlockAddress& block) {
    return static_cast<std::byte*>(bases_of(source)[block.base]) + block.offset;
  };
  share(dense.tasks, shares_each ? 1 : threads, 0,
        [&](int item, std::byte* /*scratch*/, bool /*is_caller*/) {
          void* const output = address(step.target, dense.outputs[item]) + step.target_offset;
          Scaling scaling{step.coefficient, adds ? Coefficient{1, 1} : Coefficient{}};
          SmallVector<const void*, 8> operands(static_cast<int>(dense.sources.size()));
          for (const int call : dense.calls[item]) {
            for (int input = 0; input < operands.size(); ++input) {
              operands[input] = address(dense.sources[input],
                                        dense.operands[call * dense.sources.size() + input]);
            }
            run_unchecked(*dense.plans[dense.plan_of_call[call]],
                          {operands.begin(), &output, scaling, options});
            scaling.beta = {1, 1};
          }
        });
}

}  // namespace einloom::detail::blocks
