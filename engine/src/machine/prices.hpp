#pragma once

namespace einloom::detail {

/// Every price that planning uses: cycles of one core, unless the name ends in another unit. The
/// defaults are round figures from a Zen 5, with slower memory. `./dev probe machine` starts from
/// them.
struct Prices {
  double datapath_bytes = 64;  ///< A wider vector takes several passes through the unit.

  // For each vector and pass. A user's tensor is unaligned: a vector may lie across two lines.
  double multiply_add = 0.5;
  double integer_multiply_add = 1.2;  ///< Of 16 or 32 bits; 8 and 64 cost twice that.
  double bfloat16_dot_factor = 1;     ///< The instruction for pairs, over a multiply-add.
  double widening_factor = 1.5;       ///< Likewise, of the one that widens a narrow vector.
  double load = 0.5;
  double unaligned_load = 1;
  double store = 1.3;
  double unaligned_store = 2;

  // For each vector.
  double mask = 1;              ///< On top of a load or store that is partly filled.
  double masked_store = 10;     ///< In all, where masks are not free.
  double straddling_store = 8;  ///< Into two runs, on top of any such.
  double reduction = 4.5;       ///< Adding up the lanes, and storing that.
  double split_load = 0.3;      ///< The stall when 64 unaligned bytes are read again,
  double split_miss = 0.7;      ///< and when they have left L1.

  // Of a matrix unit: one instruction, and setting it up for a call.
  double matrix_multiply_add = 24;
  double matrix_call = 200;

  // For each summand of a register block.
  double summand = 1;            ///< Reading its table entry.
  double latency = 4;            ///< The wait for the last multiply-add of the same sum.
  double strided_summand = 2.2;  ///< The stall if each is in a new cache line of a.
  double exposed_share = 0.15;   ///< Of the loads' time, what arithmetic does not hide.
  double crowding_factor = 1.5;  ///< On loads whose addresses fall in a few sets of the caches.

  // For starting one of these.
  double block = 12;
  double block_row = 2;
  double block_column = 3;
  double dot_run = 6;
  double sweep_pass = 40;
  double kernel_call = 25;
  double move_call = 40;
  double tile = 70;
  double step = 250;

  // The least work that it pays to share with threads that are asleep, and that are spinning.
  double waking = 100'000;
  double joining = 20'000;

  // For each of these in a move within L1.
  double move_element = 1.7;
  double move_run = 3;
  double move_vector = 1.8;
  double transpose_block = 4;
  double shuffle = 0.7;
  double wide_shuffle = 1;  ///< Of 64 bytes.
  double window_vector = 1.5;
  double window = 1.2;
  double conversion = 0.3;  ///< For each element.

  // For each byte from a level of memory, and for starting each run of bytes.
  double l2_byte = 0.015;
  double l2_run = 1;
  double l3_byte = 0.13;
  double l3_run = 21;
  double main_byte = 0.2;
  double main_run = 80;
  double streamed_byte = 0.08;  ///< Written past the caches,
  double streamed_run = 4;
  double stream_buffer_byte = 0.05;  ///< and first gathered in a buffer.

  // On those.
  double write_factor = 1.4;
  double prefetched_share = 0.4;    ///< What arithmetic does not hide of a tile fetched ahead.
  double unfetched_factor = 1.7;    ///< For packing a tile that was not.
  double followed_streams = 24;     ///< How many the hardware's prefetcher can follow,
  double lost_stream_factor = 2.2;  ///< and the most that more of them cost.
};

}  // namespace einloom::detail
