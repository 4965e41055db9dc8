#pragma once

// A whole planned einsum: what a `Plan` holds.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry.hpp"
#include "core/problem.hpp"
#include "order/graph.hpp"
#include "order/search.hpp"
#include "plan/step.hpp"

namespace einloom::detail {

/// Where a step finds a tensor.
struct Place {
  enum class Kind : std::uint8_t {
    nowhere,
    operand,  ///< `at` is its number.
    zero,     ///< Stands in for the operands of an empty sum.
    result,
    workspace,  ///< `at` is a byte offset.
    local,      ///< As workspace, in the part that belongs to the piece being run.
  };
  Kind kind = Kind::nowhere;
  std::size_t at = 0;
};

struct Call {
  Step step;

  /// If `step` only copies, but may have to scale or add: one that can.
  std::optional<Step> scaling_step;

  /// In the nest's terms.
  PerSide<Place> places;

  /// For each of the routine's loops, the bytes from one piece to the next.
  std::vector<PerSide<std::int64_t>> piece_strides;

  /// For `explain`. A fold has no operation of its own.
  std::optional<Operation> operation;
};

/// A planned `Job`.
struct Routine {
  std::vector<Call> calls;

  /// For the last piece of the first loop, if that is cut short.
  std::vector<Call> edge_calls;

  struct Loop {
    Slice slice;
    std::int64_t count;
    bool summed;
  };
  std::vector<Loop> loops;
  std::int64_t output_pieces = 1;
  std::int64_t summed_pieces = 1;

  /// The summed pieces are dealt out in order to this many partial results, `partial_bytes` apart.
  std::int64_t partials = 1;
  std::int64_t partial_bytes = 0;

  std::int64_t tasks() const { return output_pieces * partials; }
};

/// A planned `Stage`.
struct Phase {
  std::vector<Routine> routines;
  bool concurrent = false;

  /// What one piece needs. A concurrent phase has this for each thread, beside its packing buffers;
  /// any other has it in the workspace, at `local_offset`.
  std::size_t local_bytes = 0;
  std::size_t local_offset = 0;
  double cycles = 0;
};

struct Program {
  std::vector<Layout> operands;
  Layout result;
  DType compute_dtype;

  std::vector<Extent> operand_extents = {};
  Extent result_extent = {};

  /// The number of terms that are all alike because no operand varies along a summed label.
  double repeats = 1;
  std::uint64_t wrapped_repeats = 1;
  bool is_empty_sum = false;

  std::vector<Phase> phases = {};
  std::size_t workspace_bytes = 0;

  /// Above 0 if a temporary is so large that there are no phases: the program only has an order.
  double unplanned_bytes = 0;

  /// What each thread needs, and how many threads the memory limit allows.
  std::size_t scratch_bytes = 0;
  int max_threads = INT32_MAX;
  bool has_memory_limit = false;
  double cycles = 0;

  // For `path` and `explain`.
  const KernelSet* kernels = nullptr;
  Tree tree = {};
  Graph graph = {};
  std::vector<std::string> names = {};
  double naive_products = 0;

  /// About what it holds on the heap.
  std::size_t memory_bytes() const;
};

std::shared_ptr<const Program> plan_program(const Equation& equation, std::vector<Layout> operands,
                                            const Options& options, const Overrides& overrides,
                                            const SearchHost& host = {});

std::string explain(const Program& program);

}  // namespace einloom::detail
