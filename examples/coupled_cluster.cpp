// Three terms of the coupled-cluster doubles residual, added up in place with alpha and beta:
//
//   r[ijab] = v[ijab] + 1/2 w[abef] t[ijef] + 1/4 v[mnef] t[ijef] t[mnab]
//
// i, j, m and n are occupied orbitals; a, b, e and f are virtual ones.

#include <cmath>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/views.hpp>
#include <random>

namespace {

constexpr int occupied = 4;
constexpr int virtuals = 12;
constexpr int occupied_pairs = occupied * occupied;
constexpr int virtual_pairs = virtuals * virtuals;

std::vector<double> random_values(int count, unsigned seed) {
  std::minstd_rand random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> values(count);
  for (double& value : values) value = uniform(random);
  return values;
}

const std::vector<double> amplitudes = random_values(occupied_pairs * virtual_pairs, 1);
const std::vector<double> exchange = random_values(occupied_pairs * virtual_pairs, 2);
const std::vector<double> ladder = random_values(virtual_pairs * virtual_pairs, 3);

/// One element of the residual, by the formula.
double by_loops(int ij, int ab) {
  double sum = exchange[ij * virtual_pairs + ab];
  for (int ef = 0; ef < virtual_pairs; ++ef) {
    double dressed = 0.5 * ladder[ab * virtual_pairs + ef];
    for (int mn = 0; mn < occupied_pairs; ++mn) {
      dressed += 0.25 * exchange[mn * virtual_pairs + ef] * amplitudes[mn * virtual_pairs + ab];
    }
    sum += dressed * amplitudes[ij * virtual_pairs + ef];
  }
  return sum;
}

}  // namespace

int main() {
  const einloom::Dims doubles{occupied, occupied, virtuals, virtuals};
  const einloom::View t = einloom::view(amplitudes, doubles);
  const einloom::View v = einloom::view(exchange, doubles);
  const einloom::View w = einloom::view(ladder, {virtuals, virtuals, virtuals, virtuals});

  einloom::Tensor r = einloom::einsum("ijab->ijab", v);
  einloom::einsum_into("abef,ijef->ijab", {w, t}, r, {}, {.alpha = 0.5, .beta = 1});
  einloom::einsum_into("mnef,ijef,mnab->ijab", {v, t, t}, r, {}, {.alpha = 0.25, .beta = 1});

  bool agree = true;
  for (int index = 0; index < r.size(); ++index) {
    const double expected = by_loops(index / virtual_pairs, index % virtual_pairs);
    agree &= std::abs(r.data<double>()[index] - expected) < 1e-10;
  }
  std::printf("The residual %s plain loops.\n", agree ? "agrees with" : "DIFFERS from");
  return agree ? 0 : 1;
}
