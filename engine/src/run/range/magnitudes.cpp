#include "run/range/magnitudes.hpp"

#include <bit>
#include <cmath>
#include <optional>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "kernels/conversion.hpp"

namespace einloom::detail {
namespace {

constexpr std::int64_t glanced_elements = 16;  // By design.

template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Calls `visit(T{})` with the type of a real, floating dtype.
template <class Visit>
auto with_real_type(DType dtype, const Visit& visit) {
  if (dtype == DType::float64) return visit(double{});
  if (dtype == DType::float32) return visit(float{});
  return dtype == DType::float16 ? visit(Float16{}) : visit(BFloat16{});
}

/// The loop for adjacent elements stands apart, so that the compiler gives it vectors.
template <class T, class Visit>
void for_each(const Walk& walk, T* data, std::int64_t begin, std::int64_t end, const Visit& visit) {
  const std::int64_t stride = walk.loops[0].stride[0];
  walk.for_each_run(begin, end, [&](const Offsets& at, std::int64_t count) {
    T* const run = data + at[0];
    if (stride == 1) {
      for (std::int64_t index = 0; index < count; ++index) visit(run[index]);
    } else {
      for (std::int64_t index = 0; index < count; ++index) visit(run[index * stride]);
    }
  });
}

/// Nothing if their leading words do not tell: some are not finite, or all are tiny.
template <class T>
std::optional<Magnitudes> by_leading_words(const Walk& walk, const T* data,
                                           const KernelSet& kernels, std::int64_t begin,
                                           std::int64_t end) {
  constexpr int words = sizeof(T) / 4;
  WordBounds bounds{{INT32_MAX, INT32_MAX}, {}};
  walk.for_each_run(begin, end, [&](const Offsets& at, std::int64_t count) {
    kernels.widen_word_bounds(data + at[0], count * words, bounds);
  });
  const auto number = [](std::int32_t word) {
    if constexpr (words == 1)
      return std::bit_cast<float>(word);
    else
      return std::bit_cast<double>(std::int64_t{word} << 32);
  };
  // A float64's leading word is the odd one, on the little-endian CPUs that have kernels.
  const T least = number(words == 1 ? std::min(bounds.least[0], bounds.least[1]) : bounds.least[1]);
  const T most = number(words == 1 ? std::max(bounds.most[0], bounds.most[1]) : bounds.most[1]);
  const bool are_zeros = bounds.most[0] == 0 && bounds.most[1] == 0;
  if (!std::isfinite(most) || (most == 0 && !are_zeros)) return std::nullopt;
  return Magnitudes{least, most};
}

/// The same for 16-bit floats, a block of float32s at a time.
std::optional<Magnitudes> by_widening(const Walk& walk, const std::uint16_t* data,
                                      ConvertKernel widen, const KernelSet& kernels,
                                      std::int64_t begin, std::int64_t end) {
  std::array<float, 1024> block;
  WordBounds bounds{{INT32_MAX, INT32_MAX}, {}};
  walk.for_each_run(begin, end, [&](const Offsets& at, std::int64_t count) {
    for (std::int64_t done = 0; done < count; done += std::ssize(block)) {
      const std::int64_t length = std::min<std::int64_t>(block.size(), count - done);
      widen(data + at[0] + done, block.data(), length);
      kernels.widen_word_bounds(block.data(), length, bounds);
    }
  });
  const auto most = std::bit_cast<float>(std::max(bounds.most[0], bounds.most[1]));
  if (!std::isfinite(most)) return std::nullopt;
  return Magnitudes{std::bit_cast<float>(std::min(bounds.least[0], bounds.least[1])), most};
}

}  // namespace

Magnitudes magnitudes_of(const Reals& reals, const void* data, const KernelSet& kernels,
                         std::int64_t begin, std::int64_t end) {
  end = std::min(end, reals.walk.elements);
  if (is_half(reals.dtype) && begin < end && reals.walk.loops[0].stride[0] == 1) {
    const ConvertKernel widen = convert_kernel(kernels, reals.dtype, DType::float32);
    if (const auto found = by_widening(reals.walk, static_cast<const std::uint16_t*>(data), widen,
                                       kernels, begin, end))
      return *found;
  }
  return visit_dtype(reals.dtype, [&]<class T>(T) {
    const auto* elements = static_cast<const T*>(data);
    if constexpr (std::is_floating_point_v<T>) {
      if (begin < end && reals.walk.loops[0].stride[0] == 1) {
        if (const auto found = by_leading_words(reals.walk, elements, kernels, begin, end))
          return *found;
      }
    }
    Magnitudes found;
    for_each(reals.walk, elements, begin, end, [&](T x) {
      const double size = std::abs(convert<double>(x));
      found.add(std::isfinite(size) ? Magnitudes{size, size} : Magnitudes{.all_finite = false});
    });
    return found;
  });
}

double glance(const Reals& reals, const void* data, double least) {
  return visit_dtype(reals.dtype, [&]<class T>(T) {
    const std::int64_t step = reals.walk.elements / glanced_elements | 1;
    double size = 0;
    for (std::int64_t index = 0; index < reals.walk.elements && !(size >= least); index += step) {
      reals.walk.for_each_run(index, index + 1, [&](const Offsets& at, std::int64_t) {
        size = std::abs(convert<double>(static_cast<const T*>(data)[at[0]]));
      });
    }
    return size >= least ? size : 0;
  });
}

void scale(const Reals& reals, void* data, int power) {
  with_real_type(reals.dtype, [&]<class T>(T) {
    // The whole power may be past the range, if the elements are subnormal.
    const Wide<T> first = std::ldexp(Wide<T>{1}, power / 2);
    const Wide<T> second = std::ldexp(Wide<T>{1}, power - power / 2);
    for_each(reals.walk, static_cast<T*>(data), 0, reals.walk.elements,
             [&](T& x) { x = convert<T>(convert<Wide<T>>(x) * first * second); });
  });
}

bool lacks(const Reals& reals, const void* data, double infinity, std::int64_t begin,
           std::int64_t end) {
  return with_real_type(reals.dtype, [&]<class T>(T) {
    const Wide<T> sign = infinity < 0 ? -1 : 1;
    int all = 1;
    for_each(reals.walk, static_cast<const T*>(data), begin, end, [&](T x) {
      all &= sign * convert<Wide<T>>(x) <= std::numeric_limits<Wide<T>>::max();
    });
    return all != 0;
  });
}

}  // namespace einloom::detail
