#include "einloom/program.hpp"

#include "api/program_plans.hpp"

namespace einloom {
namespace {

template <class AnyView>
using Arranged = detail::SmallVector<const AnyView*, 16>;

template <class AnyView>
Arranged<AnyView> arranged(const detail::ProgramViews<AnyView>& given,
                           std::span<const std::string> names, std::string_view role,
                           const detail::ParsedProgram* parsed) {
  Arranged<AnyView> views;
  if (!given.ordered().empty() && given.size() != names.size()) {
    detail::fail(ErrorKind::argument, "the program has the ", role, "s ",
                 detail::quoted_names(names), ", but ",
                 detail::counted(given.size(), "was", "were"), " given");
  }
  for (const AnyView& view : given.ordered()) views.push_back(&view);
  for (std::size_t index = given.ordered().size(); index < names.size(); ++index)
    views.push_back(given.find(names[index], index));
  // This names what is missing or extra.
  if (given.size() != names.size() || std::ranges::count(views, nullptr) > 0)
    detail::in_order(given.by_name(), names, role, parsed);
  return views;
}

template <class Copy, class AnyView>
std::vector<Copy> copies_of(const Arranged<AnyView>& views) {
  std::vector<Copy> copies;
  copies.reserve(views.size());
  for (const AnyView* view : views) copies.emplace_back(*view);
  return copies;
}

template <class AnyView>
auto addresses_of(const Arranged<AnyView>& views) {
  detail::SmallVector<decltype(views[0]->data()), 16> addresses;
  for (const AnyView* view : views) addresses.push_back(view->data());
  return addresses;
}

}  // namespace

struct Program::State {
  std::shared_ptr<const detail::ProgramPlans> plans;
  std::vector<Layout> inputs;

  /// For new outputs.
  detail::ProgramCall call;
  std::shared_ptr<const detail::ReadyProgram> ready;

  /// Whether a run may be refused for its inputs' values, beyond their indices.
  bool checks_values = plans->source().options.semiring != Semiring::sum_product ||
                       std::ranges::any_of(inputs, [this](const Layout& input) {
                         return input.dtype() != ready->plan().compute_dtype;
                       });

  void check_layout(std::size_t index, const Layout& given) const {
    if (given == inputs[index]) return;
    detail::fail(given.dtype() == inputs[index].dtype() ? ErrorKind::shape : ErrorKind::dtype,
                 "the input '", plans->inputs()[index], "' is ", detail::to_text(given),
                 ", but the program is planned for ", detail::to_text(inputs[index]),
                 "; give it so, or make a Program for each set of layouts");
  }

  Arranged<View> checked(const ProgramInputs& given) const {
    Arranged<View> views = arranged(given, plans->inputs(), "input", plans->source().parsed.get());
    for (int index = 0; index < views.size(); ++index) check_layout(index, views[index]->layout());
    if (checks_values)
      plans->check_values(call, copies_of<View>(views), ready->plan().compute_dtype);
    return views;
  }

  /// Whether a few outs are as new outputs would be: laid out alike, apart, and no input.
  bool are_as_new(const Arranged<MutableView>& outs, const Arranged<View>& views) const {
    const detail::PlannedEinsum& plan = ready->plan();
    if (outs.size() > 16) return false;
    for (int index = 0; index < outs.size(); ++index) {
      const void* const data = outs[index]->data();
      if (outs[index]->layout() != plan.results[index]) return false;
      for (const View* view : views) {
        if (view->data() == data) return false;
      }
      for (int other = 0; other < index; ++other) {
        if (detail::extents_meet(data, plan.result_extents[index], outs[other]->data(),
                                 plan.result_extents[other]))
          return false;
      }
    }
    return true;
  }
};

Program::Program(std::shared_ptr<const detail::ProgramPlans> plans,
                 const std::map<std::string, Layout>& inputs) {
  std::vector<Layout> layouts =
      detail::in_order(inputs, plans->inputs(), "input", plans->source().parsed.get());
  detail::ProgramCall call = plans->call_of(layouts);
  auto ready = plans->ready(call, {});
  state_ = std::make_shared<const State>(
      State{std::move(plans), std::move(layouts), std::move(call), std::move(ready)});
}

Program::Program(std::string_view text, const std::map<std::string, Layout>& inputs,
                 const ProgramOptions& options)
    : Program(std::make_shared<const detail::ProgramPlans>(
                  detail::ProgramSource(detail::parse_program(text, options.sizes), options)),
              inputs) {}

const std::vector<std::string>& Program::inputs() const { return state_->plans->inputs(); }

const std::vector<std::string>& Program::outputs() const { return state_->plans->source().outputs; }

std::vector<Layout> Program::output_layouts() const { return state_->ready->plan().results; }

std::vector<Tensor> Program::run(const ProgramInputs& inputs, const RunOptions& options) const {
  const auto given = addresses_of(state_->checked(inputs));
  detail::check_machine_memory(state_->ready->plan(), false, options);
  std::vector<Tensor> results;
  results.reserve(outputs().size());
  detail::SmallVector<void*, 16> made;
  for (const Layout& layout : state_->ready->plan().results)
    made.push_back(results.emplace_back(layout).data());
  state_->ready->run(detail::Addressed(given.begin(), given.end()), {made.begin(), made.end()},
                     false, options);
  return results;
}

void Program::run(const ProgramInputs& inputs, const ProgramOutputs& out,
                  const RunOptions& options) const {
  const Arranged<View> views = state_->checked(inputs);
  const Arranged<MutableView> outs = arranged(out, outputs(), "output", nullptr);
  std::shared_ptr<const detail::ReadyProgram> other;
  if (const detail::ProgramPlans& plans = *state_->plans; !state_->are_as_new(outs, views)) {
    other = plans.ready(
        plans.call_of(copies_of<View>(views), copies_of<std::optional<MutableView>>(outs)),
        options);
  }
  const auto given = addresses_of(views);
  const auto written = addresses_of(outs);
  (other ? *other : *state_->ready)
      .run(detail::Addressed(given.begin(), given.end()), {written.begin(), written.end()}, true,
           options);
}

std::map<std::string, Layout> Program::input_layouts() const {
  std::map<std::string, Layout> layouts;
  for (std::size_t index = 0; index < inputs().size(); ++index)
    layouts.emplace(inputs()[index], state_->inputs[index]);
  return layouts;
}

Program Program::bind(const ProgramInputs& constants) const {
  const std::map<std::string, View> named = constants.by_name();
  std::map<std::string, Layout> layouts = input_layouts();
  for (std::size_t index = 0; index < inputs().size(); ++index) {
    const auto found = named.find(inputs()[index]);
    if (found == named.end()) continue;
    state_->check_layout(index, found->second.layout());
    layouts.erase(found->first);
  }
  return {state_->plans->bind(named), layouts};
}

Program Program::gradient(std::string_view output, const std::vector<std::string>& wrt) const {
  auto derived = state_->plans->gradient({std::string(output), wrt});
  std::map<std::string, Layout> layouts = input_layouts();
  if (derived->inputs().size() > layouts.size()) {
    layouts.emplace(derived->inputs().back(),
                    output_layouts()[std::ranges::find(outputs(), output) - outputs().begin()]);
  }
  return {std::move(derived), layouts};
}

std::size_t Program::workspace_bytes() const { return state_->ready->plan().workspace_bytes; }

std::string Program::explain() const { return state_->plans->explain(state_->call, {}); }

}  // namespace einloom
