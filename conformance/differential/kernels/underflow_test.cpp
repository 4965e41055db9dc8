// The bfloat16 instruction flushes subnormal numbers, and einloom must not. Random data has none.

#include <cmath>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>

#include "catch.hpp"
#include "kernels/dispatch.hpp"
#include "machine/profiles.hpp"
#include "oracle/elements.hpp"
#include "plan/planner.hpp"
#include "portable_kernels.hpp"
#include "tiny_machine.hpp"
#include "wide_arena.hpp"

namespace einloom::differential {
namespace {

/// A machine for each kernel set with bfloat16 pairs, on which they are the quickest.
std::vector<detail::Machine> machines_with_pairs() {
  std::vector<detail::Machine> machines;
  const auto& [like_x86, like_arm] = portable_kernels();
  for (const auto* kernels : {&like_x86, &like_arm, detail::supported_kernel_sets().back()}) {
    if (kernels->finder(detail::InputFormat::bfloat16_pairs) == nullptr) continue;
    machines.push_back(detail::machine_for({}, *kernels));
    machines.back().prices.bfloat16_dot_factor = 0.1;
    machines.back().prices.matrix_call = 1e9;
    if (kernels->matrix_unit != nullptr) machines.push_back(with_free_matrix_unit(machines.back()));
  }
  return machines;
}

template <class Value>
Tensor matrix(DType dtype, const Dims& shape, const Value& value_at) {
  Tensor tensor(dtype, shape);
  for (std::int64_t index = 0; index < tensor.size(); ++index)
    oracle::store(tensor, index, static_cast<double>(value_at(index / shape[1], index % shape[1])));
  return tensor;
}

bool takes_pairs(const Plan& plan) {
  return plan.explain().find("bfloat16 pairs") != std::string::npos;
}

/// For sums that are exact in any order.
void check_product(const Tensor& a, const Tensor& b) {
  const Options options{.compute_dtype = DType::float32};
  const Tensor expected = reference::einsum("mk,kn->mn", {a, b}, options);
  const std::vector layouts{a.layout(), b.layout()};
  for (const detail::Machine& machine : machines_with_pairs()) {
    for (const detail::Machine& planned_for : {machine, tiny_machine(machine)}) {
      const Plan plan(detail::plan_einsum("mk,kn->mn", layouts, options,
                                          {planned_for, {.strategy = detail::Strategy::packed}}));
      CAPTURE(plan.explain());
      REQUIRE(takes_pairs(plan));
      for (const int threads : {1, 5}) {
        std::optional<Tensor> found;
        run_in_wide_arena([&] { found = plan.run({a, b}, {.threads = threads}); });
        if (!oracle::same_bits(*found, expected)) FAIL(oracle::first_difference(*found, expected));
      }
    }
  }
}

TEST_CASE("sums that cancel down to a subnormal number are kept") {
  // 129/128 * 129/128 - 1 * 130/128 is 2^-14, the least that two such products can leave.
  const int sum_of_powers = GENERATE(range(-116, -109), -133);
  const int power = GENERATE(-56, -126, -10);
  CAPTURE(sum_of_powers, power);
  check_product(
      matrix(DType::bfloat16, {40, 66},
             [&](auto, auto k) { return std::ldexp(k % 2 == 0 ? 129 : -128, power - 7); }),
      matrix(DType::bfloat16, {66, 70}, [&](auto k, auto) {
        return std::ldexp(k % 2 == 0 ? 129 : 130, sum_of_powers - power - 7);
      }));
}

TEST_CASE("one subnormal element is seen wherever it lies") {
  const std::int64_t summand = GENERATE(0, 33, 66);
  const std::int64_t place = GENERATE(0, 17, 68);
  const double tiny = GENERATE(0x1p-133, -0x7fp-133);
  CAPTURE(summand, place, tiny);
  const auto large = [](auto, auto) { return 0x1p90; };
  const auto lone = [&](auto k, auto n) { return n != place ? 1 : k == summand ? tiny : 0; };
  check_product(matrix(DType::bfloat16, {70, 67}, large), matrix(DType::bfloat16, {67, 69}, lone));
  check_product(matrix(DType::bfloat16, {69, 67}, [&](auto m, auto k) { return lone(k, m); }),
                matrix(DType::bfloat16, {67, 70}, large));
}

TEST_CASE("a Gram matrix stays symmetric when only some tiles could underflow") {
  CHECK(portable_kernels()[0].pairs_round_alike);
  CHECK(!portable_kernels()[1].pairs_round_alike);
  const auto value_at = [](auto k, auto n) {
    if (k % 10 == 9 && n == 3) return 0x1p-120;
    return std::ldexp(std::sin(k * 71 + n * n), static_cast<int>((k * 7 + n) % 12));
  };
  const Tensor a = matrix(DType::bfloat16, {100, 70}, value_at);
  const Tensor copy = matrix(DType::bfloat16, {100, 70}, value_at);
  const std::vector layouts(2, a.layout());
  for (const detail::Machine& machine : machines_with_pairs()) {
    const Plan plan(
        detail::plan_einsum("ki,kj->ij", layouts, {.compute_dtype = DType::float32},
                            {tiny_machine(machine), {.strategy = detail::Strategy::packed}}));
    CAPTURE(plan.explain());
    CHECK(takes_pairs(plan) == machine.kernels->pairs_round_alike);
    const Tensor gram = plan.run({a, copy});
    CHECK(oracle::same_bits(gram, reference::einsum("ij->ji", gram)));
    CHECK(oracle::same_bits(gram, plan.run({a, a})));
  }
}

}  // namespace
}  // namespace einloom::differential
