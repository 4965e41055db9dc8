#pragma once

// Which of the input formats in kernels/input_format.hpp can compute a step, and what they ask of
// its packing.

#include <string_view>

#include "choose/nest.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// The input format that reads b in its stored dtype, or the plain one if there is none.
InputFormat widening_format(const Nest& nest, const KernelSet& kernels);

/// The input format with the deepest words that hold a and b exactly, or the plain one.
InputFormat word_format(const Nest& nest, const KernelSet& kernels);

/// The matrix unit's kernel for the words of `format`, or null. It takes either sign as it is.
Microkernel matrix_kernel(const Nest& nest, InputFormat format, const KernelSet& kernels);

/// The summed axis that words run along.
int deep_axis_of(const Nest& nest, int depth);

/// Whether a tensor's bits change on the way to the kernels, which then takes a buffer. In fours
/// that is an a of the wrong sign, whose top bits are flipped.
bool must_convert(const Nest& nest, InputFormat format, Side side, const KernelSet& kernels);

/// For `explain`; empty for the plain input format.
constexpr std::string_view name_of(InputFormat format) {
  constexpr std::array<std::string_view, format_count> names{"",
                                                             "widens bfloat16",
                                                             "widens float16",
                                                             "widens int8",
                                                             "widens uint8",
                                                             "bfloat16 pairs",
                                                             "int16 pairs",
                                                             "int8 fours",
                                                             "uint8 fours"};
  return names[static_cast<std::size_t>(format)];
}

}  // namespace einloom::detail
