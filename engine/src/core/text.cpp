#include "core/text.hpp"

#include <array>
#include <cmath>
#include <iomanip>

namespace einloom::detail {

std::string to_text(const Dims& dims) {
  std::string text = "(";
  for (const std::int64_t value : dims) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(value);
  }
  return text + ")";
}

std::string to_text(const Layout& layout) {
  return concat(layout.conjugated() ? "conjugated " : "", name_of(layout.dtype()), " of shape ",
                to_text(layout.shape()), " and strides ", to_text(layout.strides()));
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return concat(count, ' ', count == 1 ? one : many);
}

std::string large_number_text(double number) {
  return number <= 1e300 ? concat(std::setprecision(3), number) : "over 1e+300";
}

std::string bytes_text(double bytes) {
  if (bytes >= 0x1p64) return large_number_text(bytes) + " bytes";
  std::string exact = concat(std::fixed, std::setprecision(0), bytes, " bytes");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (!(bytes >= 1024)) return exact;
  const int power = std::ilogb(bytes) / 10;
  return concat(exact, " (", std::fixed, std::setprecision(1), std::ldexp(bytes, -10 * power), ' ',
                units[power - 1], ')');
}

}  // namespace einloom::detail
