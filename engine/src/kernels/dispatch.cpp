#include "kernels/dispatch.hpp"

#include <array>
#include <string>

#include "core/text.hpp"
#include "kernels/matrix_check.hpp"
#include "platform/cpu.hpp"

namespace einloom::detail {

extern const KernelSet baseline_kernels;

// These are built with the widest instructions themselves.
void add_integer_dots(KernelSet& set);
void add_bfloat16_dots(KernelSet& set);

namespace {

KernelSet with_dots(KernelSet widest) {
  const DotInstructions dots = dot_instructions();
  if (dots.for_integers) add_integer_dots(widest);
  if (dots.for_bfloat16) add_bfloat16_dots(widest);
  return widest;
}

}  // namespace

#if defined(__x86_64__)
extern const KernelSet avx2_kernels;
extern const KernelSet avx512_kernels;
extern const MatrixKernels amx_kernels;
void add_avx2_integer_dots(KernelSet& set);

namespace {

/// Permission makes every signal's frame larger, so it is not asked for until a step could use it.
const MatrixKernels* amx() {
  static const std::optional<MatrixKernels> kernels =
      request_amx() ? checked(amx_kernels, avx512_kernels.vector_bytes) : std::nullopt;
  return kernels ? &*kernels : nullptr;
}

KernelSet extended_avx2() {
  KernelSet set = avx2_kernels;
  if (dot_instructions().for_integers_in_avx2) add_avx2_integer_dots(set);
  return set;
}

KernelSet extended_avx512() {
  KernelSet set = with_dots(avx512_kernels);
  if (dot_instructions().in_amx) set.matrix_unit = amx;
  return set;
}

}  // namespace

std::span<const KernelSet* const> supported_kernel_sets() {
  // These also check that the operating system saves the wide registers. F16C came before AVX2.
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  static const KernelSet wide = avx2 ? extended_avx2() : KernelSet{};
  static const KernelSet widest = avx512 ? extended_avx512() : KernelSet{};
  static constexpr std::array sets{&baseline_kernels, &wide, &widest};
  return std::span(sets).first(1 + (avx2 ? 1 : 0) + (avx512 ? 1 : 0));
}
#else
extern const KernelSet neon_kernels;

std::span<const KernelSet* const> supported_kernel_sets() {
  static const KernelSet widest = with_dots(neon_kernels);
  static constexpr std::array sets{&baseline_kernels, &widest};
  return sets;
}
#endif

const KernelSet& kernel_set_named(std::string_view name) {
  std::string available;
  for (const KernelSet* set : supported_kernel_sets()) {
    if (set->name == name) return *set;
    available += concat(available.empty() ? "" : ", ", set->name);
  }
  const bool known = name == "avx2" || name == "avx512" || name == "neon";
  fail(ErrorKind::argument, "EINLOOM_ISA is '", name, "', which ",
       known ? "this CPU lacks" : "is no kernel set", "; this CPU has ", available);
}

}  // namespace einloom::detail
