#include "plan/lower.hpp"

#include <utility>

#include "core/memory.hpp"

#include "plan/arrange.hpp"
#include "plan/placement.hpp"

namespace einloom::detail {
namespace {

/// Until blocks are placed, a `Place` holds the number of its block.
void resolve(std::vector<Call>& calls, Place::Kind kind, const std::vector<Lifetime>& blocks) {
  for (Call& call : calls) {
    for (Place& place : call.places) {
      if (place.kind == kind) place.at = blocks[place.at].offset;
    }
  }
}

void resolve(Routine& routine, Place::Kind kind, const std::vector<Lifetime>& blocks) {
  resolve(routine.calls, kind, blocks);
  resolve(routine.edge_calls, kind, blocks);
}

class Lowering {
 public:
  Lowering(const Schedule& schedule, Tensors& tensors, const std::optional<Labels>& result_order,
           const Target& target, Program& program)
      : schedule_(schedule),
        tensors_(tensors),
        graph_(tensors.graph()),
        result_order_(result_order),
        target_(target),
        program_(program),
        extents_(graph_.sizes),
        uses_(graph_.labels.size()) {
    for (const Stage& stage : schedule) {
      for (const Job& job : stage.jobs) {
        for (const Operation& operation : job.operations) {
          for (const int input : {operation.a, operation.b}) {
            if (input == no_tensor) continue;
            uses_[input].consumer = &operation;
            uses_[input].last_stage = static_cast<int>(&stage - schedule.data());
          }
        }
      }
    }
    for (int operand = 0; operand < graph_.operand_count; ++operand) {
      uses_[operand].place = {program.is_empty_sum ? Place::Kind::zero : Place::Kind::operand,
                              static_cast<std::size_t>(operand)};
    }
  }

  void run() {
    program_.phases.reserve(schedule_.size());
    for (const Stage& stage : schedule_) {
      Phase& phase = program_.phases.emplace_back();
      phase.concurrent = stage.concurrent;
      target_.parallel = !stage.concurrent;
      for (const Job& job : stage.jobs) phase.routines.push_back(lower_job(job, phase));
      program_.cycles += phase.cycles;
      const std::size_t own = stage.concurrent ? phase.local_bytes : 0;
      program_.scratch_bytes =
          std::max(program_.scratch_bytes, own + std::exchange(step_scratch_, 0));
      if (phase.local_bytes > own) {
        phase.local_offset = workspace_.size();
        workspace_.push_back({phase.local_bytes, stage_, stage_});
      }
      ++stage_;
    }
    if (workspace_.empty()) return;
    // The caller's workspace may start anywhere in a cache line.
    program_.workspace_bytes = place_by_lifetime(workspace_) + cache_line_bytes;
    for (Phase& phase : program_.phases) {
      if (!phase.concurrent && phase.local_bytes > 0)
        phase.local_offset = workspace_[phase.local_offset].offset;
      for (Routine& routine : phase.routines) resolve(routine, Place::Kind::workspace, workspace_);
    }
  }

 private:
  struct Use {
    const Operation* consumer = nullptr;
    int last_stage = 0;
    Place place;
  };

  void add_loops(const Job& job, Routine& routine) {
    const int made = job.operations.back().c;
    for (const Slice& slice : job.slices) {
      const bool summed = !holds(graph_.labels[made], slice.label);
      routine.loops.push_back({slice, divide_up(graph_.sizes[slice.label], slice.chunk), summed});
      (summed ? routine.summed_pieces : routine.output_pieces) *= routine.loops.back().count;
      extents_[slice.label] = slice.chunk;
    }
    if (job.partial_label < 0) return;
    routine.partials = graph_.sizes[job.partial_label];
    extents_[job.partial_label] = 1;
  }

  /// Lays out and finds a place for what operation `index` of the job makes.
  void add_tensor(const Job& job, int index, double pieces) {
    const Operation& operation = job.operations[index];
    Use& use = uses_[operation.c];
    const bool leaves = index + 1 == std::ssize(job.operations);
    Arrangement arrangement{{operation, &extents_, pieces}, {}, leaves ? &graph_.sizes : &extents_};
    for (const int input : {operation.a, operation.b}) {
      if (input != no_tensor && uses_[input].place.kind == Place::Kind::local) {
        local_[uses_[input].place.at].last = index;
      }
    }
    if (use.consumer == nullptr) {
      use.place = {Place::Kind::result, 0};
      arrangement.preferred = result_order_;
      if (result_order_) arrange(tensors_, arrangement, target_);
      return;
    }

    if (leaves && !job.slices.empty())
      tensors_[operation.c].port.bytes_since_use =
          graph_.size_of(graph_.labels[operation.c]) *
          static_cast<double>(size_of(tensors_[operation.c].port.stored));
    arrangement.consumer = {*use.consumer, arrangement.extents, leaves ? 1 : pieces};
    std::size_t bytes = 0;
    if (leaves && job.partial_label >= 0) {
      // Threads write different partial results, which must not share cache lines.
      arrange(tensors_, arrangement, target_);
      Labels order = tensors_.memory_order(operation.c);
      std::ranges::stable_partition(order, [&](Label label) { return label != job.partial_label; });
      bytes = tensors_.lay_out(operation.c, order, graph_.sizes);
    } else {
      bytes = arrange(tensors_, arrangement, target_);
    }
    std::vector<Lifetime>& blocks = leaves ? workspace_ : local_;
    use.place = {leaves ? Place::Kind::workspace : Place::Kind::local, blocks.size()};
    blocks.push_back({bytes, leaves ? stage_ : index, leaves ? use.last_stage : index});
  }

