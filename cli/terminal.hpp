#pragma once

// What is drawn for people to look at.

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace einloom::cli {

/// Two lines: the equation, or a part of a long one, and a caret under code point `position`.
std::string caret_lines(std::string_view equation, std::size_t position);

/// Appears on stderr, if that is a terminal, once the work has taken a while. Leaves no trace.
class ProgressBar {
 public:
  explicit ProgressBar(std::string_view title);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// For `RunOptions::progress`.
  bool operator()(double share);

 private:
  std::string_view title_;
  std::chrono::steady_clock::time_point next_drawing_;
  std::size_t drawn_width_ = 0;
};

}  // namespace einloom::cli
