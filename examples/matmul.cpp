// Multiplies two matrices on both engines, and fails unless both give the known product.

#include <algorithm>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>
#include <iostream>
#include <vector>

int main() {
  const std::vector<float> left{1, 2, 3, 4, 5, 6};
  const std::vector<float> right{1, 0, 0, 1, 1, 1};
  const std::vector<float> product{4, 5, 10, 11};
  const einloom::View a(left.data(), {2, 3});
  const einloom::View b(right.data(), {3, 2});

  const einloom::Tensor fast = einloom::einsum("ik,kj->ij", a, b);
  const einloom::Tensor naive = einloom::reference::einsum("ik,kj->ij", a, b);

  const bool agree = std::equal(product.begin(), product.end(), fast.data<float>()) &&
                     std::equal(product.begin(), product.end(), naive.data<float>());
  std::cout << "einloom " << einloom::version() << " on " << einloom::isa() << ": "
            << (agree ? "both engines give the product" : "a product is wrong") << '\n';
  return agree ? 0 : 1;
}
