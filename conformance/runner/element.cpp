#include "runner/element.hpp"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace einloom::conformance {
namespace {

using Complex = std::complex<double>;

template <class To, class From>
To reinterpret(const From& from) {
  To to{};
  std::memcpy(static_cast<void*>(&to), &from, std::min(sizeof to, sizeof from));
  return to;
}

Complex widened(const Element& element, DType dtype) {
  return detail::visit_dtype(
      dtype, [&]<class T>(T) { return detail::convert<Complex>(reinterpret<T>(element)); });
}

double read_real(const json::Node& node) {
  if (!node.is_string()) return node.number();
  if (node.string() == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (node.string() == "inf") return std::numeric_limits<double>::infinity();
  if (node.string() == "-inf") return -std::numeric_limits<double>::infinity();
  node.fail(R"(expected a number, "nan", "inf" or "-inf")");
}

Complex read_inexact(const json::Node& node, DType dtype) {
  if (!detail::is_complex(dtype) || !node.is_array()) return read_real(node);
  const std::vector<json::Node> parts = node.items();
  if (parts.size() != 2) node.fail("expected [real, imaginary]");
  return {read_real(parts[0]), read_real(parts[1])};
}

[[noreturn]] void refuse_range(const json::Node& node, DType dtype) {
  node.fail(detail::concat("the value is outside the range of ", name_of(dtype)));
}

bool part_matches(double actual, double expected, Tolerance tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected) || std::isinf(actual)) return actual == expected;
  return std::abs(actual - expected) <=
         tolerance.absolute + tolerance.relative * std::abs(expected);
}

template <class Number>
std::string shortest(Number number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

}  // namespace

Element read_element(const json::Node& node, DType dtype) {
  return detail::visit_dtype(dtype, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, detail::BoolByte>) {
      return reinterpret<Element>(node.boolean());
    } else if constexpr (std::is_integral_v<T>) {
      const auto whole = std::is_signed_v<T> ? static_cast<std::uint64_t>(node.integer())
                                             : node.unsigned_integer();
      if (static_cast<std::uint64_t>(static_cast<T>(whole)) != whole) refuse_range(node, dtype);
      return reinterpret<Element>(static_cast<T>(whole));
    } else {
      const Complex written = read_inexact(node, dtype);
      const T stored = detail::convert<T>(written);
      const auto kept = detail::convert<Complex>(stored);
      if (std::isinf(kept.real()) != std::isinf(written.real()) ||
          std::isinf(kept.imag()) != std::isinf(written.imag())) {
        refuse_range(node, dtype);
      }
      return reinterpret<Element>(stored);
    }
  });
}

Element load_element(const std::byte* address, DType dtype) {
  Element element{};
  std::memcpy(element.data(), address, size_of(dtype));
  return element;
}

bool matches(const Element& actual, const Element& expected, DType dtype, Tolerance tolerance) {
  if (!detail::is_inexact(dtype)) return actual == expected;
  const Complex found = widened(actual, dtype);
  const Complex wanted = widened(expected, dtype);
  return part_matches(found.real(), wanted.real(), tolerance) &&
         part_matches(found.imag(), wanted.imag(), tolerance);
}

std::string to_text(const Element& element, DType dtype) {
  return detail::visit_dtype(dtype, [&]<class T>(T) -> std::string {
    const T value = reinterpret<T>(element);
    if constexpr (std::is_same_v<T, detail::BoolByte>) {
      if (value.byte > 1) return "the byte " + shortest(value.byte);
      return value.byte == 1 ? "true" : "false";
    } else if constexpr (detail::is_half_type<T>) {
      return shortest(detail::widen(value));
    } else if constexpr (detail::is_complex_type<T>) {
      return shortest(value.real()) + (std::signbit(value.imag()) ? "" : "+") +
             shortest(value.imag()) + "j";
    } else {
      return shortest(value);
    }
  });
}

}  // namespace einloom::conformance
