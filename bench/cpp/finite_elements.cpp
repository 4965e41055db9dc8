// The residual of a neo-Hookean solid on 64,000 trilinear bricks, with eight points in each:
//   f[e,q,i,j] = delta[i,j] + u[conn[e,a],i] * shape[q,a,k] * inverse[e,q,k,j]
//   p = mu * (f - f^-T) + lambda * log(det f) * f^-T
//   r[conn[e,a],i] += weight[e,q] * p[e,q,i,j] * inverse[e,q,k,j] * shape[q,a,k]
#include <einloom/einloom.hpp>
#include <einloom/views.hpp>

#include "race.hpp"

namespace {

using race::Array;

constexpr int side = 40, layer = side * side, elements = side * layer;
constexpr int nodes = (side + 1) * (side + 1) * (side + 1);
constexpr double mu = 0.8, lambda = 1.2;

struct Problem {
  Array<int> conn = Array<int>(elements * 8);                // [e,a]
  Array<> shape = Array<>(8 * 8 * 3);                        // [q,a,k]: gradients on the unit brick
  Array<> inverse = race::random(elements * 8 * 9, 0.1);     // [e,q,k,j]: of the Jacobian
  Array<> weight = race::random(elements * 8, 0.01, 0.125);  // [e,q]
  Array<> u = race::random(nodes * 3, 0.05);                 // [node,i]

  Problem() {
    for (int e = 0; e < elements; ++e)
      for (int a = 0; a < 8; ++a) {
        const int x = e % side + a % 2, y = e / side % side + a / 2 % 2, z = e / layer + a / 4;
        conn[e * 8 + a] = (z * (side + 1) + y) * (side + 1) + x;
      }
    for (int point = 0; point < elements * 8; ++point)
      for (int k = 0; k < 3; ++k) inverse[point * 9 + k * 4] += 1;
    for (int q = 0; q < 8; ++q)
      for (int a = 0; a < 8; ++a)
        for (int k = 0; k < 3; ++k) {
          double value = a >> k & 1 ? 1 : -1;
          for (int other : {(k + 1) % 3, (k + 2) % 3})
            value *= 0.5 + ((a ^ q) >> other & 1 ? -0.5 : 0.5) / std::sqrt(3.0);
          shape[(q * 8 + a) * 3 + k] = value;
        }
  }
};

/// Clears `r`, and calls `add(first element)` for each layer: the even ones and then the odd, so
/// that no two threads add to one node.
void assemble(Array<>& r, const auto& add) {
#pragma omp parallel
  {
#pragma omp for
    for (int n = 0; n < nodes * 3; ++n) r[n] = 0;
    for (int colour = 0; colour < 2; ++colour) {
#pragma omp for
      for (int z = colour; z < side; z += 2) add(z * layer);
    }
  }
}

/// The material law, for a vector of points at once. It overwrites `f` with `p`.
using Lanes = race::Doubles;
constexpr int lanes = sizeof(Lanes) / sizeof(double);

inline void stress(Lanes (&f)[3][3]) {
  Lanes cofactor[3][3];
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      const int k = (i + 1) % 3, l = (i + 2) % 3, m = (j + 1) % 3, n = (j + 2) % 3;
      cofactor[i][j] = f[k][m] * f[l][n] - f[k][n] * f[l][m];
    }
  const Lanes det = f[0][0] * cofactor[0][0] + f[0][1] * cofactor[0][1] + f[0][2] * cofactor[0][2];
  Lanes logs = det;
#pragma omp simd simdlen(lanes)
  for (int l = 0; l < lanes; ++l) logs[l] = log(det[l]);
  const Lanes scale = (lambda * logs - mu) / det;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) f[i][j] = mu * f[i][j] + scale * cofactor[i][j];
}

// Baseline: one pass, with an element in each lane of a vector.

struct Geometry {
  Lanes inverse[3][3], weight;
};

