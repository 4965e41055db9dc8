#include "core/unicode.hpp"

#include <cstdint>
#include <iomanip>

#include "core/text.hpp"

namespace einloom::detail {

std::string to_text(const Spot& spot) {
  return concat("line ", spot.line, ", column ", spot.column);
}

std::string describe_next(const Scanner& text) {
  const char32_t value = text.next();
  std::string number = concat("U+", std::hex, std::uppercase, std::setfill('0'), std::setw(4),
                              static_cast<std::uint32_t>(value));
  const bool control = value < 0x20 || (value >= 0x7f && value < 0xa0);
  return control ? number : concat('\'', text.next_spelling(), "' (", number, ')');
}

}  // namespace einloom::detail
