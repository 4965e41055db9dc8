#include "core/scaling.hpp"

#include <cmath>
#include <string_view>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace einloom::detail {

Coefficient coefficient_of(std::string_view name, const ScalarValue& value, DType dtype) {
  const double real = value.number.real();
  if (value.number.imag() != 0 && !is_complex(dtype)) {
    fail(ErrorKind::dtype, name, " is complex, ", value.number, ", but the compute dtype is ",
         name_of(dtype));
  }
  if (dtype == DType::float64 || dtype == DType::complex128) return {value.number};
  if (is_inexact(dtype)) return {std::complex<float>(value.number)};

  const bool whole = std::trunc(real) == real && real >= -0x1p63 && real < 0x1p64;
  if (!value.integer && !whole) {
    fail(ErrorKind::dtype, name, " is ", real,
         ", which is no 64-bit integer, but the compute dtype is ", name_of(dtype),
         "; give floats, or ask for a floating dtype");
  }
  if (dtype == DType::boolean) return real != 0 ? Coefficient{1, 1} : Coefficient{0, 0};
  return {real, value.integer ? *value.integer : truncate_to_integer(real)};
}

Coefficient Ring::reduced(std::complex<double> number, std::uint64_t integer) const {
  if (dtype == DType::boolean) return number != 0.0 ? Coefficient{1, 1} : Coefficient{0, 0};
  if (is_inexact(dtype)) return {number};
  return {static_cast<double>(static_cast<std::int64_t>(integer)), integer};
}

Scaling resolve_scaling(const RunOptions& options, DType compute_dtype, bool has_out) {
  const ScalarValue& alpha = value_of(options.alpha);
  const ScalarValue& beta = value_of(options.beta);
  if (alpha.number == 1.0 && beta.number == 0.0) return {};
  if (beta.number != 0.0 && !has_out) fail(ErrorKind::argument, "a beta other than 0 needs out");
  return {coefficient_of("alpha", alpha, compute_dtype),
          coefficient_of("beta", beta, compute_dtype)};
}

}  // namespace einloom::detail
