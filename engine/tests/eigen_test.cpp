// Views of Eigen's types.

#include "einloom/eigen.hpp"

#include <numeric>
#include <unsupported/Eigen/CXX11/Tensor>

#include "einloom/einloom.hpp"
#include "support.hpp"
#include "viewable.hpp"

using namespace einloom;
using namespace einloom::testing;
using Eigen::MatrixXd;
using std::declval;

namespace {

using Cube = Eigen::Tensor<double, 3>;

static_assert(writable<MatrixXd&> && writable<Eigen::VectorXf&> && writable<Eigen::ArrayXXi&>);
static_assert(writable<Eigen::Map<MatrixXd>> && writable<Eigen::Ref<MatrixXd>>);
static_assert(writable<Cube&> && writable<Eigen::TensorMap<Cube>>);
static_assert(read_only<const MatrixXd&> && read_only<Eigen::Map<const MatrixXd>>);
static_assert(read_only<decltype(declval<const MatrixXd&>().row(0))>);
static_assert(read_only<decltype(declval<const MatrixXd&>().transpose())>);
static_assert(read_only<Eigen::Ref<const MatrixXd>&>);
static_assert(read_only<const Cube&> && read_only<Eigen::TensorMap<const Cube>>);

// These would dangle.
static_assert(refused<MatrixXd> && refused<Eigen::Vector3d> && refused<Eigen::Ref<const MatrixXd>>);
static_assert(refused<Cube> && refused<Eigen::TensorFixedSize<float, Eigen::Sizes<2>>>);

// These have no strided elements of a dtype.
static_assert(refused<decltype(declval<MatrixXd&>() * declval<MatrixXd&>())&>);
static_assert(refused<decltype(declval<Eigen::MatrixXcd&>().adjoint())&>);
static_assert(refused<decltype(declval<MatrixXd&>().reverse())&>);
static_assert(refused<decltype(declval<MatrixXd&>().triangularView<Eigen::Upper>())&>);
static_assert(refused<decltype(declval<Cube&>().chip(0, 0))&> && refused<Eigen::TensorRef<Cube>&>);
static_assert(refused<Eigen::Matrix<long double, 2, 2>&>);

template <class Dense>
Dense counting(Dense dense) {
  std::iota(dense.data(), dense.data() + dense.size(), 1);
  return dense;
}

/// Reads `source` through a view, and compares with Eigen's own indexing.
template <class Dense>
bool is_viewed_in_place(Dense&& source) {
  Values expected;
  for (Eigen::Index row = 0; row < source.rows(); ++row) {
    for (Eigen::Index column = 0; column < source.cols(); ++column) {
      expected.push_back(source(row, column));
    }
  }
  const View viewed = view(source);
  const Dims shape = std::remove_cvref_t<Dense>::IsVectorAtCompileTime
                         ? Dims{source.size()}
                         : Dims{source.rows(), source.cols()};
  return viewed.data() == source.data() && viewed.shape() == shape &&
         elements(einsum("...", viewed)) == expected;
}

}  // namespace

TEST_CASE("matrices, blocks and maps are read in place", "[eigen]") {
  MatrixXd matrix = counting(MatrixXd(5, 6));
  auto rows = counting(Eigen::Matrix<double, 3, 4, Eigen::RowMajor>());
  Eigen::Map<MatrixXd, 0, Eigen::Stride<10, 2>> spaced(matrix.data(), 3, 3);
  CHECK(is_viewed_in_place(matrix));
  CHECK(is_viewed_in_place(rows));
  CHECK(is_viewed_in_place(spaced));
  CHECK(is_viewed_in_place(matrix.block(1, 2, 3, 2)));
  CHECK(is_viewed_in_place(matrix.block(1, 2, 1, 3)));
  CHECK(is_viewed_in_place(matrix.transpose()));
  CHECK(is_viewed_in_place(matrix.array()));
  CHECK(is_viewed_in_place(matrix.col(1)));
  CHECK(is_viewed_in_place(matrix.row(2).tail(3)));
  CHECK(is_viewed_in_place(rows.col(1)));
  CHECK(is_viewed_in_place(matrix.diagonal(1)));
  CHECK(is_viewed_in_place(spaced.diagonal()));
  CHECK(is_viewed_in_place(MatrixXd(0, 3)));
}

TEST_CASE("a result goes into a block, and leaves the rest", "[eigen]") {
  const Eigen::Matrix2d a = counting(Eigen::Matrix2d());
  MatrixXd out = MatrixXd::Zero(3, 3);
  einsum_into("ik,kj->ij", {view(a), view(a.transpose())}, mutable_view(out.block(1, 0, 2, 2)));
  CHECK(Values(out.data(), out.data() + 9) == Values{0, 10, 14, 0, 14, 20, 0, 0, 0});
}

TEST_CASE("tensors of either order are read and written in place", "[eigen]") {
  const Cube cube = counting(Cube(2, 3, 4));
  Eigen::Tensor<double, 3, Eigen::RowMajor> turned(4, 2, 3);
  einsum_into("ijk->kij", {view(cube)}, mutable_view(turned));
  for (int index = 0; index < 24; ++index) {
    const int i = index % 2, j = index / 2 % 3, k = index / 6;
    CHECK(turned(k, i, j) == cube(i, j, k));
  }

  Eigen::Tensor<double, 0> total;
  einsum_into("ijk->", {view(Eigen::TensorMap<const Cube>(cube.data(), 2, 3, 2))},
              mutable_view(total));
  CHECK(total() == 78);

  Eigen::TensorFixedSize<float, Eigen::Sizes<2, 3>> fixed;
  CHECK(mutable_view(fixed).layout() == Layout(DType::float32, {2, 3}, {1, 2}));
}

TEST_CASE("Eigen's 16-bit floats keep their values", "[eigen]") {
  const Eigen::Vector<Eigen::half, 2> halves(Eigen::half(1.5F), Eigen::half(2));
  const Eigen::Vector<Eigen::bfloat16, 2> brains(Eigen::bfloat16(4.0F), Eigen::bfloat16(0.25F));
  CHECK(*einsum("i,i", view(halves), view(brains)).data<float>() == 6.5F);
}
