#pragma once

// Cheap operations on real numbers run as a *chain*: a few vectors stay in registers while each
// link works on them, where a kernel for each operation would store and load them every time.

#include "kernels/maps/tile.hpp"

namespace einloom::detail {

inline constexpr int max_links = 48;
inline constexpr int chain_tick_bytes = 512;

/// Their kernel for float32 and float64 is that of chains.
[[gnu::always_inline]] constexpr bool is_linked(Op op) {
  return op == Op::load || op == Op::negate || op == Op::abs || op == Op::sqrt ||
         (op >= Op::add && op <= Op::scale && op != Op::power);
}

[[gnu::always_inline]] constexpr bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || (op >= Op::equal && op <= Op::minimum);
}

/// What a link's operation takes, beside the vectors in the registers.
enum class Linking : std::uint8_t {
  operand_last,
  operand_first,
  nothing,  ///< It takes those for all its arguments.
  store,    ///< With `Op::load`: they are written to the operand.
};

/// Of an operand without lanes, only each row's first element is read.
struct Link {
  Op op;
  Linking linking;
  TileOperand operand = {};
};

struct MapChain : TileOp {
  const Link* links = nullptr;
  int link_count = 0;

  /// The pointer to a `Lookahead`, and the lines to ask it for at each tick: here,
  /// `chain_tick_bytes`.
  int lookahead = 0;
  int lookahead_lines = 0;
};

}  // namespace einloom::detail
