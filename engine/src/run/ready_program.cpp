#include "run/ready_program.hpp"

#include "plan/short_steps.hpp"
#include "run/indexed/checks.hpp"
#include "run/indexed/kept_tables.hpp"
#include "run/indexed/sorting.hpp"
#include "run/range/losses.hpp"
#include "run/scratch.hpp"
#include "run/tiles.hpp"

namespace einloom::detail {

ReadyProgram::ReadyProgram(PlannedProgram planned, std::vector<std::shared_ptr<const Tensor>> bound,
                           const RunOptions& options)
    : plan_(std::move(planned.main)),
      constants_(std::move(bound)),
      memory_bytes_(plan_.memory_bytes()) {
  std::vector<const void*> inputs;
  inputs.reserve(constants_.size());
  for (const auto& constant : constants_) inputs.push_back(constant ? constant->data() : nullptr);
  check_constants(std::move(planned.checks), options);
  check_machine_memory(planned.prologue, false, {});
  std::vector<void*> results;
  for (const Layout& layout : planned.prologue.results) {
    const auto tensor = std::make_shared<Tensor>(layout);
    results.push_back(tensor->data());
    constants_.push_back(tensor);
  }
  run_prologue(planned.prologue, {inputs.data(),
                                  results.data(),
                                  {},
                                  {.threads = options.threads, .progress = options.progress}});

  const Lease scratch(Lease::Use::packing, plan_.scratch_bytes, plan_.has_memory_limit);
  for (PlannedWave& wave : plan_.waves) {
    for (PlannedSubtree& subtree : wave.subtrees) {
      for (PlacedStep& placed : subtree.steps) pack_tiles(placed, scratch.data());
      for (PlacedStep& placed : subtree.edge_steps) pack_tiles(placed, scratch.data());
      if (subtree.scatters) share_out(subtree, scratch.data(), options);
      stage_constants(subtree, plan_, constants_);
      if (!plan_.graph.indexed.empty())
        memory_bytes_ += keep_tables(subtree, plan_, constants_, addresses(), scratch.data());
      for (const PlannedSubtree::StagedConstant& staged : subtree.staged) {
        if (staged.operand >= inputs.size()) release(staged.operand);
      }
    }
  }
  plan_.short_steps = short_steps_of(plan_);
  for (const auto& constant : std::span(constants_).subspan(inputs.size()))
    memory_bytes_ += extent_of(constant->layout()).end;
}

/// For a computed constant that no step reads any more.
void ReadyProgram::release(std::size_t operand) {
  plan_.operands[operand] = Layout(plan_.operands[operand].dtype(), {0});
  plan_.operand_extents[operand] = {};
  constants_[operand] = std::make_shared<const Tensor>(plan_.operands[operand]);
}

std::vector<bool> ReadyProgram::are_constant() const {
  std::vector<bool> all;
  for (const auto& constant : constants_) all.push_back(constant != nullptr);
  return all;
}

/// Keeps the other checks for each run.
void ReadyProgram::check_constants(std::vector<IndexCheck> checks, const RunOptions& options) {
  if (checks.empty()) return;
  std::vector<View> views;
  for (const auto& constant : constants_)
    views.push_back(constant ? View(*constant) : View(nullptr, Layout(DType::int8, {0})));
  const std::vector<bool> is_bound = are_constant();
  for (IndexCheck& check : checks) {
    if (!is_constant(check, is_bound)) {
      checks_.push_back(std::move(check));
    } else {
      check_indices(check, views, *plan_.machine.kernels, options.threads);
    }
  }
}

/// Null for all but the constants.
Addresses ReadyProgram::addresses() const {
  return [this](const Place& place) {
    const bool is_there = place.kind == Place::Kind::operand && constants_[place.at];
    return offset_by(
        is_there ? static_cast<const std::byte*>(constants_[place.at]->data()) : nullptr,
        place.offset);
  };
}

void ReadyProgram::share_out(PlannedSubtree& subtree, std::byte* scratch,
                             const RunOptions& options) {
  if (!has_constant_places(subtree, are_constant())) return;
  const RunOptions quiet{.threads = options.threads};
  Team team(plan_, quiet, scratch);
  const Addresses address = addresses();
  Partition partition = partition_of(subtree, address, team);
  if (partition.partials_in_a_block > 1 &&
      sort_entries(subtree, plan_, constants_, address, scratch))
    partition = partition_of(subtree, address, team);
  subtree.scatters->known = std::move(partition);
}

// Whether a constant's underflow matters shows only in a run, so each inherits what was lost here.
void ReadyProgram::run_prologue(const PlannedEinsum& prologue, const Call& call) {
  const KeptFlags kept;
  Losses losses(prologue);
  execute(prologue, call, {.losses = plan_.plan_extended ? &losses : nullptr});
  plan_.constants_flags = losses.flags;
  plan_.multiplies_temporaries = plan_.multiplies_temporaries || losses.flags != 0;
  for (const auto& [tensor, loss] : losses.settled) {
    if (!prologue.graph.is_result(tensor)) continue;
    plan_.constants_losses[static_cast<int>(prologue.operands.size()) + tensor -
                           prologue.graph.first_result] = loss;
  }
}

void ReadyProgram::pack_tiles(PlacedStep& placed, std::byte* scratch) {
  if (placed.contraction() == nullptr) return;
  auto& [step, scaling_step, packed, scanned] = *placed.contraction();
  for (const Side side : {side_a, side_b}) {
    if (!step.packing[side].is_kept) continue;
    const Place place = placed.places[step.swaps == (side == side_a) ? side_b : side_a];
    packed[side] = allocate(step.constant_bytes(side));
    memory_bytes_ += step.constant_bytes(side);
    Pass pass{};
    pass.operands.a = pass.operands.b =
        static_cast<const std::byte*>(constants_[place.at]->data()) + place.offset +
        step.origin[side];
    pass.shared[side] = static_cast<std::byte*>(packed[side].get());
    const std::function<bool(double)> no_callback;
    Progress progress{no_callback, 0};
    Pace pace(progress, false);
    TileRunner runner(step, pass, scratch, pace);
    for (std::int64_t tile = 0; tile < step.sum_tiles * step.packing[side].tiles_per_k_block;
         ++tile)
      runner.pack_shared(side, tile);
  }
}

void ReadyProgram::run(Addressed inputs, Results results, bool is_callers,
                       const RunOptions& options) const {
  if (value_of(options.alpha).number != 1.0 || value_of(options.beta).number != 0.0)
    fail(ErrorKind::argument, "a program takes no alpha or beta: write the numbers in its text");
  SmallVector<const void*, 16> operands;
  if (inputs.size() < constants_.size()) {
    auto next = inputs.begin();
    for (const auto& constant : constants_)
      operands.push_back(constant ? constant->data() : *next++);
    inputs = {operands.begin(), operands.end()};
  }
  if (!checks_.empty()) {
    std::vector<View> views;
    views.reserve(inputs.size());
    for (const void* const data : inputs) views.emplace_back(data, plan_.operands[views.size()]);
    for (const IndexCheck& check : checks_)
      check_indices(check, views, *plan_.machine.kernels, options.threads);
  }
  invoke(plan_, inputs, results, is_callers, options);
}

void ReadyProgram::run(Operands inputs, Results results, bool is_callers,
                       const RunOptions& options) const {
  SmallVector<const void*, 16> given;
  for (const View& input : inputs) given.push_back(input.data());
  run(Addressed(given.begin(), given.end()), results, is_callers, options);
}

}  // namespace einloom::detail
