#pragma once

// What steps of every kind have: places for their tensors, and a load on the threads.

#include <cstddef>
#include <cstdint>

namespace einloom::detail {

/// Where a step finds a tensor.
struct Place {
  enum class Kind : std::uint8_t {
    nowhere,
    operand,    ///< `at` is its number.
    zero,       ///< Stands in for the operands of an empty sum.
    one,        ///< A bool, for a term that has no tensor.
    counter,    ///< At address 0, for a map.
    result,     ///< `at` is its number.
    workspace,  ///< `at` is a byte offset.
    local,      ///< As workspace, in the part that belongs to the piece being run.
  };
  Kind kind = Kind::nowhere;
  std::size_t at = 0;

  /// In bytes from there: what constant subscripts and shifts add.
  std::int64_t offset = 0;

  bool is_temporary() const { return kind == Kind::workspace || kind == Kind::local; }
};

/// By way of integers, since a counter's address is one.
inline std::byte* offset_by(const std::byte* address, std::int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(address) + bytes);
}

struct Load {
  double cycles = 0;
  bool parallel = false;
  std::size_t scratch_bytes = 0;  ///< For each thread.
};

}  // namespace einloom::detail
