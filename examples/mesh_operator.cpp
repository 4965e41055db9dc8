// A diffusion operator on quadratic bricks, applied with no matrix: by plain loops, and as one
// einloom program. docs/tutorial-cpp.md walks through this file. It fails if the two disagree.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/views.hpp>
#include <iostream>
#include <random>
#include <vector>

namespace {

using Vector = std::vector<double>;

constexpr int side = 24, elements = side * side * side;
constexpr int row = 2 * side + 1, nodes = row * row * row;
constexpr int basis = 27, points = 27;  // An element's nodes, and its quadrature points.

Vector random_numbers(int count) {
  std::mt19937 generator(count);
  std::uniform_real_distribution<double> number(-1, 1);
  Vector numbers(count);
  std::ranges::generate(numbers, [&] { return number(generator); });
  return numbers;
}

/// A cube of bricks. Random numbers stand in for the shape functions and the geometry.
struct Mesh {
  std::vector<int> conn;                                  // [e,a]: each element's nodes
  Vector grad = random_numbers(points * 3 * basis);       // [q,k,a]: the shape functions' gradients
  Vector metric = random_numbers(elements * points * 9);  // [e,q,k,l]: geometry times weight

  Mesh() {
    for (int e = 0; e < elements; ++e) {
      const int first = 2 * ((e / side / side * row + e / side % side) * row + e % side);
      for (int a = 0; a < basis; ++a)
        conn.push_back(first + (a / 9 * row + a / 3 % 3) * row + a % 3);
    }
  }
};

void with_loops(const Mesh& mesh, const Vector& u, Vector& r) {
  std::ranges::fill(r, 0.0);
  for (int e = 0; e < elements; ++e) {
    double local[basis], force[basis] = {};
    for (int b = 0; b < basis; ++b) local[b] = u[mesh.conn[e * basis + b]];
    for (int q = 0; q < points; ++q) {
      double slope[3] = {}, flux[3] = {};
      for (int l = 0; l < 3; ++l)
        for (int b = 0; b < basis; ++b) slope[l] += mesh.grad[(q * 3 + l) * basis + b] * local[b];
      for (int k = 0; k < 3; ++k)
        for (int l = 0; l < 3; ++l)
          flux[k] += mesh.metric[((e * points + q) * 3 + k) * 3 + l] * slope[l];
      for (int k = 0; k < 3; ++k)
        for (int a = 0; a < basis; ++a) force[a] += mesh.grad[(q * 3 + k) * basis + a] * flux[k];
    }
    for (int a = 0; a < basis; ++a) r[mesh.conn[e * basis + a]] += force[a];
  }
}

constexpr const char* diffusion = R"(
  slope[e,q,l]  = grad[q,l,b] * u[conn[e,b]]
  flux[e,q,k]   = metric[e,q,k,l] * slope[e,q,l]
  r[conn[e,a]] += grad[q,k,a] * flux[e,q,k]
)";

einloom::Program plan_diffusion(const Mesh& mesh) {
  const Vector zeros(nodes);
  const einloom::View field = einloom::view(zeros);
  const einloom::View conn = einloom::view(mesh.conn, {elements, basis});
  const einloom::View grad = einloom::view(mesh.grad, {points, 3, basis});
  const einloom::View metric = einloom::view(mesh.metric, {elements, points, 3, 3});

  const einloom::Program program(diffusion, {{"u", field.layout()},
                                             {"r", field.layout()},
                                             {"conn", conn.layout()},
                                             {"grad", grad.layout()},
                                             {"metric", metric.layout()}});
  return program.bind({{"r", field}, {"conn", conn}, {"grad", grad}, {"metric", metric}});
}

template <class Work>
double least_milliseconds(const Work& work) {
  std::chrono::duration<double, std::milli> least = std::chrono::hours(1);
  for (int round = 0; round < 20; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

}  // namespace

int main() {
  const Mesh mesh;
  const Vector u = random_numbers(nodes);
  Vector expected(nodes), r(nodes);
  with_loops(mesh, u, expected);

  const einloom::Program apply = plan_diffusion(mesh);
  apply.run({{"u", einloom::view(u)}}, {{"r", einloom::mutable_view(r)}});
  std::cout << apply.explain() << std::endl;

  const auto is_close = [](double ours, double theirs) { return std::abs(ours - theirs) < 1e-10; };
  if (!std::ranges::equal(r, expected, is_close)) {
    std::puts("The results differ.");
    return 1;
  }

  const double before = least_milliseconds([&] { with_loops(mesh, u, expected); });
  std::printf("Loops: %.1f ms\n", before);
  for (const int threads : {1, 0}) {
    const double after = least_milliseconds(
        [&] { apply.run({einloom::view(u)}, {einloom::mutable_view(r)}, {.threads = threads}); });
    std::printf("einloom on %s: %.1f ms, %.1f times as fast\n",
                threads == 1 ? "one thread" : "all threads", after, before / after);
  }
}
