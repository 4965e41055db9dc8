// Multi-head attention, planned once and run on a stream of batches.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>
#include <einloom/views.hpp>
#include <random>

namespace {

constexpr int batch = 2;
constexpr int tokens = 48;
constexpr int heads = 4;
constexpr int dim = 32;

const einloom::Equation score =
    einloom::named("batch query head dim, batch key head dim -> batch head query key");
const einloom::Equation mix =
    einloom::named("batch head query key, batch key head dim -> batch query head dim");

void softmax_rows(einloom::Tensor& scores) {
  for (std::int64_t start = 0; start < scores.size(); start += tokens) {
    const std::span<float> row(scores.data<float>() + start, tokens);
    const float largest = *std::ranges::max_element(row);
    float total = 0;
    for (float& value : row) total += value = std::exp(value - largest);
    for (float& value : row) value /= total;
  }
}

}  // namespace

int main() {
  // Queries, keys and values lie side by side, as one projection writes them. Strides pick each.
  std::vector<float> projected(batch * tokens * 3 * heads * dim);
  const auto part = [&](int index) {
    constexpr int token = 3 * heads * dim;
    return einloom::View(&projected[index * heads * dim], {batch, tokens, heads, dim},
                         {tokens * token, token, dim, 1});
  };
  const einloom::View queries = part(0);
  const einloom::View keys = part(1);
  const einloom::View values = part(2);
  const einloom::RunOptions scaled{.alpha = 1 / std::sqrt(dim)};

  const einloom::Plan score_plan(score, {queries.layout(), keys.layout()});
  const einloom::Plan mix_plan(mix, {score_plan.output_layout(), values.layout()});
  einloom::Tensor weights(score_plan.output_layout());
  std::vector<float> attended(batch * tokens * heads * dim);
  const einloom::MutableView out = einloom::mutable_view(attended, {batch, tokens, heads, dim});

  std::minstd_rand random;
  std::normal_distribution<float> normal;
  bool agree = true;
  for (int step = 0; step < 3; ++step) {
    std::ranges::generate(projected, [&] { return normal(random); });
    score_plan.run({queries, keys}, weights, scaled);
    softmax_rows(weights);
    mix_plan.run({weights, values}, out);

    einloom::Tensor naive = einloom::reference::einsum(score, {queries, keys}, {}, scaled);
    softmax_rows(naive);
    const einloom::Tensor expected = einloom::reference::einsum(mix, naive, values);
    agree &= std::equal(attended.begin(), attended.end(), expected.data<float>(),
                        [](float x, float y) { return std::abs(x - y) < 1e-4; });
  }
  std::printf("Three batches %s the reference engine.\n", agree ? "agree with" : "DIFFER from");
  return agree ? 0 : 1;
}
