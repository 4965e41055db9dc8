#pragma once

// Which kernels an instruction set gets, and the table that exports them.

#include "kernels/copy.hpp"
#include "kernels/halves.hpp"
#include "kernels/instances.hpp"
#include "kernels/interleave.hpp"
#include "kernels/kernel_set.hpp"
#include "kernels/magnitudes.hpp"
#include "kernels/transcendental.hpp"
#include "kernels/zip.hpp"

namespace einloom::detail {
namespace {

template <class Isa>
Microkernel microkernel(const BlockShape& shape) {
  return pick<family_count>(static_cast<int>(family_of(shape)), [](auto index) -> BlockFinder {
    return family_kernel<Isa::id, static_cast<Family>(index())>;
  })(shape);
}

/// For an extension, whose few kernels of all families share one file.
template <class Isa, InputFormat Narrow>
Microkernel narrow_kernel(const BlockShape& shape) {
  return pick<family_count>(static_cast<int>(family_of(shape)), [&](auto index) {
    return find_with_format<Isa, static_cast<Family>(index()), Narrow>(shape);
  });
}

template <class Isa, int Bytes>
MoveKernel transpose_kernel(int width) {
  return pick<5>(__builtin_ctz(width), [](auto log2_side) -> MoveKernel {
    constexpr int side = 1 << log2_side;
    if constexpr (side > 1 && Bytes * side >= 16 && Bytes * side <= Isa::bytes) {
      return Transpose<Bytes, side>::run;
    }
    return nullptr;
  });
}

template <class Isa>
[[gnu::flatten]] MoveKernel move_kernel(const MoveShape& shape) {
  if (shape.kind == MoveKind::streams) return stream_runs<Isa>;
  if (shape.kind == MoveKind::interleave) {
    return pick<4>(shape.element_bytes + shape.width - 3, [](auto index) -> MoveKernel {
      return Interleaving<Isa, 1 + index % 2, 2 + index / 2 * 2>::run;
    });
  }
  if (shape.kind == MoveKind::zip || shape.kind == MoveKind::unzip) {
    return pick<2 * (max_zipped_runs - 1)>(
        2 * (shape.width - 2) + shape.element_bytes / 8, [&](auto index) -> MoveKernel {
          constexpr int bytes = 4 << index % 2;
          return shape.kind == MoveKind::zip ? Zipping<Isa, bytes, 2 + index / 2, true>::run
                                             : Zipping<Isa, bytes, 2 + index / 2, false>::run;
        });
  }
  if (shape.kind == MoveKind::windows) {
    return pick<max_windows>(shape.width - 1, [](auto index) -> MoveKernel {
      if constexpr (Isa::has_windows) return shuffle_windows<Isa, index + 1>;
      return nullptr;
    });
  }
  constexpr int sizes = __builtin_ctz(Isa::bytes) + 1;
  return pick<sizes>(__builtin_ctz(shape.element_bytes), [&](auto log2_bytes) -> MoveKernel {
    constexpr int bytes = 1 << log2_bytes;
    if (shape.kind == MoveKind::transpose) return transpose_kernel<Isa, bytes>(shape.width);
    if (shape.kind == MoveKind::strided) return copy_strided<bytes>;
    return shape.kind == MoveKind::runs ? copy_runs<bytes> : copy_elements<bytes>;
  });
}

template <class Isa, class T>
[[gnu::flatten]] double spin(std::int64_t rounds) {
  using Ops = Vectors<Isa, T>;
  constexpr int chains = 12;
  volatile T opaque = 0.5;
  const auto factor = Ops::broadcast(opaque);
  typename Ops::V sums[chains];
#pragma GCC unroll 12
  for (auto& sum : sums) sum = Ops::broadcast(opaque);
  for (std::int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = Ops::multiply_add(sum, factor, factor);
  }
  typename Ops::V total{};
#pragma GCC unroll 12
  for (const auto& sum : sums) total += sum;
  for (int lane = 0; lane < Ops::lanes; ++lane) opaque = total[lane];
  return 2.0 * chains * Ops::lanes * static_cast<double>(rounds);
}

template <class Isa, InputFormat... Formats>
constexpr void add_formats(KernelSet& set) {
  ((set.finder(Formats) = narrow_kernel<Isa, Formats>), ...);
}

/// Makers differ in how their instruction rounds, so it is tried on a sum of unlike magnitudes.
template <class Isa>
void add_bfloat16_format(KernelSet& set) {
  using Pairs = Words<Isa, Arithmetic::float32, InputFormat::bfloat16_pairs>;
  using V = typename Pairs::V;
  add_formats<Isa, InputFormat::bfloat16_pairs>(set);
  V careful{};
  V quick{};
  for (std::uint32_t round = 1; round <= 256; ++round) {
    // Any sign and fraction, and an exponent within 8 of 0.
    const auto word = [&](std::uint32_t mixer) {
      return V(Raw<std::uint32_t, Isa::bytes>{} + ((round * mixer & 0x87ff87ffU) + 0x3c003c00U));
    };
    careful = Pairs::template multiply_add<true>(word(0x9e3779b9), word(0x85ebca6b), careful);
    quick = Pairs::template multiply_add<false>(word(0x9e3779b9), word(0x85ebca6b), quick);
    if (careful[0] != quick[0]) set.pairs_round_alike = false;
  }
}

template <class Isa>
constexpr KernelSet catalogue(const char* name, bool with_formats = true) {
  using H = Halves<Isa>;
  using Narrow = typename H::Narrow;
  using Bits = typename H::Bits;
  KernelSet set{name,
                Isa::bytes,
                Isa::registers,
                Isa::free_masks,
                {microkernel<Isa>},
                move_kernel<Isa>,

                H::template convert<Narrow, Bits, Isa::widen_float16>,
                H::template convert<Bits, Narrow, Isa::round_to_float16>,
                H::template convert<Narrow, Bits, Isa::widen_bfloat16>,
                H::template convert<Bits, Narrow, H::round_to_bfloat16>,
                H::least_bfloat16_exponent,
                {transcendental<Isa, float, true>, transcendental<Isa, double, true>},
                {transcendental<Isa, float, false>, transcendental<Isa, double, false>},
                widen_word_bounds<Isa>,
                spin<Isa, float>,
                spin<Isa, double>,
                vector_map_kernels<Isa::id>,
                integer_map_kernels<Isa::id>,
                map_conversion<Isa::id>,
                indexed_kernels<Isa::id>,
                grid_kernels<Isa::id>};
  for (int format = 0; with_formats && format < format_count; ++format) {
    if (Isa::has_format(static_cast<InputFormat>(format)))
      set.block_finders[format] = microkernel<Isa>;
  }
  return set;
}

}  // namespace
}  // namespace einloom::detail
