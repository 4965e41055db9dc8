#pragma once

#include <string>

#include "report/results.hpp"

namespace einloom::bench {

inline constexpr int report_version = 1;

std::string json_report(const Results& results);
std::string markdown_report(const Results& results);

/// One page that needs no other file, with a chart for each case.
std::string html_report(const Results& results);

/// The machine's peaks and the column titles. `name_width` is that of the longest case name.
std::string terminal_heading(const Results& results, std::size_t name_width);
std::string terminal_line(const Results& results, const CaseResult& result, std::size_t name_width);

}  // namespace einloom::bench
