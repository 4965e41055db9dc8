#pragma once

// An indexed step as it runs: two levels of entries, each with tables that are filled tile by tile,
// and the kernels that follow those tables.

#include "choose/indexed/scheme.hpp"
#include "emit/step.hpp"
#include "emit/walk.hpp"
#include "kernels/indexed/scalars.hpp"

namespace einloom::detail {

/// Copies rows side by side into a buffer, and converts them there.
struct RowPacking {
  std::vector<ConvertKernel> conversions = {};

  /// Of the rows, as they are stored and once converted.
  const std::int64_t* stored = nullptr;
  const std::int64_t* converted = nullptr;
};

struct EntryLevel {
  /// Over its tiles, innermost first. The last tile of the first has `edge` entries.
  struct Loop {
    std::int64_t count;
    std::vector<std::int64_t> stride;  ///< In bytes, by tensor.
  };
  std::vector<Loop> loops = {};
  std::int64_t tiles = 1;
  std::int64_t entries = 1;
  std::int64_t edge = 1;

  struct Tensor {
    /// What its strides make of each entry of a tile.
    const std::int64_t* offsets;
    bool varies = false;

    /// In the scratch: with what the positions add, and then in the order of their groups.
    std::size_t filled = 0;
    std::size_t grouped = 0;
  };
  std::vector<Tensor> tensors = {};

  struct Position : IndexedNest::Position {
    /// Unless the array's integers are adjacent, and have 32 or 64 bits.
    std::optional<RowPacking> packing = {};
    std::int64_t element_bytes = 0;
    bool is_wide = true;

    bool leads_to_result = false;
  };
  std::vector<Position> positions = {};
};

struct IndexedStep {
  IndexedScheme::Kind kind;
  const IndexedKernels* kernels;
  EntryLevel inner = {};
  EntryLevel outer = {};

  /// By tensor, with no addresses.
  std::vector<Rows> rows = {};

  /// A tensor that each outer entry reads in a stretch of its own, which is asked for meanwhile.
  struct Stream {
    int tensor;
    std::int64_t row_bytes;
  };
  std::vector<Stream> streams = {};
  bool streams_into_l1 = false;

  /// The factors that have rows, and those that have a number for each entry. The first of these
  /// may serve as the weights where it lies.
  std::vector<int> row_factors = {};
  std::vector<int> scalar_factors = {};
  bool leads_with_weights = false;

  /// Over the result, in bytes, if it sums and is the first to write. Whether dots can instead be
  /// written straight to their places.
  std::optional<Walk> clearing = {};
  bool assigns_dots = false;

  /// Null if it only copies. `products` is null unless it adds real floats as they lie.
  std::optional<Adding> adding = {};
  IndexedKernel row_kernel = nullptr;  ///< The one that reads the row factors.
  const ProductKernels* products = nullptr;

  /// The same for kept tables. The first is null if those cannot serve.
  IndexedKernel kept_row_kernel = nullptr;
  const ProductKernels* kept_products = nullptr;

  /// For each entry of a tile: the coefficient, 1, and the offset of an element among adjacent
  /// ones.
  const void* coefficients = nullptr;
  const void* ones = nullptr;
  const std::int64_t* adjacent = nullptr;

  std::int64_t lanes = 1;
  std::int64_t element_bytes = 0;  ///< Of the result.
  std::int64_t source_bytes = 0;   ///< Of an element of the first row factor.
  std::int64_t row_bytes = 0;      ///< Of the result, as if its elements were adjacent.
  Interval row_reach = {};         ///< The bytes that such a row spans, from its first element.

  /// For the one factor, if it must be converted, so many lanes at a time; or for a GEMM's rows.
  std::optional<RowPacking> packing = {};
  std::int64_t packed_lanes = 0;

  enum class Grouping : std::uint8_t { none, if_crowded, by_result, by_matrix };
  Grouping grouping = Grouping::none;

  /// By rising rows.
  struct Gemm {
    std::int64_t rows;
    Step step;
  };
  std::vector<Gemm> gemms = {};
  int matrix = -1;

  /// Whether the factors are multiplied in another order than they were written.
  bool is_guarded = false;

  // In the scratch, after what a GEMM takes.
  std::array<std::size_t, 2> buffers = {};
  std::size_t weights = 0;
  std::size_t redirected = 0;
  std::size_t groups = 0;
  std::size_t line_list = 0;
  std::size_t scratch_bytes = 0;

  double cycles = 0;
  TableStore tables = {};

  int result() const { return static_cast<int>(rows.size()) - 1; }
  std::size_t memory_bytes() const;
};

inline constexpr std::int64_t max_streamed_lines = 512;
inline constexpr std::int64_t max_outer_stream_bytes = 4096;

/// The scratch that grouping so many entries takes, in 32-bit words for each.
inline constexpr std::int64_t grouping_words = 8;

/// Plans one GEMM of a step.
using GemmPlanner = Step (*)(const Nest& nest, const Target& target);

/// Unless it `is_first` to write its result, it adds. If it `sums_pieces`, it can be told to.
IndexedStep emit_indexed(const IndexedNest& nest, const IndexedScheme& scheme, bool is_first,
                         bool sums_pieces, const Target& target, GemmPlanner plan_gemm);

}  // namespace einloom::detail
