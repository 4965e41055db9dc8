#include "results.hpp"

#include <cmath>
#include <iostream>

#include "oracle/elements.hpp"

namespace einloom::cli {

bool report_check(const View& result, const oracle::Expectation& expectation) {
  const View expected = expectation.expected();
  double largest_error = 0;
  double largest_value = 0;
  for (std::int64_t index = 0; index < expected.size(); ++index) {
    const oracle::Number wanted = oracle::load(expected, index);
    largest_error = std::fmax(largest_error, std::abs(oracle::load(result, index) - wanted));
    largest_value = std::fmax(largest_value, std::abs(wanted));
  }
  const auto fault = expectation.fault_in(result);
  std::cerr << (fault ? "check failed" : "check passed") << ": the largest error is "
            << largest_error << ", in values up to " << largest_value << "\n";
  if (fault) std::cerr << *fault << "\n";
  return !fault;
}

}  // namespace einloom::cli
