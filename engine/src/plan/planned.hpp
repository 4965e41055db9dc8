#pragma once

// A whole planned einsum or program: what a `Plan` holds. Its waves and subtrees mirror the
// schedule's.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/geometry.hpp"
#include "emit/step.hpp"
#include "emit/walk.hpp"
#include "ir/problem.hpp"
#include "order/search.hpp"
#include "plan/extended.hpp"
#include "plan/indexed/placed.hpp"
#include "plan/log_pass.hpp"
#include "plan/loss.hpp"
#include "plan/maps/placed.hpp"
#include "schedule/waves.hpp"

namespace einloom::detail {

/// A step of the tile pipeline.
struct Contraction {
  Step step;

  /// If `step` may meet an alpha or a beta that it cannot apply: one that can.
  std::unique_ptr<Step> scaling_step = {};

  /// In the kernels' terms: all the tiles of a constant, once they have been packed.
  std::array<Memory, 2> packed = {};

  /// In a large maximum or minimum: a and b, since kernels are quicker if no term can be NaN.
  std::vector<Reals> scanned = {};
};

/// A step of any kind, and where its tensors lie.
struct PlacedStep {
  /// The rare kinds are far larger, so they lie apart.
  std::variant<Contraction, std::unique_ptr<LogPass>, std::unique_ptr<ExtendedStep>,
               std::unique_ptr<PlacedMap>, std::unique_ptr<PlacedIndexed>>
      work;

  /// In the nest's terms.
  PerSide<Place> places = {};

  /// Of a map or an indexed step, which has only c among its places.
  std::vector<PlacedInput> inputs = {};

  /// The term's own number, and whether c holds earlier terms.
  Coefficient coefficient = {1, 1};
  bool adds = false;

  /// For each of the subtree's loops, the bytes from one piece to the next.
  std::vector<PerSide<std::int64_t>> piece_strides = {};

  /// Whether summed pieces add up in c, and the bytes from one partial result to the next.
  bool sums_pieces = false;
  std::int64_t partial_bytes = 0;

  /// In a plan of floating-point sums and products that is not extended.
  std::unique_ptr<StepTensors> tensors = {};

  /// If the exponent is stripped: whether c is to be kept in range.
  bool rescales = false;

  /// For `explain`. The reduction of a split-K step has no operation of its own.
  std::optional<Operation> operation = {};

  /// Null for the other kinds.
  const Contraction* contraction() const { return std::get_if<Contraction>(&work); }
  Contraction* contraction() { return std::get_if<Contraction>(&work); }

  PlacedMap* map() const {
    const auto* const own = std::get_if<std::unique_ptr<PlacedMap>>(&work);
    return own != nullptr ? own->get() : nullptr;
  }

  PlacedIndexed* indexed() const {
    const auto* const own = std::get_if<std::unique_ptr<PlacedIndexed>>(&work);
    return own != nullptr ? own->get() : nullptr;
  }

  Load load() const {
    if (const PlacedIndexed* own = indexed())
      return {own->step.cycles, false, own->step.scratch_bytes};
    if (const PlacedMap* own = map())
      return {own->step.cycles, own->step.parallel, own->step.scratch_bytes};
    if (const auto* pass = std::get_if<std::unique_ptr<LogPass>>(&work)) return (*pass)->load;
    if (const auto* step = std::get_if<std::unique_ptr<ExtendedStep>>(&work)) return (*step)->load;
    const auto& [step, scaling_step, packed, scanned] = std::get<Contraction>(work);
    return {step.cycles, step.parallel,
            std::max(step.scratch_bytes, scaling_step ? scaling_step->scratch_bytes : 0)};
  }
};

struct PlannedSubtree {
  std::vector<PlacedStep> steps;

  /// For the last piece of the first loop, if that is cut short.
  std::vector<PlacedStep> edge_steps;

  struct Loop {
    Slice slice;
    std::int64_t count;
    bool summed;
  };
  std::vector<Loop> loops;
  std::int64_t output_pieces = 1;
  std::int64_t summed_pieces = 1;

  /// The summed pieces are dealt out in order to this many partial results.
  std::int64_t partials = 1;
  Label partial_label = -1;

  /// What each piece asks for of the next: tensors of its steps. It lists their lines in
  /// `line_list`.
  struct Fetched {
    int step;
    Side side;
    std::int64_t origin;  ///< In bytes.
    TileLines lines;
  };
  std::vector<Fetched> fetched;
  Place line_list;

  /// A constant that the steps read in a copy, which has it piece by piece.
  struct StagedConstant {
    std::size_t operand;
    std::size_t loop;
    std::size_t axis;  ///< The one that the loop cuts.
    std::int64_t piece_elements;
    std::vector<std::int64_t> strides;  ///< Within a piece.
  };
  std::vector<StagedConstant> staged = {};

  /// Unless null, its partial results scatter to tensors that they share.
  std::unique_ptr<PlannedScatters> scatters = {};

