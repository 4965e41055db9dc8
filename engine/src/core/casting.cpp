#include "core/casting.hpp"

#include <algorithm>
#include <iomanip>
#include <vector>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace einloom::detail {
namespace {

bool is_integer(DType dtype) { return is_signed_integer(dtype) || is_unsigned_integer(dtype); }

/// Of an integer dtype or bool, without the sign.
int value_bits(DType dtype) {
  if (dtype == DType::boolean) return 1;
  return 8 * static_cast<int>(size_of(dtype)) - (is_signed_integer(dtype) ? 1 : 0);
}

int significand_bits(DType dtype) {
  if (is_half(dtype)) return dtype == DType::float16 ? 11 : 8;
  return real_of(dtype) == DType::float32 ? 24 : 53;
}

const char* how_to_ask(DType from, DType to) {
  return may_convert(from, to, Casting::same_kind) ? "; the casting 'same_kind' allows that"
                                                   : "; the casting 'unsafe' allows that";
}

double rounded(double part, DType dtype) {
  return visit_dtype(real_of(dtype), [&]<class T>(T) { return convert<double>(convert<T>(part)); });
}

bool vanishes(std::complex<double> number, DType dtype) {
  return number != 0.0 && rounded(number.real(), dtype) == 0 && rounded(number.imag(), dtype) == 0;
}

bool holds(DType dtype, const ScalarValue& value) {
  const double real = value.number.real();
  if (value.number.imag() != 0 && !is_complex(dtype)) return false;
  if (is_inexact(dtype)) {
    if (real_of(dtype) == DType::float64) return true;
    const auto overflows = [&](double x) {
      return std::isfinite(x) && !std::isfinite(rounded(x, dtype));
    };
    return !overflows(real) && !overflows(value.number.imag()) &&
           !vanishes(value.number, DType::float32);
  }
  // A float of -2^63 may be the rounding of an integer below it.
  const bool is_whole = std::trunc(real) == real && real > -0x1p63 && real < 0x1p64;
  if (!value.integer && !is_whole) return false;
  if (real < 0 && !is_signed_integer(dtype)) return false;
  const std::uint64_t bits = value.integer ? *value.integer : truncate_to_integer(real);
  return static_cast<int>(std::bit_width(real < 0 ? ~bits : bits)) <= value_bits(dtype);
}

std::string number_text(const ScalarValue& value) {
  if (value.integer && value.number.real() < 0)
    return concat(static_cast<std::int64_t>(*value.integer));
  if (value.integer) return concat(*value.integer);
  return value.number.imag() != 0 ? concat(std::setprecision(15), value.number)
                                  : concat(std::setprecision(15), value.number.real());
}

[[noreturn]] void refuse_number(std::string_view name, const ScalarValue& value, DType dtype) {
  fail(ErrorKind::dtype, name, " is ", number_text(value), ", which the dtype ", name_of(dtype),
       " cannot hold; ask for a dtype that does");
}

struct Axis {
  std::int64_t stride;
  std::int64_t size;
};

/// Those that the elements vary along, innermost first, and merged where they are adjacent.
std::vector<Axis> walked_axes(const Layout& layout) {
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] > 1 && layout.strides()[axis] != 0)
      axes.push_back({layout.strides()[axis], layout.shape()[axis]});
  }
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.stride); });
  while (axes.size() > 1 && axes[1].stride == axes[0].stride * axes[0].size) {
    axes[0].size *= axes[1].size;
    axes.erase(axes.begin() + 1);
  }
  if (axes.empty()) axes.push_back({1, 1});
  return axes;
}

