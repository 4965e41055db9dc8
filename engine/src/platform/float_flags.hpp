#pragma once

// The calling thread's floating-point exception flags. On x86-64, <cfenv> also goes through the x87
// unit, which no kernel uses and which takes longer than a small einsum.

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "einloom needs IEEE arithmetic: compile its sources with -fno-fast-math last"
#endif

namespace einloom::detail {

#if defined(__x86_64__)

inline constexpr unsigned invalid_flag = _MM_EXCEPT_INVALID;
inline constexpr unsigned overflow_flag = _MM_EXCEPT_OVERFLOW;
inline constexpr unsigned underflow_flag = _MM_EXCEPT_UNDERFLOW;

inline unsigned raised_flags(unsigned flags) { return _mm_getcsr() & flags; }
inline void clear_flags(unsigned flags) { _mm_setcsr(_mm_getcsr() & ~flags); }
inline void raise_flags(unsigned flags) { _mm_setcsr(_mm_getcsr() | flags); }

/// The flags with the modes, such as that of rounding.
using FloatState = unsigned;
inline FloatState float_state() { return _mm_getcsr(); }
inline void set_float_state(FloatState state) { _mm_setcsr(state); }

#else

inline constexpr unsigned invalid_flag = FE_INVALID;
inline constexpr unsigned overflow_flag = FE_OVERFLOW;
inline constexpr unsigned underflow_flag = FE_UNDERFLOW;

inline unsigned raised_flags(unsigned flags) { return std::fetestexcept(static_cast<int>(flags)); }
inline void clear_flags(unsigned flags) { std::feclearexcept(static_cast<int>(flags)); }
inline void raise_flags(unsigned flags) { std::feraiseexcept(static_cast<int>(flags)); }

using FloatState = std::fenv_t;
inline FloatState float_state() {
  FloatState state;
  std::fegetenv(&state);
  return state;
}
inline void set_float_state(const FloatState& state) { std::fesetenv(&state); }

#endif

inline constexpr unsigned range_flags = overflow_flag | underflow_flag;

/// Gives those of `flags` that are raised, and clears them.
inline unsigned take_flags(unsigned flags) {
  const unsigned raised = raised_flags(flags);
  if (raised != 0) clear_flags(raised);
  return raised;
}

/// While one lives, the range flags start clear. They end as they were, whatever raised them since.
class KeptFlags {
 public:
  KeptFlags() : flags_(take_flags(range_flags)) {}
  ~KeptFlags() {
    if (raised_flags(range_flags) == flags_) return;
    clear_flags(range_flags);
    raise_flags(flags_);
  }
  KeptFlags(const KeptFlags&) = delete;
  KeptFlags& operator=(const KeptFlags&) = delete;

  /// These will be raised at the end too.
  void add(unsigned flags) { flags_ |= flags; }

 private:
  unsigned flags_;
};

}  // namespace einloom::detail
