#include "report/figures.hpp"

#include <iomanip>

#include "core/text.hpp"

namespace einloom::bench {

using detail::concat;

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
          all ? percent(rates.share_of_roofline) : "-",
          time_text(result.blas_seconds),
          all && result.blas_seconds ? three_digits(*result.blas_seconds / *all) + "x" : "-"};
}

std::string verdict(const CaseResult& result) {
  return result.fault ? "FAILED: " + *result.fault : "ok: " + result.checked;
}

std::vector<Peak> peaks_of(const Results& results) {
  if (!results.one_thread || results.all_threads.threads == 1) return {results.all_threads};
  return {*results.one_thread, results.all_threads};
}

std::string shortened(const std::string& equation) {
  std::size_t end = 60;
  if (equation.size() <= end) return equation;
  while (end > 0 && (equation[end] & 0xc0) == 0x80) --end;  // Not inside a UTF-8 character.
  return equation.substr(0, end) + "…";
}

std::string method_text(const Results& results) {
  return concat("einloom ", results.library_version, ", ", results.kernel_set, " kernels, on ",
                results.processor, ". The least time of ",
                detail::counted(results.rounds, "round", "rounds"), ", with a warm plan and ",
                results.reused_output ? "a reused output. " : "a newly allocated result. ",
                results.blas.empty()
                    ? "No BLAS was timed."
                    : concat("BLAS is ", results.blas,
                             ", on matrices of the same sizes that need no transpose."));
}

}  // namespace einloom::bench
