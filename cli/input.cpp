#include "input.hpp"

#include "workload/workload.hpp"

namespace einloom::cli {

Layout layout_of(const std::string& operand, DType dtype) {
  const bool means_shape =
      operand == "scalar" || operand.find_first_not_of("0123456789xX,() ") == std::string::npos;
  return means_shape ? Layout(dtype, workload::parse_shape(operand))
                     : detail::NpyFile(operand).layout();
}

}  // namespace einloom::cli
