#include "run/semirings/hidden_terms.hpp"

#include <cstring>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/semirings.hpp"
#include "plan/hidden_terms.hpp"
#include "run/execute.hpp"
#include "run/invoke.hpp"
#include "run/range/magnitudes.hpp"
#include "run/semirings/log_operands.hpp"

namespace einloom::detail {
namespace {

bool may_hide_terms(const PlannedEinsum& plan, const void* const* operands, const void* result) {
  const HiddenTerms& hidden = *plan.hidden_terms;
  const auto is_suspect = [&](const Reals& reals, const void* data) {
    return is_inexact(reals.dtype) &&
           !lacks(reals, data, -zero_of(plan.semiring), 0, reals.walk.elements);
  };
  if (hidden.result) return is_suspect(*hidden.result, result);
  for (std::size_t index = 0; index < hidden.operands.size(); ++index) {
    if (is_suspect(hidden.operands[index], operands[index])) return true;
  }
  return hidden.operands.empty();
}

/// Calls `visit(place, offset)` for each element of a walk, with its place in that.
template <class Visit>
void for_each_element(const Walk& walk, const Visit& visit) {
  std::int64_t place = 0;
  walk.for_each_run(0, walk.elements, [&](const Offsets& at, std::int64_t count) {
    for (std::int64_t index = 0; index < count; ++index)
      visit(place++, at[0] + index * walk.loops[0].stride[0]);
  });
}

template <class T>
void expose(const PlannedEinsum& plan, const void* const* operands, void* result,
            const RunOptions& options) {
  const HiddenTerms& hidden = *plan.hidden_terms;
  const auto& [network, inputs, output] = hidden.strided;
  const KernelSet& kernels = *plan.machine.kernels;

  // The run has reported all its progress, but the caller may still cancel.
  RunOptions searching{.threads = options.threads};
  if (options.progress) searching.progress = [&](double) { return options.progress(1); };
  const Poll poll = [&, calls = 0]() mutable {
    if (options.progress && ++calls % 256 == 0 && !options.progress(1))
      fail(ErrorKind::cancelled, "the einsum was cancelled");
  };

  // Calls `visit(place, set)` with the infinities of each element of an operand.
  const auto for_each_set = [&](int operand, const auto& visit) {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const Access<T> values(static_cast<std::byte*>(const_cast<void*>(operands[operand])),
                           inputs[operand].descriptor.stored, kernels);
    for_each_element(hidden.walk_of(network.inputs[operand], inputs[operand]),
                     [&](std::int64_t place, std::int64_t offset) {
                       const T value = values[offset];
                       visit(place, (value == infinity ? 1 : 0) | (value == -infinity ? 2 : 0));
                     });
  };
  std::vector<int> infinite;
  int all = 0;
  for (int operand = 0; operand < std::ssize(inputs); ++operand) {
    int own = 0;
    for_each_set(operand, [&](std::int64_t, int set) { own |= set; });
    if (own != 0) infinite.push_back(operand);
    all |= own;
  }
  if (infinite.size() < 2 || all != HiddenTerms::planes - 1) return;

  const PlannedEinsum search = hidden.plan_search(plan, infinite, poll);
  check_machine_memory(search, true, searching);
  std::vector<Memory> planes;
  std::vector<const void*> addresses;
  for (const int operand : infinite) {
    const std::int64_t count = search.operands[planes.size()].size() / HiddenTerms::planes;
    auto* const flags =
        static_cast<bool*>(planes.emplace_back(allocate(HiddenTerms::planes * count)).get());
    std::fill_n(std::fill_n(flags, count, true), (HiddenTerms::planes - 1) * count, false);
    for_each_set(operand, [&](std::int64_t place, int set) { flags[set * count + place] = true; });
    addresses.push_back(flags);
  }
  addresses.resize(search.operands.size() - 1, HiddenTerms::unions(false));
  addresses.push_back(HiddenTerms::unions(true));
  const Memory found = allocate(search.results[0].size());
  void* const found_at = found.get();
  execute(search, {addresses.data(), &found_at, {}, searching});

  const Access<T> values(static_cast<std::byte*>(result), output.descriptor.stored, kernels);
  for_each_element(hidden.walk_of(network.output, output), [&](auto place, auto offset) {
    if (static_cast<const bool*>(found_at)[place])
      values.update(offset, std::numeric_limits<T>::quiet_NaN(), false);
  });
}

bool holds_value(const View& tensor, double infinity) {
  if (!is_inexact(tensor.dtype()) || tensor.size() == 0) return false;
  const Reals reals = reals_of(tensor.layout());
  if (lacks(reals, tensor.data(), infinity, 0, reals.walk.elements)) return false;
  bool is_found = false;
  visit_dtype(tensor.dtype(), [&]<class T>(T) {
    for_each_element(reals.walk, [&](std::int64_t, std::int64_t offset) {
      is_found =
          is_found || convert<double>(static_cast<const T*>(tensor.data())[offset]) == infinity;
    });
  });
  return is_found;
}

}  // namespace

void refuse_opposite_infinities(Semiring semiring, std::span<const std::string> names,
                                Operands inputs) {
  const auto holder = [&](double infinity) {
    return std::ranges::find_if(inputs, [&](const View& x) { return holds_value(x, infinity); });
  };
  const double zero = zero_of(semiring);
  const auto first = holder(-zero);
  const auto second = first == inputs.end() ? first : holder(zero);
  if (second == inputs.end()) return;
  fail(ErrorKind::range, "'", names[first - inputs.begin()], "' holds ", -zero, " and ",
       second == first ? "" : concat("'", names[second - inputs.begin()], "' holds "), zero,
       ", which a program in ", name_of(semiring),
       " cannot keep apart; use einsum, or a large finite number in place of ", -zero);
}

void expose_hidden_terms(const PlannedEinsum& plan, const void* const* operands, void* result,
                         const RunOptions& options) {
  if (!may_hide_terms(plan, operands, result)) return;
  if (plan.compute_dtype == DType::float32) return expose<float>(plan, operands, result, options);
  expose<double>(plan, operands, result, options);
}

}  // namespace einloom::detail
