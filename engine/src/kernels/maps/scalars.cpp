#include "kernels/maps/scalars.hpp"

#include <algorithm>
#include <array>

#include "core/dtypes.hpp"
#include "core/scalar_functions.hpp"

namespace einloom::detail {
namespace {

/// One row of an operand.
template <class T>
struct Row {
  T* first;
  std::int64_t step;

  Row(const TileOperand& operand, std::byte* const* pointers, std::int64_t row)
      : first(reinterpret_cast<T*>(pointers[operand.pointer] + row * operand.row_bytes)),
        step(operand.has_lanes ? 1 : 0) {}

  T& operator[](std::int64_t lane) const { return first[lane * step]; }
};

template <class T>
T applied(Op op, T x, T y, T z) {
  if constexpr (std::is_same_v<T, std::complex<float>>) {
    // In complex128 the functions are accurate enough, and a quotient stays in range.
    using Wide = std::complex<double>;
    if (op == Op::divide || op == Op::power || op == Op::abs || is_analytic(op))
      return T(apply_to_scalars(op, Wide(x), Wide(y), Wide(z)));
  }
  return apply_to_scalars(op, x, y, z);
}

template <class T, Op Kind>
[[gnu::flatten]] void one_by_one(const TileOp& op, std::byte* const* pointers, std::int64_t rows,
                                 std::int64_t count, bool /*continues*/) {
  for (std::int64_t row = 0; row < rows; ++row) {
    const Row<T> x(op.in[0], pointers, row);
    const Row<T> y(op.in[arity_of(Kind) > 1 ? 1 : 0], pointers, row);
    const Row<T> z(op.in[arity_of(Kind) > 2 ? 2 : 0], pointers, row);
    T* const to = Row<T>(op.out, pointers, row).first;
    for (std::int64_t lane = 0; lane < count; ++lane)
      to[lane] = applied(Kind, x[lane], y[lane], z[lane]);
  }
}

template <class T, Op Join, bool IsAlongLanes>
void reduce(const TileOp& op, std::byte* const* pointers, std::int64_t rows, std::int64_t count,
            bool continues) {
  const auto joined = [](T x, T y) { return apply_to_scalars(Join, x, y, y); };
  for (std::int64_t row = 0; row < rows; ++row) {
    const Row<T> x(op.in[0], pointers, row);
    T* const to = Row<T>(op.out, pointers, row).first;
    const bool has_old = continues || (row > 0 && op.out.row_bytes == 0);
    if constexpr (IsAlongLanes) {
      T all = x[0];
      for (std::int64_t lane = 1; lane < count; ++lane) all = joined(all, x[lane]);
      *to = has_old ? joined(*to, all) : all;
    } else {
      for (std::int64_t lane = 0; lane < count; ++lane)
        to[lane] = has_old ? joined(to[lane], x[lane]) : x[lane];
    }
  }
}

template <class T>
TileKernel find_operation(Op op) {
  return [&]<int... Index>(std::integer_sequence<int, Index...> /*all*/) {
    static constexpr std::array table{one_by_one<T, static_cast<Op>(Index)>...};
    return table[static_cast<int>(op)];
  }(std::make_integer_sequence<int, op_count>{});
}

template <class T>
TileKernel find_reduction(const ReductionShape& shape) {
  const auto pick = [&]<Op Join>(std::integral_constant<Op, Join>) {
    return shape.is_along_lanes ? reduce<T, Join, true> : reduce<T, Join, false>;
  };
  if (shape.summand != Summand::element) return nullptr;
  if (shape.reduction == Reduction::sum) return pick(std::integral_constant<Op, Op::add>{});
  return shape.reduction == Reduction::max ? pick(std::integral_constant<Op, Op::maximum>{})
                                           : pick(std::integral_constant<Op, Op::minimum>{});
}

template <std::size_t Bytes>
void splat_bytes(const TileOp& op, std::byte* const* pointers, std::int64_t rows,
                 std::int64_t /*count*/, bool /*continues*/) {
  using Unit = std::array<std::byte, Bytes>;
  for (std::int64_t row = 0; row < rows; ++row) {
    const Unit element = *Row<Unit>(op.in[0], pointers, row).first;
    std::fill_n(Row<Unit>(op.out, pointers, row).first, splat_elements, element);
  }
}

template <class T>
constexpr MapKernels kernels_for{find_operation<T>, find_reduction<T>, splat_bytes<sizeof(T)>,
                                 nullptr};

/// `find` gives null for a kernel that a table lacks.
template <class Find>
TileKernel first_found(const KernelSet& kernels, DType type, const Find& find) {
  if (!is_inexact(type)) return find(kernels.integer_maps(type == DType::uint64));
  const bool is_double = real_of(type) == DType::float64;
  if (const TileKernel found = find(kernels.maps(is_double, is_complex(type)))) return found;
  return find(is_double ? kernels_for<std::complex<double>> : kernels_for<std::complex<float>>);
}

}  // namespace

TileKernel operation_kernel(const KernelSet& kernels, DType type, Op op) {
  return first_found(kernels, type, [&](const MapKernels& table) { return table.operation(op); });
}

TileKernel reduction_kernel(const KernelSet& kernels, DType type, const ReductionShape& shape) {
  return first_found(kernels, type,
                     [&](const MapKernels& table) { return table.reduction(shape); });
}

TileKernel splat_kernel(const KernelSet& kernels, std::int64_t element_bytes) {
  if (element_bytes == 4 || element_bytes == 8)
    return kernels.maps(element_bytes == 8, false).splat;
  if (element_bytes < 4) return element_bytes == 1 ? splat_bytes<1> : splat_bytes<2>;
  return element_bytes == 16 ? splat_bytes<16> : splat_bytes<32>;
}

TileKernel place_kernel(DType type) {
  return visit_dtype(type, []<class T>(T) -> TileKernel {
    return [](const TileOp& op, std::byte* const* pointers, std::int64_t, std::int64_t, bool) {
      const auto place = reinterpret_cast<std::intptr_t>(pointers[op.in[0].pointer]);
      std::fill_n(Row<T>(op.out, pointers, 0).first, splat_elements,
                  convert<T>(std::int64_t{place}));
    };
  });
}

}  // namespace einloom::detail
