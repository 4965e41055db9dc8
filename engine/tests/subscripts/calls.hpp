#pragma once

// Programs with index arrays, and data for them.

#include <algorithm>
#include <einloom/einloom.hpp>
#include <einloom/executor.hpp>
#include <random>

#include "../support.hpp"

namespace einloom::testing {

enum class Spread : std::uint8_t { sorted, banded, uniform, crowded };

inline Tensor indices(const Dims& shape, std::int32_t places, Spread spread, unsigned seed = 1) {
  Tensor tensor(DType::int32, shape);
  std::minstd_rand random(seed);
  auto* const data = tensor.data<std::int32_t>();
  const std::int64_t count = tensor.size();
  for (std::int64_t entry = 0; entry < count; ++entry) {
    const std::int64_t along = entry * places / count;
    const auto lot = static_cast<std::int64_t>(random());
    const std::int64_t place = spread == Spread::sorted    ? along
                               : spread == Spread::banded  ? along + lot % 41 - 20
                               : spread == Spread::crowded ? lot % 3 * (places / 3)
                                                           : lot % places;
    data[entry] = static_cast<std::int32_t>(std::clamp<std::int64_t>(place, 0, places - 1));
  }
  return tensor;
}

/// In float32, and such that sums in another order have other bits.
inline Tensor fractions(const Dims& shape, unsigned seed = 1) {
  Tensor tensor(DType::float32, shape);
  std::minstd_rand random(seed);
  std::generate_n(tensor.data<float>(), tensor.size(),
                  [&] { return static_cast<float>(random() % 20'001) / 10'000 - 1; });
  return tensor;
}

/// A text with its inputs. One of them is the index array `k`, and the output is `y`.
struct IndexedCall {
  std::string text;
  std::map<std::string, Tensor> tensors;

  std::map<std::string, View> views() const {
    std::map<std::string, View> all;
    for (const auto& [name, tensor] : tensors) all.emplace(name, tensor);
    return all;
  }

  Program program(const ProgramOptions& options = {}) const {
    std::map<std::string, Layout> layouts;
    for (const auto& [name, tensor] : tensors) layouts.emplace(name, tensor.layout());
    return {text, layouts, options};
  }
};

inline constexpr int indexed_call_count = 9;

/// One of each way to follow an index array, with enough work for threads.
inline IndexedCall indexed_call(int number, Spread spread) {
  constexpr std::int32_t places = 3000;
  IndexedCall call;
  const auto is = [&](const char* text, const Dims& shape, std::int32_t count,
                      std::initializer_list<std::pair<const char*, Dims>> others) {
    call.text = text;
    call.tensors.emplace("k", indices(shape, count, spread));
    for (const auto& [name, own] : others)
      call.tensors.emplace(name, fractions(own, static_cast<unsigned>(call.tensors.size())));
    return std::move(call);
  };
  switch (number) {
    case 0:
      return is("y[n] = x[k[n]]", {400'000}, places, {{"x", {places}}});
    case 1:
      return is("y[k[n]] += x[n]", {400'000}, places, {{"y", {places}}, {"x", {400'000}}});
    case 2:
      return is("y[k[0,n], f] += v[n] * x[k[1,n], f]", {2, 40'000}, places,
                {{"y", {places, 37}}, {"v", {40'000}}, {"x", {places, 37}}});
    case 3:
      return is("y[n] = x[k[n,0], f] * x[k[n,1], f]", {40'000, 2}, places, {{"x", {places, 37}}});
    case 4:
      return is("y[k[e,a], i] += m[e,a,i,b,j] * u[k[e,b], j]", {6000, 4}, places,
                {{"y", {places, 3}}, {"m", {6000, 4, 3, 4, 3}}, {"u", {places, 3}}});
    case 5:
      return is("y[t,f] = x[t,d] * w[k[t],d,f]", {2000}, 7,
                {{"x", {2000, 48}}, {"w", {7, 48, 40}}});
    case 6:
      return is("y[k[t],d,f] += x[t,d] * z[t,f]", {2000}, 7,
                {{"y", {7, 48, 40}}, {"x", {2000, 48}}, {"z", {2000, 40}}});
    case 7:
      return is("y[k[n,1], g] += abs(x[k[n,0], f]) * w[f,g]", {20'000, 2}, places,
                {{"y", {places, 24}}, {"x", {places, 16}}, {"w", {16, 24}}});
    default:
      return is("y[k[k[n]] + s] += x[n] * w[s]", {200'000}, places,
                {{"y", {places + 2}}, {"x", {200'000}}, {"w", {3}}});
  }
}

/// Claims some threads, and makes their calls one by one, the last first.
class SerialExecutor : public Executor {
 public:
  explicit SerialExecutor(int threads) : threads_(threads) {}

  int threads() const override { return threads_; }

  void run(int count, const std::function<void(int)>& work) override {
    before_region();
    while (count-- > 0) work(count);
  }

  std::function<void()> before_region = [] {};

 private:
  int threads_;
};

}  // namespace einloom::testing
