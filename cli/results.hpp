#pragma once

#include "oracle/expectation.hpp"

namespace einloom::cli {

/// Says how far the engines differ, and returns whether rounding explains it.
bool report_check(const View& result, const oracle::Expectation& expectation);

}  // namespace einloom::cli
