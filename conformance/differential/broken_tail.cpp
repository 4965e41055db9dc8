#include "broken_tail.hpp"

#include <array>
#include <utility>
#include <vector>

#include "api/host.hpp"

namespace einloom::differential {
namespace {

using detail::BlockOperands;
using detail::BlockShape;
using detail::BlockTables;
using detail::host_machine;
using detail::max_block_columns;
using detail::max_block_rows;
using detail::Microkernel;
using detail::VectorIndex;

// A kernel is a bare function pointer, so each shape needs a wrapper of its own.
constexpr int sizes = max_block_rows * max_block_columns;
constexpr int shape_count = 3 * 2 * sizes;

BlockShape shape_numbered(int number) {
  return {detail::Arithmetic::float32, static_cast<VectorIndex>(number / sizes / 2),
          number / sizes % 2 == 1, number % sizes / max_block_columns + 1,
          number % max_block_columns + 1};
}

int number_of(const BlockShape& shape) {
  return (static_cast<int>(shape.vector_index) * 2 + (shape.has_a ? 1 : 0)) * sizes +
         (shape.rows - 1) * max_block_columns + shape.columns - 1;
}

[[gnu::noinline]] void run_broken(int number, BlockTables tables, const BlockOperands& operands,
                                  detail::Lookahead& lookahead) {
  const BlockShape shape = shape_numbered(number);
  detail::Slots& vectors = shape.vector_index == VectorIndex::column    ? tables.columns
                           : shape.vector_index == VectorIndex::summand ? tables.summands
                                                                        : tables.batches;
  const std::uint32_t full = (1U << (host_machine().kernels->vector_bytes / sizeof(float))) - 1;
  std::vector<detail::Slot> slots(vectors.first, vectors.first + vectors.count);
  for (detail::Slot& slot : slots) {
    if (slot.mask != full && slot.second_run == 0) slot.mask >>= 1;
  }
  vectors.first = slots.data();
  if (tables.run_bytes % host_machine().kernels->vector_bytes != 0)
    tables.run_bytes -= sizeof(float);
  host_machine().kernels->finder(shape.format)(shape)(tables, operands, lookahead);
}

template <int Number>
void wrapper(const BlockTables& tables, const BlockOperands& operands,
             detail::Lookahead& lookahead) {
  run_broken(Number, tables, operands, lookahead);
}

Microkernel broken_microkernel(const BlockShape& shape) {
  static constexpr auto wrappers = []<int... Numbers>(std::integer_sequence<int, Numbers...>) {
    return std::array<Microkernel, shape_count>{wrapper<Numbers>...};
  }(std::make_integer_sequence<int, shape_count>{});
  const Microkernel sound = host_machine().kernels->finder(shape.format)(shape);
  if (sound == nullptr || shape.sweeps || shape.arithmetic != detail::Arithmetic::float32)
    return sound;
  return wrappers.at(number_of(shape));
}

}  // namespace

const detail::KernelSet& kernels_with_broken_tail() {
  static const detail::KernelSet broken = [] {
    detail::KernelSet set = *host_machine().kernels;
    set.name = "broken-tail";
    set.finder(detail::InputFormat::plain) = broken_microkernel;
    return set;
  }();
  return broken;
}

}  // namespace einloom::differential
