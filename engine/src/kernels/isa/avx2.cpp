#include "kernels/isa/avx2.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {

extern constinit const KernelSet avx2_kernels = catalogue<Avx2>("avx2");

}  // namespace einloom::detail
