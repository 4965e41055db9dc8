#include "terminal.hpp"

#include <algorithm>
#include <cwchar>
#include <iostream>

#include "core/text.hpp"
#include "core/unicode.hpp"
#include "platform/files.hpp"

namespace einloom::cli {

using detail::concat;
using namespace std::chrono_literals;

std::string caret_lines(std::string_view equation, std::size_t position) {
  constexpr std::size_t context = 32;
  std::string line = position > context ? "  [...] " : "  ";
  std::size_t column = line.size();
  for (std::size_t index = 0; !equation.empty() && index <= position + context; ++index) {
    const auto point = detail::decode_first(equation);
    const std::string_view spelling = equation.substr(0, point ? point->bytes : 1);
    equation.remove_prefix(spelling.size());
    if (index + context < position) continue;
    const int width = point ? wcwidth(static_cast<wchar_t>(point->value)) : -1;
    const bool is_space = spelling.find_first_of("\t\r\n") == 0;
    line += width > 0 ? spelling : is_space ? " " : "?";
    if (index < position) column += std::max(width, 1);
  }
  return concat(line, equation.empty() ? "" : " [...]", "\n", std::string(column, ' '), "^\n");
}

ProgressBar::ProgressBar(std::string_view title)
    : title_(title),
      next_drawing_(detail::is_terminal(stderr) ? std::chrono::steady_clock::now() + 500ms
                                                : std::chrono::steady_clock::time_point::max()) {}

ProgressBar::~ProgressBar() {
  if (drawn_width_ > 0) std::cerr << '\r' << std::string(drawn_width_, ' ') << '\r';
}

bool ProgressBar::operator()(double share) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_drawing_) return true;
  next_drawing_ = now + 100ms;
  const auto percent = static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * 100);
  std::string bar(percent * 2 / 5, '#');
  bar.resize(40, '.');
  std::string line = concat(title_, " [", bar, "] ", percent, "%");
  drawn_width_ = std::max(drawn_width_, line.size());
  line.resize(drawn_width_, ' ');
  std::cerr << '\r' + line;
  return true;
}

}  // namespace einloom::cli
