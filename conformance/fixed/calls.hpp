#pragma once

#include <einloom/fixed.hpp>
#include <map>
#include <string>

#include "einloom/options.hpp"

namespace einloom::conformance {

template <detail::fixed::Text equation, class... Tensors>
Tensor call_fixed(Operands operands) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    const auto read = []<class Own>(const View& view, std::type_identity<Own>) {
      Own own{};
      MutableView(own).assign(view);
      return own;
    };
    const auto result = einsum<equation>(read(operands[Index], std::type_identity<Tensors>{})...);
    if constexpr (detail::Viewable<decltype(result)>) {
      return View(result).copy();
    } else {
      return View(&result, {}).copy();
    }
  }(std::index_sequence_for<Tensors...>{});
}

/// By the case's name and the spelling.
using FixedCalls = std::map<std::pair<std::string, std::string>, Tensor (*)(Operands)>;

FixedCalls fixed_calls();

}  // namespace einloom::conformance
