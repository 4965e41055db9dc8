#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "runner/case.hpp"

namespace einloom::conformance {

/// Which end of a tensor's storage touches an unreadable page.
enum class Guard : std::uint8_t { after, before };

/// A tensor's memory, placed so that a stray read or write stops the program in any build.
class Storage {
 public:
  Storage(const TensorSpec& tensor, Guard guard, bool writable);

  std::byte* at(std::int64_t position) const { return first_ + position * element_bytes_; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* mapping) const;
  };

  std::unique_ptr<std::byte, Unmap> mapping_;
  std::byte* first_ = nullptr;
  std::int64_t element_bytes_;
};

}  // namespace einloom::conformance
