#pragma once

// All that planning knows of a CPU, and the functions that every estimate is made of. It is a
// value, so any machine can be planned for on any other.

#include <algorithm>
#include <bit>
#include <limits>

#include "core/dtypes.hpp"
#include "kernels/kernel_set.hpp"
#include "machine/prices.hpp"
#include "platform/cpu.hpp"

namespace einloom::detail {

inline constexpr double endless = std::numeric_limits<double>::infinity();

/// Where data comes from: one of the caches, or main memory.
enum class Level : std::uint8_t { l1, l2, l3, main };

struct Policies {
  Level prefetch_level = Level::l2;  ///< Where the next tile's lines are fetched to.

  /// A large result bypasses the caches if this many L3s are touched between its uses.
  double stream_from = 0;

  /// How far ahead a dot or a sweep asks for long runs that come from afar. With 0 it does not.
  int read_ahead_bytes = 0;

  /// The streams that one thread needs to get all that main memory can give it.
  int memory_streams = 1;

  /// Without thresholds, work of any size is shared, split, mirrored, scanned and prefetched.
  bool has_thresholds = true;

  /// Unless 0, each side of a tile has this many elements, and no tile is searched for.
  int tile_side = 0;
};

struct Machine {
  const char* name;
  enum class Origin : std::uint8_t { measured, derived } origin;
  std::array<Cache, 3> caches;
  Policies policies = {};
  Prices prices = {};

  /// Null in a profile, which holds for all of its CPU's kernel sets.
  const KernelSet* kernels = nullptr;

  /// What the process may take. It shapes only plans that could hardly run otherwise.
  double memory_bytes = endless;

  /// For runs alone: no plan depends on it.
  L3Map l3s = {};

  /// The least size or gain from which a mechanism is used.
  double threshold(double usual) const { return policies.has_thresholds ? usual : 0; }

  /// What one thread has of a cache. L3 holds the tensors that all work on, so is whole.
  double bytes(Level level) const {
    const Cache& cache = caches[static_cast<std::size_t>(level)];
    return level == Level::l3 || cache.threads == 1 ? cache.bytes : cache.bytes / cache.threads;
  }

  bool holds(Level level, double footprint) const {
    // Fitted on Zen 5. The rest goes to tables, conflicts and, in L3, other programs.
    constexpr std::array usable_share{0.7, 0.8, 0.4};
    return footprint <= usable_share[static_cast<std::size_t>(level)] * bytes(level);
  }

  Level level_holding(double footprint) const {
    for (const Level level : {Level::l1, Level::l2, Level::l3}) {
      if (holds(level, footprint)) return level;
    }
    return Level::main;
  }

  /// For each byte read from a level, in runs of this length.
  double read_cycles(Level level, double run_bytes = endless) const {
    if (level == Level::l1) return 0;
    if (level == Level::l2) return prices.l2_byte + prices.l2_run / run_bytes;
    if (level == Level::l3) return prices.l3_byte + prices.l3_run / run_bytes;
    return prices.main_byte + prices.main_run / run_bytes;
  }

  double write_cycles(Level level, double run_bytes = endless) const {
    return prices.write_factor * read_cycles(level, run_bytes);
  }

  /// A price for each vector and pass, as one for each vector.
  double vector_cycles(double price) const {
    return price * std::max(1.0, kernels->vector_bytes / prices.datapath_bytes);
  }

  /// For each vector. A complex one takes the real and the imaginary part of a in turn.
  double multiply_add_cycles(DType arithmetic) const {
    const bool is_double =
        is_complex(arithmetic) || arithmetic == DType::int64 || arithmetic == DType::int8;
    return (is_double ? 2 : 1) *
           vector_cycles(is_inexact(arithmetic) || arithmetic == DType::boolean
                             ? prices.multiply_add
                             : prices.integer_multiply_add);
  }

  /// The same in a kernel with this input format. A dot instruction does several for each lane.
  double multiply_add_cycles(DType arithmetic, InputFormat format) const {
    if (depth_of(format) == 1) return multiply_add_cycles(arithmetic);
    constexpr double unfused_factor = 1.5;  // By design: the addition has more ports to go to.
    const bool is_unfused = format == InputFormat::int16_pairs && !kernels->fuses_pairs;
    return vector_cycles(prices.multiply_add) * (format == InputFormat::bfloat16_pairs
                                                     ? prices.bfloat16_dot_factor
                                                 : is_unfused ? unfused_factor
                                                              : 1);
  }

  /// For each vector of words, on a matrix unit. One instruction does a square of those.
  double matrix_multiply_add_cycles() const {
    const double side = kernels->vector_bytes / 4.0;
    return prices.matrix_multiply_add / (side * side);
  }

  double shuffle_cycles(std::int64_t vector_bytes) const {
    return vector_bytes == 64 ? prices.wide_shuffle : prices.shuffle;
  }

  /// For each square of `side` rows, transposed in registers.
  double transpose_cycles(std::int64_t side, std::int64_t row_bytes) const {
    const double shuffles = std::countr_zero<std::uint64_t>(side) * shuffle_cycles(row_bytes);
    return prices.transpose_block +
           static_cast<double>(side) * std::max(shuffles + prices.load, prices.move_vector);
  }

  // The rough model, for when only labels and sizes are known: a step costs `prices.step`, its
  // products, and a pass over each of its tensors.

  double product_cycles(DType arithmetic) const {
    constexpr double typical_slowdown = 1.3;  // Fitted on Zen 5: kernels against the peak.
    return typical_slowdown * multiply_add_cycles(arithmetic) *
           static_cast<double>(size_of(arithmetic)) / kernels->vector_bytes;
  }

  /// For each byte of a tensor of which `held` bytes must stay near.
  double pass_cycles(double held, bool writes, double run_bytes = endless) const {
    constexpr double footprint_factor = 1.5;  // Fitted on Zen 5: other tensors take room too.
    const Level level = level_holding(footprint_factor * held);
    return prices.move_vector / kernels->vector_bytes +
           (writes ? write_cycles(level, run_bytes) : read_cycles(level, run_bytes));
  }

  /// A tensor as the rough model sees it, in elements: how many a step touches, how many must stay
  /// near until then, and how many lie in a row.
  struct Traffic {
    double elements = 0;
    double held = elements;
    double run = endless;
  };

  double traffic_cycles(DType arithmetic, const Traffic& tensor, bool writes) const {
    const auto bytes = static_cast<double>(size_of(arithmetic));
    return tensor.elements * bytes * pass_cycles(tensor.held * bytes, writes, tensor.run * bytes);
  }

  /// Of c += a * b. An `a` of no elements stands for none.
  double rough_cycles(DType arithmetic, double products, Traffic a, Traffic b, Traffic c) const {
    return prices.step + products * product_cycles(arithmetic) +
           traffic_cycles(arithmetic, a, false) + traffic_cycles(arithmetic, b, false) +
           traffic_cycles(arithmetic, c, true);
  }
};

}  // namespace einloom::detail