  std::int64_t tasks() const { return output_pieces * partials; }
  double pieces() const { return static_cast<double>(output_pieces * summed_pieces); }
};

struct PlannedWave {
  std::vector<PlannedSubtree> subtrees;
  bool concurrent = false;

  /// What one piece needs. A concurrent wave has this for each thread, beside its packing buffers;
  /// any other has it in the workspace, at `local_offset`.
  std::size_t local_bytes = 0;
  std::size_t local_offset = 0;
  double cycles = 0;
};

/// A step of a plan so short that all but the addresses is worked out ahead.
struct ShortStep {
  enum List : std::uint8_t { operands, results, workspace };
  struct Source {
    List list;
    std::uint32_t index;
    std::int64_t offset;
  };

  /// In the kernels' terms.
  PerSide<Source> sources;
  BlockOperands block;

  /// Empty unless these calls are all that the step does.
  std::span<const BlockCall> calls;

  const Step* step;
  std::array<std::byte*, 2> packed;
};

struct PlannedEinsum;

/// What a plan needs to strip the exponent.
struct Stripping {
  std::vector<Reals> operands;  ///< Empty if none is read.
  Reals mantissa;

  /// What the steps write, if the result's own dtype is too narrow to hold what is not yet scaled.
  std::optional<Layout> wide_result;
  std::shared_ptr<const PlannedEinsum> narrowing;  ///< From that to the result.
};

struct HiddenTerms;

struct PlannedEinsum {
  std::vector<Layout> operands;
  std::vector<Layout> results;
  DType compute_dtype;
  Machine machine;

  Casting casting = Casting::safe;
  Semiring semiring = Semiring::sum_product;
  std::optional<Stripping> stripping = {};

  /// Empty for an operand that is not read.
  std::vector<Extent> operand_extents = {};
  std::vector<Extent> result_extents = {};

  /// For each operand of a program: whether a result lies in it, and yet it needs no copy.
  std::vector<bool> is_updated_in_place = {};
  std::vector<bool> overwrites_operand = {};  ///< The same by result, or empty if none does.

  bool is_extended = false;

  /// Given this plan, makes the extended one. Empty unless einloom answers for the range.
  std::function<std::shared_ptr<const PlannedEinsum>(const PlannedEinsum&, const SearchHost&)>
      plan_extended = {};

  /// Whether a temporary that the user did not name is multiplied further, and the magnitudes of
  /// the steps' own numbers. These decide whether the order can take a run out of range.
  bool multiplies_temporaries = false;
  double least_coefficient = 1;
  double largest_coefficient = 1;

  /// Whether its program has maps, which may hide an overflow from the results; and whether a NaN
  /// there may come of a 0 that the extended plan would let hide it.
  bool has_maps = false;
  bool may_make_nan = false;

  /// Of the prologue that made a program's constants: its range flags, and what they lost.
  unsigned constants_flags = 0;
  LossMap constants_losses = {};

  /// The number of terms that are all alike because no operand varies along a summed label.
  double repeats = 1;
  double log_repeats = 0;
  std::uint64_t wrapped_repeats = 1;

  /// In place of `repeats` if that is too large: a factor for the step that reads each operand.
  std::vector<double> operand_repeats = {};
  bool is_empty_sum = false;

  std::vector<PlannedWave> waves = {};
  std::size_t workspace_bytes = 0;

  /// Above 0 if a temporary is so large that there are no waves: the plan only has an order.
  double unplanned_bytes = 0;

  /// What each thread needs, and how many threads the memory limit allows.
  std::size_t scratch_bytes = 0;
  int max_threads = INT32_MAX;
  bool has_memory_limit = false;
  bool slices_for_memory = false;  ///< Otherwise any slices only keep temporaries in cache.
  double cycles = 0;

  std::shared_ptr<const HiddenTerms> hidden_terms = {};

  /// Empty unless the waves are also these few steps, for a run with no alpha or beta.
  std::vector<ShortStep> short_steps = {};

  // For `path` and `explain`.
  Tree tree = {};
  Graph graph = {};
  std::vector<std::string> label_names = {};  ///< Both as far as the user has named them.
  std::vector<std::string> tensor_names = {};
  double naive_products = 0;

  bool updates_in_place() const { return !overwrites_operand.empty(); }
  bool is_in_place(std::size_t operand) const {
    return updates_in_place() && is_updated_in_place[operand];
  }

  /// Calls `visit(subtree, placed)` for the steps of each whole piece, in the order they run.
  template <class Visit>
  void for_each_placed(const Visit& visit) const {
    for (const PlannedWave& wave : waves) {
      for (const PlannedSubtree& subtree : wave.subtrees) {
        for (const PlacedStep& placed : subtree.steps) visit(subtree, placed);
      }
    }
  }

  /// About what it holds on the heap.
  std::size_t memory_bytes() const;
};

double multiply_adds(const PlannedEinsum& plan);
std::map<std::string, std::int64_t> sliced_labels(const PlannedEinsum& plan);

std::string explain(const PlannedEinsum& plan);
std::string explain(const PlannedEinsum& main, const PlannedEinsum& prologue);

}  // namespace einloom::detail
