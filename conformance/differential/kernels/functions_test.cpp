// Each function of a formula, on every kernel set, against the C library's in long double.

#include <cmath>
#include <einloom/einloom.hpp>
#include <numbers>

#include "catch.hpp"
#include "kernels/dispatch.hpp"
#include "machine/profiles.hpp"
#include "oracle/random.hpp"
#include "plan/program_planner.hpp"
#include "run/ready_program.hpp"

namespace einloom::differential {
namespace {

using Wide = long double;

struct Function {
  const char* text;
  Wide (*exact)(Wide x, Wide y);
};

constexpr Function functions[] = {
    {"exp(x[i])", [](Wide x, Wide) { return std::exp(x); }},
    {"expm1(x[i])", [](Wide x, Wide) { return std::expm1(x); }},
    {"log(x[i])", [](Wide x, Wide) { return std::log(x); }},
    {"log1p(x[i])", [](Wide x, Wide) { return std::log1p(x); }},
    {"sqrt(x[i])", [](Wide x, Wide) { return std::sqrt(x); }},
    {"tanh(x[i])", [](Wide x, Wide) { return std::tanh(x); }},
    {"erf(x[i])", [](Wide x, Wide) { return std::erf(x); }},
    {"sin(x[i])", [](Wide x, Wide) { return std::sin(x); }},
    {"cos(x[i])", [](Wide x, Wide) { return std::cos(x); }},
    {"abs(x[i])", [](Wide x, Wide) { return std::abs(x); }},
    {"x[i]**y[i]", [](Wide x, Wide y) { return std::pow(x, y); }},
    {"x[i]**3", [](Wide x, Wide) { return x * x * x; }},
    {"x[i]**4", [](Wide x, Wide) { return x * x * x * x; }},
    {"x[i]**7", [](Wide x, Wide) { return std::pow(x, Wide{7}); }},
    {"x[i]**-2", [](Wide x, Wide) { return 1 / (x * x); }},
    {"x[i]**1.5", [](Wide x, Wide) { return std::pow(x, Wide{1.5}); }},
};

template <class T>
struct Arguments {
  /// Every pair of special numbers, and then numbers where approximations tend to be worst.
  Arguments() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> special{Limits::quiet_NaN()};
    for (const T size : {T{0}, T{0.5}, T{1}, T{2}, T{3}, Limits::denorm_min(), Limits::min(),
                         Limits::max(), Limits::infinity()})
      special.insert(special.end(), {size, -size});
    for (const T first : special) {
      for (const T second : special) add(first, second);
    }
    oracle::Random random(1);
    const auto scaled = [&](int low, int high) {
      const double digits = random.signed_unit();
      return std::ldexp(digits, static_cast<int>(random.between(low, high)));
    };
    for (int round = 0; round < 2000; ++round) {
      const double power = scaled(-2, 6);
      add(scaled(Limits::min_exponent - Limits::digits, Limits::max_exponent), power / 32);
      add(scaled(-30, 30), power);
      add(scaled(0, 3), power);
      add(scaled(4, 10), std::round(power));
      add(1 + scaled(-Limits::digits, 0), power * 100);
      add(-1 + scaled(-Limits::digits, 0), std::round(power));
      add(std::round(scaled(1, 22)) * std::numbers::pi / 2, power);
      for (const T end : {Limits::max(), Limits::min(), Limits::denorm_min()})
        add(std::log(end) + scaled(-10, 2), power);
    }
  }

  void add(double first, double second) {
    x.push_back(static_cast<T>(first));
    y.push_back(static_cast<T>(second));
  }

  std::vector<T> x;
  std::vector<T> y;
};

/// Of `count` arguments from `first` on, `stride` apart.
template <class T>
std::vector<T> results_of(const Function& function, const detail::KernelSet& kernels,
                          const Arguments<T>& arguments, std::int64_t first, std::int64_t count,
                          std::int64_t stride) {
  const detail::ProgramSource source(detail::parse_program(std::string("r[i] = ") + function.text),
                                     {});
  const Layout layout(View(arguments.x.data(), {1}).dtype(), {count}, {stride});
  std::vector<View> inputs{{&arguments.x[first], layout}, {&arguments.y[first], layout}};
  if (source.inputs.size() == 1) inputs.pop_back();
  const detail::ProgramCall call{
      std::vector(inputs.size(), layout), std::vector<bool>(inputs.size()), {std::nullopt}, {-1}};
  std::vector<T> results(count);
  const std::vector<void*> outs{results.data()};
  const detail::Machine machine = detail::machine_for({}, kernels);
  detail::ReadyProgram(detail::plan_program(source, call, {machine, {}}),
                       std::vector<std::shared_ptr<const Tensor>>(inputs.size()), {})
      .run(inputs, outs, false, {});
  return results;
}

/// NaNs may differ in sign and payload.
template <class T>
bool are_same(T x, T y) {
  return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

/// In units of the last place. Where the function is exact, any error is infinite.
template <class T>
Wide error_of(T found, T x, Wide exact) {
  using Limits = std::numeric_limits<T>;
  if (are_same(found, static_cast<T>(exact))) return 0;
  if (x == 0 || !std::isfinite(x) || std::isnan(found) || exact == 0 || !std::isfinite(exact))
    return Limits::infinity();
  const Wide end = std::ldexp(Wide{1}, Limits::max_exponent);
  const int exponent =
      std::clamp(std::ilogb(exact), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return std::abs(std::clamp<Wide>(found, -end, end) - std::clamp(exact, -end, end)) /
         std::ldexp(Wide{Limits::epsilon()}, exponent);
}

template <class T>
void check_functions() {
  const Arguments<T> arguments;
  const auto count = std::ssize(arguments.x);
  for (const Function& function : functions) {
    std::vector<Wide> exact(count);
    std::ranges::transform(arguments.x, arguments.y, exact.begin(), function.exact);
    for (const detail::KernelSet* kernels : detail::supported_kernel_sets()) {
      CAPTURE(function.text, kernels->name);
      const std::vector<T> found = results_of(function, *kernels, arguments, 0, count, 1);
      std::vector<Wide> errors(count);
      for (std::int64_t index = 0; index < count; ++index)
        errors[index] = error_of(found[index], arguments.x[index], exact[index]);
      const auto worst = std::ranges::max_element(errors) - errors.begin();
      INFO(detail::concat(std::hexfloat, "at ", arguments.x[worst], " and ", arguments.y[worst],
                          ": ", found[worst], ", not ", static_cast<T>(exact[worst])));
      CHECK(errors[worst] <= 4);

      // In other lanes, beside other numbers, in a tail, and alone.
      for (const auto [first, length, stride] : {std::array<std::int64_t, 3>{1, count - 1, 1},
                                                 {2, (count - 2) / 10, 10},
                                                 {count - 1, count, -1},
                                                 {400, 3, 1},
                                                 {403, 1, 1}}) {
        const std::vector<T> moved =
            results_of(function, *kernels, arguments, first, length, stride);
        std::int64_t differing = 0;
        for (std::int64_t index = 0; index < length; ++index)
          differing += are_same(moved[index], found[first + index * stride]) ? 0 : 1;
        CAPTURE(first, stride);
        CHECK(differing == 0);
      }
    }
  }
}

TEST_CASE("functions of float32 are within 4 units, wherever they lie") {
  check_functions<float>();
}

TEST_CASE("functions of float64 are within 4 units, wherever they lie") {
  check_functions<double>();
}

}  // namespace
}  // namespace einloom::differential
