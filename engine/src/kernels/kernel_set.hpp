#pragma once

// The contract between plans and kernels. Files built with wide instructions include this, so it
// holds plain data only.

#include <cstddef>
#include <cstdint>

#include "kernels/block.hpp"
#include "kernels/move.hpp"

namespace einloom {
enum class DType : std::uint8_t;
}

namespace einloom::detail {

struct GridKernels;
struct IndexedKernels;
struct MapKernels;

/// Converts `count` adjacent elements.
using ConvertKernel = void (*)(const void* from, void* to, std::int64_t count);

/// The least and the largest of some 32-bit words without their signs, at even places and at odd
/// ones. Floating-point magnitudes compare as their leading words do.
struct WordBounds {
  std::int32_t least[2];
  std::int32_t most[2];
};

/// Null if there is no kernel of that shape.
using BlockFinder = Microkernel (*)(const BlockShape& shape);

/// The kernels of a matrix unit, for words with lanes along the columns. They take any block.
struct MatrixKernels {
  Microkernel bfloat16;
  Microkernel bytes[2][2];  ///< By whether a is signed, and whether b is.

  /// Whether the unit rounds as the model that stands in for it does.
  bool rounds_alike = true;
};

/// The kernels of one instruction set. They never allocate, throw or start tasks.
struct KernelSet {
  const char* name;
  int vector_bytes;
  int vector_registers;

  /// Whether a partly filled vector loads and stores as fast as a full one.
  bool free_masks;

  /// For each `InputFormat`, or null if the CPU lacks its instruction.
  BlockFinder block_finders[format_count];
  MoveKernel (*move_kernel)(const MoveShape& shape);

  ConvertKernel float16_to_float32;
  ConvertKernel float32_to_float16;
  ConvertKernel bfloat16_to_float32;
  ConvertKernel float32_to_bfloat16;

  /// Writes one int: the least exponent field among the elements other than 0.
  ConvertKernel least_bfloat16_exponent;

  /// For float32 and float64. They may work in place.
  ConvertKernel exp[2];
  ConvertKernel log[2];

  /// Makes `bounds` hold `count` more adjacent words.
  void (*widen_word_bounds)(const void* words, std::int64_t count, WordBounds& bounds);

  /// Runs `rounds` of register-only multiply-adds and returns the floating-point operations done.
  /// Timing it gives one core's peak.
  double (*spin_float32)(std::int64_t rounds);
  double (*spin_float64)(std::int64_t rounds);

  const MapKernels& (*maps)(bool is_double, bool is_complex) = nullptr;
  const MapKernels& (*integer_maps)(bool is_unsigned) = nullptr;

  /// Null unless maps often need it.
  ConvertKernel (*conversion)(DType from, DType to) = nullptr;

  const IndexedKernels& (*indexed)() = nullptr;
  const GridKernels& (*grids)(bool is_double, bool is_complex) = nullptr;

  /// Whether one instruction multiplies int16 pairs and adds them to a sum. Otherwise two do.
  bool fuses_pairs = false;

  /// Whether the instruction for fours takes one signed and one unsigned input, or two alike.
  bool fours_mix_signs = true;

  /// Whether the instruction for bfloat16 pairs rounds as the kernel that stands in for it does.
  bool pairs_round_alike = true;

  /// Null if the CPU has no matrix unit. The first call asks the system for it and tries it, and
  /// all return null if that failed.
  const MatrixKernels* (*matrix_unit)() = nullptr;

  [[gnu::always_inline]] constexpr BlockFinder& finder(InputFormat format) {
    return block_finders[static_cast<int>(format)];
  }
  [[gnu::always_inline]] constexpr BlockFinder finder(InputFormat format) const {
    return block_finders[static_cast<int>(format)];
  }
};

}  // namespace einloom::detail
