#pragma once

// Lets `view` and `mutable_view` take Eigen's matrices, arrays, blocks, maps and tensors.

#include <Eigen/Core>
#include <type_traits>
#include <utility>

#include "einloom/views.hpp"

namespace einloom::detail {

/// Eigen's 16-bit floats have the bits of ours.
template <class T, class Scalar = std::remove_cv_t<typename T::Scalar>>
using EigenElement = std::conditional_t<
    std::is_same_v<Scalar, Eigen::half>, Float16,
    std::conditional_t<std::is_same_v<Scalar, Eigen::bfloat16>, BFloat16, Scalar>>;

template <class Derived>
void as_eigen_dense(const Eigen::DenseBase<Derived>&);

// What may hold its elements: a read-only Ref keeps a copy of whatever it cannot point at.
template <class Derived>
void as_eigen_owner(const Eigen::PlainObjectBase<Derived>&);
template <class Plain, int options, class Stride>
void as_eigen_owner(const Eigen::Ref<const Plain, options, Stride>&);

template <class T>
concept EigenDense = requires(T& source) {
  detail::as_eigen_dense(source);
  requires(T::Flags & Eigen::DirectAccessBit) != 0;
  requires Element<EigenElement<T>>;
  source.data();
};

/// Told by its members, since Eigen's tensor header is slow to compile.
template <class T>
concept EigenTensor = requires(T& source) {
  requires T::NumIndices >= 0 && static_cast<bool>(T::RawAccess);
  requires Element<EigenElement<T>>;
  T::Layout;
  source.dimensions();
  source.data();
};

template <class Derived>
Eigen::Index vector_stride(const Eigen::DenseBase<Derived>& vector) {
  return vector.derived().innerStride();
}

/// Eigen 3.4's `innerStride` of a diagonal assumes that its matrix has an inner stride of 1.
template <class Matrix, int index>
Eigen::Index vector_stride(const Eigen::Diagonal<Matrix, index>& diagonal) {
  return diagonal.nestedExpression().rowStride() + diagonal.nestedExpression().colStride();
}

template <EigenDense T>
struct Adapter<T> {
  static constexpr bool borrows = !requires(const T& source) { detail::as_eigen_owner(source); };

  static auto* data(auto& source) { return source.data(); }

  static Layout layout(const T& source) {
    constexpr DType dtype = dtype_of<EigenElement<T>>();
    if constexpr (T::IsVectorAtCompileTime) {
      return {dtype, {source.size()}, {detail::vector_stride(source)}};
    } else {
      return {dtype, {source.rows(), source.cols()}, {source.rowStride(), source.colStride()}};
    }
  }
};

template <EigenTensor T>
struct Adapter<T> {
  /// Only a TensorMap has this type.
  static constexpr bool borrows = requires { typename T::StoragePointerType; };

  static auto* data(auto& source) { return source.data(); }

  static Layout layout(const T& source) {
    constexpr DType dtype = dtype_of<EigenElement<T>>();
    Dims shape;
    if constexpr (T::NumIndices > 0) {
      for (int axis = 0; axis < static_cast<int>(T::NumIndices); ++axis) {
        shape.push_back(source.dimensions()[axis]);
      }
    }
    if (static_cast<int>(T::Layout) == Eigen::RowMajor) return {dtype, shape};
    Dims strides;
    std::int64_t stride = 1;
    for (const std::int64_t extent : shape)
      strides.push_back(std::exchange(stride, stride * extent));
    return {dtype, std::move(shape), std::move(strides)};
  }
};

}  // namespace einloom::detail
