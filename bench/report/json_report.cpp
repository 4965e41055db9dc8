#include <nlohmann/json.hpp>

#include "report/report.hpp"

namespace einloom::bench {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json peak_json(const std::optional<Peak>& peak) {
  if (!peak) return {};
  return {{"threads", peak->threads},
          {"float32_gflops", peak->float32_flops / 1e9},
          {"float64_gflops", peak->float64_flops / 1e9},
          {"copy_gb_per_second", peak->copy_bytes / 1e9}};
}

Json timing_json(const CaseResult& result, std::optional<double> seconds,
                 const std::optional<Peak>& peak) {
  if (!seconds || !peak) return {};
  const Rates rates = rates_of(result, *seconds, *peak);
  return {{"seconds", *seconds},
          {"gflops", rates.gflops},
          {"gb_per_second", rates.gigabytes},
          {"share_of_fma_peak", rates.share_of_fma_peak},
          {"share_of_roofline", rates.share_of_roofline}};
}

}  // namespace

std::string json_report(const Results& results) {
  Json cases = Json::array();
  for (const CaseResult& result : results.cases) {
    cases.push_back(
        {{"name", result.name},
         {"equation", result.equation},
         {"dtype", name_of(result.dtype)},
         {"flops", result.work.flops},
         {"bytes", result.work.bytes},
         {"plan_seconds", or_null(result.plan_seconds)},
         {"reference_seconds", or_null(result.reference_seconds)},
         {"one_thread", timing_json(result, result.one_thread_seconds, results.one_thread)},
         {"all_threads", timing_json(result, result.all_threads_seconds, results.all_threads)},
         {"blas_seconds", or_null(result.blas_seconds)},
         {"checked", result.checked},
         {"fault", or_null(result.fault)}});
  }
  const Json report{{"version", report_version},
                    {"workload", results.workload},
                    {"einloom", results.library_version},
                    {"kernel_set", results.kernel_set},
                    {"processor", results.processor},
                    {"blas", results.blas.empty() ? Json() : Json(results.blas)},
                    {"rounds", results.rounds},
                    {"reused_output", results.reused_output},
                    {"peaks",
                     {{"one_thread", peak_json(results.one_thread)},
                      {"all_threads", peak_json(results.all_threads)}}},
                    {"cases", cases}};
  // A file's name need not be UTF-8.
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace einloom::bench
