#pragma once

// Which conversions lose a value, and so are refused unless the caller asks for them.

#include <array>
#include <string_view>

#include "einloom/program.hpp"

namespace einloom::detail {

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 3> casting_names{"safe", "same_kind", "unsafe"};

/// What stored files from before `casting` mean. Every store is allowed, numbers wrap or overflow,
/// inputs round, Python's scalars promote, and a gradient has the program's dtype. Only the readers
/// of those files set it.
inline constexpr Casting unchecked{casting_names.size()};

/// Throws for a value outside the enumeration.
void check_casting(Casting casting);

bool may_convert(DType from, DType to, Casting casting);

/// Throws, with `name` as the subject, unless an out of this dtype may take a result.
void check_store(std::string_view name, DType result, DType out, Casting casting);

/// For alpha, beta or a program's number. Throws, with `name` as the subject, if it is past the
/// dtype's range, or would become 0 in its arithmetic, which for 16-bit floats is float32.
void check_number(std::string_view name, const ScalarValue& value, DType dtype);

/// Of alpha and beta, and of the old contents of `out`, which convert to the compute dtype too.
void check_scales(const RunOptions& options, DType compute_dtype, DType out, Casting casting);

/// Whether a program refuses an integer input that it would round.
inline bool keeps_integers(const ProgramOptions& options) {
  return !options.compute_dtype && options.casting != unchecked;
}

/// Throws if a program's input has an integer that `dtype` would round.
void check_integers(std::string_view name, const View& input, DType dtype);

/// Throws unless `dtype` holds a program's 0-d input, which took no part in promotion.
void check_weak_input(std::string_view name, const View& input, DType dtype);

}  // namespace einloom::detail
