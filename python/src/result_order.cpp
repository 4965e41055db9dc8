// NumPy lays a result out in the order of its loops. It starts from the output's labels, outermost
// first, followed by the summed ones in alphabetical order. It then takes each label, from the
// innermost out, and moves it inwards as far as the operands' strides agree that it belongs.

#include "result_order.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

namespace einloom::python {
namespace {

/// NumPy refuses more. The sort is quadratic, and one layout matters little in so large a network.
constexpr std::size_t max_labels = 64;

/// What the operands that vary along two labels say to moving the first inside the second.
enum class Vote : std::uint8_t { none, move, stay };
using Votes = std::array<std::array<Vote, max_labels>, max_labels>;

/// One operand against the move outweighs any number for it.
void add_votes(const std::vector<int>& labels, const Dims& shape, const Dims& strides,
               Votes& votes) {
  // A diagonal steps by the sum of its axes' strides.
  std::array<std::uint64_t, max_labels> steps{};
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (shape[axis] != 1) steps[labels[axis]] += static_cast<std::uint64_t>(strides[axis]);
  }
  const auto length = [&](int label) { return std::min(steps[label], -steps[label]); };
  for (const int outer : labels) {
    for (const int inner : labels) {
      if (length(outer) == 0 || length(inner) == 0) continue;
      const Vote vote = length(outer) < length(inner) ? Vote::move : Vote::stay;
      votes[outer][inner] = std::max(votes[outer][inner], vote);
    }
  }
}

/// Each label as written. Those of an ellipsis have no name.
std::vector<std::string> names_of(const Equation& equation, const binding::BoundLabels& problem) {
  const std::vector<std::vector<std::string>> terms = binding::words_of(equation);
  std::vector<std::string> names(problem.sizes.size());
  for (std::size_t index = 0; index < problem.inputs.size(); ++index) {
    const std::vector<int>& labels = problem.inputs[index];
    std::size_t axis = 0;
    for (const std::string& word : terms[index]) {
      if (word == "...") {
        axis += labels.size() + 1 - terms[index].size();
      } else {
        names[labels[axis++]] = word;
      }
    }
  }
  return names;
}

/// Innermost first.
std::vector<int> unsorted_loops(const Equation& equation, const binding::BoundLabels& problem) {
  std::vector<int> loops(problem.sizes.size());
  std::iota(loops.begin(), loops.end(), 0);
  std::erase_if(loops, [&](int label) { return std::ranges::count(problem.output, label) != 0; });
  const std::vector<std::string> names = names_of(equation, problem);
  // By length first, so that integer labels sort by value.
  std::ranges::sort(loops, std::greater{}, [&](int label) {
    return std::pair(names[label].size(), std::string_view(names[label]));
  });
  loops.insert(loops.end(), problem.output.rbegin(), problem.output.rend());
  return loops;
}

void sort_loops(const Votes& votes, std::vector<int>& loops) {
  for (auto moving = loops.begin(); moving != loops.end(); ++moving) {
    auto place = moving;
    for (auto inner = moving; inner != loops.begin();) {
      const Vote vote = votes[*moving][*--inner];
      if (vote == Vote::stay) break;
      if (vote == Vote::move) place = inner;
    }
    std::rotate(place, moving, moving + 1);
  }
}

/// Innermost first. `operands` gives only the shapes: `strides` may be in any unit.
std::vector<int> sorted_loops(const Equation& equation, const binding::BoundLabels& problem,
                              std::span<const Layout> operands, std::span<const Dims> strides) {
  Votes votes{};
  for (std::size_t index = 0; index < operands.size(); ++index) {
    add_votes(problem.inputs[index], operands[index].shape(), strides[index], votes);
  }
  std::vector<int> loops = unsorted_loops(equation, problem);
  sort_loops(votes, loops);
  return loops;
}

Order find_order(const Equation& equation, std::span<const Layout> operands,
                 std::span<const Dims> strides) {
  const binding::BoundLabels problem = binding::bind_labels(equation, operands);
  if (problem.sizes.size() > max_labels) return Order::row_major;
  const std::vector<int> loops = sorted_loops(equation, problem, operands, strides);

  std::vector<int> long_axes = problem.output;
  std::erase_if(long_axes, [&](int label) { return problem.sizes[label] == 1; });
  const auto depth = [&](int label) { return std::ranges::find(loops, label) - loops.begin(); };
  return std::ranges::is_sorted(long_axes, std::greater{}, depth) ? Order::row_major
                                                                  : Order::fastest;
}

[[gnu::noinline]] Order find_order(const Equation& equation, std::span<const nb::object> arrays) {
  std::vector<Layout> operands;
  std::vector<Dims> strides;
  for (const nb::object& object : arrays) {
    PyArrayObject* array = as_array(object);
    const auto rank = static_cast<std::size_t>(PyArray_NDIM(array));
    operands.emplace_back(DType::uint8, std::span(PyArray_DIMS(array), rank));
    strides.emplace_back(std::span(PyArray_STRIDES(array), rank));
  }
  return find_order(equation, operands, strides);
}

/// 64 bits stand for the call, since tiny calls cannot afford to compare whole keys. A collision
/// could change a result's layout, but never its values.
std::uint64_t fingerprint(const Equation& equation, std::span<const nb::object> arrays) {
  const detail::Spelling& spelling = spelling_of(equation);
  std::uint64_t hash =
      std::hash<std::string>{}(spelling.text) + static_cast<std::uint64_t>(spelling.notation);
  const auto mix = [&](std::uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  };
  for (const nb::object& object : arrays) {
    PyArrayObject* array = as_array(object);
    mix(static_cast<std::uint64_t>(PyArray_NDIM(array)));
    for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
      const auto stride = static_cast<std::uint64_t>(PyArray_STRIDE(array, axis));
      mix(PyArray_DIM(array, axis) == 1 ? 1 : 2 * stride);
    }
  }
  return hash;
}

}  // namespace

Dims numpy_axis_order(const Equation& equation, std::span<const Layout> operands,
                      std::span<const Dims> strides) {
  const binding::BoundLabels problem = binding::bind_labels(equation, operands);
  if (problem.sizes.size() > max_labels)
    raise(PyExc_ValueError, "NumPy takes at most ", max_labels, " labels in one loop");
  const std::vector<int> loops = sorted_loops(equation, problem, operands, strides);
  Dims axes;
  for (auto label = loops.rbegin(); label != loops.rend(); ++label) {
    const auto place = std::ranges::find(problem.output, *label);
    if (place != problem.output.end()) axes.push_back(place - problem.output.begin());
  }
  return axes;
}

Order kept_order(const Equation& equation, std::span<const Layout> operands) {
  std::vector<Dims> strides;
  strides.reserve(operands.size());
  for (const Layout& operand : operands) strides.push_back(operand.strides());
  return find_order(equation, operands, strides);
}

Order kept_order(const Equation& equation, std::span<const nb::object> arrays) {
  binding::CacheKey key(binding::Cached::binding_order);
  key.add(fingerprint(equation, arrays));
  if (const auto found = binding::plan_cache().find<Order>(key)) return *found;
  const Order order = find_order(equation, arrays);
  binding::plan_cache().insert(key, std::make_shared<const Order>(order), sizeof order);
  return order;
}

}  // namespace einloom::python
