#include "api/program_plans.hpp"

#include <cstring>
#include <set>

#include "api/cache.hpp"
#include "api/host.hpp"
#include "core/casting.hpp"
#include "core/numbers.hpp"
#include "einloom/einloom.hpp"
#include "rewrite/simplify.hpp"
#include "run/copies.hpp"
#include "run/semirings/hidden_terms.hpp"
#include "run/threads/search_host.hpp"

namespace einloom::detail {
namespace {

/// By design: beside `max_cached_bytes`, there is room for this many plans as large as the largest.
constexpr std::size_t kept_large_plans = 3;

bool is_all_zero(const View& view) {
  bool all = true;
  for_each_run_of_bytes(
      view.layout(), const_cast<void*>(view.data()), [&](const std::byte* run, std::size_t bytes) {
        all = all && run[0] == std::byte{} && std::memcmp(run, run + 1, bytes - 1) == 0;
      });
  return all;
}

/// An index array is kept as int32 if that holds it, which the kernels read quickest.
DType kept_index_dtype(const View& view) {
  bool fits = true;
  const auto note = [&]<class T>(T, const std::byte* run, std::size_t bytes) {
    if constexpr (std::is_integral_v<T>) {
      const std::span all(reinterpret_cast<const T*>(run), bytes / sizeof(T));
      fits = fits && std::ranges::all_of(all, [](T x) { return std::in_range<std::int32_t>(x); });
    } else {
      fits = false;
    }
  };
  for_each_run_of_bytes(view.layout(), const_cast<void*>(view.data()),
                        [&](const std::byte* run, std::size_t bytes) {
                          visit_dtype(view.dtype(), [&](auto zero) { note(zero, run, bytes); });
                        });
  return fits && view.size() > 0 ? DType::int32 : view.dtype();
}

/// Row-major, except that what was broadcast stays so. The zeros that a scatter starts from are
/// broadcast too, so that no run reads them.
std::shared_ptr<const Tensor> copy_of(const View& view, bool is_scattered_to, bool is_index) {
  const DType dtype = is_index ? kept_index_dtype(view) : view.dtype();
  const Layout& layout = view.layout();
  const bool is_one_number = is_scattered_to && view.size() > 0 && is_all_zero(view);
  Dims shape = layout.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = varies_along(layout, axis) && !is_one_number ? shape[axis] : 1;
  const Layout dense(dtype, shape);
  Dims strides = dense.strides();
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    strides[axis] = shape[axis] == 1 ? 0 : strides[axis];
  const auto copy = std::make_shared<Tensor>(Layout(dtype, layout.shape(), strides));
  const View source(view.data(), layout.dtype(), shape, layout.strides());
  Plan("...->...", {layout.conjugated() ? source.layout().conj() : source.layout()},
       {.output = dense, .casting = Casting::unsafe})
      .run({layout.conjugated() ? source.conj() : source}, MutableView(copy->data(), dense));
  return copy;
}

bool is_scattered_to(const ParsedProgram& parsed, std::size_t input) {
  return input < parsed.inputs.size() &&
         std::ranges::any_of(
             parsed.values,
             [&](const WrittenValue& x) {
               return x.scatter >= 0 && x.accesses[x.scatter].value == parsed.inputs[input];
             });
}

/// With `has_outs` false, that of the same call with new outputs.
CacheKey key_of(const ProgramCall& call, bool has_outs) {
  const auto& [inputs, is_constant, outs, held_inputs, weak_inputs, is_extended] = call;
  CacheKey key(Cached::program);
  key.add_all(inputs, is_constant, held_inputs, weak_inputs, is_extended);
  if (has_outs && std::ranges::any_of(outs, [](const auto& out) { return out.has_value(); }))
    key.add(outs);
  return key;
}

}  // namespace

ProgramPlans::ProgramPlans(ProgramSource source, Constants constants, WeakNames weak)
    : source_(std::move(source)), constants_(std::move(constants)), weak_(std::move(weak)) {
  constants_.resize(source_.inputs.size());
  for (std::size_t input = 0; input < constants_.size(); ++input) {
    if (!constants_[input]) inputs_.push_back(source_.inputs[input]);
  }
}

std::shared_ptr<const ProgramPlans> ProgramPlans::bind(const std::map<std::string, View>& constants,
                                                       WeakNames weak) const {
  const std::set<std::string_view> unbound(inputs_.begin(), inputs_.end());
  for (const auto& [name, view] : constants) {
    if (!unbound.contains(name)) refuse_extra("input", name, inputs_);
  }
  Constants all = constants_;
  for (std::size_t input = 0; input < all.size(); ++input) {
    const auto found = constants.find(source_.inputs[input]);
    if (found != constants.end())
      all[input] = copy_of(found->second, is_scattered_to(*source_.parsed, input),
                           is_only_index(*source_.parsed, input));
  }
  weak.insert(weak_.begin(), weak_.end());
  return std::make_shared<const ProgramPlans>(source_, std::move(all), std::move(weak));
}

std::shared_ptr<const ProgramPlans> ProgramPlans::gradient(const Derivative& derivative) const {
  return std::make_shared<const ProgramPlans>(source_.gradient(derivative), constants_, weak_);
}

ProgramCall ProgramPlans::call_of(std::vector<Layout> inputs, const WeakNames& weak) const {
  ProgramCall call{{}, {}, {}, std::vector(source_.outputs.size(), -1)};
  call.outs.resize(source_.outputs.size());
  call.inputs.reserve(constants_.size());
  auto next = inputs.begin();
  for (const std::shared_ptr<const Tensor>& constant : constants_) {
    call.inputs.push_back(constant ? constant->layout() : *next++);
    const auto input = static_cast<int>(call.is_constant.size());
    if ((constant ? weak_ : weak).contains(source_.inputs[input]))
      call.weak_inputs.push_back(input);
    call.is_constant.push_back(constant != nullptr);
  }
  return call;
}

ProgramCall ProgramPlans::call_of(Operands inputs, std::span<const std::optional<MutableView>> outs,
                                  const WeakNames& weak) const {
  ProgramCall call = call_of(layouts_of(inputs), weak);
  if (std::ranges::none_of(outs, [](const auto& out) { return out.has_value(); })) return call;
  std::multimap<const void*, int> by_address;
  for (int number = 0; number < std::ssize(constants_); ++number) {
    if (!constants_[number]) by_address.emplace(inputs[by_address.size()].data(), number);
  }
  std::vector<std::string> names;
  std::vector<MutableView> given;
  for (std::size_t index = 0; index < outs.size(); ++index) {
    const std::optional<MutableView>& out = outs[index];
    if (!out) continue;
    names.push_back(source_.outputs[index]);
    given.push_back(*out);
    call.outs[index] = out->layout();
    const auto [begin, end] = by_address.equal_range(out->data());
    const auto held = std::find_if(
        begin, end, [&](const auto& entry) { return call.inputs[entry.second] == out->layout(); });
    if (held != end) call.held_inputs[index] = held->second;
  }
  check_apart(names, given);
  return call;
}

void ProgramPlans::check_value(const ProgramCall& call, int input, const View& view,
                               DType dtype) const {
  if (is_only_index(*source_.parsed, input)) return;
  const std::string& name = source_.inputs[input];
  if (std::ranges::binary_search(call.weak_inputs, input)) check_weak_input(name, view, dtype);
  if (keeps_integers(source_.options)) check_integers(name, view, dtype);
}

void ProgramPlans::check_values(const ProgramCall& call, Operands inputs, DType dtype) const {
  auto next = inputs.begin();
  for (int input = 0; input < std::ssize(constants_); ++input) {
    if (!constants_[input]) check_value(call, input, *next++, dtype);
  }
  if (source_.options.semiring == Semiring::sum_product) return;
  std::vector<View> all;
  all.reserve(constants_.size());
  next = inputs.begin();
  for (const auto& constant : constants_) all.push_back(constant ? View(*constant) : *next++);
  refuse_opposite_infinities(source_.options.semiring, source_.inputs, all);
}

std::shared_ptr<const ReadyProgram> ProgramPlans::find(const ProgramCall& call) const {
  if (auto found = cache_.find<ReadyProgram>(key_of(call, true))) return found;
  // The plan for new outputs also serves outs that are laid out as those would be.
  auto found = cache_.find<ReadyProgram>(key_of(call, false));
  const auto suits = [](const std::optional<Layout>& out, const Layout& result) {
    return !out || *out == result;
  };
  if (!found || !std::ranges::equal(call.outs, found->plan().results, suits)) return nullptr;
  return found;
}

std::shared_ptr<const ReadyProgram> ProgramPlans::ready(const ProgramCall& call,
                                                        const RunOptions& options) const {
  if (auto kept = find(call)) return kept;
  PlannedProgram planned = plan_program(source_, call, host_target(), search_host(options));
  for (int input = 0; input < std::ssize(constants_); ++input) {
    if (constants_[input]) check_value(call, input, *constants_[input], planned.main.compute_dtype);
  }
  const auto program =
      std::make_shared<const ReadyProgram>(std::move(planned), constants_, options);
  const std::size_t bytes = program->memory_bytes();
  largest_plan_bytes_ = std::max(bytes, largest_plan_bytes_.load());
  cache_.insert(key_of(call, true), program, bytes,
                max_cached_bytes + kept_large_plans * largest_plan_bytes_);
  return program;
}

std::string ProgramPlans::explain(const ProgramCall& call, const RunOptions& options) const {
  const PlannedProgram planned = plan_program(source_, call, host_target(), search_host(options));
  return detail::explain(planned.main, planned.prologue);
}

}  // namespace einloom::detail
