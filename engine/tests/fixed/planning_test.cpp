// The planner of einsum<> works at run time too, so random equations can try it.

#include <einloom/fixed.hpp>
#include <einloom/reference.hpp>
#include <random>

#include "../support.hpp"

namespace einloom::detail::fixed {
namespace {

struct Planned {
  Binding bound;
  std::vector<Step> steps;
};

Planned planned(const std::string& equation, const std::vector<View>& operands) {
  std::vector<std::vector<Axis>> axes;
  for (const View& operand : operands) {
    axes.emplace_back();
    for (std::size_t axis = 0; axis < operand.rank(); ++axis)
      axes.back().push_back({operand.shape()[axis], operand.strides()[axis]});
  }
  Planned made{Binder(equation, std::vector<Axes>(axes.begin(), axes.end())).bind(), {}};
  if (!made.bound.fault) made.steps = Planner(made.bound).steps();
  return made;
}

testing::Values result_of(const std::vector<Step>& steps, const std::vector<View>& operands) {
  std::vector<const double*> tensors;
  tensors.reserve(operands.size() + steps.size());
  for (const View& operand : operands) tensors.push_back(operand.data<double>());
  std::vector<testing::Values> made;
  for (const Step& step : steps) {
    double* const c = made.emplace_back(step.size).data();
    run_plainly(step, tensors[step.a], tensors[step.b == no_tensor ? step.a : step.b], c);
    tensors.push_back(c);
  }
  return made.back();
}

TEST_CASE("random equations give what the reference does, or both refuse them") {
  std::mt19937 random(1);
  int agreed = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const std::string labels = "abcde";
    const std::array<std::size_t, 6> sizes{2, 3, 1 + random() % 4, 2, 1 + random() % 13, 2};
    std::string equation;
    std::vector<Tensor> tensors;
    for (std::size_t left = 1 + random() % (trial % 4 == 0 ? 9 : 3); left > 0; --left) {
      Dims shape;
      for (std::size_t axes = random() % 4; axes > 0; --axes) {
        const std::size_t label = random() % (random() % 4 == 0 ? 6 : 5);
        equation += label < 5 ? labels.substr(label, 1) : "...";
        const std::size_t size = random() % 20 == 0 ? 1 + random() % 2 : sizes.at(label);
        shape.push_back(static_cast<std::int64_t>(size));
      }
      equation += left > 1 ? "," : "";
      tensors.push_back(testing::small_numbers(shape, random()));
    }
    if (random() % 4 != 0) {
      std::string output = labels;
      std::ranges::shuffle(output, random);
      std::erase_if(output, [&](char x) { return equation.find(x) == std::string::npos; });
      equation += (random() % 2 == 0 ? "->" : "->...") + output.substr(0, random() % 4);
    }
    INFO(equation);
    const std::vector<View> operands(tensors.begin(), tensors.end());
    const auto [bound, steps] = planned(equation, operands);
    if (bound.fault) {
      CHECK_THROWS_AS(reference::einsum(equation, operands), Error);
      continue;
    }
    CHECK(steps.size() <= 4 * operands.size());
    CHECK(result_of(steps, operands) == testing::elements(reference::einsum(equation, operands)));
    ++agreed;
  }
  CHECK(agreed > 1000);
}

TEST_CASE("the order has the fewest multiply-adds") {
  const Tensor matrix(DType::float64, {9, 9});
  const Tensor vector(DType::float64, {9});
  for (const int matrices : {2, 5, 8}) {
    std::string equation;
    std::vector<View> operands(matrices, matrix);
    for (char label = 'a'; label < 'a' + matrices; ++label)
      equation += {label, static_cast<char>(label + 1), ','};
    equation += static_cast<char>('a' + matrices);
    operands.emplace_back(vector);
    std::int64_t products = 0;
    for (const Step& step : planned(equation, operands).steps)
      products += step.size * step.summands;
    CHECK(products == 81 * std::int64_t{matrices});
  }
}

}  // namespace
}  // namespace einloom::detail::fixed
