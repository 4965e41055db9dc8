#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "einloom/tensor.hpp"

namespace einloom::differential {

/// Which end of a tensor touches a page that cannot be accessed.
enum class Fence : std::uint8_t { before, after };

/// A tensor that turns a stray access into a crash. Sanitizers do not see masked vector loads.
class FencedTensor {
 public:
  /// Every byte in and around the tensor starts as `filler`.
  FencedTensor(const Layout& layout, Fence fence, std::byte filler);

  MutableView view() const { return {first_, layout_}; }

  void make_read_only();

  /// Overwrites the elements with `byte`.
  void fill_elements(std::byte byte);

  /// The offset from the first element of a byte that is not the filler, if there is one.
  std::optional<std::ptrdiff_t> changed_byte() const;

 private:
  Layout layout_;
  std::byte filler_;
  std::shared_ptr<void> mapping_;
  std::span<std::byte> accessible_;
  std::byte* first_;
};

}  // namespace einloom::differential
