// Holds each kind of kernel to the plain loops of constant expressions, which planning_test.cpp
// holds to the reference engine.

#include <cstdio>
#include <einloom/fixed.hpp>
#include <memory>

namespace {

using einloom::Fixed;
namespace fixed = einloom::detail::fixed;

int failures = 0;

/// Small whole numbers, so that any order of a sum is exact.
template <class Tensor>
std::unique_ptr<Tensor> filled(std::uint64_t& state) {
  auto tensor = std::make_unique<Tensor>();
  using T = typename Tensor::value_type;
  const auto next = [&] {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int>((state >> 33) % 7) - 3;
  };
  for (T& value : tensor->values) {
    value = fixed::converted<T>(next());
    if constexpr (fixed::is_complex<T>) value.imag(static_cast<typename T::value_type>(next()));
  }
  return tensor;
}

template <fixed::Text equation, class... Tensors>
[[gnu::noinline]] void check() {
  using T = std::common_type_t<typename Tensors::value_type...>;
  std::uint64_t state = 1;
  [](const auto&... operands) {
    const auto& plan = fixed::plan_for<equation, fixed::Operand<Tensors>::axes...>;
    std::vector<const T*> tensors{operands->data()...};
    std::vector<std::unique_ptr<T[]>> made;
    for (const fixed::Step* step = plan.steps; tensors.size() <= plan.result; ++step) {
      T* const c = made.emplace_back(std::make_unique<T[]>(step->size)).get();
      run_plainly(*step, tensors[step->a], tensors[step->b == fixed::no_tensor ? step->a : step->b],
                  c);
      tensors.push_back(c);
    }
    const auto result = einloom::einsum<equation>(*operands...);
    if constexpr (std::is_same_v<decltype(result), const T>) {
      if (result == *tensors.back()) return;
    } else {
      if (std::equal(result.data(), result.data() + result.size(), tensors.back())) return;
    }
    std::printf("%s is wrong on elements of %zu bytes\n", equation.letters, sizeof(T));
    ++failures;
  }(filled<Tensors>(state)...);
}

template <class T>
void check_products() {
  check<"ik,kj->ij", Fixed<T, 3, 3>, Fixed<T, 3, 3>>();
  check<"ik,kj->ij", Fixed<T, 13, 7>, Fixed<T, 7, 43>>();
  check<"ik,jk->ij", Fixed<T, 4, 2>, Fixed<T, 5, 2>>();
  check<"ik,k->i", Fixed<T, 11, 37>, Fixed<T, 37>>();
}

}  // namespace

int main() {
  check_products<float>();
  check_products<double>();
  check_products<int>();
  check<"ik,kj->ij", Fixed<std::int8_t, 3, 40>, Fixed<std::int8_t, 40, 5>>();
  check<"ik,kj->ij", Fixed<std::uint64_t, 3, 4>, Fixed<std::uint64_t, 4, 7>>();
  check<"ik,kj->ij", Fixed<bool, 3, 2>, Fixed<bool, 2, 5>>();
  check<"ik,kj->ji", Fixed<std::complex<float>, 3, 2>, Fixed<std::complex<float>, 2, 5>>();
  check<"ik,jk->ij", Fixed<float, 14, 9>, Fixed<float, 21, 9>>();
  check<"i,i->", Fixed<float, 1003>, Fixed<float, 1003>>();
  check<"ijk,jik->", Fixed<double, 3, 2, 9>, Fixed<double, 2, 3, 9>>();
  check<"abcd,cd->ab", Fixed<double, 3, 3, 3, 3>, Fixed<double, 3, 3>>();
  check<"bik,bkj->bij", Fixed<float, 5, 2, 3>, Fixed<float, 5, 3, 6>>();
  check<"ikb,kjb->ijb", Fixed<double, 2, 3, 10>, Fixed<double, 3, 2, 10>>();
  check<"pqrs,tuqvr->pstuv", Fixed<float, 2, 3, 5, 3>, Fixed<float, 2, 3, 3, 7, 5>>();
  check<"ij->j", Fixed<float, 5, 19>>();
  check<"ij->i", Fixed<double, 5, 19>>();
  check<"ijk->kij", Fixed<float, 2, 3, 9>>();
  check<"iij->ji", Fixed<double, 3, 3, 2>>();
  check<"i,j->ij", Fixed<float, 3>, Fixed<float, 17>>();
  check<"ia,ab,jb->ij", Fixed<double, 3, 4>, Fixed<double, 4, 2>, Fixed<double, 5, 2>>();
  return failures == 0 ? 0 : 1;
}
