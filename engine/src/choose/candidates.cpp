#include "choose/candidates.hpp"

#include "choose/buffers.hpp"
#include "choose/cost.hpp"
#include "choose/formats.hpp"
#include "choose/legal.hpp"

namespace einloom::detail {
namespace {

// choose/legal.hpp says which schemes are right. All that is here only leaves some of those out.

// Fitted on Zen 5.
constexpr double products_worth_packing = 128;         // With fewer, planning outlasts any gain.
constexpr std::int64_t run_bytes_read_in_place = 128;  // Of summands that lie together.

constexpr double matrix_calls_worth_asking = 10;  // By design.

// By design: a sweep is priced only where it could win.
constexpr double least_swept_vectors = 4;
constexpr double most_swept_reuse = 4;  // Of an element of b by rows, and of c by summands.

/// Whether vectors run through a tensor, but not along its unit stride.
bool is_turned(const Nest& nest, Side side, Group lane_group) {
  if (!runs_through(lane_group, side)) return false;
  if (nest.by_stride[side].empty()) return true;
  const Axis& first = nest.axes[nest.by_stride[side][0]];
  return first.group != lane_group || first.stride[side] != 1;
}

/// What no tile can save. It lets most candidates go unpriced, which new shapes need.
double least_cycles(const Nest& nest, const SchemeChoice& choice, const Machine& machine) {
  const Prices& prices = machine.prices;
  const double vector_bytes = machine.kernels->vector_bytes;
  double lanes = std::min(vector_bytes / static_cast<double>(size_of(nest.arithmetic)),
                          nest.extent[choice.lane_group]);
  const double turning = std::min({prices.window_vector + prices.window,
                                   prices.move_vector + prices.shuffle, 2 * prices.move_element});
  double cycles = prices.tile;
  for (const Side side : all_sides) {
    if (nest.elements[side] == 0) continue;
    const bool turned = is_turned(nest, side, choice.lane_group);
    const double move = turned ? turning : std::min(prices.move_element, prices.move_vector);
    if (choice.packed[side] && !nest.descriptors[side].is_constant)
      cycles += prices.move_call + nest.bytes(side) / vector_bytes * move;
    if (turned && !choice.packed[side]) lanes = 1;
    cycles += nest.bytes(side) *
              std::min(prices.streamed_byte,
                       prices.prefetched_share *
                           machine.read_cycles(machine.level_holding(nest.footprint(side))));
  }
  const double finish =
      choice.lane_group == summand_group ? prices.reduction : prices.store / lanes;
  return cycles + nest.elements[side_c] * finish +
         nest.products() / (lanes * depth_of(choice.format)) *
             (choice.on_matrix_unit ? machine.matrix_multiply_add_cycles() : prices.multiply_add);
}

bool is_worth_packing(const Nest& nest, Group lane_group, Side side, const Machine& machine) {
  if (nest.products() <= products_worth_packing) return false;
  if (runs_through(lane_group, side) || nest.descriptors[side].is_constant) return true;
  if (side == side_c || nest.bytes(side) <= machine.bytes(Level::l1)) return false;
  const Axis& first = nest.axes[nest.by_stride[side][0]];
  return first.group != summand_group ||
         first.extent * nest.element_bytes[side] < run_bytes_read_in_place;
}

bool is_worth_sweeping(const Scheme& scheme, const Chunks& whole) {
  const Nest& nest = *scheme.nest;
  const double reuse = scheme.lane_group == column_group
                           ? nest.extent[row_group]
                           : std::max(nest.extent[row_group], nest.extent[column_group]);
  return static_cast<double>(lane_runs(scheme, whole).length) >=
             least_swept_vectors * scheme.lanes &&
         std::min(reuse, nest.extent[summand_group]) <= most_swept_reuse;
}

/// Leaves the schemes of one strategy, as far as they are legal.
void narrow_to(Strategy strategy, Group lane_group, SchemeRange& range) {
  (strategy == Strategy::sweep ? range.can_keep_block : range.can_sweep) = false;
  if (range.can_keep_block && lane_group == column_group && !range.must_pack[side_b])
    range.must_pack[side_b] = range.can_pack[side_b] = strategy == Strategy::packed;
}

using Choices = SmallVector<SchemeChoice, 14>;

/// One choice, with nothing packed, for each group that is worth putting in the lanes.
Choices lane_choices(const Nest& nest, std::optional<Strategy> forced) {
  const auto [batches, rows, columns, summands] = nest.extent;
  Choices choices;
  if (forced == Strategy::lanes || ((!forced || forced == Strategy::sweep) && batches > 1))
    choices.push_back({false, batch_group, {}});
  if (forced != Strategy::lanes && forced != Strategy::dot) {
    if (rows > 1) choices.push_back({true, column_group, {}});
    if (columns > 1 || (rows == 1 && (forced || nest.products() == 1)))
      choices.push_back({false, column_group, {}});
  }
  // A kernel keeps its rows in cache and streams the columns past them, so a is the larger.
  if (forced == Strategy::dot || (!forced && summands > 1))
    choices.push_back({nest.has_a && columns > rows && rows > 1, summand_group, {}});
  return choices;
}

/// Adds those choices again with each input format that they can have. In a dot either input may be
/// b.
void add_formats(Choices& choices, const Nest& nest, const Nest& exchanged,
                 const Machine& machine) {
  const KernelSet& kernels = *machine.kernels;
  // Looking for the unit asks the system for it, which a step too short to gain must not do.
  const bool repays_matrix_unit = nest.products() * machine.product_cycles(nest.arithmetic) >
                                  matrix_calls_worth_asking * machine.prices.matrix_call;
  const auto add = [&](SchemeChoice choice, InputFormat (*find)(const Nest&, const KernelSet&)) {
    const Nest& oriented = choice.swaps ? exchanged : nest;
    choice.format = find(oriented, kernels);
    if (choice.format != InputFormat::plain) choices.push_back(choice);
    choice.on_matrix_unit = repays_matrix_unit && choice.lane_group == column_group &&
                            matrix_kernel(oriented, choice.format, kernels) != nullptr;
    if (choice.on_matrix_unit) choices.push_back(choice);
  };
  for (int index = choices.size() - 1; index >= 0; --index) {
    SchemeChoice choice = choices[index];
    if (!can_format(choice.lane_group)) continue;
    for (int turns = choice.lane_group == summand_group && nest.has_a ? 2 : 1; turns > 0; --turns) {
      add(choice, widening_format);
      add(choice, word_format);
      choice.swaps = !choice.swaps;
    }
  }
}

}  // namespace

Candidates candidates_for(const Nest& nest, const Nest& exchanged, const Target& target,
                          double slack) {
  const Chunks whole = whole_extents(nest);
  Candidates list;
  double bound = endless;
  const auto price = [&](Scheme& scheme) {
    const CostModel model(scheme, target);
    if (scheme.packed != PerSide<bool>{}) {
      if (bound < endless && model.untiled_cycles(whole) > bound) return;
      price_moves(scheme, whole, target.machine);
    }
    list.push_back({scheme, model.untiled_cycles(whole)});
    bound = std::min(bound, slack * list.back().cycles);
  };

  const std::optional<Strategy> forced = nest.has_a ? target.overrides.strategy : std::nullopt;
  Choices choices = lane_choices(nest, forced);
  if (nest.converts[side_a] || nest.converts[side_b])
    add_formats(choices, nest, exchanged, target.machine);
  // The likeliest first, since a low cost early lets most of the rest go unpriced.
  choices.sort_by([&](const SchemeChoice& choice) {
    const Nest& oriented = choice.swaps ? exchanged : nest;
    double bytes = 0;
    for (const Side side : all_sides)
      bytes += is_turned(oriented, side, choice.lane_group) ? oriented.bytes(side) : 0;
    return bytes;
  });
  const bool prunes = !forced && slack < endless;
  for (SchemeChoice choice : choices) {
    const Nest& oriented = choice.swaps ? exchanged : nest;
    SchemeRange range = legal_schemes(oriented, choice, *target.machine.kernels);
    if (forced) narrow_to(*forced, choice.lane_group, range);
    if (!range.can_keep_block && !range.can_sweep) continue;
    for (const Side side : all_sides) {
      if (prunes && range.can_pack[side] && !range.must_pack[side])
        range.can_pack[side] = is_worth_packing(oriented, choice.lane_group, side, target.machine);
    }
    for (int set = 0; set < 8; ++set) {
      choice.packed = {(set & 1) != 0, (set & 2) != 0, (set & 4) != 0};
      if (!range.allows(choice.packed)) continue;
      if (bound < endless && least_cycles(oriented, choice, target.machine) > bound) continue;
      const auto variant = [&](bool sweeps, bool straddles) {
        choice.sweeps = sweeps;
        choice.straddles = straddles;
        return Scheme(choice, oriented, target);
      };
      Scheme plain = variant(!range.can_keep_block, false);
      if (range.can_keep_block && range.can_sweep && (!prunes || is_worth_sweeping(plain, whole))) {
        Scheme sweeping = variant(true, false);
        price(sweeping);
      }
      price(plain);
      if (!range.can_keep_block || !can_straddle(choice)) continue;
      Scheme straddling = variant(false, true);
      if (spans_runs(straddling, lane_runs(straddling, whole))) price(straddling);
    }
  }
  list.sort_by([](const Candidate& candidate) { return candidate.cycles; });
  return list;
}

}  // namespace einloom::detail
