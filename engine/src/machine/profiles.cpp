#include "machine/profiles.hpp"

#include "core/text.hpp"

namespace einloom::detail {
namespace {

using enum Machine::Origin;
constexpr double kib = 1024;
constexpr double mib = 1024 * kib;

// `./dev probe machine` prints a measured row. A derived one changes only what published figures
// settle. docs/machines.md gives the origin of each.

constexpr Machine zen3{"zen3",
                       measured,
                       {{{32 * kib}, {512 * kib}, {32 * mib, 8}}},
                       {Level::l1, 1.5},
                       {.datapath_bytes = 32,
                        .integer_multiply_add = 0.863,
                        .widening_factor = 0.75,
                        .unaligned_load = 0.633,
                        .store = 0.852,
                        .unaligned_store = 0.974,
                        .mask = 0.604,
                        .masked_store = 11.2,
                        .reduction = 2.2,
                        .split_load = 0.261,
                        .split_miss = 0.538,
                        .summand = 1.18,
                        .latency = 3.03,
                        .strided_summand = 1.3,
                        .exposed_share = 0.0816,
                        .crowding_factor = 1.34,
                        .block = 8.27,
                        .block_row = 1.27,
                        .block_column = 2.24,
                        .dot_run = 7.8,
                        .sweep_pass = 28.6,
                        .kernel_call = 27.6,
                        .move_call = 46.4,
                        .tile = 88.7,
                        .step = 218,
                        .waking = 1.14e+05,
                        .joining = 9.76e+03,
                        .move_element = 1.95,
                        .move_run = 2.47,
                        .move_vector = 2.41,
                        .transpose_block = 7.05,
                        .window_vector = 2.83,
                        .window = 1.36,
                        .conversion = 0.215,
                        .l2_byte = 0.0112,
                        .l3_byte = 0.0327,
                        .l3_run = 13.3,
                        .main_byte = 0.0727,
                        .main_run = 30.5,
                        .streamed_byte = 0.0675,
                        .stream_buffer_byte = 0.0359,
                        .write_factor = 1.01,
                        .prefetched_share = 0.588,
                        .unfetched_factor = 1.48,
                        .followed_streams = 27.9,
                        .lost_stream_factor = 1.43}};

constexpr Machine zen4{"zen4",
                       measured,
                       {{{32 * kib}, {1 * mib}, {32 * mib, 8}}},
                       {Level::l2, 1.5},
                       {.datapath_bytes = 32,
                        .integer_multiply_add = 0.636,
                        .widening_factor = 0.75,
                        .unaligned_load = 0.551,
                        .store = 0.823,
                        .unaligned_store = 0.938,
                        .mask = 0.827,
                        .reduction = 3.46,
                        .split_load = 0.248,
                        .split_miss = 0.609,
                        .summand = 1.24,
                        .strided_summand = 1.58,
                        .exposed_share = 0.135,
                        .block = 8.63,
                        .block_row = 1.54,
                        .block_column = 2.58,
                        .sweep_pass = 28.8,
                        .tile = 115,
                        .step = 218,
                        .waking = 4.34e+05,
                        .joining = 1.53e+04,
                        .move_element = 2.21,
                        .move_vector = 3.95,
                        .wide_shuffle = 1.32,
                        .window_vector = 3.79,
                        .window = 1.89,
                        .conversion = 0.216,
                        .l2_byte = 0.013,
                        .l3_byte = 0.0257,
                        .l3_run = 11.3,
                        .main_byte = 0.154,
                        .main_run = 46,
                        .stream_buffer_byte = 0.0435,
                        .write_factor = 1.01,
                        .prefetched_share = 0.452,
                        .followed_streams = 20.5,
                        .lost_stream_factor = 1.43}};

constexpr Machine zen5{"zen5",
                       measured,
                       {{{48 * kib}, {1 * mib}, {32 * mib, 8}}},
                       {Level::l1, 1.5, 2048},
                       {.integer_multiply_add = 0.731,
                        .widening_factor = 0.75,
                        .unaligned_load = 0.701,
                        .store = 0.93,
                        .unaligned_store = 1.06,
                        .mask = 0.769,
                        .masked_store = 8.27,
                        .reduction = 2.66,
                        .split_load = 0.216,
                        .split_miss = 0.601,
                        .summand = 1.45,
                        .latency = 3.54,
                        .strided_summand = 1.44,
                        .exposed_share = 0.128,
                        .block = 7.6,
                        .block_row = 1.4,
                        .block_column = 2.16,
                        .dot_run = 7.8,
                        .sweep_pass = 24.4,
                        .move_call = 45.4,
                        .waking = 3.47e+05,
                        .joining = 1e+04,
                        .move_element = 2.15,
                        .move_vector = 3.25,
                        .window_vector = 2.43,
                        .window = 1.79,
                        .conversion = 0.183,
                        .l2_byte = 0.01,
                        .l3_byte = 0.0257,
                        .l3_run = 17.4,
                        .main_byte = 0.102,
                        .main_run = 28.4,
                        .streamed_byte = 0.0551,
                        .stream_buffer_byte = 0.0334,
                        .write_factor = 1.01,
                        .prefetched_share = 0.581,
                        .followed_streams = 20.9,
                        .lost_stream_factor = 1.42}};

constexpr Machine intel_server{"intel-server",
                               measured,
                               {{{48 * kib}, {1.25 * mib}, {54 * mib, 36}}},
                               {},
                               {.integer_multiply_add = 1.61,
                                .bfloat16_dot_factor = 4,
                                .store = 2.23,
                                .unaligned_store = 2.46,
                                .masked_store = 8.59,
                                .straddling_store = 9.2,
                                .reduction = 3.98,
                                .split_miss = 0.596,
                                .summand = 2.3,
                                .strided_summand = 2.86,
                                .block = 8.41,
                                .block_column = 2.01,
                                .sweep_pass = 31.7,
                                .move_call = 54.9,
                                .tile = 87.6,
                                .step = 304,
                                .waking = 3.47e+05,
                                .joining = 1.53e+04,
                                .move_run = 3.63,
                                .move_vector = 3.4,
                                .transpose_block = 5.2,
                                .wide_shuffle = 1.3,
                                .window_vector = 2.83,
                                .window = 2.72,
                                .l2_run = 1.34,
                                .l3_byte = 0.107,
                                .main_byte = 0.226,
                                .main_run = 46.4,
                                .streamed_byte = 0.0944,
                                .stream_buffer_byte = 0.0412,
                                .write_factor = 1.14,
                                .followed_streams = 32.4}};

/// Those Xeons' prices. One stream gets a core little more than half of what eight do, read ahead.
constexpr Machine sapphire_rapids{"sapphire-rapids",
                                  derived,
                                  {{{48 * kib}, {2 * mib}, {64 * mib, 56}}},
                                  {.read_ahead_bytes = 4096, .memory_streams = 8},
                                  intel_server.prices};

/// The geometric mean of Zen 3, Zen 5 and Ice Lake. Zen 4 is left out, to judge it on.
constexpr Prices typical_prices(double datapath_bytes) {
  return {.datapath_bytes = datapath_bytes,
          .integer_multiply_add = 1,
          .widening_factor = 0.94,
          .unaligned_load = 0.76,
          .unaligned_store = 1.4,
          .mask = 0.77,
          .reduction = 2.9,
          .split_load = 0.26,
          .split_miss = 0.58,
          .summand = 1.6,
          .latency = 3.5,
          .strided_summand = 1.7,
          .exposed_share = 0.12,
          .block = 8.1,
          .block_row = 1.5,
          .block_column = 2.1,
          .dot_run = 7.1,
          .sweep_pass = 28,
          .move_call = 49,
          .tile = 82,
          .waking = 240000,
          .joining = 11000,
          .move_element = 1.9,
          .move_vector = 3,
          .transpose_block = 5.3,
          .wide_shuffle = 1.1,
          .window_vector = 2.7,
          .window = 1.9,
          .conversion = 0.23,
          .l2_byte = 0.012,
          .l2_run = 1.1,
          .l3_byte = 0.045,
          .l3_run = 17,
          .main_byte = 0.12,
          .main_run = 34,
          .streamed_byte = 0.071,
          .stream_buffer_byte = 0.037,
          .write_factor = 1.1,
          .prefetched_share = 0.52,
          .followed_streams = 27,
          .lost_stream_factor = 1.6};
}

/// A few streams cost a Zen next to nothing, and gain a Xeon much.
constexpr Policies typical_policies{.stream_from = 1.5, .memory_streams = 4};

constexpr Machine intel_client{"intel-client",
                               derived,
                               {{{48 * kib}, {1.25 * mib}, {12 * mib, 4}}},
                               typical_policies,
                               typical_prices(32)};

constexpr Machine arm{"arm",
                      derived,
                      {{{64 * kib}, {1 * mib}, {32 * mib, 64}}},
                      typical_policies,
                      typical_prices(16)};

constexpr Machine generic{"generic",
                          derived,
                          {{{32 * kib}, {512 * kib}, {16 * mib, 8}}},
                          typical_policies,
                          typical_prices(32)};

const Machine& profile_for(const Cpu& cpu) {
  // CPUID's numbers. The models are Cannon, Ice, Tiger and Rocket Lake: clients with AVX-512.
  constexpr int zen1_family = 0x17;
  constexpr int zen5_family = 0x1a;
  constexpr int sapphire_rapids_model = 0x8f;
  constexpr std::array client_models{0x66, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7};
  if (cpu.maker == Cpu::Maker::amd && cpu.family >= zen1_family)
    return cpu.family >= zen5_family ? zen5 : cpu.has_avx512 ? zen4 : zen3;
  if (cpu.maker != Cpu::Maker::intel) return cpu.maker == Cpu::Maker::arm ? arm : generic;
  if (!cpu.has_avx512 || std::ranges::count(client_models, cpu.model) > 0) return intel_client;
  return cpu.family == 6 && cpu.model < sapphire_rapids_model ? intel_server : sapphire_rapids;
}

}  // namespace

std::span<const Machine> profiles() {
  static constexpr std::array all{zen3,         zen4, zen5,   intel_server, sapphire_rapids,
                                  intel_client, arm,  generic};
  return all;
}

const Machine& profile_named(std::string_view name) {
  std::string known;
  for (const Machine& profile : profiles()) {
    if (profile.name == name) return profile;
    known += concat(known.empty() ? "" : ", ", profile.name);
  }
  fail(ErrorKind::argument, "EINLOOM_PROFILE is '", name, "', which is none of ", known);
}

Machine machine_for(const Cpu& cpu, const KernelSet& kernels, const Machine* profile) {
  // The range of real CPUs, in the terms of `Machine::bytes`. Virtual machines report absurd sizes.
  constexpr std::array least{16 * kib, 256 * kib, 4 * mib};
  constexpr std::array most{128 * kib, 2 * mib, 64 * mib};
  Machine machine = profile != nullptr ? *profile : profile_for(cpu);
  machine.kernels = &kernels;
  for (std::size_t level = 0; level < cpu.caches.size(); ++level) {
    if (cpu.caches[level].bytes <= 0) continue;
    Cache& cache = machine.caches[level] = cpu.caches[level];
    const double shares = static_cast<Level>(level) == Level::l3 ? 1 : cache.threads;
    cache.bytes = std::clamp(cache.bytes, shares * least[level], shares * most[level]);
  }
  return machine;
}

}  // namespace einloom::detail
