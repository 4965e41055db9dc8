// The kernels of maps on floating-point numbers, for one instruction set.

#include "kernels/isa/current.hpp"
#include "kernels/maps/chain.hpp"
#include "kernels/maps/complex.hpp"

namespace einloom::detail {
namespace {

template <class T, Op Kind>
consteval TileKernel real_kernel() {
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

template <class T, Op Kind>
consteval TileKernel complex_kernel() {
  using Complex = ComplexFunctions<CurrentIsa, T>;
  if constexpr (Complex::has(Kind)) {
    return Complex::template on_parts<
        elementwise<CurrentIsa, T, Complex::template apply<Kind>, arity_of(Kind)>>;
  } else {
    return nullptr;
  }
}

template <class T, bool IsComplex>
TileKernel find_operation(Op op) {
  return [&]<int... Index>(std::integer_sequence<int, Index...> /*all*/) {
    static constexpr TileKernel table[]{(IsComplex ? complex_kernel<T, static_cast<Op>(Index)>()
                                                   : real_kernel<T, static_cast<Op>(Index)>())...};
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
TileKernel find_complex_reduction(const ReductionShape& shape) {
  using Complex = ComplexFunctions<CurrentIsa, T>;
  if (shape.reduction != Reduction::sum) return nullptr;
  return shape.is_along_lanes ? Complex::sum_along
                              : Complex::template on_parts<
                                    Reducer<CurrentIsa, T, Reduction::sum, Summand::element>::down>;
}

template <class T>
constexpr MapKernels complex_kernels_for{find_operation<T, true>, find_complex_reduction<T>,
                                         nullptr, nullptr};

template <class T>
constexpr MapKernels kernels_for{find_operation<T, false>, find_reduction<T>, splat<CurrentIsa, T>,
                                 elementwise<CurrentIsa, T, LogSumExp<CurrentIsa, T>::finished, 2>};

}  // namespace

template <>
const MapKernels& vector_map_kernels<CurrentIsa::id>(bool is_double, bool is_complex) {
  if (is_complex) return is_double ? complex_kernels_for<double> : complex_kernels_for<float>;
  return is_double ? kernels_for<double> : kernels_for<float>;
}

}  // namespace einloom::detail
