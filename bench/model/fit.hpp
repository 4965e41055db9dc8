#pragma once

// Finds the prices with which the cost model best predicts timed steps.

#include <array>
#include <vector>

#include "model/alternatives.hpp"

namespace einloom::bench {

using detail::Prices;

struct NamedPrice {
  const char* name;
  double Prices::* member;
  bool is_fitted = true;  ///< Otherwise it is measured directly, or kept.
};

inline constexpr std::array named_prices{
    NamedPrice{"datapath_bytes", &Prices::datapath_bytes, false},
    NamedPrice{"multiply_add", &Prices::multiply_add, false},
    NamedPrice{"integer_multiply_add", &Prices::integer_multiply_add},
    NamedPrice{"bfloat16_dot_factor", &Prices::bfloat16_dot_factor, false},
    NamedPrice{"widening_factor", &Prices::widening_factor, false},
    NamedPrice{"load", &Prices::load, false},
    NamedPrice{"unaligned_load", &Prices::unaligned_load},
    NamedPrice{"store", &Prices::store},
    NamedPrice{"unaligned_store", &Prices::unaligned_store},
    NamedPrice{"mask", &Prices::mask},
    NamedPrice{"masked_store", &Prices::masked_store},
    NamedPrice{"straddling_store", &Prices::straddling_store},
    NamedPrice{"reduction", &Prices::reduction},
    NamedPrice{"split_load", &Prices::split_load},
    NamedPrice{"split_miss", &Prices::split_miss},
    NamedPrice{"matrix_multiply_add", &Prices::matrix_multiply_add, false},
    NamedPrice{"matrix_call", &Prices::matrix_call, false},
    NamedPrice{"summand", &Prices::summand},
    NamedPrice{"latency", &Prices::latency},
    NamedPrice{"strided_summand", &Prices::strided_summand},
    NamedPrice{"exposed_share", &Prices::exposed_share},
    NamedPrice{"crowding_factor", &Prices::crowding_factor},
    NamedPrice{"block", &Prices::block},
    NamedPrice{"block_row", &Prices::block_row},
    NamedPrice{"block_column", &Prices::block_column},
    NamedPrice{"dot_run", &Prices::dot_run},
    NamedPrice{"sweep_pass", &Prices::sweep_pass},
    NamedPrice{"kernel_call", &Prices::kernel_call},
    NamedPrice{"move_call", &Prices::move_call},
    NamedPrice{"tile", &Prices::tile},
    NamedPrice{"step", &Prices::step},
    NamedPrice{"waking", &Prices::waking, false},
    NamedPrice{"joining", &Prices::joining, false},
    NamedPrice{"move_element", &Prices::move_element},
    NamedPrice{"move_run", &Prices::move_run},
    NamedPrice{"move_vector", &Prices::move_vector},
    NamedPrice{"transpose_block", &Prices::transpose_block},
    NamedPrice{"shuffle", &Prices::shuffle},
    NamedPrice{"wide_shuffle", &Prices::wide_shuffle},
    NamedPrice{"window_vector", &Prices::window_vector},
    NamedPrice{"window", &Prices::window},
    NamedPrice{"conversion", &Prices::conversion},
    NamedPrice{"l2_byte", &Prices::l2_byte},
    NamedPrice{"l2_run", &Prices::l2_run},
    NamedPrice{"l3_byte", &Prices::l3_byte},
    NamedPrice{"l3_run", &Prices::l3_run},
    NamedPrice{"main_byte", &Prices::main_byte},
    NamedPrice{"main_run", &Prices::main_run},
    NamedPrice{"streamed_byte", &Prices::streamed_byte},
    NamedPrice{"streamed_run", &Prices::streamed_run},
    NamedPrice{"stream_buffer_byte", &Prices::stream_buffer_byte},
    NamedPrice{"write_factor", &Prices::write_factor},
    NamedPrice{"prefetched_share", &Prices::prefetched_share},
    NamedPrice{"unfetched_factor", &Prices::unfetched_factor},
    NamedPrice{"followed_streams", &Prices::followed_streams},
    NamedPrice{"lost_stream_factor", &Prices::lost_stream_factor},
};
static_assert(named_prices.size() * sizeof(double) == sizeof(Prices), "a price has no name");

/// One step, and the cycles it took with each of some decisions.
struct Timings {
  detail::Nest nest;
  std::vector<detail::Decision> decisions;
  std::vector<double> cycles;
};

/// What the model says of a step that is decided so.
double predicted_cycles(const detail::Nest& nest, const detail::Decision& decision,
                        const detail::Machine& machine);

/// In geometric mean over the steps.
struct Accuracy {
  double error;   ///< The larger of predicted and measured time, over the smaller.
  double regret;  ///< The time of the decision predicted to be best, over the least.
};

Accuracy accuracy_of(const std::vector<Timings>& steps, const detail::Machine& machine);

/// A price on which the timings say little stays near its default.
Prices fitted_prices(const std::vector<Timings>& steps, detail::Machine machine);

}  // namespace einloom::bench
