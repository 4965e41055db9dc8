#pragma once

// A plan for block tensors, as data.

#include <variant>

#include "blocks/tables.hpp"
#include "ir/blocks/formulas.hpp"
#include "kernels/grids/tile.hpp"
#include "order/network.hpp"
#include "plan/planned.hpp"

namespace einloom::detail {
namespace blocks {

/// Where a tensor's addresses come from: a value's number, or one of these.
inline constexpr int in_workspace = -2;
static_assert(in_workspace != all_ones);

/// Some items that one thread takes together.
struct Task {
  int begin;
  int end;
  double cycles;
};

struct Tasks {
  /// Joins neighbours that are too short to be worth a turn at the queue.
  explicit Tasks(std::span<const double> item_cycles = {});

  std::vector<Task> longest_first;
  double cycles = 0;
};

/// Indices into a step's `cells`, and for rows and columns into its `starts`.
struct Grid {
  std::int64_t first_cell;
  std::array<std::int64_t, 2> first_start;
  std::array<std::int32_t, 2> counts;
};

/// A product of two tensors as GEMMs. Side 0 gives the rows, and side 1 the vector lanes. Each
/// class is a matrix, cut along its free index into *strips*. One side's strips are all packed
/// first and shared. Each of the other's is packed by the thread that multiplies it with all its
/// partners.
struct GridStep {
  struct Matrix {
    Grid grid;
    std::int64_t depth;  ///< In real numbers.
    int first_strip;
    int end_strip;
  };

  struct Strip {
    int matrix;
    std::int64_t begin;
    std::int64_t end;
    std::int64_t row_stride;  ///< Once packed, in real numbers.
    std::int64_t offset;      ///< Among the shared strips, in bytes.
  };

  /// A rectangle of the result. A temporary's is a row-major matrix, and needs no grid.
  struct Product {
    int shared_matrix;
    std::int64_t first_segment;
    std::int64_t end_segment;
    std::int64_t offset;
    std::int64_t row_stride;
    Grid grid;
  };

  struct Operand {
    int source;
    bool conjugated;
    std::vector<Matrix> matrices = {};
    std::vector<Strip> strips = {};
  };

  DType dtype;
  std::array<Operand, 2> operands;
  int shared_side;
  std::int64_t k_block;  ///< In real numbers.

  std::vector<Product> products = {};
  std::vector<std::int64_t> first_products = {};  ///< By matrix that is not shared, and the end.
  std::vector<SumSegment> segments = {};
  std::vector<GridCell> cells = {};
  std::vector<std::int64_t> starts = {};
  std::vector<GridWalk> walks = {};
  std::vector<std::int64_t> offsets = {};

  Tasks packing = Tasks();
  Tasks multiplying = Tasks();
  std::int64_t shared_bytes = 0;
  std::int64_t strip_bytes = 0;  ///< A thread's scratch has a strip, and then a tile of a result.
  std::int64_t tile_bytes = 0;
  std::int64_t shared_offset = 0;  ///< In the workspace.
};

/// Any other step: a dense einsum for each product of blocks. An item is one block of the output.
struct DenseStep {
  std::vector<int> sources;
  std::vector<std::shared_ptr<const PlannedEinsum>> plans = {};
  std::vector<int> plan_of_call = {};
  std::vector<BlockAddress> operands = {};  ///< By call, and then by source.
  Groups calls = {};                        ///< By item.
  std::vector<BlockAddress> outputs = {};   ///< By item.
  Tasks tasks = Tasks();
};

struct BlockStep {
  std::variant<GridStep, DenseStep> work = DenseStep{};

  /// The value that it writes, or `in_workspace`.
  int target = in_workspace;
  std::int64_t target_offset = 0;
  Coefficient coefficient{1, 1};

  double cycles = 0;
  double products = 0;
  std::int64_t scratch_bytes = 0;  ///< For each thread.
};

/// The steps of some terms or pieces, which run one after another.
struct BlockSteps {
  void append(BlockSteps other);

  std::vector<BlockStep> all = {};
  std::int64_t workspace_bytes = 0;
  std::int64_t scratch_bytes = 0;
  double cycles = 0;
  double written = 0;  ///< The value's elements, counted as often as they are written.
  bool splits_sum = false;
  std::vector<int> piece_ends = {};  ///< Places in `all`.
};

struct PlannedValue {
  SharedStructure structure = {};
  BlockSteps steps = {};

  /// Whether it starts as zeros. Otherwise each element is written just once.
  bool accumulates = false;

  /// Unless empty, no two pieces write one element, so each may run on a thread of its own.
  Tasks pieces = Tasks();

  /// Whether a temporary or a number could take a term out of range on the way.
  bool needs_range_guard = false;
  Tree tree = {};  ///< Of its last term.
};

}  // namespace blocks

struct PlannedBlocks {
  BlockFormulas formulas;
  Machine machine;
  Options options;
  std::vector<bool> conjugated = {};  ///< By input.
  std::vector<SharedStructure> inputs = {};
  std::vector<blocks::PlannedValue> values = {};

  /// For a program.
  std::vector<std::string> input_names = {};
  std::vector<std::string> output_names = {};
  bool keeps_integers = false;

  std::int64_t workspace_bytes = 0;
  std::int64_t named_bytes = 0;  ///< Of the values that are neither inputs nor outputs.

  /// What a memory limit leaves for the workspace and for all threads' scratch.
  std::optional<std::int64_t> room = {};

  double cycles = 0;
  std::string description = {};

  double multiply_adds() const;
  std::size_t memory_bytes() const;
};

}  // namespace einloom::detail
