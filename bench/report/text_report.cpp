// The Markdown report and the terminal's lines, which show the same figures.

#include <algorithm>
#include <array>
#include <iomanip>

#include "core/text.hpp"
#include "report/report.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {
namespace {

using detail::concat;
using workload::printable;

/// A network's equation would fill pages.
constexpr std::size_t max_equation_bytes = 60;

constexpr std::array figure_titles{"reference", "1 thread", "GFLOP/s",  "all threads", "speed-up",
                                   "GFLOP/s",   "GB/s",     "FMA peak", "roofline"};
using Figures = std::array<std::string, figure_titles.size()>;

std::string three_digits(double value) {
  return concat(std::fixed, std::setprecision(value < 9.995 ? 2 : value < 99.95 ? 1 : 0), value);
}

std::string percent(double share) {
  return concat(std::fixed, std::setprecision(0), 100 * share, "%");
}

std::string time_text(std::optional<double> seconds) {
  if (!seconds) return "-";
  if (*seconds < 1e-6) return three_digits(*seconds * 1e9) + " ns";
  if (*seconds < 1e-3) return three_digits(*seconds * 1e6) + " us";
  return *seconds < 1 ? three_digits(*seconds * 1e3) + " ms" : three_digits(*seconds) + " s";
}

Figures figures_of(const Results& results, const CaseResult& result) {
  const auto& one = result.one_thread_seconds;
  const auto& all = result.all_threads_seconds;
  const Rates rates = all ? rates_of(result, *all, results.all_threads) : Rates{};
  return {time_text(result.reference_seconds),
          time_text(one),
          one ? three_digits(result.work.flops / *one / 1e9) : "-",
          time_text(all),
          one && all ? three_digits(*one / *all) + "x" : "-",
          all ? three_digits(rates.gflops) : "-",
          all ? three_digits(rates.gigabytes) : "-",
          all ? percent(rates.share_of_fma_peak) : "-",
          all ? percent(rates.share_of_roofline) : "-"};
}

std::string verdict(const CaseResult& result) {
  return result.fault ? "FAILED: " + *result.fault : "ok: " + result.checked;
}

std::vector<Peak> peaks_of(const Results& results) {
  if (!results.one_thread || results.all_threads.threads == 1) return {results.all_threads};
  return {*results.one_thread, results.all_threads};
}

/// Text that Markdown shows as it is, inside a table too.
std::string escaped(const std::string& text) {
  std::string result;
  for (const char byte : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!$").find(byte) != std::string_view::npos) result += '\\';
    result += byte;
  }
  return result;
}

std::string shortened(const std::string& text) {
  if (text.size() <= max_equation_bytes) return text;
  std::size_t end = max_equation_bytes;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // Not inside a UTF-8 character.
  return text.substr(0, end) + "…";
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
      "# einloom-bench: ", escaped(results.workload), "\n\neinloom ", results.library_version, ", ",
      results.kernel_set, " kernels, on ", escaped(results.processor), ". The least time of ",
      detail::counted(results.rounds, "round", "rounds"), ", with a warm plan and ",
      results.reused_output ? "a reused output" : "a newly allocated result", ".\n\n",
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
  return text + terminal_row("case", name_width, "dtype", figure_titles, "check");
}

std::string terminal_line(const Results& results, const CaseResult& result,
                          std::size_t name_width) {
  return terminal_row(result.name, name_width, name_of(result.dtype), figures_of(results, result),
                      verdict(result));
}

}  // namespace einloom::bench
