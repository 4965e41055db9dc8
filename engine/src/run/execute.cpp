#include "run/execute.hpp"

#include <cmath>

#include "core/semirings.hpp"
#include "plan/updates.hpp"
#include "run/indexed/partition.hpp"
#include "run/maps/tiles.hpp"
#include "run/mirror.hpp"
#include "run/pieces.hpp"
#include "run/range/extended.hpp"
#include "run/range/losses.hpp"
#include "run/range/magnitudes.hpp"
#include "run/scratch.hpp"
#include "run/semirings/logarithms.hpp"
#include "run/team.hpp"
#include "run/tiles.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t steps_worth_a_probe = 20;  // By design: fewer seldom leave the range.

/// The empty product: true, and in the semirings whose product is a sum, 0.
constexpr std::byte true_element{1};
constexpr double no_weight = 0;

/// Whether c will be symmetric or Hermitian.
bool is_mirrored(const Step& step, const BlockOperands& operands) {
  return step.triangle && operands.a == operands.b && !reads_c(operands) &&
         (operands.conjugate_a == operands.conjugate_b || operands.update == Update::assign);
}

bool writes_result(const PlannedWave& wave) {
  return std::ranges::any_of(wave.subtrees, [](const PlannedSubtree& subtree) {
    return std::ranges::any_of(subtree.steps, is_result);
  });
}

class Execution {
 public:
  Execution(const PlannedEinsum& plan, const Call& call, const RangeCare& care,
            std::byte* workspace, std::byte* scratch)
      : plan_(plan),
        call_(call),
        workspace_(workspace),
        scaling_(with_repeats(call.scaling, plan)),
        zero_(zero_of(plan.semiring)),
        care_(care),
        team_(plan, call.options, scratch) {}

  std::int64_t run() {
    for (const PlannedWave& wave : plan_.waves) {
      if (call_.all_or_nothing != nullptr && writes_result(wave))
        call_.all_or_nothing->begin_writing();
      const bool is_scaled = care_.range != nullptr && !wave.subtrees[0].loops.empty();
      is_scaled ? run_in_range(wave) : run_wave(wave);
      if (care_.losses != nullptr) care_.losses->settle(is_scaled ? -common_->power() : 0);
    }
    team_.finish();
    return power_;
  }

 private:
  void run_wave(const PlannedWave& wave) {
    for (std::size_t index = 0; !wave.concurrent && index < wave.subtrees.size(); ++index) {
      const PlannedSubtree& subtree = wave.subtrees[index];
      run_tasks(subtree, {0, subtree.tasks()}, workspace_ + wave.local_offset, team_.caller());
    }
    if (wave.concurrent) wave.subtrees[0].scatters ? scatter(wave) : run_concurrently(wave);
    if (team_.is_stopped()) fail(ErrorKind::cancelled, "the einsum was cancelled");
  }

  /// For a sliced wave. If the pieces' common power turns out to be far off, it runs again.
  void run_in_range(const PlannedWave& wave) {
    std::optional<std::int64_t> guess;
    if (wave.concurrent) {
      common_.emplace(std::nullopt);
      if (wave.subtrees[0].steps.size() >= steps_worth_a_probe)
        run_piece(wave.subtrees[0], {0, 0}, 0, false, team_.caller().scratch,
                  {team_.caller().scratch + wave.local_bytes, team_.caller().pace});
      guess = common_->power();
    }
    for (;; guess = common_->largest()) {
      common_.emplace(guess);
      care_.losses->forget_wave();
      run_wave(wave);
      if (care_.range->holds(common_->largest() - common_->power())) break;
    }
    power_ += common_->power();
  }

  /// Returns the power of two that it takes out, or nothing if the tensor is 0.
  std::optional<int> keep_in_range(const PlacedStep& placed, std::byte* local) const {
    const Reals& reals = placed.tensors->reals[side_c];
    std::byte* const made = address(placed.places[side_c], local);
    const std::optional<int> excess = care_.range->excess_of(reals, made);
    if (excess.value_or(0) != 0) scale(reals, made, -*excess);
    return excess;
  }

