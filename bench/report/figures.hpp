#pragma once

// The figures that every report for people shows, as text.

#include <array>
#include <string>

#include "report/results.hpp"

namespace einloom::bench {

inline constexpr std::array figure_titles{"reference", "1 thread",  "GFLOP/s",   "all threads",
                                          "speed-up",  "GFLOP/s",   "GB/s",      "FMA peak",
                                          "roofline",  "BLAS time", "BLAS / all"};
using Figures = std::array<std::string, figure_titles.size()>;

Figures figures_of(const Results& results, const CaseResult& result);

std::string three_digits(double value);
std::string percent(double share);
std::string time_text(std::optional<double> seconds);
std::string verdict(const CaseResult& result);

/// A network's equation would fill pages.
std::string shortened(const std::string& equation);

/// The kernels, the processor, the method and the BLAS, in whole sentences.
std::string method_text(const Results& results);

/// On one thread, unless that is all; and on all.
std::vector<Peak> peaks_of(const Results& results);

}  // namespace einloom::bench
