// The interface of block tensors. The differential test checks their results.

#include <einloom/blocks.hpp>
#include <einloom/einloom.hpp>
#include <numeric>

#include "support.hpp"

namespace einloom {
namespace {

using testing::elements;
using testing::Values;

static_assert(!std::is_constructible_v<BlockTensor, Tensor>);

BlockTensor diagonal() {
  BlockTensor tensor = BlockTensor::zeros(DType::float64, {{1, 2}, {1, 2}}, {{1, 1}, {0, 0}});
  std::iota(tensor.flat().data<double>(), tensor.flat().data<double>() + 5, 1);
  return tensor;
}

TEST_CASE("blocks are numbered in the order of their keys", "[blocks]") {
  BlockTensor tensor = diagonal();
  CHECK(elements(tensor.to_dense()) == Values{1, 0, 0, 0, 2, 3, 0, 4, 5});
  CHECK(tensor.key(1) == BlockKey{1, 1});
  CHECK(tensor.find({1, 1}) == 1U);
  CHECK_FALSE(tensor.find({0, 1}));
  tensor.mutable_block(0).fill(10);
  CHECK(einsum("ii", tensor).item<double>() == 17);
  CHECK_REFUSED(index, "none with the number 2", tensor.block(2));
  CHECK_REFUSED(argument, "listed twice", BlockTensor::zeros(DType::int8, {{1}}, {{0}, {0}}));
  CHECK_REFUSED(shape, "size -1", BlockTensor::zeros(DType::int8, {{-1}}, {}));
}

TEST_CASE("borrowed blocks may have any strides, and are not written", "[blocks]") {
  const std::complex<double> z[] = {{0, 1}, {0, 2}};
  BlockTensor tensor({{3, 2}}, {{{1}, View(z + 1, {2}, {-1})}});
  CHECK(einsum("i,i", tensor.conj(), tensor).item<std::complex<double>>() == 5.0);
  CHECK(tensor.conj().copy().block(0).at<std::complex<double>>(0) == std::conj(z[1]));
  CHECK_REFUSED(output, "borrows", tensor.flat());
  CHECK_REFUSED(dtype, "needs a dtype", BlockTensor({{3}}, {}));
}

TEST_CASE("plans and programs check their block tensors", "[blocks]") {
  const BlockTensor a = diagonal();
  const Tensor x = testing::small_numbers({3});
  const BlockPlan plan("ij,j->i", {a, BlockTensor(x)});
  CHECK(elements(plan.run({a, BlockTensor(x)}).to_dense()) ==
        elements(einsum("ij,j", a.to_dense(), x)));
  CHECK(plan.multiply_adds() == 5);
  const BlockTensor other = BlockTensor::zeros(DType::float64, a.sections(), {{0, 0}});
  CHECK_REFUSED(shape, "in its blocks", plan.run({other, BlockTensor(x)}));
  CHECK_REFUSED(shape, "but 1 was given", plan.run({a}));

  const BlockProgram program("r[i,k] = a[i,j] * a[j,k] - a[k,i]", {{"a", a}});
  CHECK(elements(program.run({{"a", a}})[0].to_dense()) == Values{0, 0, 0, 0, 14, 17, 0, 25, 32});
  CHECK_REFUSED(shape, "the input 'a' differs", program.run({{"a", other}}));
}

TEST_CASE("a run on blocks can be cancelled, and a limit that cannot be met is refused",
          "[blocks]") {
  const BlockTensor a =
      BlockTensor::zeros(DType::float64, {{400, 400}, {400, 400}}, {{0, 0}, {1, 1}});
  const RunOptions stop{.threads = 1, .progress = [](double) { return false; }};
  CHECK_REFUSED(cancelled, "cancelled", einsum("ij,jk", {a, a}, {}, stop));
  CHECK_REFUSED(memory, "memory limit", einsum("ij,jk", {a, a}, {.memory_limit = 8}));
}

}  // namespace
}  // namespace einloom
