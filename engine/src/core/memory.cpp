#include "core/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

#if defined(__linux__)
#include <sys/sysinfo.h>
#endif

#include "core/text.hpp"

namespace einloom::detail {

// Over-allocating from malloc is several times quicker than aligned_alloc for small results. The
// block's own address is kept just below the aligned one.
Memory allocate(std::size_t bytes, Pages pages) {
  const bool huge = pages == Pages::by_size ? bytes >= 2 * huge_page_bytes : pages == Pages::huge;
  const std::size_t alignment = huge ? huge_page_bytes : cache_line_bytes;
  const std::size_t padded = (bytes + alignment - 1) & ~(alignment - 1);
  void* block = bytes > huge_page_bytes && bytes > machine_memory_bytes()
                    ? nullptr
                    : std::malloc(padded + alignment);
  if (block == nullptr) {
    fail(ErrorKind::memory, "cannot allocate ", bytes_text(static_cast<double>(bytes)));
  }
  const std::size_t misalignment = reinterpret_cast<std::uintptr_t>(block) & (alignment - 1);
  std::byte* aligned = static_cast<std::byte*>(block) + (alignment - misalignment);
  std::memcpy(aligned - sizeof block, static_cast<const void*>(&block), sizeof block);
#if defined(MADV_HUGEPAGE)
  // Faulting in fresh memory is ten times faster in huge pages. A refusal only costs that speed.
  if (huge) madvise(aligned, bytes & ~(alignment - 1), MADV_HUGEPAGE);
#endif
  return Memory(aligned);
}

void Release::operator()(void* memory) const noexcept {
  void* block = nullptr;
  std::memcpy(static_cast<void*>(&block), static_cast<std::byte*>(memory) - sizeof block,
              sizeof block);
  std::free(block);
}

std::size_t machine_memory_bytes() {
  static const std::size_t bytes = []() -> std::size_t {
#if defined(__linux__)
    struct sysinfo info{};
    if (sysinfo(&info) == 0) return (info.totalram + info.totalswap) * info.mem_unit;
#endif
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? static_cast<std::size_t>(pages * sysconf(_SC_PAGESIZE)) : SIZE_MAX / 2;
  }();
  return bytes;
}

}  // namespace einloom::detail
