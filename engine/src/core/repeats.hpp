#pragma once

// Which operands of an einsum start at one address.

#include <cstdint>
#include <functional>

namespace einloom::detail {

/// Four bits for each operand: how many places before it the first at its address stands. It is 0
/// unless there are 3 to 8 operands, the only einsums that can share products.
enum class Repeats : std::uint32_t { none = 0 };

inline constexpr std::size_t max_repeating_operands = 8;

template <class List, class Address>
Repeats repeats_among(const List& operands, const Address& address_of) {
  if (operands.size() < 3 || operands.size() > max_repeating_operands) return Repeats::none;
  std::uint32_t bits = 0;
  for (std::uint32_t index = 1; index < operands.size(); ++index) {
    std::uint32_t first = 0;
    while (std::invoke(address_of, operands[first]) != std::invoke(address_of, operands[index]))
      ++first;
    bits |= (index - first) << 4 * index;
  }
  return Repeats{bits};
}

constexpr int first_at_address(Repeats repeats, int operand) {
  return operand - static_cast<int>(static_cast<std::uint32_t>(repeats) >> 4 * operand & 15);
}

}  // namespace einloom::detail
