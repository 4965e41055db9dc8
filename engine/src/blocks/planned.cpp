#include "blocks/planned.hpp"

namespace einloom::detail {
namespace blocks {
namespace {

constexpr double least_task_cycles = 5e3;  // By design: a turn at the queue takes about a hundred.

template <class... Vectors>
std::size_t bytes_of(const Vectors&... vectors) {
  return ((vectors.capacity() * sizeof(typename Vectors::value_type)) + ...);
}

std::size_t memory_bytes_of(const GridStep& step) {
  const auto& [a, b] = step.operands;
  return bytes_of(a.matrices, a.strips, b.matrices, b.strips, step.products, step.first_products,
                  step.segments, step.cells, step.starts, step.walks, step.offsets,
                  step.packing.longest_first, step.multiplying.longest_first);
}

std::size_t memory_bytes_of(const DenseStep& step) {
  std::size_t bytes = bytes_of(step.plan_of_call, step.operands, step.calls.starts,
                               step.calls.items, step.outputs, step.tasks.longest_first);
  for (const auto& plan : step.plans) bytes += plan->memory_bytes();
  return bytes;
}

}  // namespace

Tasks::Tasks(std::span<const double> item_cycles) {
  for (int item = 0; item < std::ssize(item_cycles); ++item) {
    if (longest_first.empty() || longest_first.back().cycles >= least_task_cycles)
      longest_first.push_back({item, item, 0});
    ++longest_first.back().end;
    longest_first.back().cycles += item_cycles[item];
    cycles += item_cycles[item];
  }
  std::ranges::stable_sort(longest_first, std::greater(), &Task::cycles);
}

void BlockSteps::append(BlockSteps other) {
  for (const int end : other.piece_ends) piece_ends.push_back(static_cast<int>(all.size()) + end);
  std::ranges::move(other.all, std::back_inserter(all));
  workspace_bytes = std::max(workspace_bytes, other.workspace_bytes);
  scratch_bytes = std::max(scratch_bytes, other.scratch_bytes);
  cycles += other.cycles;
  written += other.written;
  splits_sum = splits_sum || other.splits_sum;
}

}  // namespace blocks

double PlannedBlocks::multiply_adds() const {
  double total = 0;
  for (const blocks::PlannedValue& value : values) {
    for (const blocks::BlockStep& step : value.steps.all) total += step.products;
  }
  return total;
}

std::size_t PlannedBlocks::memory_bytes() const {
  std::size_t bytes = sizeof *this + description.size();
  for (const blocks::PlannedValue& value : values) {
    bytes += value.structure->memory_bytes() + blocks::bytes_of(value.steps.all);
    for (const blocks::BlockStep& step : value.steps.all)
      bytes +=
          std::visit([](const auto& work) { return blocks::memory_bytes_of(work); }, step.work);
  }
  return bytes;
}

}  // namespace einloom::detail
