#include <Eigen/Core>
#include <einloom/fixed.hpp>

#include "catch.hpp"

namespace einloom {
namespace {

template <class Matrix>
void check_product(const Matrix& matrix) {
  const Eigen::Vector3d vector(1, 10, 100);
  const auto product = einsum<"ij,j->i">(matrix, vector);
  static_assert(decltype(product)::size() == Matrix::RowsAtCompileTime);
  CHECK(Eigen::Map<const Eigen::VectorXd>(product.data(), matrix.rows()) == matrix * vector);
}

TEST_CASE("Eigen's matrices, maps, blocks and expressions of fixed size are operands") {
  Eigen::Matrix<double, 4, 3> tall;
  tall << 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 3, 5;
  check_product(tall);
  check_product(Eigen::Matrix<double, 4, 3, Eigen::RowMajor>(tall));
  check_product(Eigen::Matrix3d::Map(tall.data()));
  check_product(tall.block<2, 3>(1, 0));
  check_product(tall.topRows<3>().transpose());
  check_product(2 * tall);
  CHECK(einsum<"i,i">(tall.row(1), tall.diagonal()) == 4 + 25 + 54);
  CHECK(einsum<"ij,->">(tall.block<2, 2>(1, 1), 1.0L) == 28);
}

}  // namespace
}  // namespace einloom
