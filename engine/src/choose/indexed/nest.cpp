#include "choose/indexed/nest.hpp"

#include <cstdlib>

namespace einloom::detail {

bool IndexedNest::is_plain() const {
  const DType type = tensors.back().descriptor.stored;
  const auto holds_type = [&](const MapTensor& tensor) { return tensor.holds(type); };
  return (type == DType::float32 || type == DType::float64) && semiring == Semiring::sum_product &&
         holds_type(tensors.back()) &&
         std::ranges::all_of(std::span(tensors).first(factors), holds_type);
}

double IndexedNest::reach_bytes(int tensor) const {
  auto bytes = static_cast<double>(tensors[tensor].element_bytes());
  for (const MapAxis& axis : axes)
    bytes += static_cast<double>(std::abs(axis.stride[tensor]) * (axis.extent - 1));
  for (const Position& position : positions)
    bytes += static_cast<double>(std::abs(position.stride[tensor]) * position.clamp.last);
  return bytes;
}

bool IndexedNest::is_looked_up(int tensor) const {
  return std::ranges::any_of(positions, [&](const Position& x) { return x.stride[tensor] != 0; });
}

}  // namespace einloom::detail
