#pragma once

#if defined(EINLOOM_SANITIZE_THREADS)
#include <sanitizer/tsan_interface.h>
#endif

namespace einloom::detail {

/// ThreadSanitizer cannot see inside oneTBB, so it is told what a region orders: each task comes
/// after the caller's start, and before the caller's end.
class Ordering {
 public:
#if defined(EINLOOM_SANITIZE_THREADS)
  Ordering() { __tsan_release(this); }
  explicit Ordering(Ordering* region) : region_(region) { __tsan_acquire(region); }
  ~Ordering() { region_ != nullptr ? __tsan_release(&region_->end_) : __tsan_acquire(&end_); }

 private:
  Ordering* region_ = nullptr;
  char end_ = 0;
#else
  explicit Ordering(Ordering* /*region*/ = nullptr) {}
#endif
};

}  // namespace einloom::detail
