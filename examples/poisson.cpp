// Poisson's equation, -laplace(u) = f, on the unit square with u = 0 on its edge, by linear
// triangles and conjugate gradients. No matrix is assembled: one program gathers each triangle's
// values, applies its stiffness and scatters the result.

#include <cmath>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/views.hpp>
#include <map>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

namespace {

using einloom::view;
using Vector = std::vector<double>;
using std::numbers::pi;

// Triangle e has the nodes conn[e,a], and edge[e,a] lies opposite its corner a. Its stiffness is
// the products of its edges over four times its area. Boundary nodes get no equation.
constexpr const char* geometry = R"(
  edge[e,a,d]      = x[conn[e,last[a]], d] - x[conn[e,next[a]], d]
  area[e]          = (edge[e,0,0] * edge[e,1,1] - edge[e,0,1] * edge[e,1,0]) / 2
  k[e,a,b]         = inside[conn[e,a]] * edge[e,a,d] * edge[e,b,d] / (4 * area[e])
  load[conn[e,a]] += inside[conn[e,a]] * f[conn[e,a]] * area[e] / 3
)";
constexpr const char* stiffness = "ku[conn[e,a]] += k[e,a,b] * u[conn[e,b]]";

struct Mesh {
  Vector x;               // [node,d]
  Vector inside;          // [node]: 0 on the boundary, and 1 elsewhere
  std::vector<int> conn;  // [e,a], anticlockwise
};

/// Squares that are cut in two, on a grid that is bent so that the triangles differ.
Mesh make_mesh(int side) {
  Mesh mesh;
  for (int row = 0; row <= side; ++row) {
    for (int column = 0; column <= side; ++column) {
      const double x = 1.0 * column / side, y = 1.0 * row / side;
      const double bend = 0.05 * std::sin(2 * pi * x) * std::sin(2 * pi * y);
      mesh.x.insert(mesh.x.end(), {x + bend, y + bend});
      mesh.inside.push_back(row % side != 0 && column % side != 0 ? 1 : 0);
      if (row == side || column == side) continue;
      const int node = row * (side + 1) + column, above = node + side + 1;
      mesh.conn.insert(mesh.conn.end(), {node, node + 1, above + 1, node, above + 1, above});
    }
  }
  return mesh;
}

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector conjugate_gradients(const einloom::Program& apply, Vector residual) {
  Vector u(residual.size()), direction = residual, ku(u.size());
  double square = dot(residual, residual);
  const double goal = 1e-20 * square;
  for (std::size_t step = 0; step < u.size() && square > goal; ++step) {
    apply.run({{"u", view(direction)}}, {{"ku", einloom::mutable_view(ku)}});
    const double length = square / dot(direction, ku), previous = square;
    for (std::size_t node = 0; node < u.size(); ++node) {
      u[node] += length * direction[node];
      residual[node] -= length * ku[node];
    }
    square = dot(residual, residual);
    for (std::size_t node = 0; node < u.size(); ++node)
      direction[node] = residual[node] + square / previous * direction[node];
  }
  return u;
}

/// The root mean square of the error at the nodes, where the solution is sin(pi x) sin(pi y).
double error_on(const Mesh& mesh) {
  const std::int64_t nodes = std::ssize(mesh.inside), triangles = std::ssize(mesh.conn) / 3;
  Vector exact(nodes), f(nodes), load(nodes);
  for (std::int64_t node = 0; node < nodes; ++node) {
    exact[node] = std::sin(pi * mesh.x[2 * node]) * std::sin(pi * mesh.x[2 * node + 1]);
    f[node] = 2 * pi * pi * exact[node];
  }

  const int next[] = {1, 2, 0}, last[] = {2, 0, 1};
  const Vector zeros(nodes);
  Vector matrices(triangles * 9);
  const einloom::View conn = view(mesh.conn, {triangles, 3}), zero = view(zeros);
  const einloom::MutableView k = einloom::mutable_view(matrices, {triangles, 3, 3});
  const std::map<std::string, einloom::View> inputs{{"x", view(mesh.x, {nodes, 2})},
                                                    {"inside", view(mesh.inside)},
                                                    {"conn", conn},
                                                    {"next", view(next)},
                                                    {"last", view(last)},
                                                    {"f", view(f)},
                                                    {"load", zero}};
  std::map<std::string, einloom::Layout> layouts;
  for (const auto& [name, input] : inputs) layouts.emplace(name, input.layout());
  einloom::Program(geometry, layouts)
      .run(inputs, {{"k", k}, {"load", einloom::mutable_view(load)}});

  // A bound index array is checked once. With `ku` bound too, each run adds to zeros.
  const einloom::Program apply(
      stiffness,
      {{"ku", zero.layout()}, {"conn", conn.layout()}, {"k", k.layout()}, {"u", zero.layout()}});
  Vector error = conjugate_gradients(apply.bind({{"ku", zero}, {"conn", conn}, {"k", k}}), load);
  for (std::int64_t node = 0; node < nodes; ++node) error[node] -= exact[node];
  return std::sqrt(dot(error, error) / static_cast<double>(nodes));
}

}  // namespace

int main() {
  double coarser = error_on(make_mesh(16));
  std::printf("16 x 16 squares: the error is %.2e.\n", coarser);
  bool is_right = true;
  for (const int side : {32, 64}) {
    const double error = error_on(make_mesh(side)), order = std::log2(coarser / error);
    std::printf("%d x %d squares: the error is %.2e, of order %.2f.\n", side, side, error, order);
    is_right &= std::abs(order - 2) < 0.1;
    coarser = error;
  }
  std::printf("The error %s with the square of the spacing.\n",
              is_right ? "falls" : "does NOT fall");
  return is_right ? 0 : 1;
}
