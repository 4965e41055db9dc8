#include "einloom/program.hpp"

#include "api/program_plans.hpp"

namespace einloom {

struct Program::State {
  std::shared_ptr<const detail::ProgramPlans> plans;
  std::vector<Layout> inputs;

  /// For new outputs.
  detail::ProgramCall call;
  std::shared_ptr<const detail::ReadyProgram> ready;

  void check_layout(std::size_t index, const Layout& given) const {
    if (given == inputs[index]) return;
    detail::fail(given.dtype() == inputs[index].dtype() ? ErrorKind::shape : ErrorKind::dtype,
                 "the input '", plans->inputs()[index], "' is ", detail::to_text(given),
                 ", but the program is planned for ", detail::to_text(inputs[index]));
  }

  std::vector<View> checked(const std::map<std::string, View>& given) const {
    std::vector<View> views =
        detail::in_order(given, plans->inputs(), "input", plans->source().parsed.get());
    for (std::size_t index = 0; index < views.size(); ++index)
      check_layout(index, views[index].layout());
    plans->check_values(call, views, ready->plan().compute_dtype);
    return views;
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

std::vector<Tensor> Program::run(const std::map<std::string, View>& inputs,
                                 const RunOptions& options) const {
  const std::vector<View> views = state_->checked(inputs);
  detail::check_machine_memory(state_->ready->plan(), false, options);
  std::vector<Tensor> results;
  std::vector<void*> addresses;
  for (const Layout& layout : state_->ready->plan().results)
    addresses.push_back(results.emplace_back(layout).data());
  state_->ready->run(views, addresses, false, options);
  return results;
}

void Program::run(const std::map<std::string, View>& inputs,
                  const std::map<std::string, MutableView>& out, const RunOptions& options) const {
  const std::vector<View> views = state_->checked(inputs);
  std::vector<std::optional<MutableView>> outs;
  std::vector<void*> addresses;
  for (const MutableView& view : detail::in_order(out, outputs(), "output")) {
    outs.emplace_back(view);
    addresses.push_back(view.data());
  }
  const detail::ProgramPlans& plans = *state_->plans;
  plans.ready(plans.call_of(views, outs), options)->run(views, addresses, true, options);
}

std::map<std::string, Layout> Program::input_layouts() const {
  std::map<std::string, Layout> layouts;
  for (std::size_t index = 0; index < inputs().size(); ++index)
    layouts.emplace(inputs()[index], state_->inputs[index]);
  return layouts;
}

Program Program::bind(const std::map<std::string, View>& constants) const {
  std::map<std::string, Layout> layouts = input_layouts();
  for (std::size_t index = 0; index < inputs().size(); ++index) {
    const auto found = constants.find(inputs()[index]);
    if (found == constants.end()) continue;
    state_->check_layout(index, found->second.layout());
    layouts.erase(found->first);
  }
  return {state_->plans->bind(constants), layouts};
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
