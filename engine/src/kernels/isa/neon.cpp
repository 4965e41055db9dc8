#include "kernels/isa/neon.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {

// Every 64-bit Arm CPU has NEON, so it is the baseline too.
extern constinit const KernelSet baseline_kernels =
    catalogue<Neon>("baseline", /*with_formats=*/false);
extern constinit const KernelSet neon_kernels = catalogue<Neon>("neon");

}  // namespace einloom::detail
