#include "choose/formats.hpp"

#include <cstdlib>
#include <tuple>

#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

constexpr double full_enough = 0.9;  // By design: of the words along an axis.

bool is_integer(DType dtype) { return is_signed_integer(dtype) || is_unsigned_integer(dtype); }

/// Whether going straight from the stored dtype to the arithmetic's gives the same result. Integer
/// results wrap to the width of `via`, so any sign will do for the bits past that.
bool may_skip_via(const Descriptor& descriptor, DType arithmetic) {
  const auto [stored, via] = std::pair(descriptor.stored, descriptor.via);
  if (arithmetic == DType::int32)
    return is_integer(stored) && is_integer(via) && size_of(via) >= size_of(stored);
  if (arithmetic != DType::float32 || !is_inexact(via)) return false;
  return is_half(stored) ? via == stored || via == arithmetic
                         : is_integer(stored) && size_of(stored) == 1;
}

bool fits_int16(const Descriptor& descriptor) {
  return size_of(descriptor.stored) == 1 || descriptor.stored == DType::int16 ||
         size_of(descriptor.via) == 2;
}

/// A tiny step may sum an axis that only one input has.
bool may_be_deep(const Axis& axis) {
  return axis.group == summand_group && axis.stride[side_a] != 0 && axis.stride[side_b] != 0;
}

InputFormat if_present(InputFormat format, const KernelSet& kernels) {
  return kernels.finder(format) != nullptr ? format : InputFormat::plain;
}

/// What the kernels read the elements of a tensor as.
DType kernel_dtype(const Nest& nest, InputFormat format, Side side) {
  if (format == InputFormat::plain || side == side_c || (side == side_a && depth_of(format) == 1))
    return nest.arithmetic;
  return format == InputFormat::int16_pairs ? DType::int16 : nest.descriptors[side].stored;
}

bool flips_a(const Nest& nest, InputFormat format, const KernelSet& kernels) {
  if (depth_of(format) != 4) return false;
  // Where only 8 bits of the result count, the signs do not.
  if (std::min(size_of(nest.descriptors[side_a].via), size_of(nest.descriptors[side_b].via)) == 1)
    return false;
  return (nest.descriptors[side_a].stored == nest.descriptors[side_b].stored) ==
         kernels.fours_mix_signs;
}

}  // namespace

InputFormat widening_format(const Nest& nest, const KernelSet& kernels) {
  const Descriptor& b = nest.descriptors[side_b];
  if (nest.semiring != Semiring::sum_product || !may_skip_via(b, nest.arithmetic))
    return InputFormat::plain;
  return if_present(b.stored == DType::bfloat16  ? InputFormat::bfloat16
                    : b.stored == DType::float16 ? InputFormat::float16
                    : b.stored == DType::int8    ? InputFormat::int8
                    : b.stored == DType::uint8   ? InputFormat::uint8
                                                 : InputFormat::plain,
                    kernels);
}

InputFormat word_format(const Nest& nest, const KernelSet& kernels) {
  const Descriptor& a = nest.descriptors[side_a];
  const Descriptor& b = nest.descriptors[side_b];
  if (std::ranges::none_of(nest.axes, may_be_deep) || nest.semiring != Semiring::sum_product ||
      !may_skip_via(a, nest.arithmetic) || !may_skip_via(b, nest.arithmetic))
    return InputFormat::plain;
  if (nest.arithmetic == DType::float32) {
    const bool are_alike = a.stored == DType::bfloat16 && b.stored == DType::bfloat16;
    // Of two mirrored elements, only one may lie in a tile that could underflow.
    const bool keeps_symmetry = kernels.pairs_round_alike || !nest.may_be_symmetric;
    return if_present(
        are_alike && keeps_symmetry ? InputFormat::bfloat16_pairs : InputFormat::plain, kernels);
  }
  const InputFormat fours =
      b.stored == DType::int8 ? InputFormat::int8_fours : InputFormat::uint8_fours;
  if (size_of(a.stored) == 1 && size_of(b.stored) == 1 && kernels.finder(fours) != nullptr)
    return fours;
  return if_present(fits_int16(a) && fits_int16(b) ? InputFormat::int16_pairs : InputFormat::plain,
                    kernels);
}

Microkernel matrix_kernel(const Nest& nest, InputFormat format, const KernelSet& kernels) {
  const bool has_bytes = depth_of(format) == 4;
  if (kernels.matrix_unit == nullptr || (!has_bytes && format != InputFormat::bfloat16_pairs))
    return nullptr;
  const MatrixKernels* unit = kernels.matrix_unit();
  if (unit == nullptr) return nullptr;
  const auto is_signed = [&](Side side) {
    return nest.descriptors[side].stored == DType::int8 ? 1 : 0;
  };
  if (has_bytes) return unit->bytes[is_signed(side_a)][is_signed(side_b)];
  return unit->rounds_alike || !nest.may_be_symmetric ? unit->bfloat16 : nullptr;
}

/// Of the axes that leave few words partly empty, the innermost in the larger input.
int deep_axis_of(const Nest& nest, int depth) {
  const Side larger = nest.bytes(side_a) > nest.bytes(side_b) ? side_a : side_b;
  const auto claim = [&](const Axis& axis) {
    const double filled =
        static_cast<double>(axis.extent) / static_cast<double>(round_up(axis.extent, depth));
    return std::tuple(may_be_deep(axis), std::min(filled, full_enough),
                      -std::abs(axis.stride[larger]));
  };
  return static_cast<int>(std::ranges::max_element(nest.axes, {}, claim) - nest.axes.begin());
}

bool must_convert(const Nest& nest, InputFormat format, Side side, const KernelSet& kernels) {
  const DType dtype = kernel_dtype(nest, format, side);
  if (dtype == nest.arithmetic) return nest.converts[side];
  return !same_bits(nest.descriptors[side].stored, dtype) ||
         (side == side_a && flips_a(nest, format, kernels));
}

}  // namespace einloom::detail
