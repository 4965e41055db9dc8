#include "call.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "ir/problem.hpp"
#include "oracle/random.hpp"
#include "random_equation.hpp"

namespace einloom::differential {

using oracle::Random;

DType any_dtype(Random& random) {
  return static_cast<DType>(random.between(0, detail::dtype_count - 1));
}

DType usual_dtype(Random& random) {
  if (random.chance(0.4)) return any_dtype(random);
  return random.one_of({DType::float32, DType::float32, DType::float64, DType::float64,
                        DType::complex64, DType::complex128, DType::int32, DType::int64});
}

Layout random_layout(Random& random, DType dtype, const Dims& shape, Role role, bool dense) {
  std::vector<std::size_t> innermost_first(shape.size());
  std::iota(innermost_first.begin(), innermost_first.end(), 0);
  if (random.chance(0.6)) {
    std::reverse(innermost_first.begin(), innermost_first.end());
  } else if (random.chance(0.6)) {
    random.shuffle(innermost_first);
  }
  // About one oddity of each kind a tensor, so that those of high rank do not outgrow memory.
  const double odd = dense ? 0 : 0.7 / static_cast<double>(shape.size() + 1);
  Dims strides = shape;
  std::int64_t next = 1;
  for (const std::size_t axis : innermost_first) {
    if (random.chance(odd)) next *= random.between(2, 3);
    if (random.chance(odd)) next += random.between(1, 5);
    strides[axis] = random.chance(odd) ? -next : next;
    if (shape[axis] == 1 && !dense) {
      strides[axis] = random.between(-1000, 1000);
    } else if (role == Role::input && random.chance(odd / 2)) {
      strides[axis] = random.one_of({0, 0, 1, 2});  // Repeated or overlapping elements.
    } else {
      next *= std::max<std::int64_t>(shape[axis], 1);
    }
  }
  return {dtype, shape, strides, role == Role::input && random.chance(0.3)};
}

namespace {

Scalar random_factor(Random& random, DType compute_dtype) {
  const std::int64_t real = random.one_of({1, 1, -1, 2, -2, 3, 0});
  if (compute_dtype == DType::boolean) return real != 0;
  // A negative number wraps to one near the top of the range.
  if (detail::is_unsigned_integer(compute_dtype))
    return static_cast<std::uint64_t>(real) & UINT64_MAX >> (64 - 8 * size_of(compute_dtype));
  if (!detail::is_complex(compute_dtype) || random.chance(0.4)) return real;
  return std::complex<double>(static_cast<double>(real), random.one_of({-1.0, 1.0}));
}

bool has_wide_range(DType dtype) { return detail::is_inexact(dtype) && !detail::is_half(dtype); }

/// Pairs in any order, which reaches outer products and layouts that a search would avoid.
Path random_path(Random& random, std::size_t operands) {
  Path path;
  for (std::size_t left = operands; left > 1; --left) {
    const std::size_t first = random.bits() % left;
    path.push_back({first, (first + 1 + random.bits() % (left - 1)) % left});
  }
  return path;
}

/// Three to six square matrices, which are one or two and their transposes and conjugates.
void repeat_matrices(Random& random, DType dtype, Call& call) {
  const std::int64_t side = random.between(2, 5);
  const auto count = static_cast<std::size_t>(random.between(3, 6));
  const bool has_two = random.chance(0.5);
  std::string text;
  call.operands.clear();
  for (std::size_t index = 0; index < count; ++index) {
    const auto label = static_cast<char>('a' + index);
    text += {random.chance(0.2) ? 'a' : label, static_cast<char>(label + 1), ','};
    call.operands.emplace_back(dtype, Dims{side, side},
                               random.chance(0.7) ? Dims{side, 1} : Dims{1, side},
                               random.chance(0.2));
    call.originals.push_back(has_two ? index % 2 : 0);
  }
  text.pop_back();
  call.equation = text;
}

/// Powers of two that add up to 0. From left to right their sums stay in range, and in most other
/// orders they do not.
std::vector<int> cancelling_powers(Random& random, const Call& call) {
  const bool is_single = std::ranges::any_of(call.operands, [](const Layout& operand) {
    return detail::real_of(operand.dtype()) == DType::float32;
  });
  const int most = is_single ? 48 : 480;
  std::vector<int> powers;
  for (int sum = 0; powers.size() < call.operands.size(); sum += powers.back()) {
    const bool is_last = powers.size() + 1 == call.operands.size();
    powers.push_back((is_last ? 0 : random.one_of({-most, most, most / 3})) - sum);
  }
  return powers;
}

}  // namespace

Call random_call(std::uint64_t seed) {
  Random random(seed);
  const bool repeats_operand = random.chance(0.1);
  const ShapedEquation shaped =
      repeats_operand ? random_symmetric_equation(random) : random_equation(random);
  Call call{.equation = shaped.text, .operands = {}, .repeats_operand = repeats_operand};

  const DType common = usual_dtype(random);
  const bool mixed = random.chance(0.2);
  const bool has_reals = random.chance(0.4);
  const bool dense = random.chance(0.45);
  for (const Dims& shape : shaped.shapes) {
    DType dtype = mixed ? any_dtype(random) : common;
    if (has_reals && random.chance(0.5)) dtype = detail::real_of(dtype);
    call.operands.push_back(
        random_layout(random, dtype, shape, Role::input, dense || random.chance(0.3)));
  }
  if (repeats_operand) {
    const Layout& first = call.operands[0];
    call.operands[1] = {first.dtype(), first.shape(), first.strides(), random.chance(0.5)};
  } else if (random.chance(0.06)) {
    repeat_matrices(random, common, call);
  }

  Options& options = call.options;
  options.order = random.one_of({Order::row_major, Order::column_major, Order::fastest});
  const bool is_real = std::ranges::none_of(call.operands, detail::is_complex, &Layout::dtype);
  if (is_real && random.chance(0.25)) {
    options.semiring =
        random.one_of({Semiring::max_plus, Semiring::min_plus, Semiring::log, Semiring::log});
  } else if (random.chance(0.08)) {
    options.compute_dtype = any_dtype(random);
  }
  const bool is_plain = options.semiring == Semiring::sum_product;
  if (call.operands.size() > 2 && random.chance(0.3)) {
    options.path = random_path(random, call.operands.size());
  }
  if (random.chance(0.5)) {
    const Layout natural = detail::bind_problem(call.equation, call.operands, options).result;
    DType dtype = random.chance(0.25) ? any_dtype(random) : natural.dtype();
    if (!is_plain && (!detail::is_inexact(dtype) || detail::is_complex(dtype)))
      dtype = DType::float32;
    options.output =
        random_layout(random, dtype, natural.shape(), Role::output, random.chance(0.4));
    options.casting = Casting::unsafe;
  }

  const detail::Problem problem = detail::bind_problem(call.equation, call.operands, options);
  const DType compute = problem.compute_dtype;
  const DType stored = problem.result.dtype();
  if (detail::may_convert(compute, stored, Casting::safe) &&
      detail::may_convert(stored, compute, Casting::safe))
    options.casting = Casting::safe;
  if (is_plain && !repeats_operand && call.originals.empty() && !options.compute_dtype &&
      has_wide_range(compute) && has_wide_range(problem.result.dtype()) && random.chance(0.25)) {
    options.strip_exponent = true;
    for (const Layout& operand : call.operands) {
      const int most = !has_wide_range(operand.dtype())                     ? 0
                       : detail::real_of(operand.dtype()) == DType::float32 ? 80
                                                                            : 900;
      call.powers.push_back(
          static_cast<int>(random.between(-most, most) / random.one_of({1, 1, 4, 12})));
    }
  } else if (is_plain) {
    if (random.chance(0.3)) call.scaling.alpha = random_factor(random, compute);
    if (options.output && random.chance(0.5)) call.scaling.beta = random_factor(random, compute);
  }
  if (random.chance(call.operands.size() > 2 ? 0.5 : 0.15)) {
    options.memory_limit = random.between(64, 127) << random.between(0, 10);
  } else if (is_plain && call.operands.size() > 2 && call.originals.empty() && !repeats_operand &&
             !options.path && !options.compute_dtype && !options.strip_exponent &&
             std::ranges::all_of(call.operands, has_wide_range, &Layout::dtype)) {
    call.powers = cancelling_powers(random, call);
  }
  return call;
}

Call random_narrow_call(std::uint64_t seed) {
  using enum DType;
  Random random(seed);
  const bool repeats_operand = random.chance(0.1);
  const ShapedEquation shaped =
      repeats_operand ? random_symmetric_equation(random) : random_equation(random);
  Call call{.equation = shaped.text, .operands = {}, .repeats_operand = repeats_operand};

  const std::int64_t family = random.between(0, 3);
  const bool dense = random.chance(0.6);
  for (const Dims& shape : shaped.shapes) {
    const DType dtype = family == 0   ? bfloat16
                        : family == 1 ? random.one_of({bfloat16, float16, float32, int8, uint8})
                        : family == 2 ? random.one_of({int8, uint8})
                                      : random.one_of({int8, uint8, int16, int16, uint16});
    call.operands.push_back(random_layout(random, dtype, shape, Role::input, dense));
  }
  if (repeats_operand) call.operands[1] = call.operands[0];

  Options& options = call.options;
  options.order = random.one_of({Order::row_major, Order::column_major, Order::fastest});
  if (family == 1 || random.chance(0.7)) {
    options.compute_dtype = family < 2 ? random.one_of({float32, float32, float32, bfloat16})
                                       : random.one_of({int32, int32, uint32, int16, uint8});
  }
  const detail::Problem problem = detail::bind_problem(call.equation, call.operands, options);
  if (random.chance(0.3)) call.scaling.alpha = random_factor(random, problem.compute_dtype);
  if (random.chance(0.4)) {
    options.output = random_layout(random, problem.result.dtype(), problem.result.shape(),
                                   Role::output, random.chance(0.4));
    if (random.chance(0.5)) call.scaling.beta = random_factor(random, problem.compute_dtype);
  }
  return call;
}

}  // namespace einloom::differential
