#include "run/indexed/checks.hpp"

#include <atomic>

#include "core/numbers.hpp"
#include "emit/walk.hpp"
#include "ir/subscripts/checks.hpp"
#include "kernels/conversion.hpp"
#include "kernels/indexed/tile.hpp"
#include "run/threads/region.hpp"
#include "run/threads/thread_limits.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr std::int64_t elements_in_a_task = 1 << 16;
constexpr std::int64_t tasks_for_a_thread = 2;
constexpr std::int64_t converted_elements = 256;

/// Over a box that holds all that is read of the array.
Walk box_of(const Product& term, const Mention& read, const Layout& layout) {
  Walk box;
  std::vector<Walk::Loop> loops;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const auto tie = std::ranges::find(term.ties, read.labels[axis], &Tie::label);
    auto [first, last] = tie != term.ties.end() && tie->index < 0
                             ? tie->shift.reach(term.sizes)
                             : std::pair(std::int64_t{0}, layout.shape()[axis] - 1);
    const std::int64_t stride = layout.strides()[axis];
    box.origin[0] += (stride < 0 ? last : first) * stride;
    if (stride != 0) loops.push_back({last - first + 1, {std::abs(stride)}});
  }
  std::ranges::sort(loops, {}, [](const Walk::Loop& loop) { return loop.stride[0]; });
  for (const Walk::Loop& loop : loops) box.add(loop);
  return box;
}

void widen(Interval& interval, const View& array, std::int64_t offset, std::int64_t stride,
           std::int64_t count, const KernelSet& kernels) {
  const IntervalKernel* const kernel = kernels.indexed().widen;
  visit_dtype(array.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const T* const first = static_cast<const T*>(array.data()) + offset;
      // An unsigned one that is too large for its signed twin gives a place below 0.
      if (stride == 1 && sizeof(T) >= 4 && !std::is_same_v<T, std::uint32_t>)
        return kernel[sizeof(T) / 8](first, count, interval);
      std::array<std::int64_t, converted_elements> wide;
      for (std::int64_t done = 0; done < count; done += converted_elements) {
        const std::int64_t some = std::min(converted_elements, count - done);
        for (std::int64_t place = 0; place < some; ++place)
          wide[place] = static_cast<std::int64_t>(+first[(done + place) * stride]);
        kernel[1](wide.data(), some, interval);
      }
    }
  });
}

}  // namespace

bool is_constant(const IndexCheck& check, const std::vector<bool>& is_constant) {
  return std::ranges::all_of(check.lookups.factors, [&](const Mention& array) -> bool {
    return is_constant[array.value];
  });
}

void check_indices(const IndexCheck& check, std::span<const View> inputs, const KernelSet& kernels,
                   int threads) {
  const Product& term = check.lookups;
  const Tie& tie = term.ties.back();
  const View& array = inputs[term.factors[tie.index].value];
  const Walk box = box_of(term, term.factors[tie.index], array.layout());
  const auto [below, above] = tie.shift.reach(term.sizes);
  const std::int64_t tasks = divide_up(box.elements, elements_in_a_task);
  std::atomic<std::int64_t> next = 0;
  std::atomic<bool> is_doubtful = false;
  const auto work = [&](bool /*is_caller*/) {
    Interval found{INT64_MAX, INT64_MIN};
    for (std::int64_t task = next++; task < tasks; task = next++) {
      box.for_each_run(task * elements_in_a_task,
                       std::min((task + 1) * elements_in_a_task, box.elements),
                       [&](const Offsets& at, std::int64_t count) {
                         widen(found, array, at[0], box.loops[0].stride[0], count, kernels);
                       });
    }
    if (found.least <= found.most && (saturated(below, found.least) < 0 ||
                                      saturated(above, found.most) >= term.sizes[tie.label] ||
                                      (found.least < 0 && array.dtype() == DType::uint64)))
      is_doubtful = true;
  };
  const std::int64_t wanted = tasks / tasks_for_a_thread;
  if (wanted > 1) {
    run_on_threads(
        available_threads(static_cast<int>(std::min<std::int64_t>(wanted, thread_cap(threads)))),
        std::ref(work));
  } else {
    work(true);
  }
  if (is_doubtful) check_each_index(check, inputs);
}

}  // namespace einloom::detail
