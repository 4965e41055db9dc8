#include "report/results.hpp"

#include <algorithm>

#include "core/dtypes.hpp"

namespace einloom::bench {

Rates rates_of(const CaseResult& result, double seconds, const Peak& peak) {
  const bool wide = size_of(result.dtype) == (detail::is_complex(result.dtype) ? 16U : 8U);
  const double flops = result.work.flops / seconds;
  const double bytes = result.work.bytes / seconds;
  const double share = flops / (wide ? peak.float64_flops : peak.float32_flops);
  return {flops / 1e9, bytes / 1e9, share, std::max(share, bytes / peak.copy_bytes)};
}

}  // namespace einloom::bench
