#include "core/dtypes.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "einloom/error.hpp"

namespace einloom {
namespace {

struct Description {
  std::string_view name;
  std::size_t size;
};

constexpr std::array<Description, detail::dtype_count> descriptions{{
    {"bool", 1},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
    {"complex64", 8},
    {"complex128", 16},
}};

[[noreturn]] void refuse_unknown(std::size_t index) {
  throw Error(ErrorKind::dtype, "no dtype has the number " + std::to_string(index));
}

const Description& describe(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  if (index >= descriptions.size()) refuse_unknown(index);
  return descriptions[index];
}

/// The first dtype from `narrowest` on that has at least `bytes`.
DType widened(DType narrowest, std::size_t bytes) {
  auto index = static_cast<std::size_t>(narrowest);
  while (descriptions[index].size < bytes) ++index;
  return static_cast<DType>(index);
}

}  // namespace

std::size_t size_of(DType dtype) { return describe(dtype).size; }

std::string_view name_of(DType dtype) { return describe(dtype).name; }

namespace detail {

std::optional<DType> dtype_named(std::string_view name) {
  for (std::size_t index = 0; index < descriptions.size(); ++index) {
    if (descriptions[index].name == name) return static_cast<DType>(index);
  }
  return std::nullopt;
}

DType promote(std::span<const DType> dtypes) {
  // The widest of each kind in bytes; for complex, of one part.
  std::size_t signed_bytes = 0;
  std::size_t unsigned_bytes = 0;
  std::size_t float_bytes = 0;
  bool complex = false;
  std::optional<DType> half;
  for (const DType dtype : dtypes) {
    const std::size_t bytes = size_of(dtype) / (is_complex(dtype) ? 2 : 1);
    if (is_signed_integer(dtype)) signed_bytes = std::max(signed_bytes, bytes);
    if (is_unsigned_integer(dtype)) unsigned_bytes = std::max(unsigned_bytes, bytes);
    if (is_inexact(dtype)) float_bytes = std::max(float_bytes, bytes);
    complex = complex || is_complex(dtype);
    if (is_half(dtype)) half = half.value_or(dtype) == dtype ? dtype : DType::float32;
  }
  if (float_bytes > 0) {
    const std::size_t for_integers = 2 * std::max(signed_bytes, unsigned_bytes);
    const std::size_t bytes = std::min<std::size_t>(8, std::max(float_bytes, for_integers));
    if (complex) return widened(DType::complex64, 2 * bytes);
    return half && bytes == 2 ? *half : widened(DType::float32, bytes);
  }
  if (signed_bytes == 0) {
    return unsigned_bytes == 0 ? DType::boolean : widened(DType::uint8, unsigned_bytes);
  }
  if (unsigned_bytes == 8) return DType::float64;
  return widened(DType::int8, std::max(signed_bytes, 2 * unsigned_bytes));
}

}  // namespace detail
}  // namespace einloom
