#include "fenced_tensor.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/geometry.hpp"
#include "oracle/elements.hpp"
#include "runner/guard_gap.hpp"

namespace einloom::differential {
namespace {

void protect(std::span<std::byte> pages, int access) {
  if (mprotect(pages.data(), pages.size(), access) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
}

}  // namespace

FencedTensor::FencedTensor(const Layout& layout, Fence fence, std::byte filler)
    : layout_(layout), filler_(filler) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const detail::Extent extent = detail::extent_of(layout);
  const std::size_t gap = conformance::guard_gap();
  const std::size_t bytes = ((extent.end - extent.begin + 2 * gap) / page + 1) * page;
  const std::size_t mapped = bytes + 2 * page;
  void* const start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  mapping_.reset(start, [mapped](void* memory) { munmap(memory, mapped); });

  accessible_ = {static_cast<std::byte*>(start) + page, bytes};
  protect(accessible_, PROT_READ | PROT_WRITE);
  std::fill(accessible_.begin(), accessible_.end(), filler);
  first_ = fence == Fence::before ? accessible_.data() + gap - extent.begin
                                  : accessible_.data() + bytes - gap - extent.end;
}

void FencedTensor::make_read_only() { protect(accessible_, PROT_READ); }

void FencedTensor::fill_elements(std::byte byte) {
  const auto bytes = static_cast<std::int64_t>(size_of(layout_.dtype()));
  for (const std::int64_t offset : oracle::offsets_of(layout_)) {
    std::fill_n(first_ + offset * bytes, bytes, byte);
  }
}

std::optional<std::ptrdiff_t> FencedTensor::changed_byte() const {
  for (const std::byte& byte : accessible_) {
    if (byte != filler_) return &byte - first_;
  }
  return std::nullopt;
}

}  // namespace einloom::differential
