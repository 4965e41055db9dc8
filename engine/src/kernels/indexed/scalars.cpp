// The scatters that have no vector kernel of their own.

#include "kernels/indexed/scalars.hpp"

#include <cmath>
#include <cstring>

#include "core/dtypes.hpp"
#include "core/extended_number.hpp"
#include "core/numbers.hpp"
#include "core/scalar_functions.hpp"
#include "core/semirings.hpp"

namespace einloom::detail {
namespace {

template <class T>
T* row_of(const Rows& rows, std::int64_t entry) {
  return reinterpret_cast<T*>(rows.base + rows.offsets[entry]);
}

/// For a sum that no order changes.
template <class T, auto Join>
void add_exactly(const IndexedTile& tile) {
  const std::int64_t lanes = tile.row_bytes / static_cast<std::int64_t>(sizeof(T));
  for (std::int64_t entry = 0; entry < tile.entries; ++entry) {
    const T* __restrict from = row_of<T>(tile.factors[0], entry);
    T* __restrict to = row_of<T>(tile.c, entry);
    for (std::int64_t lane = 0; lane < lanes; ++lane) to[lane] = Join(to[lane], from[lane]);
  }
}

/// A run of entries with one place is summed as `Wide` first.
template <class T, class Wide, auto Join>
void add_in_runs(const IndexedTile& tile) {
  const std::int64_t lanes = tile.row_bytes / static_cast<std::int64_t>(sizeof(T));
  for (std::int64_t begin = 0, end = 0; begin < tile.entries; begin = end) {
    while (end < tile.entries && tile.c.offsets[end] == tile.c.offsets[begin]) ++end;
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      Wide sum = row_of<T>(tile.c, begin)[lane];
      for (std::int64_t entry = begin; entry < end; ++entry)
        sum = Join(sum, row_of<T>(tile.factors[0], entry)[lane]);
      row_of<T>(tile.c, begin)[lane] = static_cast<T>(sum);
    }
  }
}

template <class T>
Adding adding(IndexedKernel kernel, T identity) {
  Adding made{kernel, {}};
  for (std::size_t at = 0; at < made.identity.size(); at += sizeof identity)
    std::memcpy(made.identity.data() + at, &identity, sizeof identity);
  return made;
}

template <class T>
T wrapping_sum(T x, T y) {
  return static_cast<T>(x + y);
}

std::uint8_t either_true(std::uint8_t x, std::uint8_t y) { return (x | y) != 0 ? 1 : 0; }

template <class T, Op Kind>
T joined(T x, T y) {
  return apply_to_scalars<T>(Kind, x, y, y);
}

double log_sum(double x, double y) {
  // Equal infinities have no difference.
  const double distance = x == y ? 0 : std::abs(x - y);
  return std::max(x, y) + std::log1p(std::exp(-distance));
}

Extended extended_sum(Extended x, Extended y) {
  const Extended sum = x + y;
  return normalised(sum.mantissa, sum.exponent);
}

template <class T>
Adding adding_floats(const KernelSet& kernels, Semiring semiring, bool is_extended) {
  if (is_extended) {
    return adding(add_in_runs<StoredExtended<T>, Extended, extended_sum>,
                  StoredExtended<T>(Extended{-0.0}));
  }
  const auto zero = static_cast<T>(zero_of(semiring));
  if (semiring == Semiring::max_plus) return adding(add_exactly<T, joined<T, Op::maximum>>, zero);
  if (semiring == Semiring::min_plus) return adding(add_exactly<T, joined<T, Op::minimum>>, zero);
  if (semiring == Semiring::log) return adding(add_in_runs<T, double, log_sum>, zero);
  return adding(kernels.indexed().products[sizeof(T) / 8].add_rows[0], -zero);
}

template <class T>
Adding adding_integers() {
  return adding(add_exactly<T, wrapping_sum<T>>, T{});
}

template <class T>
void conjugate(const void* from, void* to, std::int64_t count) {
  for (std::int64_t place = 0; place < count; ++place)
    static_cast<T*>(to)[place] = std::conj(static_cast<const T*>(from)[place]);
}

}  // namespace

Adding adding_for(const KernelSet& kernels, DType dtype, Semiring semiring, bool is_extended) {
  if (real_of(dtype) == DType::float32) return adding_floats<float>(kernels, semiring, is_extended);
  if (is_inexact(dtype)) return adding_floats<double>(kernels, semiring, is_extended);
  if (dtype == DType::boolean)
    return adding(add_exactly<std::uint8_t, either_true>, std::uint8_t{});
  if (size_of(dtype) == 1) return adding_integers<std::uint8_t>();
  if (size_of(dtype) == 2) return adding_integers<std::uint16_t>();
  return size_of(dtype) == 4 ? adding_integers<std::uint32_t>() : adding_integers<std::uint64_t>();
}

ConvertKernel conjugation_kernel(DType dtype) {
  return dtype == DType::complex64 ? conjugate<std::complex<float>>
                                   : conjugate<std::complex<double>>;
}

}  // namespace einloom::detail