  void run_concurrently(const PlannedWave& wave) {
    const bool sliced = wave.subtrees.size() == 1;
    const std::int64_t tasks = sliced ? wave.subtrees[0].tasks() : std::ssize(wave.subtrees);
    const Burst burst;
    team_.share(team_.threads_for(wave.cycles, tasks, burst), tasks, {.longest_first = !sliced},
                [&](const Worker& worker, TaskQueue::Seat seat) {
                  const Worker inner{worker.scratch + wave.local_bytes, worker.pace};
                  for (auto range = seat.take(); range.begin < range.end && !team_.is_stopped();
                       range = seat.take()) {
                    if (sliced) run_tasks(wave.subtrees[0], range, worker.scratch, inner);
                    for (std::int64_t index = range.begin; !sliced && index < range.end; ++index) {
                      const PlannedSubtree& subtree = wave.subtrees[index];
                      run_tasks(subtree, {0, subtree.tasks()}, worker.scratch, inner);
                    }
                  }
                });
  }

  /// A task is a block of partial results, whose pieces add up in turn.
  void scatter(const PlannedWave& wave) {
    const PlannedSubtree& subtree = wave.subtrees[0];
    const ScatterCopies copies(
        subtree, [&](const Place& place) { return address(place, nullptr); }, team_);
    copies_ = &copies;
    const std::int64_t length = copies.partials_in_a_block();
    const std::int64_t kept = subtree.output_pieces;
    team_.share_tasks(
        {wave.cycles, true}, divide_up(subtree.partials, length) * kept, team_.caller(),
        [&](std::int64_t task, const Worker& by) {
          const Worker inner{by.scratch + wave.local_bytes, by.pace};
          const std::int64_t end = std::min((task / kept + 1) * length, subtree.partials);
          for (std::int64_t partial = task / kept * length; partial < end; ++partial) {
            const std::int64_t own = partial * kept + task % kept;
            run_tasks(subtree, {own, own + 1}, by.scratch, inner);
          }
        });
    copies.add_to_targets();
    copies_ = nullptr;
  }

  void run_tasks(const PlannedSubtree& subtree, TaskQueue::Range tasks, std::byte* local,
                 const Worker& worker) {
    if (subtree.loops.empty()) {
      if (const std::int64_t power = run_piece(subtree, {0, 0}, 0, false, local, worker))
        power_ += power;
      return;
    }
    for (std::int64_t task = tasks.begin; task < tasks.end; ++task) {
      const std::int64_t partial = task / subtree.output_pieces;
      const std::int64_t begin = first_piece_of(subtree, partial);
      const std::int64_t end = first_piece_of(subtree, partial + 1);
      for (std::int64_t summed = begin; summed < end; ++summed) {
        if (team_.is_stopped()) return;
        const std::int64_t kept = task % subtree.output_pieces;
        const Piece next = summed + 1 < end ? Piece{kept, summed + 1} : Piece{kept + 1, begin};
        Lookahead ahead = lines_of(subtree, next, local);
        run_piece(subtree, {kept, summed}, partial, summed != begin, local,
                  {worker.scratch, worker.pace, &ahead});
      }
    }
  }

  Lookahead lines_of(const PlannedSubtree& subtree, Piece piece, std::byte* local) const {
    if (subtree.fetched.empty() || piece[0] == subtree.output_pieces) return {};
    const PerAxis<std::int64_t> indices = indices_of(subtree, piece);
    if (is_at_edge(subtree, indices)) return {};
    auto* const list = reinterpret_cast<std::uintptr_t*>(address(subtree.line_list, local));
    std::uintptr_t* end = list;
    for (const auto& [step, side, origin, lines] : subtree.fetched) {
      const PlacedStep& placed = subtree.steps[step];
      end = list_lines(
          address(placed.places[side], local) + offsets_of(placed, indices)[side] + origin, lines,
          end);
    }
    return {list, end, false};
  }