/// The first 64-bit integer that needs more than `digits` bits of significand, or null.
const std::uint64_t* first_rounded(const std::uint64_t* data, std::span<const Axis> axes,
                                   bool is_signed, int digits) {
  const auto [stride, size] = axes.back();
  if (axes.size() > 1) {
    for (std::int64_t index = 0; index < size; ++index) {
      const auto inner = axes.first(axes.size() - 1);
      if (const auto* found = first_rounded(data + index * stride, inner, is_signed, digits))
        return found;
    }
    return nullptr;
  }
  // Ordinary integers are all small, which a loop without branches proves.
  const std::uint64_t bias = is_signed ? std::uint64_t{1} << digits : 0;
  std::uint64_t seen = 0;
  for (std::int64_t index = 0; index < size; ++index) seen |= data[index * stride] + bias;
  if (seen >> (digits + (is_signed ? 1 : 0)) == 0) return nullptr;
  for (std::int64_t index = 0; index < size; ++index) {
    const std::uint64_t bits = data[index * stride];
    const std::uint64_t magnitude = is_signed && bits >> 63 != 0 ? -bits : bits;
    if (static_cast<int>(std::bit_width(magnitude)) - std::countr_zero(magnitude) > digits)
      return data + index * stride;
  }
  return nullptr;
}

}  // namespace

void check_casting(Casting casting) {
  if (casting > unchecked) fail(ErrorKind::argument, "casting is outside its enumeration");
}

bool may_convert(DType from, DType to, Casting casting) {
  if (from == to || from == DType::boolean || casting >= Casting::unsafe) return true;
  if (is_inexact(to)) return is_complex(to) || !is_complex(from);
  if (!is_integer(from) || !is_integer(to)) return false;
  if (is_signed_integer(from) && !is_signed_integer(to)) return false;
  return casting == Casting::same_kind || value_bits(from) <= value_bits(to);
}

void check_store(std::string_view name, DType result, DType out, Casting casting) {
  if (may_convert(result, out, casting)) return;
  fail(ErrorKind::dtype, name, " is ", name_of(out), ", which cannot hold a result of ",
       name_of(result), how_to_ask(result, out));
}

void check_number(std::string_view name, const ScalarValue& value, DType dtype) {
  if (!holds(dtype, value)) refuse_number(name, value, dtype);
}

void check_scales(const RunOptions& options, DType compute_dtype, DType out, Casting casting) {
  const ScalarValue& alpha = value_of(options.alpha);
  const ScalarValue& beta = value_of(options.beta);
  if (casting == unchecked) return;
  if (alpha.number != 1.0) check_number("alpha", alpha, compute_dtype);
  if (beta.number == 0.0) return;
  check_number("beta", beta, compute_dtype);
  if (may_convert(out, compute_dtype, casting)) return;
  fail(ErrorKind::dtype, "beta reads an out of ", name_of(out), ", which the compute dtype ",
       name_of(compute_dtype), " cannot hold", how_to_ask(out, compute_dtype));
}

void check_integers(std::string_view name, const View& input, DType dtype) {
  // Promotion gives narrower integers a float that holds them all.
  const bool is_wide = input.dtype() == DType::int64 || input.dtype() == DType::uint64;
  if (!is_wide || !is_inexact(dtype) || input.size() == 0) return;
  const bool is_signed = input.dtype() == DType::int64;
  const std::uint64_t* found =
      first_rounded(static_cast<const std::uint64_t*>(input.data()), walked_axes(input.layout()),
                    is_signed, significand_bits(dtype));
  if (found == nullptr) return;
  fail(ErrorKind::dtype, "the input '", name, "' holds ",
       is_signed ? concat(static_cast<std::int64_t>(*found)) : concat(*found),
       ", which the program's dtype ", name_of(dtype),
       " would round; subtract an offset or convert it first, or give the program a dtype");
}

void check_weak_input(std::string_view name, const View& input, DType dtype) {
  const ScalarValue value = visit_dtype(input.dtype(), [&]<class T>(T) {
    const T element = *static_cast<const T*>(input.data());
    ScalarValue read{convert<std::complex<double>>(element), std::nullopt};
    if (!is_inexact(input.dtype())) read.integer = convert<std::uint64_t>(element);
    return read;
  });
  // Unlike a number in the text, an input is rounded to a 16-bit float before any arithmetic.
  if (!holds(dtype, value) || (is_half(dtype) && vanishes(value.number, dtype)))
    refuse_number(concat("the input '", name, "'"), value, dtype);
}

}  // namespace einloom::detail
