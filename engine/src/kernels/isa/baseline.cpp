#include "kernels/isa/sse2.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {

extern constinit const KernelSet baseline_kernels = catalogue<Sse2>("baseline");

}  // namespace einloom::detail
