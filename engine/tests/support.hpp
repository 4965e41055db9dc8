#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catch.hpp"
#include "einloom/error.hpp"
#include "einloom/tensor.hpp"

namespace einloom::testing {

using Values = std::vector<double>;

/// The error that `call` throws. Fails the test unless there is one, of this kind.
template <class Call>
Error refusal(ErrorKind kind, const Call& call) {
  std::optional<Error> thrown;
  try {
    call();
  } catch (const Error& error) {
    thrown = error;
  }
  INFO((thrown ? thrown->what() : "nothing was thrown"));
  REQUIRE(thrown.has_value());
  CHECK(thrown->kind() == kind);
  return *thrown;
}

/// The elements of a dense tensor, in memory order.
template <class T = double>
std::vector<T> elements(const Tensor& tensor) {
  return {tensor.data<T>(), tensor.data<T>() + tensor.size()};
}

/// Whole numbers from -3 to 3, so that sums of products are exact in any order.
inline Tensor small_numbers(const Dims& shape, std::uint64_t seed = 1) {
  Tensor tensor(DType::float64, shape);
  double* data = tensor.data<double>();
  for (std::int64_t index = 0; index < tensor.size(); ++index) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    data[index] = static_cast<double>((seed >> 33) % 7) - 3;
  }
  return tensor;
}

}  // namespace einloom::testing

/// Checks that the expression throws an error of `ErrorKind::kind` whose message holds `text`.
#define CHECK_REFUSED(kind, text, ...)                                                             \
  CHECK_THAT(                                                                                      \
      einloom::testing::refusal(einloom::ErrorKind::kind, [&] { static_cast<void>(__VA_ARGS__); }) \
          .what(),                                                                                 \
      ContainsSubstring(text))