  /// Returns the power of two that it took out of its temporaries.
  std::int64_t run_piece(const PlannedSubtree& subtree, Piece piece, std::int64_t partial,
                         bool adds, std::byte* local, const Worker& worker) {
    const PerAxis<std::int64_t> indices = indices_of(subtree, piece);
    PieceLosses losses(plan_, care_.losses, team_, worker);
    std::int64_t power = 0;
    bool is_zero = false;
    for (const PlacedStep& placed : steps_at(subtree, indices)) {
      PerSide<std::int64_t> offsets = offsets_of(placed, indices);
      offsets[side_c] += partial * placed.partial_bytes;
      const auto start = [&](Side side) {
        return address(placed.places[side], local) + offsets[side];
      };
      if (placed.map() != nullptr || placed.indexed() != nullptr) {
        run_on_inputs(placed, indices, start(side_c), {partial, adds}, local, worker, losses);
        continue;
      }
      if (std::holds_alternative<std::unique_ptr<ExtendedStep>>(placed.work)) {
        run_extended(placed, {start(side_a), start(side_b), start(side_c)},
                     placed.sums_pieces && adds, worker);
        continue;
      }
      losses.follow(placed, start, [&] {
        const bool leaves = care_.range != nullptr && !subtree.loops.empty() &&
                            placed.places[side_c].kind != Place::Kind::local;
        run_step(placed, offsets, placed.sums_pieces && adds, local, worker,
                 leaves && !is_zero ? common_->factor_for(power) : 1);
        PieceLosses::Scales scales{is_result(placed) ? &scaling_.alpha : nullptr};
        if (leaves) scales.leaving = {power, common_->power()};
        if (placed.rescales && care_.range != nullptr) {
          const std::optional<int> excess = keep_in_range(placed, local);
          scales.power = -excess.value_or(0);
          power -= scales.power;
          is_zero = !excess;
        }
        return scales;
      });
    }
    losses.finish(subtree.summed_pieces);
    return power;
  }

  /// The partial result that a piece goes to, and whether that holds earlier pieces.
  struct Turn {
    std::int64_t partial;
    bool adds;
  };

  /// A map or an indexed step.
  [[gnu::noinline]] void run_on_inputs(const PlacedStep& placed,
                                       const PerAxis<std::int64_t>& indices, std::byte* result,
                                       Turn turn, std::byte* local, const Worker& worker,
                                       PieceLosses& losses) {
    if (team_.is_stopped()) return;
    SmallVector<std::byte*, 16> tensors;
    for (const PlacedInput& input : placed.inputs) {
      tensors.push_back(offset_by(address(input.place, local), offset_of(input, indices)));
      if (input.reals) losses.check_input(input.stored, *input.reals, tensors.back());
    }
    tensors.push_back(result);
    const bool adds = placed.adds || (placed.sums_pieces && turn.adds);
    if (const PlacedIndexed* const own = placed.indexed()) {
      const Redirection redirection =
          own->target < 0 ? Redirection{} : copies_->redirection(turn.partial, own->target);
      if (run_indexed(*own, indices, tensors, redirection, adds, worker)) losses.ask_for_redo();
      return;
    }
    const PlacedMap& map = *placed.map();
    if (run_map(map.step, tensors, address(map.parts, local), adds, team_, worker))
      losses.ask_for_redo();
  }

  /// The numbers stay apart, since their product may be out of range.
  [[gnu::noinline]] void run_extended(const PlacedStep& placed, const PerSide<std::byte*>& tensors,
                                      bool adds, const Worker& worker) {
    ExtendedOperands operands{tensors, 1, normalised(placed.coefficient.number.real()), 0, nullptr};
    if (is_result(placed)) {
      operands = {tensors, call_.scaling.alpha.number, operands.factor * normalised(plan_.repeats),
                  call_.scaling.beta.number,
                  care_.powers.empty() ? nullptr : &care_.powers[placed.places[side_c].at]};
    }
    if (adds || placed.adds) operands.beta = 1;
    operands.strips_exponent = plan_.stripping.has_value();
    run_extended_step(placed, operands, *plan_.machine.kernels, team_, worker);
  }

  std::byte* address(Place place, std::byte* local) const {
    return offset_by(start_of(place, local), place.offset);
  }

  std::byte* start_of(Place place, std::byte* local) const {
    // Inputs are only ever read through these pointers.
    switch (place.kind) {
      case Place::Kind::operand:
        return static_cast<std::byte*>(const_cast<void*>(call_.operands[place.at]));
      case Place::Kind::result:
        return static_cast<std::byte*>(call_.results[place.at]);
      case Place::Kind::one:
        return plan_.semiring == Semiring::sum_product
                   ? const_cast<std::byte*>(&true_element)
                   : reinterpret_cast<std::byte*>(const_cast<double*>(&no_weight));
      case Place::Kind::counter:
        return nullptr;
      case Place::Kind::workspace:
        return workspace_ + place.at;
      case Place::Kind::local:
        return local + place.at;
      default:
        return reinterpret_cast<std::byte*>(const_cast<double*>(&zero_));
    }
  }

