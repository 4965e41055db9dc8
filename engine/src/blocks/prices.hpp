#pragma once

// What the models of block steps charge beside the machine's multiply-adds, in cycles. They only
// rank orders and sides and weigh tasks, so they are the same on all machines.

namespace einloom::detail::blocks {

inline constexpr double moved_element_cycles = 1;
inline constexpr double transposed_element_cycles = 0.7;  ///< On top of that.
inline constexpr double cell_cycles = 40;
inline constexpr double tile_cycles = 60;
inline constexpr double register_block_cycles = 10;
inline constexpr double dense_call_cycles = 600;

}  // namespace einloom::detail::blocks
