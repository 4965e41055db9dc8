// Nothing the size of all edges or all elements is stored.

#include <einloom/einloom.hpp>

#include "../support.hpp"

using namespace einloom;

namespace {

Layout floats(const Dims& shape) { return {DType::float32, shape}; }

/// `stored` is the number of elements that a gather into a copy would take.
void check_workspace(const Program& program, std::size_t stored) {
  INFO(program.explain());
  CHECK(program.workspace_bytes() < stored * sizeof(float) / 8);
}

}  // namespace

TEST_CASE("a graph layer stores no row for each edge", "[workspace]") {
  constexpr std::int64_t nodes = 20'000;
  constexpr std::int64_t edges = 4'000'000;
  constexpr std::int64_t features = 64;
  const std::string message =
      GENERATE("v[e] * x[edge[0,e], g] * w[g,g]", "v[e] * x[edge[0,e], f] * w[f,g]",
               "v[e] * tanh(x[edge[0,e], f] - x[edge[1,e], f]) * w[f,g]");
  const Program layer("y[edge[1,e], g] += " + message, {{"y", floats({nodes, features})},
                                                        {"edge", {DType::int32, {2, edges}}},
                                                        {"v", floats({edges})},
                                                        {"x", floats({nodes, features})},
                                                        {"w", floats({features, features})}});
  check_workspace(layer, edges * features);
  check_workspace(layer.gradient("y", {"x", "w"}), edges * features);
}

TEST_CASE("a finite-element residual stores no values for each element", "[workspace]") {
  constexpr std::int64_t nodes = 100'000;
  constexpr std::int64_t cells = 2'000'000;
  std::map<std::string, Layout> inputs{{"r", floats({nodes, 3})},
                                       {"conn", {DType::int32, {cells, 8}}},
                                       {"u", floats({nodes, 3})},
                                       {"k", floats({cells, 8, 3, 8, 3})}};
  check_workspace({"r[conn[e,a], i] += k[e,a,i,b,j] * u[conn[e,b], j]", inputs}, cells * 8 * 3);

  inputs.erase("k");
  inputs.insert({{"slope", floats({8, 8, 3})}, {"weight", floats({cells, 8})}});
  const char* staged = R"(
      grad[e,q,i,j]    = u[conn[e,a], i] * slope[q,a,j]
      stress[e,q,i,j]  = weight[e,q] * (grad[e,q,i,j] + grad[e,q,j,i])
      r[conn[e,a], i] += stress[e,q,i,j] * slope[q,a,j])";
  check_workspace({staged, inputs}, cells * 8 * 3);
}

TEST_CASE("a convolution stores no windows, and experts no matrix for each token", "[workspace]") {
  const Layout image = floats({16, 130, 130, 64});
  check_workspace({"o[n,x,y,k] = image[n, x + r, y + s, c] * w[r,s,c,k]",
                   {{"image", image}, {"w", floats({3, 3, 64, 64})}}},
                  image.size());
  constexpr std::int64_t tokens = 8192;
  check_workspace({"y[t,f] = x[t,d] * w[route[t],d,f]",
                   {{"x", floats({tokens, 256})},
                    {"w", floats({8, 256, 256})},
                    {"route", {DType::int32, {tokens}}}}},
                  tokens * 256 * 16);
}
