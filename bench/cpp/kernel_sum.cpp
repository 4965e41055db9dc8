// The README's kernel: a sum of Gaussians at each of 3,000 points in four dimensions.
#include <einloom/einloom.hpp>
#include <einloom/views.hpp>

#include "race.hpp"

namespace {

using race::Array;

constexpr int points = 3000, dimensions = 4;

struct Problem {
  Array<> x = race::random(points * dimensions, 2);  // [i,d]
  Array<> y = race::random(points * dimensions, 2);  // [j,d]
  Array<> w = race::random(points);                  // [j]
};

/// As most people write it. `./dev bench formulas` has a loop that is tuned, with -ffast-math.
race::Result with_loops(const Problem& problem) {
  Array<> p(points);
  return race::measure(p, [&] {
#pragma omp parallel for
    for (int i = 0; i < points; ++i) {
      double sum = 0;
      for (int j = 0; j < points; ++j) {
        double square = 0;
        for (int d = 0; d < dimensions; ++d) {
          const double gap = problem.x[i * dimensions + d] - problem.y[j * dimensions + d];
          square += gap * gap;
        }
        sum += std::exp(-0.25 * square) * problem.w[j];
      }
      p[i] = sum;
    }
  });
}

race::Result with_einloom(const Problem& problem) {
  const einloom::View x = einloom::view(problem.x, {points, dimensions});
  const einloom::View y = einloom::view(problem.y, {points, dimensions});
  const einloom::View w = einloom::view(problem.w);
  const einloom::Program program("p[i] = exp(-0.25 * sum[d]((x[i,d] - y[j,d])**2)) * w[j]",
                                 {{"x", x.layout()}, {"y", y.layout()}, {"w", w.layout()}});
  Array<> p(points);
  return race::measure(p, [&] { program.run({x, y, w}, {einloom::mutable_view(p)}); });
}

}  // namespace

int main(int argc, char** argv) {
  return race::run(argc, argv,
                   {{"gaussians/loops", [] { return with_loops({}); }},
                    {"gaussians/einloom", [] { return with_einloom({}); }}});
}
