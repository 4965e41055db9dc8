#include "trial.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "core/semirings.hpp"
#include "oracle/elements.hpp"

namespace einloom::differential {
namespace {

using detail::is_inexact;
using oracle::Match;
using oracle::Random;

/// NaN in every floating-point dtype, so it spoils any result that uses it.
constexpr std::byte poison{0xff};

/// Around `out`. Not NaN, which adding to would leave unchanged.
constexpr std::byte sentinel{0x3b};

detail::Problem problem_of(const Call& call) {
  return detail::bind_problem(call.equation, call.operands, call.options);
}

/// The largest of 3, 2 and 1 for which no partial sum is rounded, or else 0.
int exact_limit(const detail::Problem& problem) {
  if (!is_inexact(problem.compute_dtype)) return 3;
  const double parts = detail::is_complex(problem.compute_dtype) ? 2 : 1;
  // Half the whole numbers go to beta's term, and a factor of 4 to alpha.
  const double room = 0.25 / oracle::compute_epsilon(problem.compute_dtype);
  const double terms = oracle::summed_terms(problem);
  int limit = 3;
  while (limit > 0 && std::pow(parts * limit, problem.inputs.size()) * terms > room) --limit;
  return limit;
}

void fill(const MutableView& tensor, const detail::Problem& problem, Match match, Random& random) {
  const DType dtype = tensor.dtype();
  const bool rounds = is_inexact(problem.compute_dtype);
  const int limit = match == Match::exact ? exact_limit(problem) : 9;
  const int lowest = detail::is_unsigned_integer(dtype) ? 0 : -limit;
  const auto draw = [&] {
    if (match == Match::exact || !is_inexact(dtype)) {
      return static_cast<double>(random.between(lowest, limit));
    }
    return random.signed_unit() * (rounds ? 1 : 100);
  };
  // A long OR of dense values would always be true.
  const bool sparse = match == Match::within_bound && problem.compute_dtype == DType::boolean;
  const double density =
      std::pow(oracle::summed_terms(problem) + 1, -1 / static_cast<double>(problem.inputs.size()));
  const bool full_range =
      match == Match::within_bound && !rounds && !is_inexact(dtype) && dtype != DType::boolean;
  const auto bytes = static_cast<std::int64_t>(size_of(dtype));

  for (const std::int64_t offset : oracle::offsets_of(tensor.layout())) {
    if (sparse && !random.chance(density)) {
      oracle::store(tensor, offset, 0);
    } else if (full_range) {
      const std::uint64_t bits = random.bits();
      std::memcpy(static_cast<std::byte*>(tensor.data()) + offset * bytes, &bits, bytes);
    } else {
      oracle::store(tensor, offset, {draw(), detail::is_complex(dtype) ? draw() : 0});
    }
  }
}

/// Spreads values so far that exponentials vanish, and puts in some empty terms, seldom a NaN,
/// and sometimes an infinity of the other sign, which makes NaN of a term that is also empty.
void roughen(const MutableView& tensor, Semiring semiring, Random& random) {
  if (semiring == Semiring::sum_product || !is_inexact(tensor.dtype())) return;
  const double spread = random.one_of({1, 1, 32, 1024});
  const double empty_share = random.one_of({0.0, 0.1, 0.8});
  const Tensor plain = oracle::row_major_copy(tensor);
  const std::int64_t nan_at = random.chance(0.05) ? random.between(0, plain.size()) : -1;
  const std::int64_t opposite_at = random.chance(0.25) ? random.between(0, plain.size()) : -1;
  for (std::int64_t index = 0; const std::int64_t offset : oracle::offsets_of(tensor.layout())) {
    const double value = index == opposite_at         ? -detail::zero_of(semiring)
                         : random.chance(empty_share) ? detail::zero_of(semiring)
                                                      : spread * oracle::load(plain, index).real();
    oracle::store(tensor, offset, index++ == nan_at ? std::nan("") : value);
  }
}

/// Through a copy, since elements may overlap.
void scale(const MutableView& tensor, int power) {
  const Tensor plain = oracle::row_major_copy(tensor);
  for (std::int64_t index = 0; const std::int64_t offset : oracle::offsets_of(tensor.layout()))
    oracle::store(tensor, offset, oracle::load(plain, index++) * std::ldexp(1.0, power));
}

}  // namespace

bool Trial::applies(const Call& call, Match match) {
  const detail::Problem problem = problem_of(call);
  if (match == Match::exact)
    return exact_limit(problem) > 0 && call.options.semiring != Semiring::log;
  // No bound survives truncating a rounded sum to an integer.
  return !is_inexact(problem.compute_dtype) || is_inexact(problem.result.dtype());
}

Trial::Trial(const Call& call, Match match, Random& random) : call_(&call), match_(match) {
  const detail::Problem problem = problem_of(call);
  for (const Layout& layout : call.operands) {
    FencedTensor& first = inputs_[0].emplace_back(layout, Fence::before, poison);
    if (call.repeats_operand && inputs_[0].size() == 2) {
      oracle::copy_elements(inputs_[0][0].view(), first.view());
    } else if (const std::size_t index = inputs_[0].size() - 1;
               !call.originals.empty() && call.originals[index] < index) {
      std::memcpy(first.view().data(), inputs_[0][call.originals[index]].view().data(),
                  layout.size() * size_of(layout.dtype()));
    } else {
      fill(first.view(), problem, match, random);
      roughen(first.view(), call.options.semiring, random);
    }
  }
  std::optional<View> old;
  if (call.options.output) {
    old_out_.emplace(problem.result.dtype(), problem.result.shape());
    fill(*old_out_, problem, match, random);
    old.emplace(old_out_->data(), old_out_->layout());
  }
  Options whole = call.options;
  whole.strip_exponent = false;
  expectation_.emplace(call.equation, operands(Fence::before), match, whole, call.scaling, old);
  for (FencedTensor& first : inputs_[0]) {
    const std::size_t index = inputs_[1].size();
    if (!call.powers.empty() && call.powers[index] != 0) scale(first.view(), call.powers[index]);
    FencedTensor& second = inputs_[1].emplace_back(call.operands[index], Fence::after, poison);
    oracle::copy_elements(first.view(), second.view());
    first.make_read_only();
    second.make_read_only();
  }
}

std::vector<View> Trial::operands(Fence fence) const {
  std::vector<View> views;
  for (const FencedTensor& input : inputs_[static_cast<std::size_t>(fence)]) {
    views.emplace_back(input.view());
  }
  if (call_->repeats_operand && fence == Fence::before)
    views[1] = {views[0].data(), views[1].layout()};
  return views;
}

Tensor Trial::run(const Plan& plan, int threads, Fence fence) const {
  RunOptions options = call_->scaling;
  options.threads = threads;
  double exponent = 0;
  if (!call_->options.strip_exponent) return result_of(plan, options, fence);
  options.exponent = &exponent;
  Tensor result = result_of(plan, options, fence);
  const auto power = static_cast<int>(std::lround(exponent / std::log10(2.0)));
  // A result of 0 has the exponent 0, whatever the operands' are.
  scale(result, std::clamp(power - std::accumulate(call_->powers.begin(), call_->powers.end(), 0),
                           -1000, 1000));
  return result;
}

Tensor Trial::result_of(const Plan& plan, const RunOptions& options, Fence fence) const {
  if (!old_out_) {
    const Tensor result = plan.run(operands(fence), options);
    return oracle::row_major_copy(result);
  }

  FencedTensor out(*call_->options.output, fence, sentinel);
  if (value_of(options.beta).number == 0.0) {
    out.fill_elements(poison);
  } else {
    oracle::copy_elements(*old_out_, out.view());
  }
  plan.run(operands(fence), out.view(), options);
  Tensor result = oracle::row_major_copy(out.view());
  out.fill_elements(sentinel);
  if (const auto offset = out.changed_byte()) {
    throw std::runtime_error(
        detail::concat("byte ", *offset, " of out belongs to no element, but was written"));
  }
  return result;
}

}  // namespace einloom::differential