void add_elements(const Problem& problem, int first, const Geometry* points, double* r) {
  const int* conn = &problem.conn[first * 8];
  Lanes u[8][3], force[8][3] = {};
  for (int l = 0; l < lanes; ++l)
    for (int a = 0; a < 8; ++a)
      for (int i = 0; i < 3; ++i) u[a][i][l] = problem.u[conn[l * 8 + a] * 3 + i];
  for (int q = 0; q < 8; ++q) {
    const double* shape = &problem.shape[q * 24];
    const auto& [inverse, weight] = points[q];
    Lanes h[3][3] = {}, f[3][3] = {}, g[3][3] = {};
    for (int a = 0; a < 8; ++a)
      for (int i = 0; i < 3; ++i)
        for (int k = 0; k < 3; ++k) h[i][k] += u[a][i] * shape[a * 3 + k];
    for (int i = 0; i < 3; ++i) {
      f[i][i] += 1;
      for (int k = 0; k < 3; ++k)
        for (int j = 0; j < 3; ++j) f[i][j] += h[i][k] * inverse[k][j];
    }
    stress(f);
    for (int i = 0; i < 3; ++i)
      for (int k = 0; k < 3; ++k) {
        for (int j = 0; j < 3; ++j) g[i][k] += f[i][j] * inverse[k][j];
        g[i][k] *= weight;
      }
    for (int a = 0; a < 8; ++a)
      for (int i = 0; i < 3; ++i)
        for (int k = 0; k < 3; ++k) force[a][i] += g[i][k] * shape[a * 3 + k];
  }
  for (int l = 0; l < lanes; ++l)
    for (int a = 0; a < 8; ++a)
      for (int i = 0; i < 3; ++i) r[conn[l * 8 + a] * 3 + i] += force[a][i][l];
}

race::Result with_loops(const Problem& problem) {
  std::vector<Geometry> geometry(elements / lanes * 8);
  for (int e = 0; e < elements; ++e)
    for (int q = 0; q < 8; ++q) {
      Geometry& point = geometry[e / lanes * 8 + q];
      point.weight[e % lanes] = problem.weight[e * 8 + q];
      for (int n = 0; n < 9; ++n)
        point.inverse[n / 3][n % 3][e % lanes] = problem.inverse[(e * 8 + q) * 9 + n];
    }
  Array<> r(nodes * 3);
  return race::measure(r, [&] {
    assemble(r, [&](int first) {
      for (int e = first; e < first + layer; e += lanes)
        add_elements(problem, e, &geometry[e / lanes * 8], r.data());
    });
  });
}

// einloom: one program, with all but the displacement bound. `next` and `last` are the two other
// axes in cyclic order.

constexpr const char* residual = R"(
  f[e,q,i,j]        = delta[i,j] + u[conn[e,a],i] * shape[q,a,k] * inverse[e,q,k,j]
  cofactor[e,q,i,j] = f[e,q,next[i],next[j]] * f[e,q,last[i],last[j]]
                    - f[e,q,next[i],last[j]] * f[e,q,last[i],next[j]]
  det[e,q]          = f[e,q,0,j] * cofactor[e,q,0,j]
  scale[e,q]        = (lambda[] * log(det[e,q]) - mu[]) / det[e,q]
  p[e,q,i,j]        = mu[] * f[e,q,i,j] + scale[e,q] * cofactor[e,q,i,j]
  r[conn[e,a],i]   += weight[e,q] * p[e,q,i,j] * inverse[e,q,k,j] * shape[q,a,k]
)";

race::Result with_einloom(const Problem& problem) {
  using einloom::view;
  const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  const int next[] = {1, 2, 0}, last[] = {2, 0, 1};
  Array<> r(nodes * 3);
  const einloom::MutableView result = einloom::mutable_view(r, {nodes, 3});
  const einloom::View u = view(problem.u, {nodes, 3});
  const std::map<std::string, einloom::View> constants{
      {"conn", view(problem.conn, {elements, 8})},
      {"shape", view(problem.shape, {8, 8, 3})},
      {"inverse", view(problem.inverse, {elements, 8, 3, 3})},
      {"weight", view(problem.weight, {elements, 8})},
      {"delta", view(identity, {3, 3})},
      {"next", view(next)},
      {"last", view(last)},
      {"mu", einloom::View(&mu, {})},
      {"lambda", einloom::View(&lambda, {})},
      {"r", result}};  // Binding copies it, so each run adds to zeros.
  std::map<std::string, einloom::Layout> layouts{{"u", u.layout()}};
  for (const auto& [name, constant] : constants) layouts.emplace(name, constant.layout());
  const einloom::Program program = einloom::Program(residual, layouts).bind(constants);
  return race::measure(r, [&] { program.run({{"u", u}}, {{"r", result}}); });
}

}  // namespace

int main(int argc, char** argv) {
  return race::run(argc, argv,
                   {{"bricks/loops", [] { return with_loops({}); }},
                    {"bricks/einloom", [] { return with_einloom({}); }}});
}
