// The Markdown report and the terminal's lines, which show the same figures.

#include <algorithm>
#include <iomanip>

#include "core/text.hpp"
#include "report/figures.hpp"
#include "report/report.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {
namespace {

using detail::concat;
using workload::printable;

/// Text that Markdown shows as it is, inside a table too.
std::string escaped(const std::string& text) {
  std::string result;
  for (const char byte : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!$").find(byte) != std::string_view::npos) result += '\\';
    result += byte;
  }
  return result;
}

template <class Cells>
std::string terminal_row(const std::string& name, std::size_t name_width, std::string_view dtype,
                         const Cells& cells, const std::string& check) {
  std::string row =
      concat(std::left, std::setw(static_cast<int>(std::max<std::size_t>(name_width, 4))),
             printable(name), " ", std::setw(10), dtype);
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const auto width = static_cast<int>(std::string_view(figure_titles[column]).size());
    row += concat("  ", std::setw(width), cells[column]);
  }
  return concat(row, "  ", printable(check), "\n");
}

}  // namespace

std::string markdown_report(const Results& results) {
  std::string text = concat(
      "# einloom-bench: ", escaped(results.workload), "\n\n", escaped(method_text(results)), "\n\n",
      "| threads | float32 GFLOP/s | float64 GFLOP/s | copy GB/s |\n|--:|--:|--:|--:|\n");
  for (const Peak& peak : peaks_of(results)) {
    text += concat("| ", peak.threads, " | ", three_digits(peak.float32_flops / 1e9), " | ",
                   three_digits(peak.float64_flops / 1e9), " | ",
                   three_digits(peak.copy_bytes / 1e9), " |\n");
  }
  text += "\n| case | equation | dtype |";
  for (const char* title : figure_titles) text += concat(" ", title, " |");
  text += " check |\n|---|---|---|";
  for (std::size_t column = 0; column < figure_titles.size(); ++column) text += "--:|";
  text += "---|\n";
  for (const CaseResult& result : results.cases) {
    text += concat("| ", escaped(result.name), " | ", escaped(shortened(result.equation)), " | ",
                   name_of(result.dtype), " |");
    for (const std::string& figure : figures_of(results, result)) text += concat(" ", figure, " |");
    text += concat(" ", escaped(verdict(result)), " |\n");
  }
  return text;
}

std::string terminal_heading(const Results& results, std::size_t name_width) {
  std::string text = concat("einloom ", results.library_version, ", ", results.kernel_set,
                            " kernels, on ", printable(results.processor), "\n");
  for (const Peak& peak : peaks_of(results)) {
    text += concat("peak on ", detail::counted(peak.threads, "thread", "threads"), ": float32 ",
                   three_digits(peak.float32_flops / 1e9), " GFLOP/s, float64 ",
                   three_digits(peak.float64_flops / 1e9), " GFLOP/s, copy ",
                   three_digits(peak.copy_bytes / 1e9), " GB/s\n");
  }
  if (!results.blas.empty()) text += concat("BLAS: ", printable(results.blas), "\n");
  return text + terminal_row("case", name_width, "dtype", figure_titles, "check");
}

std::string terminal_line(const Results& results, const CaseResult& result,
                          std::size_t name_width) {
  return terminal_row(result.name, name_width, name_of(result.dtype), figures_of(results, result),
                      verdict(result));
}

}  // namespace einloom::bench