  /// Plans operation `index` of the job: one call, and a second to fold a split sum.
  void add_calls(const Job& job, int index, const Routine& routine, std::vector<Call>& calls) {
    const Operation& operation = job.operations[index];
    const PerSide<int> tensors{operation.a, operation.b, operation.c};
    Nest nest = tensors_.nest_of(operation, extents_);
    // What no slice cuts is read by every piece, and so stays near.
    for (const Side side : {side_a, side_b}) {
      const auto cuts = [&](const Slice& slice) {
        return tensors_.stride(tensors[side], slice.label) != 0;
      };
      if (!job.slices.empty() && std::ranges::none_of(job.slices, cuts))
        nest.ports[side].bytes_since_use = 0;
    }
    Call call{plan_step(nest, target_, true),
              {},
              {},
              {routine.loops.size(), PerSide<std::int64_t>{}},
              operation};
    const bool may_add = index + 1 == std::ssize(job.operations) && routine.summed_pieces > 1;
    if (call.step.copies && (may_add || operation.c == graph_.result)) {
      call.scaling_step = plan_step(nest, target_, false);
      step_scratch_ = std::max(step_scratch_, call.scaling_step->scratch_bytes);
    }
    for (const Side side : all_sides) {
      if (tensors[side] == no_tensor) continue;
      call.places[side] = uses_[tensors[side]].place;
      if (call.places[side].kind == Place::Kind::local) continue;
      for (std::size_t loop = 0; loop < routine.loops.size(); ++loop) {
        const auto [label, chunk] = routine.loops[loop].slice;
        call.piece_strides[loop][side] =
            tensors_.stride(tensors[side], label) * chunk * nest.element_bytes[side];
      }
    }
    step_scratch_ = std::max(step_scratch_, call.step.scratch_bytes);
    calls.push_back(std::move(call));
    if (calls.back().step.splits > 1) add_fold(nest, index, calls);
  }

  void add_fold(const Nest& nest, int index, std::vector<Call>& calls) {
    Call& split = calls.back();
    const Place partials{Place::Kind::local, local_.size()};
    local_.push_back(
        {static_cast<std::size_t>(split.step.split_bytes * split.step.splits), index, index});
    Target target = target_;
    target.partial_bytes = 0;
    Call fold{plan_step(fold_of(nest, split.step), target, false),
              {},
              {Place{}, partials, std::exchange(split.places[side_c], partials)},
              {},
              {}};
    for (PerSide<std::int64_t>& stride : split.piece_strides) {
      fold.piece_strides.push_back({0, 0, std::exchange(stride[side_c], 0)});
    }
    step_scratch_ = std::max(step_scratch_, fold.step.scratch_bytes);
    calls.push_back(std::move(fold));
  }

  Routine lower_job(const Job& job, Phase& phase) {
    Routine routine;
    add_loops(job, routine);
    const double pieces =
        static_cast<double>(routine.output_pieces) * static_cast<double>(routine.summed_pieces);
    const int count = static_cast<int>(job.operations.size());
    routine.calls.reserve(count);
    for (int index = 0; index < count; ++index) {
      add_tensor(job, index, pieces);
      add_calls(job, index, routine, routine.calls);
    }
    for (const Call& call : routine.calls) phase.cycles += pieces * call.step.cycles;

    if (!job.slices.empty()) {
      const auto [label, chunk] = job.slices.front();
      extents_[label] = graph_.sizes[label] % chunk;
      for (int index = 0; index < count && extents_[label] != 0; ++index) {
        add_calls(job, index, routine, routine.edge_calls);
      }
    }
    for (const Slice& slice : job.slices) extents_[slice.label] = graph_.sizes[slice.label];
    if (job.partial_label >= 0) {
      const int made = job.operations.back().c;
      extents_[job.partial_label] = routine.partials;
      routine.partial_bytes = tensors_.stride(made, job.partial_label) *
                              static_cast<std::int64_t>(size_of(tensors_[made].port.stored));
    }

    if (local_.empty()) return routine;
    phase.local_bytes = std::max(phase.local_bytes, place_by_lifetime(local_));
    resolve(routine, Place::Kind::local, local_);
    local_.clear();
    return routine;
  }

  const Schedule& schedule_;
  Tensors& tensors_;
  const Graph& graph_;
  const std::optional<Labels>& result_order_;
  Target target_;
  Program& program_;

  /// Each label's extent in the piece being planned.
  std::vector<std::int64_t> extents_;
  std::vector<Use> uses_;
  std::vector<Lifetime> workspace_;
  std::vector<Lifetime> local_;
  std::size_t step_scratch_ = 0;
  int stage_ = 0;
};

}  // namespace

void lower(const Schedule& schedule, Tensors& tensors, const std::optional<Labels>& result_order,
           const Target& target, Program& program) {
  Lowering(schedule, tensors, result_order, target, program).run();
}

}  // namespace einloom::detail
