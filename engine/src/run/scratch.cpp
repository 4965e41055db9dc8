#include "run/scratch.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace einloom::detail {
namespace {

constexpr std::size_t max_kept_bytes = std::size_t{64} << 20;

/// In a huge page, a buffer this large spreads evenly over L2's sets.
constexpr std::size_t bytes_worth_a_huge_page = std::size_t{128} << 10;

/// A thread's memory for each use. These are never destroyed, so they serve calls from destructors
/// and exit handlers, and any thread may empty them. Threads that share one only allocate more.
struct alignas(cache_line_bytes) Home {
  std::array<std::atomic<void*>, 4> kept;

  void empty() {
    for (std::atomic<void*>& memory : kept) Memory(memory.exchange(nullptr));
  }
};

constinit std::array<Home, 512> homes{};

Home& own_home() {
  static constinit std::atomic<std::size_t> threads = 0;
  thread_local Home* home = nullptr;
  if (home == nullptr) {
    home = &homes[threads++ % homes.size()];
    thread_local const std::unique_ptr<Home, decltype([](Home* own) { own->empty(); })> at_end(
        home);
  }
  return *home;
}

}  // namespace

// The memory leaves its home while in use, so a run that starts inside another finds none there.
Lease::Lease(Use use, std::size_t bytes, bool exact) {
  if (bytes <= sizeof local_) return;
  home_ = &own_home().kept[static_cast<std::size_t>(use)];
  memory_.reset(home_->exchange(nullptr));
  if (memory_ == nullptr || allocated_bytes(memory_) < bytes) {
    memory_.reset();
    const bool huge = !exact && bytes >= bytes_worth_a_huge_page;
    memory_ = huge ? allocate(std::max(bytes, huge_page_bytes), Pages::huge) : allocate(bytes);
  }
  data_ = static_cast<std::byte*>(memory_.get());
}

Lease::~Lease() {
  if (memory_ == nullptr) return;
  const std::size_t bytes = allocated_bytes(memory_);
  if (bytes <= huge_page_bytes || bytes <= std::min(max_kept_bytes, keepable_bytes()))
    memory_.reset(home_->exchange(memory_.release()));
}

void release_leases() {
  for (Home& home : homes) home.empty();
}

}  // namespace einloom::detail
