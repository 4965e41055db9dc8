#include "kernels/instances.hpp"
#include "kernels/isa/current.hpp"

namespace einloom::detail {

template <>
Microkernel family_kernel<CurrentIsa::id, Family::dot>(const BlockShape& shape) {
  return find_in_family<CurrentIsa, Family::dot>(shape);
}

}  // namespace einloom::detail
