// Random cases are seldom large enough to fill a matrix unit's registers.

#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>

#include "catch.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/matrix_check.hpp"
#include "machine/profiles.hpp"
#include "oracle/elements.hpp"
#include "plan/planner.hpp"
#include "portable_kernels.hpp"

namespace einloom::differential {
namespace {

/// Bytes of the whole range, and bfloat16s whose sums are exact.
Tensor filled(DType dtype, const Dims& shape) {
  const int count = dtype == DType::bfloat16 ? 31 : 256;
  const int least = dtype == DType::uint8 ? 0 : -count / 2;
  Tensor tensor(dtype, shape);
  for (std::int64_t index = 0; index < tensor.size(); ++index)
    oracle::store(tensor, index, static_cast<double>(least + (index * 37 + index / 11) % count));
  return tensor;
}

TEST_CASE("a matrix unit gives exact sums, for each pair of signs and any edges") {
  using enum DType;
  const auto [a_dtype, b_dtype] = GENERATE(table<DType, DType>(
      {{bfloat16, bfloat16}, {int8, int8}, {int8, uint8}, {uint8, int8}, {uint8, uint8}}));
  const auto [equation, a_shape, b_shape] =
      GENERATE(table<const char*, Dims, Dims>({{"mk,kn->mn", {64, 128}, {128, 32}},
                                               {"mk,nk->mn", {53, 131}, {49, 131}},
                                               {"bkm,bnk->nbm", {2, 70, 33}, {2, 35, 70}},
                                               {"pkql,lnk->qnp", {5, 9, 7, 18}, {18, 34, 9}}}));
  const Tensor a = filled(a_dtype, a_shape);
  const Tensor b = filled(b_dtype, b_shape);
  const Options options{.compute_dtype = a_dtype == bfloat16 ? float32 : int32};
  const Tensor expected = reference::einsum(equation, {a, b}, options);
  for (const auto* kernels : {portable_kernels().data(), detail::supported_kernel_sets().back()}) {
    if (kernels->matrix_unit == nullptr || kernels->matrix_unit() == nullptr) continue;
    const Plan plan(
        detail::plan_einsum(equation, {a.layout(), b.layout()}, options,
                            {with_free_matrix_unit(detail::machine_for({}, *kernels))}));
    CAPTURE(equation, name_of(a_dtype), name_of(b_dtype), kernels->name, plan.explain());
    CHECK(plan.explain().find("on the matrix unit") != std::string::npos);
    CHECK(oracle::same_bits(plan.run({a, b}), expected));
  }
}

TEST_CASE("a matrix unit that computes anything else is not used") {
  const detail::KernelSet& kernels = portable_kernels()[0];
  const detail::MatrixKernels right = *kernels.matrix_unit();
  CHECK(right.rounds_alike);
  detail::MatrixKernels wrong = right;
  SECTION("with the signs exchanged") { wrong.bytes[0][1] = right.bytes[1][0]; }
  SECTION("with bytes for bfloat16s") { wrong.bfloat16 = right.bytes[0][0]; }
  CHECK(detail::checked(right, kernels.vector_bytes));
  CHECK(!detail::checked(wrong, kernels.vector_bytes));
}

}  // namespace
}  // namespace einloom::differential
