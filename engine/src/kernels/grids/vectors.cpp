#include "kernels/families.hpp"
#include "kernels/grids/moves.hpp"
#include "kernels/grids/multiply.hpp"
#include "kernels/isa/current.hpp"

namespace einloom::detail {
namespace {

template <class T, int Parts>
constexpr GridKernels kernels_for{{GridMover<CurrentIsa, T, Parts, GridTransfer::pack>::run,
                                   GridMover<CurrentIsa, T, Parts, GridTransfer::assign>::run,
                                   GridMover<CurrentIsa, T, Parts, GridTransfer::add>::run},
                                  finish_packing<T>,
                                  TileMultiplier<CurrentIsa, T>::run};

}  // namespace

template <>
const GridKernels& grid_kernels<CurrentIsa::id>(bool is_double, bool is_complex) {
  if (is_complex) return is_double ? kernels_for<double, 2> : kernels_for<float, 2>;
  return is_double ? kernels_for<double, 1> : kernels_for<float, 1>;
}

}  // namespace einloom::detail
