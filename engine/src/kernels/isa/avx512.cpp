#include "kernels/isa/avx512.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {

extern constinit const KernelSet avx512_kernels = catalogue<Avx512>("avx512");

}  // namespace einloom::detail
