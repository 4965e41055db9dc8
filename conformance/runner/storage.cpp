#include "runner/storage.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "runner/guard_gap.hpp"

namespace einloom::conformance {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot map a tensor");
}

}  // namespace

Storage::Storage(const TensorSpec& tensor, Guard guard, bool writable)
    : element_bytes_(static_cast<std::int64_t>(size_of(tensor.dtype))) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t bytes = tensor.length * element_bytes_;
  const std::size_t gap = guard_gap();
  const std::size_t usable = ((bytes + 2 * gap) / page + 1) * page;
  void* mapping = mmap(nullptr, usable + 2 * page, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(mapping != MAP_FAILED);
  mapping_ = {static_cast<std::byte*>(mapping), Unmap{usable + 2 * page}};
  std::byte* const inside = mapping_.get() + page;
  require(mprotect(inside, usable, PROT_READ | PROT_WRITE) == 0);
  first_ = guard == Guard::before ? inside + gap : inside + (usable - gap - bytes);

  const std::int64_t period = std::min(tensor.length, std::ssize(tensor.contents.cycle));
  for (std::int64_t position = 0; position < period; ++position) {
    std::memcpy(at(position), tensor.contents.cycle[position].data(), element_bytes_);
  }
  for (std::int64_t filled = period; filled > 0 && filled < tensor.length; filled *= 2) {
    std::memcpy(at(filled), at(0), std::min(filled, tensor.length - filled) * element_bytes_);
  }
  for (const auto& [position, value] : tensor.contents.at) {
    std::memcpy(at(position), value.data(), element_bytes_);
  }
  if (!writable) require(mprotect(inside, usable, PROT_READ) == 0);
}

void Storage::Unmap::operator()(std::byte* mapping) const { munmap(mapping, bytes); }

}  // namespace einloom::conformance