  [[gnu::noinline]] void run_pass(const PlacedStep& placed, const PerSide<std::int64_t>& offsets,
                                  bool adds, std::byte* local, const Worker& worker) {
    const LogPass& pass = *std::get<std::unique_ptr<LogPass>>(placed.work);
    LogOperands operands{
        {},
        address(pass.buffers[0], local),
        adds || placed.adds,
        std::log(placed.coefficient.number.real()) + (is_result(placed) ? plan_.log_repeats : 0)};
    for (const Side side : all_sides)
      operands.tensors[side] = address(placed.places[side], local) + offsets[side];
    for (const Side side : {side_a, side_b})
      operands.tensors[LogPass::maxima_of(side)] = address(pass.buffers[1 + side], local);
    run_log_pass(pass, operands, *plan_.machine.kernels, team_, worker);
  }

  /// A term is NaN only if a factor is, or if one is the infinity that an empty sum is not.
  [[gnu::noinline]] bool lacks_nan(const PlacedStep& placed, const PerSide<std::int64_t>& offsets,
                                   std::byte* local, const Worker& worker) {
    std::atomic<bool> all = true;
    for (const Side side : {side_a, side_b}) {
      const Reals& reals = placed.contraction()->scanned[side];
      const std::byte* data = address(placed.places[side], local) + offsets[side];
      team_.share_elements(placed.load(), reals.walk.elements, worker,
                           [&](std::int64_t begin, std::int64_t end) {
                             if (!lacks(reals, data, -zero_, begin, end)) all = false;
                           });
    }
    return all;
  }

  void run_step(const PlacedStep& placed, const PerSide<std::int64_t>& offsets, bool adds,
                std::byte* local, const Worker& worker, double factor = 1) {
    if (team_.is_stopped()) return;
    if (placed.contraction() == nullptr) return run_pass(placed, offsets, adds, local, worker);
    const auto& [own_step, scaling_step, packed, scanned] = *placed.contraction();
    BlockOperands operands = update_of(placed, scaling_, factor);
    operands.quick_is_right = !scanned.empty() && lacks_nan(placed, offsets, local, worker);
    if (adds) continue_sum(operands);
    const Step& step = can_apply(own_step, operands) ? own_step : *scaling_step;
    const auto start = [&](Side in_kernel, Side in_nest) {
      return address(placed.places[in_nest], local) + offsets[in_nest] + step.origin[in_kernel];
    };
    operands.a = start(side_a, step.swaps ? side_b : side_a);
    operands.b = start(side_b, step.swaps ? side_a : side_b);
    operands.c = start(side_c, side_c);
    operands.conjugate_a = step.conjugated[side_a];
    operands.conjugate_b = step.conjugated[side_b];
    Pass pass{operands, streaming_pays(step, operands), is_mirrored(step, operands)};
    for (const Side side : {side_a, side_b}) {
      if (step.packing[side].is_kept)
        pass.shared[side] = static_cast<std::byte*>(packed[side].get());
    }
    if (step.parallel) return team_.run_in_parallel(step, pass);
    if (TileRunner(step, pass, worker.scratch, worker.pace, worker.next_piece)
            .run({0, step.tasks()}) &&
        pass.halves)
      mirror(*step.triangle, operands.c, {0, mirror_tasks(*step.triangle)});
  }

  const PlannedEinsum& plan_;
  const Call& call_;
  std::byte* workspace_;
  Scaling scaling_;
  double zero_;
  const RangeCare& care_;

  // If the exponent is stripped.
  std::atomic<std::int64_t> power_ = 0;
  std::optional<CommonPower> common_;

  const ScatterCopies* copies_ = nullptr;  ///< While a wave has some.
  Team team_;
};

}  // namespace

std::int64_t execute(const PlannedEinsum& plan, const Call& call, const RangeCare& care) {
  const RunOptions& options = call.options;
  const bool is_given = !options.workspace.empty();
  const Lease own(Lease::Use::workspace, is_given ? 0 : plan.workspace_bytes,
                  plan.has_memory_limit);
  const Lease scratch(Lease::Use::packing, plan.scratch_bytes, plan.has_memory_limit);
  std::byte* workspace = own.data();
  if (is_given && plan.workspace_bytes > 0) {
    workspace = options.workspace.data();
    workspace += -reinterpret_cast<std::uintptr_t>(workspace) % cache_line_bytes;
  }
  return Execution(plan, call, care, workspace, scratch.data()).run();
}

}  // namespace einloom::detail
