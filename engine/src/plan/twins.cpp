#include "plan/twins.hpp"

#include <cstring>
#include <utility>

#include "algebra/orders.hpp"
#include "plan/fitting.hpp"
#include "plan/program_planner.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr double cycles_worth_a_plan = 1e7;
constexpr double clear_gain = 0.9;
constexpr std::size_t glanced_bytes = 256;
constexpr std::size_t max_more_scratch = std::size_t{2} << 20;

Layout without_conjugation(const Layout& layout) {
  return layout.conjugated() ? layout.conj() : layout;
}

bool may_be_equal(const Layout& first, const Layout& second) {
  return is_row_major(first) && without_conjugation(first) == without_conjugation(second);
}

}  // namespace

std::shared_ptr<const Twins> Twins::of(const PlannedEinsum& plan, const StridedNetwork& strided,
                                       const Options& options, const Target& target) {
  const std::size_t count = strided.inputs.size();
  if (count < 3 || count > max_shared_factors || options.path || options.strip_exponent ||
      !plan.operand_repeats.empty() || options.semiring != Semiring::sum_product ||
      options.minimize != Objective::time ||
      (plan.cycles < cycles_worth_a_plan && !target.overrides.tiny_tiles))
    return nullptr;
  return std::make_shared<const Twins>(strided, options.memory_limit, target);
}

Twins::Twins(const StridedNetwork& strided, std::optional<std::size_t> limit, const Target& target)
    : network_(strided.network),
      result_(strided.output.port.stored, shape_of(network_.output, network_.sizes),
              strided.output.strides),
      limit_(limit),
      overrides_(lasting(target.overrides)) {
  for (const TensorLayout& input : strided.inputs) {
    Labels& labels = network_.inputs[layouts_.size()];
    Labels axes = first_labels(labels.size());
    std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return input.strides[axis]; });
    Dims strides;
    for (Label& axis : axes) {
      strides.push_back(input.strides[axis]);
      axis = labels[axis];
    }
    labels = std::move(axes);
    layouts_.emplace_back(input.port.stored, shape_of(labels, network_.sizes), strides,
                          input.port.conjugated);
  }
}

Twins::~Twins() {
  for (const Entry* entry = entries_; entry != nullptr;) delete std::exchange(entry, entry->next);
}

Twins::Pattern Twins::pattern_of(const void* const* operands, std::size_t max_bytes) const {
  Pattern pattern;
  for (const Layout& layout : layouts_) {
    const auto index = static_cast<int>(pattern.size());
    const std::size_t bytes =
        std::min<std::size_t>(max_bytes, layout.size() * size_of(layout.dtype()));
    int first = 0;
    const auto is_twin = [&](int other) {
      return pattern[other] == other && may_be_equal(layouts_[other], layout) &&
             (operands[other] == operands[index] ||
              std::memcmp(operands[other], operands[index], bytes) == 0);
    };
    while (first < index && !is_twin(first)) ++first;
    pattern.push_back(first);
  }
  return pattern;
}

std::shared_ptr<const PlannedEinsum> Twins::plan_for(const PlannedEinsum& plain,
                                                     const void* const* operands) const {
  // A glance tells most operands apart, and whether reading the rest could gain anything.
  if (!find(plain, pattern_of(operands, glanced_bytes))) return nullptr;
  return find(plain, pattern_of(operands, SIZE_MAX));
}

std::shared_ptr<const PlannedEinsum> Twins::find(const PlannedEinsum& plain,
                                                 const Pattern& pattern) const {
  if (pattern == first_labels(pattern.size())) return nullptr;
  for (const Entry* entry = entries_; entry != nullptr; entry = entry->next) {
    if (entry->pattern == pattern) return entry->plan;
  }
  auto found = plan(plain, pattern);
  auto* entry = new Entry{pattern, found, entries_};
  while (!entries_.compare_exchange_weak(entry->next, entry)) continue;
  return found;
}

std::shared_ptr<const PlannedEinsum> Twins::plan(const PlannedEinsum& plain,
                                                 const Pattern& pattern) const {
  Formulas formulas{{}, {}, plain.compute_dtype};
  ProgramCall call{{}, std::vector<bool>(pattern.size()), {result_}, {-1}};
  Product product{Ring{formulas.dtype}.whole(1), {}, network_.output, network_.sizes};
  for (int index = 0; index < std::ssize(pattern); ++index) {
    call.inputs.push_back(without_conjugation(layouts_[index]));
    formulas.add({"", layouts_[index].shape(), {}, index});
    product.factors.push_back(
        {pattern[index], network_.inputs[index], layouts_[index].conjugated()});
  }
  formulas.outputs = {formulas.add({"", result_.shape(), {compacted(std::move(product))}})};
  try {
    auto shared = std::make_shared<PlannedEinsum>(plan_formulas(std::move(formulas), call,
                                                                {result_}, {.memory_limit = limit_},
                                                                {plain.machine, overrides_}, {})
                                                      .main);
    shared->repeats = plain.repeats;
    shared->wrapped_repeats = plain.wrapped_repeats;
    const bool gains = shared->unplanned_bytes == 0 && shared->cycles < clear_gain * plain.cycles &&
                       shared->scratch_bytes <= plain.scratch_bytes + max_more_scratch;
    const bool fits = shared->workspace_bytes <= plain.workspace_bytes;
    return fits && (gains || overrides_.tiny_tiles) ? shared : nullptr;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::memory) throw;
    return nullptr;
  }
}

}  // namespace einloom::detail
