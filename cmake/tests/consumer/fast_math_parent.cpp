// Built with -ffast-math, which must not reach einloom. So it compares bits, and not numbers.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>
#include <iostream>

namespace {

constexpr std::uint32_t infinity = 0x7f800000;

std::uint32_t bits_of(const einloom::Tensor& result) {
  return std::bit_cast<std::uint32_t>(result.item<float>()) & 0x7fffffff;
}

bool report(const char* what, bool holds) {
  if (!holds) std::cerr << "Under a parent's -ffast-math, " << what << "\n";
  return holds;
}

}  // namespace

int main() {
  using einloom::View;
  const std::uint32_t odd[] = {0x3f800000, 0x7fc00000, infinity};  // 1, NaN and inf.
  const View numbers(odd, einloom::DType::float32, {3});
  const einloom::Options largest{.semiring = einloom::Semiring::max_plus};
  const float factors[] = {1e30F, 1e-30F};
  const View large(factors, {1});
  const View small(factors + 1, {1});
  // This order overflows, and the one that is written does not.
  const einloom::Options hinted{.path = einloom::Path{{0, 2}, {0, 1}}, .path_is_hint = true};
  const std::array all{
      report("a maximum drops NaN", bits_of(einloom::einsum("i->", {numbers}, largest)) > infinity),
      report("the reference's maximum drops NaN",
             bits_of(einloom::reference::einsum("i->", {numbers}, largest)) > infinity),
      report("an order leaves the range",
             bits_of(einloom::einsum("i,i,i->", {large, small, large}, hinted)) < infinity)};
  return std::ranges::count(all, false) == 0 ? 0 : 1;
}
