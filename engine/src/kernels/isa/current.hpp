#pragma once

// The instruction set that this file is being compiled for, as the build names it. The compiler's
// own macros would not do, since a user's flags may be wider.

#if defined(EINLOOM_FOR_AVX512)
#include "kernels/isa/avx512.hpp"
#elif defined(EINLOOM_FOR_AVX2)
#include "kernels/isa/avx2.hpp"
#elif defined(EINLOOM_FOR_BASELINE)
#include "kernels/isa/sse2.hpp"
#elif defined(EINLOOM_FOR_NEON)
#include "kernels/isa/neon.hpp"
#endif
