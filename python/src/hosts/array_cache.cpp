#include "hosts/array_cache.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace einloom::python {
namespace {

// As docs/accelerate.md states. malloc reuses smaller blocks by itself.
constexpr std::size_t least_bytes = std::size_t{128} << 10;
constexpr std::size_t most_bytes = std::size_t{32} << 20;
constexpr std::size_t max_kept_bytes = std::size_t{64} << 20;

/// Every block comes from NumPy's own allocator, and may go back to it at any time. The GIL guards
/// the cache, as it does NumPy's own of small blocks.
struct Cache {
  struct Block {
    void* data;
    std::size_t bytes;
  };

  PyDataMemAllocator numpys = {};
  bool is_on = false;
  std::vector<Block> blocks;  ///< The oldest first, with room for as many as can be kept.
  std::size_t kept_bytes = 0;

  void shrink_to(std::size_t bytes) {
    auto end = blocks.begin();
    for (; kept_bytes > bytes; ++end) {
      kept_bytes -= end->bytes;
      numpys.free(numpys.ctx, end->data, end->bytes);
    }
    blocks.erase(blocks.begin(), end);
  }
};

/// Never destroyed, since arrays are freed until the process ends.
Cache& cache() {
  static Cache& instance = *new Cache;
  return instance;
}

/// The newest block of just this size, or null.
void* take(std::size_t bytes) {
  if (bytes < least_bytes) return nullptr;
  std::vector<Cache::Block>& blocks = cache().blocks;
  const auto found = std::find_if(blocks.rbegin(), blocks.rend(),
                                  [&](const Cache::Block& block) { return block.bytes == bytes; });
  if (found == blocks.rend()) return nullptr;
  void* const data = found->data;
  cache().kept_bytes -= bytes;
  blocks.erase(std::next(found).base());
  return data;
}

void* allocate(void* /*context*/, std::size_t bytes) noexcept {
  void* const kept = take(bytes);
  return kept != nullptr ? kept : cache().numpys.malloc(cache().numpys.ctx, bytes);
}

void* allocate_zeros(void* /*context*/, std::size_t count, std::size_t size) noexcept {
  void* const kept = take(count * size);
  return kept != nullptr ? std::memset(kept, 0, count * size)
                         : cache().numpys.calloc(cache().numpys.ctx, count, size);
}

void* reallocate(void* /*context*/, void* data, std::size_t bytes) noexcept {
  return cache().numpys.realloc(cache().numpys.ctx, data, bytes);
}

void release(void* /*context*/, void* data, std::size_t bytes) noexcept {
  Cache& own = cache();
  if (!own.is_on || data == nullptr || bytes < least_bytes || bytes > most_bytes)
    return own.numpys.free(own.numpys.ctx, data, bytes);
  own.shrink_to(max_kept_bytes - bytes);
  own.blocks.push_back({data, bytes});
  own.kept_bytes += bytes;
}

PyObject* caching_handler() {
  static PyDataMem_Handler handler{
      "einloom_cache", 1, {nullptr, allocate, allocate_zeros, reallocate, release}};
  static PyObject* const capsule =
      owned(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
  return capsule;
}

/// An allocator that the program chose, for pinned or shared memory say, is left in charge.
void cache_arrays(bool is_on) {
  Cache& own = cache();
  own.numpys =
      static_cast<PyDataMem_Handler*>(PyCapsule_GetPointer(PyDataMem_DefaultHandler, "mem_handler"))
          ->allocator;
  own.blocks.reserve(max_kept_bytes / least_bytes);
  own.is_on = is_on;
  own.shrink_to(0);
  PyObject* const from = is_on ? PyDataMem_DefaultHandler : caching_handler();
  if (owned(PyDataMem_GetHandler()).is(from))
    owned(PyDataMem_SetHandler(is_on ? caching_handler() : PyDataMem_DefaultHandler));
}

}  // namespace

void define_array_cache(nb::module_& module) { module.def("_cache_arrays", cache_arrays); }

void empty_array_cache() { cache().shrink_to(0); }

bool is_default_allocator(nb::handle handler) {
  return handler.is(PyDataMem_DefaultHandler) || handler.is(caching_handler());
}

}  // namespace einloom::python
