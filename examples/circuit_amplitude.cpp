// The amplitude <0...0|C|0...0> of a random circuit on a grid of qubits, as a tensor network under
// a memory limit. A plain state vector checks it.

#include <array>
#include <complex>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/views.hpp>
#include <numeric>
#include <random>

namespace {

using Complex = std::complex<double>;

constexpr int side = 4;
constexpr int qubits = side * side;
constexpr int layers = 12;

struct Gate {
  int first;
  int second;
  std::array<Complex, 16> matrix;  ///< Indexed by both new bits, then both old bits.
};

/// A reflection about a random direction, which is unitary.
Gate random_gate(int first, int second, std::minstd_rand& random) {
  std::normal_distribution<double> normal;
  std::array<Complex, 4> direction;
  double length = 0;
  for (Complex& part : direction) length += std::norm(part = {normal(random), normal(random)});
  Gate gate{first, second, {}};
  for (int index = 0; index < 16; ++index) {
    gate.matrix[index] = (index / 4 == index % 4 ? 1.0 : 0.0) -
                         2.0 * direction[index / 4] * std::conj(direction[index % 4]) / length;
  }
  return gate;
}

/// Layers join neighbours along the rows and along the columns in turn.
std::vector<Gate> random_circuit() {
  std::minstd_rand random;
  std::vector<Gate> gates;
  for (int layer = 0; layer < layers; ++layer) {
    const int distance = layer % 2 == 0 ? 1 : side;
    for (int qubit = 0; qubit < qubits; ++qubit) {
      const int place = qubit / distance % side;
      if (place % 2 == layer / 2 % 2 && place + 1 < side) {
        gates.push_back(random_gate(qubit, qubit + distance, random));
      }
    }
  }
  return gates;
}

Complex by_state_vector(const std::vector<Gate>& gates) {
  std::vector<Complex> state(1 << qubits);
  state[0] = 1;
  for (const auto& [first, second, matrix] : gates) {
    const std::array bits{0, 1 << second, 1 << first, 1 << first | 1 << second};
    for (int rest = 0; rest < 1 << qubits; ++rest) {
      if ((rest & bits[3]) != 0) continue;
      std::array<Complex, 4> mixed{};
      for (int index = 0; index < 16; ++index) {
        mixed[index / 4] += matrix[index] * state[rest | bits[index % 4]];
      }
      for (int index = 0; index < 4; ++index) state[rest | bits[index]] = mixed[index];
    }
  }
  return state[0];
}

}  // namespace

int main() {
  const std::vector<Gate> gates = random_circuit();
  std::vector<einloom::Equation::Labels> labels;
  std::vector<einloom::View> operands;
  std::vector<einloom::Layout> layouts;
  const auto add = [&](const einloom::View& operand, einloom::Equation::Labels its_labels) {
    operands.push_back(operand);
    layouts.push_back(operand.layout());
    labels.push_back(std::move(its_labels));
  };

  // Each stretch of a qubit's wire, from one gate to the next, has a label.
  std::array<std::int64_t, qubits> wires{};
  std::iota(wires.begin(), wires.end(), 0);
  std::int64_t next = qubits;
  const std::array<Complex, 2> zero{1, 0};
  for (const std::int64_t wire : wires) add(einloom::view(zero), {wire});
  for (const auto& [first, second, matrix] : gates) {
    add(einloom::view(matrix, {2, 2, 2, 2}), {next, next + 1, wires[first], wires[second]});
    wires[first] = next++;
    wires[second] = next++;
  }
  for (const std::int64_t wire : wires) add(einloom::view(zero), {wire});

  const einloom::Equation network = einloom::Equation::from_labels(labels, {});
  const std::size_t unlimited = einloom::Plan(network, layouts).workspace_bytes();
  const std::size_t limit = 256 << 10;
  const einloom::Plan plan(network, layouts, {.memory_limit = limit});
  const Complex amplitude = *plan.run(operands).data<Complex>();

  const Complex expected = by_state_vector(gates);
  const bool agree = std::abs(amplitude - expected) < 1e-9 * std::abs(expected);
  std::printf("%zu tensors need %zu bytes of workspace, and %zu under a limit of %zu.\n",
              operands.size(), unlimited, plan.workspace_bytes(), limit);
  std::printf("The amplitude %.6g%+.6gi %s the state vector's.\n", amplitude.real(),
              amplitude.imag(), agree ? "agrees with" : "DIFFERS from");
  return agree && plan.workspace_bytes() <= limit ? 0 : 1;
}
