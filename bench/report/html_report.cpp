#include <algorithm>

#include "core/text.hpp"
#include "report/figures.hpp"
#include "report/report.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {
namespace {

using detail::concat;

constexpr const char* style =
    "body{font:15px system-ui,sans-serif;margin:2em;color:#222;background:#fff}"
    "table{border-collapse:collapse;margin:1em 0}"
    "td,th{border-bottom:1px solid #ccc;padding:.2em .7em;text-align:right}"
    "svg{font-size:13px;max-width:100%}";

// In pixels.
constexpr int name_width = 110;
constexpr int bar_width = 480;
constexpr int caption_width = 270;
constexpr int row_height = 26;

std::string escaped(const std::string& text) {
  std::string result;
  for (const char byte : workload::printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(byte) != std::string_view::npos;
    result += is_markup ? concat("&#", static_cast<int>(byte), ";") : std::string(1, byte);
  }
  return result;
}

template <class Cells>
std::string cells(const char* tag, const Cells& texts) {
  std::string row;
  for (const auto& text : texts) row += concat("<", tag, ">", escaped(text), "</", tag, ">");
  return row;
}

struct Bar {
  std::string name;
  std::optional<double> seconds;
  const char* colour;
};

/// Bars of speed, against the least time that the machine's peaks allow.
std::string chart(const Results& results, const CaseResult& result) {
  const Peak& peak = results.all_threads;
  const double at_peak = rates_of(result, 1, peak).share_of_roofline;
  const std::array<Bar, 5> bars{{
      {"reference", result.reference_seconds, "#999"},
      {"1 thread", result.one_thread_seconds, "#7fb3d5"},
      {"all threads", result.all_threads_seconds, "#1f618d"},
      {"BLAS", result.blas_seconds, "#d68910"},
      {"roofline", at_peak > 0 ? std::optional(at_peak) : std::nullopt, "#ddd"},
  }};
  double least = result.all_threads_seconds.value_or(1);
  for (const Bar& bar : bars) least = std::min(least, bar.seconds.value_or(least));

  const int width = name_width + bar_width + caption_width;
  const int height = row_height * static_cast<int>(bars.size());
  std::string text = concat(R"(<svg role="img" width=")", width, R"(" viewBox="0 0 )", width, " ",
                            height, R"("><title>Speed: a longer bar is faster</title>)");
  int top = 0;
  for (const auto& [name, seconds, colour] : bars) {
    const double length = seconds ? std::max(bar_width * least / *seconds, 1.0) : 0;
    std::string caption = "not timed";
    if (seconds) {
      const Rates rates = rates_of(result, *seconds, peak);
      caption = concat(time_text(seconds), ", ",
                       rates.gflops > 0 ? three_digits(rates.gflops) + " GFLOP/s"
                                        : three_digits(rates.gigabytes) + " GB/s",
                       ", ", percent(rates.share_of_roofline), " of roofline");
    }
    text += concat(R"(<text y=")", top + 15, R"(">)", escaped(name), R"(</text><rect x=")",
                   name_width, R"(" y=")", top, R"(" width=")", length, R"(" height="20" fill=")",
                   colour, R"("/><text x=")", name_width + length + 6, R"(" y=")", top + 15,
                   R"(">)", caption, "</text>\n");
    top += row_height;
  }
  return text + "</svg>\n";
}

}  // namespace

std::string html_report(const Results& results) {
  const std::string title = escaped("einloom bench: " + shortened(results.workload));
  std::string text =
      concat("<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>", title,
             "</title><style>", style, "</style>\n<h1>", title, "</h1>\n<p>",
             escaped(method_text(results)), "</p>\n<table><tr>",
             cells("th", std::array{"threads", "float32 GFLOP/s", "float64 GFLOP/s", "copy GB/s"}),
             "</tr>\n");
  for (const Peak& peak : peaks_of(results)) {
    const std::array row{concat(peak.threads), three_digits(peak.float32_flops / 1e9),
                         three_digits(peak.float64_flops / 1e9),
                         three_digits(peak.copy_bytes / 1e9)};
    text += concat("<tr>", cells("td", row), "</tr>\n");
  }
  text += concat("</table>\n<table><tr><th>case</th>", cells("th", figure_titles), "</tr>\n");
  for (const CaseResult& result : results.cases) {
    text += concat("<tr><td>", escaped(shortened(result.name)), "</td>",
                   cells("td", figures_of(results, result)), "</tr>\n");
  }
  text +=
      "</table>\n<p>In the charts a longer bar is faster. The roofline is the peak of the "
      "multiply-adds or "
      "of "
      "a large copy, whichever takes longer, so a case that fits in the caches can pass it.</p>\n";
  for (const CaseResult& result : results.cases) {
    text += concat("<h2>", escaped(shortened(result.name)), "</h2>\n<p><code>",
                   escaped(shortened(result.equation)), "</code> in ", name_of(result.dtype),
                   ". Check against the reference: ", escaped(verdict(result)), ".</p>\n",
                   result.fault ? "" : chart(results, result));
  }
  return text + "</html>\n";
}

}  // namespace einloom::bench
