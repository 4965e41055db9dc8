// The kernels of maps on integers, and their conversions, for one instruction set. They are plain
// loops, which the compiler vectorises.

#include "core/scalar_functions.hpp"
#include "kernels/isa/current.hpp"
#include "kernels/kernel_set.hpp"
#include "kernels/maps/tile.hpp"

namespace einloom::detail {
namespace {

/// One row of an operand, a splat's length at a time.
template <class T>
struct Stretch {
  T* at;
  std::int64_t step;

  Stretch(const TileOperand& operand, std::byte* const* pointers, std::int64_t row)
      : at(reinterpret_cast<T*>(pointers[operand.pointer] + row * operand.row_bytes)),
        step(operand.has_lanes ? splat_elements : 0) {}
};

/// Calls `work(lanes)` for each stretch of a row, and moves the operands on.
template <class Work, class... Operands>
void for_each_stretch(std::int64_t count, const Work& work, Operands&... operands) {
  for (; count >= splat_elements; count -= splat_elements) {
    work(std::integral_constant<int, splat_elements>{});
    ((operands.at += operands.step), ...);
  }
  work(static_cast<int>(count));
}

template <class T, Op Kind>
[[gnu::flatten]] void integer_operation(const TileOp& op, std::byte* const* pointers,
                                        std::int64_t rows, std::int64_t count, bool /*continues*/) {
  for (std::int64_t row = 0; row < rows; ++row) {
    Stretch<T> x(op.in[0], pointers, row);
    Stretch<T> y(op.in[arity_of(Kind) > 1 ? 1 : 0], pointers, row);
    Stretch<T> z(op.in[arity_of(Kind) > 2 ? 2 : 0], pointers, row);
    Stretch<T> to(op.out, pointers, row);
    to.step = splat_elements;
    const auto work = [&](auto lanes) {
      T made[splat_elements];  // The result may lie where an input does.
      for (int lane = 0; lane < lanes; ++lane)
        made[lane] = apply_to_scalars(Kind, x.at[lane], y.at[lane], z.at[lane]);
      for (int lane = 0; lane < lanes; ++lane) to.at[lane] = made[lane];
    };
    for_each_stretch(count, work, x, y, z, to);
  }
}

template <class T, Op Join, bool IsAlongLanes>
[[gnu::flatten]] void integer_reduction(const TileOp& op, std::byte* const* pointers,
                                        std::int64_t rows, std::int64_t count, bool continues) {
  const auto joined = [](T x, T y) { return apply_to_scalars(Join, x, y, y); };
  for (std::int64_t row = 0; row < rows; ++row) {
    const Stretch<T> x(op.in[0], pointers, row);
    T* __restrict const to = Stretch<T>(op.out, pointers, row).at;
    const bool has_old = continues || (row > 0 && op.out.row_bytes == 0);
    const auto take = [&](std::int64_t step) {
      if constexpr (IsAlongLanes) {
        T all = has_old ? joined(*to, x.at[0]) : x.at[0];
        for (std::int64_t lane = 1; lane < count; ++lane) all = joined(all, x.at[lane * step]);
        *to = all;
      } else {
        for (std::int64_t lane = 0; lane < count; ++lane)
          to[lane] = has_old ? joined(to[lane], x.at[lane * step]) : x.at[lane * step];
      }
    };
    x.step == 0 ? take(0) : take(1);
  }
}

template <class T, Op Kind>
consteval TileKernel integer_kernel() {
  constexpr bool is_for_floats = is_analytic(Kind) || Kind == Op::divide || Kind == Op::power ||
                                 Kind == Op::scale || Kind == Op::logaddexp;
  if constexpr (is_for_floats || (Kind > Op::load && Kind <= Op::convert)) {
    return nullptr;
  } else {
    return integer_operation<T, Kind>;
  }
}

template <class T>
TileKernel find_operation(Op op) {
  return [&]<int... Index>(std::integer_sequence<int, Index...> /*all*/) {
    static constexpr TileKernel table[]{integer_kernel<T, static_cast<Op>(Index)>()...};
    return table[static_cast<int>(op)];
  }(std::make_integer_sequence<int, op_count>{});
}

template <class T>
TileKernel find_reduction(const ReductionShape& shape) {
  const auto pick = [&]<Op Join>(std::integral_constant<Op, Join>) {
    return shape.is_along_lanes ? integer_reduction<T, Join, true>
                                : integer_reduction<T, Join, false>;
  };
  if (shape.reduction == Reduction::sum) return pick(std::integral_constant<Op, Op::add>{});
  return shape.reduction == Reduction::max ? pick(std::integral_constant<Op, Op::maximum>{})
                                           : pick(std::integral_constant<Op, Op::minimum>{});
}

template <class T>
constexpr MapKernels kernels_for{find_operation<T>, find_reduction<T>, nullptr, nullptr};

template <class From, class To>
[[gnu::flatten]] void convert_lanes(const void* source, void* target, std::int64_t count) {
  const From* __restrict from = static_cast<const From*>(source);
  To* __restrict to = static_cast<To*>(target);
  for (std::int64_t lane = 0; lane < count; ++lane) to[lane] = convert<To>(from[lane]);
}

/// Between a type that maps compute in and another real one.
template <class From, class To>
consteval ConvertKernel conversion() {
  constexpr auto computes = []<class T>(T) { return is_one_of<T, std::int64_t, float, double>; };
  constexpr auto is_plain = []<class T>(T) { return !is_complex_type<T> && !is_half_type<T>; };
  constexpr bool truncates = std::is_floating_point_v<From> && std::is_integral_v<To>;
  if constexpr ((computes(From{}) || computes(To{})) && is_plain(From{}) && is_plain(To{}) &&
                !truncates) {
    return convert_lanes<From, To>;
  } else {
    return nullptr;
  }
}

}  // namespace

template <>
const MapKernels& integer_map_kernels<CurrentIsa::id>(bool is_unsigned) {
  return is_unsigned ? kernels_for<std::uint64_t> : kernels_for<std::int64_t>;
}

template <>
[[gnu::flatten]] ConvertKernel map_conversion<CurrentIsa::id>(DType from, DType to) {
  return visit_dtype(from, [to]<class From>(From) {
    return visit_dtype(to, []<class To>(To) { return conversion<From, To>(); });
  });
}

}  // namespace einloom::detail
