#include "kernels/conversion.hpp"

#include "core/dtypes.hpp"
#include "core/extended_number.hpp"
#include "core/numbers.hpp"

namespace einloom::detail {
namespace {

template <class From, class To>
void convert_elements(const void* source, void* target, std::int64_t count) {
  const From* __restrict from = static_cast<const From*>(source);
  To* __restrict to = static_cast<To*>(target);
  for (std::int64_t index = 0; index < count; ++index) to[index] = convert<To>(from[index]);
}

template <class Real, int Parts, bool Extends>
void convert_extended(const void* source, void* target, std::int64_t count) {
  for (std::int64_t index = 0; index < Parts * count; ++index) {
    if constexpr (Extends) {
      static_cast<StoredExtended<Real>*>(target)[index] =
          normalised(static_cast<const Real*>(source)[index]);
    } else {
      static_cast<Real*>(target)[index] =
          static_cast<Real>(to_double(static_cast<const StoredExtended<Real>*>(source)[index]));
    }
  }
}

template <bool Extends>
ConvertKernel extended_kernel(DType dtype) {
  if (real_of(dtype) == DType::float32)
    return is_complex(dtype) ? convert_extended<float, 2, Extends>
                             : convert_extended<float, 1, Extends>;
  return is_complex(dtype) ? convert_extended<double, 2, Extends>
                           : convert_extended<double, 1, Extends>;
}

}  // namespace

ConvertKernel from_extended_kernel(DType dtype) { return extended_kernel<false>(dtype); }
ConvertKernel to_extended_kernel(DType dtype) { return extended_kernel<true>(dtype); }

void flip_top_bits(const void* source, void* target, std::int64_t count) {
  const auto* __restrict from = static_cast<const std::uint8_t*>(source);
  auto* __restrict to = static_cast<std::uint8_t*>(target);
  for (std::int64_t index = 0; index < count; ++index) to[index] = from[index] ^ 0x80U;
}

ConvertKernel convert_kernel(const KernelSet& kernels, DType from, DType to) {
  if (to == DType::float32 && from == DType::float16) return kernels.float16_to_float32;
  if (to == DType::float32 && from == DType::bfloat16) return kernels.bfloat16_to_float32;
  if (from == DType::float32 && to == DType::float16) return kernels.float32_to_float16;
  if (from == DType::float32 && to == DType::bfloat16) return kernels.float32_to_bfloat16;
  return visit_dtype(from, [to]<class From>(From) {
    return visit_dtype(to,
                       []<class To>(To) -> ConvertKernel { return convert_elements<From, To>; });
  });
}

}  // namespace einloom::detail
