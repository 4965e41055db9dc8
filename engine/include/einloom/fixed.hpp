#pragma once

// Einsum on shapes that are known when compiling. It needs no library, threads or heap.

#include "einloom/detail/fixed_kernels.hpp"
#include "einloom/detail/fixed_operands.hpp"
#include "einloom/detail/fixed_refusals.hpp"
#include "einloom/detail/fixed_tensor.hpp"

namespace einloom {
namespace detail::fixed {

/// A string literal as a template argument.
template <std::size_t Size>
struct Text {
  char letters[Size] = {};

  constexpr Text(const char (&literal)[Size]) { std::copy_n(literal, Size, letters); }
};

template <Text equation, auto... axes>
inline constexpr auto plan_for =
    plan_of<sizeof...(axes)>({equation.letters, sizeof equation.letters - 1}, {Axes(axes)...});

template <const auto& plan, std::size_t index>
inline constexpr Step step_of = plan.steps[index];

template <class Elements>
[[gnu::always_inline]] constexpr const auto* first_of(const Elements& elements) {
  if constexpr (std::is_pointer_v<Elements>) {
    return elements;
  } else {
    return elements.data();
  }
}

/// An operand's elements, converted if they are numbers of another type than `Common`.
template <class Common, class T>
[[gnu::always_inline]] constexpr auto elements_of(const T& operand) {
  using Own = Operand<T>;
  if constexpr (!Number<typename Own::Scalar> || std::is_same_v<typename Own::Scalar, Common>) {
    return Own::elements(operand);
  } else {
    constexpr std::size_t span = [] {
      std::int64_t last = 0;
      for (const auto [size, stride] : Own::axes) last += (size - 1) * stride;
      return static_cast<std::size_t>(last + 1);
    }();
    const auto elements = Own::elements(operand);
    Fixed<Common, span> all;
    for (std::size_t at = 0; at < span; ++at)
      all.values[at] = converted<Common>(first_of(elements)[at]);
    return all;
  }
}

template <std::size_t index, class First, class... Rest>
[[gnu::always_inline]] constexpr const First* nth(const First* first, const Rest*...)
  requires(index == 0)
{
  return first;
}

template <std::size_t index, class First, class... Rest>
[[gnu::always_inline]] constexpr const auto* nth(const First*, const Rest*... rest)
  requires(index > 0)
{
  return nth<index - 1>(rest...);
}

template <const Step& step, std::size_t... Shape, class A, class B>
[[gnu::always_inline]] constexpr auto contracted(const A* a, const B* b) {
  using C = typename Product<A, B>::Type;
  using Loops = Kernel<step, A, B, C>;
  if constexpr (std::is_default_constructible_v<C>) {
    Fixed<C, Shape...> c;
    if (std::is_constant_evaluated()) {
      run_plainly(step, a, b, c.values);
    } else if constexpr (Loops::unrolls) {
      Loops::run(a, b, c.values);
    } else {
      Loops::run_apart(a, b, c.values);
    }
    return c;
  } else {
    auto c = filled<Fixed<C, Shape...>>(times<C>(*a, *b));
    std::is_constant_evaluated() ? run_plainly(step, a, b, c.values) : Loops::run(a, b, c.values);
    return c;
  }
}

/// An operand's pointer, or the `Fixed` that a step makes, which is flat unless it is the result.
template <const auto& plan, std::size_t tensor, std::size_t... Index, class... Scalars>
[[gnu::always_inline]] constexpr auto value_of(std::index_sequence<Index...> /*axes*/,
                                               const Scalars*... operands) {
  if constexpr (tensor < sizeof...(Scalars)) {
    return nth<tensor>(operands...);
  } else {
    constexpr const Step& step = step_of<plan, tensor - sizeof...(Scalars)>;
    [[maybe_unused]] constexpr auto size = static_cast<std::size_t>(step.size);
    const auto a = value_of<plan, step.a>(std::index_sequence<0>{}, operands...);
    if constexpr (step.b == no_tensor) {
      return contracted<step, (tensor == plan.result ? plan.shape[Index] : size)...>(first_of(a),
                                                                                     first_of(a));
    } else {
      const auto b = value_of<plan, step.b>(std::index_sequence<0>{}, operands...);
      return contracted<step, (tensor == plan.result ? plan.shape[Index] : size)...>(first_of(a),
                                                                                     first_of(b));
    }
  }
}

template <const auto& plan, class... Operands>
[[gnu::always_inline]] constexpr auto evaluated(const Operands&... operands) {
  using Common = CommonNumber<typename Operand<Operands>::Scalar...>;
  if constexpr (plan.rank > 0) {
    return value_of<plan, plan.result>(std::make_index_sequence<plan.rank>{},
                                       first_of(elements_of<Common>(operands))...);
  } else {
    return value_of<plan, plan.result>(std::index_sequence<>{},
                                       first_of(elements_of<Common>(operands))...)
        .values[0];
  }
}

template <class T>
concept IsNested = requires(const T& rows) { Operand<T>::flattened(rows); };

template <class T>
constexpr decltype(auto) flattened(const T& operand) {
  if constexpr (IsNested<T>) {
    return Operand<T>::flattened(operand);
  } else {
    return operand;
  }
}

}  // namespace detail::fixed

/// `einsum<"ik,kj->ij">(a, b)` on `Fixed` tensors, C arrays, `std::array`s, fixed-size Eigen
/// matrices and scalars. It returns a `Fixed`, or a scalar if the output has no labels.
template <detail::fixed::Text equation, class... Operands>
[[gnu::always_inline]] constexpr auto einsum(const Operands&... operands) {
  using namespace detail::fixed;
  constexpr const auto& plan = plan_for<equation, Operand<Operands>::axes...>;
  constexpr Fault fault = plan.fault;
  constexpr bool has_arithmetic = (Arithmetic<typename Operand<Operands>::Scalar> && ...);
  if constexpr (!has_arithmetic) {
    static_assert(has_arithmetic,
                  "einloom: an operand is neither a tensor of fixed size nor a scalar with + and "
                  "*; for run-time shapes, call einsum(equation, ...)");
    return 0;
  } else if constexpr (fault.mistake != detail::Mistake::none) {
    return refuse_equation<fault.mistake, fault.position, shown(fault.label)>();
  } else if constexpr (fault.misfit == Misfit::operand_count) {
    return refuse_operand_count<fault.expected, fault.given>();
  } else if constexpr (fault.misfit == Misfit::rank) {
    return refuse_rank<fault.operand, fault.expected, fault.given>();
  } else if constexpr (fault.misfit == Misfit::sizes) {
    return refuse_sizes<shown(fault.label), fault.expected, fault.operand, fault.given>();
  } else if constexpr (fault.misfit == Misfit::ellipsis_sizes) {
    return refuse_ellipsis<fault.expected, fault.operand, fault.given>();
  } else if constexpr (fault.misfit == Misfit::too_many_labels) {
    return refuse_label_count<fault.given>();
  } else {
    if constexpr ((IsNested<Operands> || ...)) {
      if (std::is_constant_evaluated()) return evaluated<plan>(flattened(operands)...);
    }
    return evaluated<plan>(operands...);
  }
}

}  // namespace einloom
