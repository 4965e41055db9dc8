// Fails each allocation of a call in turn: the call must throw, leak nothing, and work afterwards.
// This is a program of its own because it replaces malloc.

#include <atomic>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>
#include <functional>

#include "api/cache.hpp"

namespace {

using namespace einloom;

std::atomic<long> live_blocks = 0;

/// When this reaches 0, that allocation fails.
std::atomic<long> countdown = -1;

}  // namespace

extern "C" void* __libc_malloc(std::size_t bytes);
extern "C" void __libc_free(void* block);

extern "C" void* malloc(std::size_t size) noexcept {
  if (countdown-- == 0) return nullptr;
  ++live_blocks;
  return __libc_malloc(size);
}

extern "C" void free(void* ptr) noexcept {
  if (ptr != nullptr) --live_blocks;
  __libc_free(ptr);
}

namespace {

/// `call` returns whether its result is right, and must keep no memory once it is warm.
bool survives(const char* name, const std::function<bool()>& call) {
  bool passed = call();
  passed &= call();  // This one puts the plan among the thread's recent ones.
  long refusals = 0;
  for (long allocation = 0;; ++allocation) {
    const long live_before = live_blocks;
    countdown = allocation;
    try {
      passed &= call();
    } catch (const std::bad_alloc&) {
      ++refusals;
    } catch (const Error& error) {
      passed &= error.kind() == ErrorKind::memory;
      ++refusals;
    }
    const bool has_failed_one = countdown.exchange(-1) < 0;
    passed &= call() && live_blocks == live_before;
    if (!passed) std::printf("%s: a fault after failing allocation %ld\n", name, allocation);
    if (!passed || !has_failed_one) break;
  }
  std::printf("%s: %ld calls were refused\n", name, refusals);
  return passed && refusals > 0;
}

/// Every new entry then pushes out one like it, so the cache's number of blocks stays the same.
bool cache_survives() {
  const double one = 1;
  std::int64_t length = 2;
  const auto call = [&] {
    ++length;
    const View repeated(&one, {length}, {0});
    return *einsum("i->", repeated).data<double>() == static_cast<double>(length);
  };
  // A plan takes more than this, so these fill it.
  constexpr std::size_t least_plan_bytes = 2048;
  for (std::size_t entry = 0; entry < detail::max_cached_bytes / least_plan_bytes; ++entry) call();
  return survives("the plan cache", call);
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  constexpr int n = 24;
  const std::vector<double> ones(n * n, 1);
  const View x(ones.data(), {n, n});
  const RunOptions alone{.threads = 1};
  const auto planned = [&](const char* equation, int operands, const Options& options,
                           double expected) {
    const std::vector views(operands, x);
    const std::vector layouts(operands, x.layout());
    return survives(equation, [&] {
      return *Plan(equation, layouts, options).run(views, alone).data<double>() == expected;
    });
  };

  bool passed = planned("ik,kj->ij", 2, {}, n);
  passed &= planned("ab,bc,cd,de", 4, {}, n * n * n);
  passed &= planned("ab,ac,ad,bc,bd,cd->", 6, {.memory_limit = 50'000}, n * n * n * n);
  passed &= planned("ab,bc,cd,de,ef,fg,gh,hi,ij", 9, {}, 1.0 * n * n * n * n * n * n * n * n);
  passed &= survives("reference", [&] { return *reference::einsum("ii", x).data<double>() == n; });
  passed &= survives("out overlaps an operand", [&] {
    std::vector<double> values = ones;
    const MutableView y(values.data(), {n, n});
    einsum_into("ik,kj", {y, y}, y, {}, alone);
    return values.back() == n;
  });
  passed &= cache_survives();
  return passed ? 0 : 1;
}
