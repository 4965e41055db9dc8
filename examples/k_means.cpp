// k-means, with a whole iteration as one program. The distances from every point to every centre
// never exist at once.

#include <array>
#include <cmath>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/views.hpp>
#include <numeric>
#include <random>

namespace {

constexpr std::int64_t points = 20'000;
constexpr std::int64_t clusters = 8;
constexpr std::int64_t axes = 3;

constexpr const char* iteration = R"(
  distance[n,c] = sum[d]((x[n,d] - centre[c,d])**2)
  nearest[n]    = argmin[c](distance[n,c])
  member[n,c]   = nearest[n] == number[c]
  centre[c,d]   = member[n,c] * x[n,d] / maximum(sum[n](member[n,c]), 1)
  spread[]      = sum[n](min[c](distance[n,c]) / size(n))
)";

/// Cluster `c` lies about the corner of a cube whose coordinates are its bits.
float corner(std::int64_t cluster, std::int64_t axis) {
  return 10 * static_cast<float>((cluster >> axis) & 1);
}

}  // namespace

int main() {
  std::minstd_rand random;
  std::normal_distribution<float> noise(0, 0.5);
  std::vector<float> coordinates(points * axes);
  for (std::int64_t index = 0; index < points * axes; ++index)
    coordinates[index] = corner(index / axes % clusters, index % axes) + noise(random);
  std::vector<float> centres(coordinates.begin(), coordinates.begin() + clusters * axes);
  std::vector<std::int64_t> nearest(points);
  std::array<std::uint8_t, clusters> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  float spread = 0;

  const einloom::View x = einloom::view(coordinates, {points, axes});
  const einloom::MutableView centre = einloom::mutable_view(centres, {clusters, axes});
  const einloom::View number(numbers.data(), {clusters});
  const einloom::Program step(
      iteration, {{"x", x.layout()}, {"centre", centre.layout()}, {"number", number.layout()}},
      {.outputs = {"centre", "nearest", "spread"}});
  for (int round = 0; round < 3; ++round) {
    step.run({{"x", x}, {"centre", centre}, {"number", number}},
             {{"centre", centre},
              {"nearest", einloom::mutable_view(nearest, {points})},
              {"spread", einloom::MutableView(&spread, {})}});
    std::printf("Round %d: the mean squared distance is %.3f.\n", round, spread);
  }

  bool is_right = std::abs(spread - axes * noise.stddev() * noise.stddev()) < 0.05;
  for (std::int64_t point = 0; point < points; ++point)
    is_right &= nearest[point] == point % clusters;
  for (std::int64_t index = 0; index < clusters * axes; ++index)
    is_right &= std::abs(centres[index] - corner(index / axes, index % axes)) < 0.1;
  std::printf("The clusters %s those that the points were drawn from.\n",
              is_right ? "are" : "are NOT");
  return is_right ? 0 : 1;
}
