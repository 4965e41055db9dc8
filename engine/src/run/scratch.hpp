#pragma once

#include <atomic>
#include <cstddef>

#include "core/memory.hpp"

namespace einloom::detail {

/// Memory that a thread keeps between runs, since touching fresh pages is slow.
class Lease {
 public:
  enum class Use : std::uint8_t { packing, shared_packing, workspace, old_values };

  /// `exact` forbids rounding up to a huge page, as a memory limit needs.
  Lease(Use use, std::size_t bytes, bool exact);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  std::byte* data() const { return data_; }

 private:
  /// Small needs are met here, on the stack, so small calls never allocate.
  alignas(cache_line_bytes) std::byte local_[4096];
  std::byte* data_ = local_;
  Memory memory_;
  std::atomic<void*>* home_ = nullptr;
};

/// Frees what all threads keep and are not using.
void release_leases();

}  // namespace einloom::detail
