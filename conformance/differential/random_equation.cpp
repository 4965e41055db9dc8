#include "random_equation.hpp"

#include <algorithm>

namespace einloom::differential {
namespace {

using oracle::Random;

/// The most elements of one tensor. Every kernel set and strategy goes over them.
constexpr double max_elements = 150'000;

struct Axis {
  char label;
  std::int64_t size;
  bool kept;                ///< In the output.
  std::vector<int> copies;  ///< For each operand; more than one is a diagonal.
};

enum class Build : std::uint8_t { few_long_axes, many_small_axes, mixed };

/// Vectors, register blocks and cache tiles are multiples of 2^n or 3 x 2^n.
std::int64_t size_near_an_edge(Random& random) {
  const std::int64_t block = random.one_of({1, 1, 3});
  const std::int64_t doublings = random.between(1, random.one_of({4, 6, 9, 13}));
  return (block << doublings) + random.between(-1, 1);
}

std::int64_t random_size(Random& random, Build build) {
  if (random.chance(0.05)) return random.chance(0.15) ? 0 : 1;
  if (build == Build::many_small_axes) return random.one_of({2, 2, 2, 2, 3, 3, 4, 5});
  if (build == Build::mixed && random.chance(0.6)) return random.between(2, 9);
  return random.chance(0.75) ? size_near_an_edge(random) : random.between(2, 300);
}

Axis random_axis(Random& random, char label, int operands, Build build) {
  Axis axis{label, random_size(random, build), false, std::vector<int>(operands)};
  const int owner = static_cast<int>(random.between(0, operands - 1));
  axis.copies[owner] = 1;
  if (operands > 1 && random.chance(0.5)) {
    axis.copies[(owner + random.between(1, operands - 1)) % operands] = 1;
    for (int& copies : axis.copies) copies |= random.chance(0.25) ? 1 : 0;
    axis.kept = random.chance(0.33);
  } else {
    axis.kept = random.chance(operands == 1 ? 0.7 : 0.88);
  }
  if (random.chance(0.04)) axis.copies[owner] = random.one_of({2, 2, 2, 3});
  return axis;
}

/// The product of the sizes, each taken `power(axis)` times. An empty axis counts as 1, since a
/// tensor without that axis is not empty.
template <class Power>
double volume(const std::vector<Axis>& axes, const Power& power) {
  double product = 1;
  for (const Axis& axis : axes) {
    for (int count = power(axis); count > 0; --count) {
      product *= static_cast<double>(std::max<std::int64_t>(axis.size, 1));
    }
  }
  return product;
}

bool fits(const std::vector<Axis>& axes, int operands, double max_terms) {
  double largest = volume(axes, [](const Axis& axis) { return axis.kept ? 1 : 0; });
  for (int operand = 0; operand < operands; ++operand) {
    largest = std::max(largest, volume(axes, [&](const Axis& a) { return a.copies[operand]; }));
  }
  // Sums of small integers must stay within the 24 bits of float32.
  const double summed = volume(axes, [](const Axis& axis) { return axis.kept ? 0 : 1; });
  return largest <= max_elements && summed <= (1 << (21 - operands)) &&
         volume(axes, [](const Axis&) { return 1; }) <= max_terms;
}

std::vector<Axis> random_axes(Random& random, int operands) {
  const Build build = random.one_of(
      {Build::few_long_axes, Build::few_long_axes, Build::many_small_axes, Build::mixed});
  const std::int64_t count = build == Build::few_long_axes ? random.between(1, 3) + operands / 2
                             : build == Build::mixed       ? random.between(0, 6) + operands / 2
                                                           : random.between(5, 16);
  std::vector<Axis> axes;
  axes.reserve(count);
  for (int index = 0; index < count; ++index) {
    axes.push_back(random_axis(random, static_cast<char>('a' + index), operands, build));
  }
  const double budget = random.chance(0.02) ? 4e6 : random.one_of({4e3, 3e4, 3e4, 2e5});
  while (!fits(axes, operands, budget / operands)) {
    std::int64_t& size = axes[random.between(0, count - 1)].size;
    // Long axes go first, or few would be left above 1. Halving keeps a size next to an edge.
    const double chance = size > 8 ? 1 : size > 2 ? 0.1 : size == 2 ? 0.003 : 0;
    if (random.chance(chance)) size = (size + (size == 3 ? 1 : random.between(0, 1))) / 2;
  }
  return axes;
}

/// Often in the axes' own order, so that neighbours are adjacent in every tensor and can merge.
void reorder(Random& random, std::vector<const Axis*>& term) {
  if (random.chance(0.65)) random.shuffle(term);
}

}  // namespace

ShapedEquation random_equation(Random& random) {
  const int operands = random.one_of({1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 4, 5, 6});
  const std::vector<Axis> axes = random_axes(random, operands);
  const double broadcast_chance = random.chance(0.2) ? 0.25 : 0;

  ShapedEquation equation;
  for (int operand = 0; operand < operands; ++operand) {
    std::vector<const Axis*> term;
    for (const Axis& axis : axes) term.insert(term.end(), axis.copies[operand], &axis);
    reorder(random, term);
    Dims& shape = equation.shapes.emplace_back();
    if (operand > 0) equation.text += ',';
    for (const Axis* axis : term) {
      const bool broadcast = axis->copies[operand] == 1 && random.chance(broadcast_chance);
      equation.text += axis->label;
      shape.push_back(broadcast ? 1 : axis->size);
    }
  }

  std::vector<const Axis*> output;
  for (const Axis& axis : axes) {
    if (axis.kept) output.push_back(&axis);
  }
  reorder(random, output);
  equation.text += "->";
  for (const Axis* axis : output) equation.text += axis->label;
  return equation;
}

ShapedEquation random_symmetric_equation(Random& random) {
  // The second operand has the first's rows, i and j, in capitals.
  std::string first = "ik";
  for (const char label : {'b', 'j', 'l'}) {
    if (random.chance(0.2)) first += label;
  }
  std::vector<char> labels(first.begin(), first.end());
  random.shuffle(labels);
  const std::int64_t longest = first.size() == 2 ? 70 : 20;
  const bool is_deep = random.chance(0.3);
  ShapedEquation equation{{labels.begin(), labels.end()}, {{}}};
  std::vector<char> output;
  equation.text += ',';
  for (const char label : labels) {
    const bool is_row = label == 'i' || label == 'j';
    const char alike = is_row ? static_cast<char>(label - 'a' + 'A') : label;
    equation.text += alike;
    if (is_row) output.push_back(label);
    if (is_row || label == 'b') output.push_back(alike);
    const std::int64_t most = label == 'i'   ? longest / (is_deep ? 3 : 1)
                              : label == 'k' ? longest * (is_deep ? 9 : 1)
                                             : 4;
    equation.shapes[0].push_back(random.between(2, most));
  }
  equation.shapes.push_back(equation.shapes[0]);
  random.shuffle(output);
  equation.text += "->" + std::string(output.begin(), output.end());
  return equation;
}

}  // namespace einloom::differential
