// The kernels of maps in float32 and float64, for one instruction set.

#include "kernels/isa/current.hpp"
#include "kernels/maps/chain.hpp"
#include "kernels/maps/reducing.hpp"

namespace einloom::detail {
namespace {

template <class T, Op Kind>
consteval TileKernel operation_kernel() {
  constexpr bool is_for_complex = Kind >= Op::conj && Kind <= Op::imag;
  if constexpr ((Kind > Op::load && Kind <= Op::convert) || is_for_complex) {
    return nullptr;
  } else if constexpr (is_linked(Kind)) {
    return Chains<CurrentIsa, T>::run;
  } else {
    return elementwise<CurrentIsa, T, Functions<CurrentIsa, T>::template apply<Kind>,
                       arity_of(Kind)>;
  }
}

template <class T>
TileKernel find_operation(Op op) {
  return [&]<int... Index>(std::integer_sequence<int, Index...> /*all*/) {
    static constexpr TileKernel table[]{operation_kernel<T, static_cast<Op>(Index)>()...};
    return table[static_cast<int>(op)];
  }(std::make_integer_sequence<int, op_count>{});
}

template <class T>
TileKernel find_reduction(const ReductionShape& shape) {
  using enum Reduction;
  using enum Summand;
  const auto pick = [&]<class Kernels>(Kernels) {
    return shape.is_along_lanes ? Kernels::along : Kernels::down;
  };
  if (shape.reduction != sum && shape.summand != element) return nullptr;
  if (shape.reduction == logsumexp) return pick(LogSumExp<CurrentIsa, T>{});
  if (shape.reduction == max) return pick(Reducer<CurrentIsa, T, max, element>{});
  if (shape.reduction == min) return pick(Reducer<CurrentIsa, T, min, element>{});
  if (shape.summand == element) return pick(Reducer<CurrentIsa, T, sum, element>{});
  if (shape.summand == product) return pick(Reducer<CurrentIsa, T, sum, product>{});
  return shape.summand == squared_difference
             ? pick(Reducer<CurrentIsa, T, sum, squared_difference>{})
             : pick(Reducer<CurrentIsa, T, sum, absolute_difference>{});
}

template <class T>
constexpr MapKernels kernels_for{find_operation<T>, find_reduction<T>, splat<CurrentIsa, T>,
                                 elementwise<CurrentIsa, T, LogSumExp<CurrentIsa, T>::finished, 2>};

}  // namespace

template <>
const MapKernels& real_map_kernels<CurrentIsa::id>(bool is_double) {
  return is_double ? kernels_for<double> : kernels_for<float>;
}

}  // namespace einloom::detail
