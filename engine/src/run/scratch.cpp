#include "run/scratch.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace einloom::detail {
namespace {

constexpr std::size_t max_kept_bytes = std::size_t{64} << 20;

/// In a huge page, a buffer this large spreads evenly over the second cache's sets.
constexpr std::size_t bytes_worth_a_huge_page = std::size_t{128} << 10;

}  // namespace

struct Lease::Kept {
  Memory memory;
  std::size_t bytes = 0;
};

// The memory leaves its home while in use, so a run that starts inside another finds none there.
Lease::Lease(Use use, std::size_t bytes, bool exact) {
  if (bytes <= sizeof local_) return;
  thread_local std::array<Kept, 2> homes;
  home_ = &homes[static_cast<std::size_t>(use)];
  memory_ = std::move(home_->memory);
  bytes_ = std::exchange(home_->bytes, 0);
  if (bytes_ < bytes) {
    memory_.reset();
    const bool huge = !exact && bytes >= bytes_worth_a_huge_page;
    bytes_ = huge ? std::max(bytes, huge_page_bytes) : bytes;
    memory_ = allocate(bytes_, huge ? Pages::huge : Pages::by_size);
  }
  data_ = static_cast<std::byte*>(memory_.get());
}

Lease::~Lease() {
  if (home_ != nullptr && bytes_ <= max_kept_bytes) *home_ = {std::move(memory_), bytes_};
}

}  // namespace einloom::detail
