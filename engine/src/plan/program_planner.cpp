#include "plan/program_planner.hpp"

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "core/semirings.hpp"
#include "plan/fitting.hpp"
#include "plan/in_place.hpp"
#include "plan/maps/attempts.hpp"
#include "plan/planner.hpp"
#include "rewrite/gradient.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/rewrite.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/subscripts/passes.hpp"
#include "schedule/programs/program_graph.hpp"

namespace einloom::detail {
namespace {

// By design: packed constants take at most so many times the bound bytes, and this much more.
constexpr double packed_growth = 4;
constexpr double least_packed_bytes = 0x1p24;

std::size_t place_of(const std::string& name, std::span<const std::string> names,
                     std::string_view role) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) refuse_extra(role, name, names);
  return found - names.begin();
}

SearchRequest search_request(const ProgramOptions& options, DType dtype, const Machine& machine) {
  return request_of({.memory_limit = options.memory_limit,
                     .search = options.search,
                     .search_seconds = options.search_seconds},
                    dtype, machine);
}

DType compute_dtype_of(const ProgramSource& source, const ProgramCall& call) {
  const DType dtype = dtype_of(*source.parsed, call.inputs, source.options, call.weak_inputs);
  if (is_inexact(dtype) || source.derivatives.empty() || !source.parsed->first_formula)
    return dtype;
  // Tied maxima share their gradient.
  if (!source.options.compute_dtype) return DType::float64;
  fail(ErrorKind::dtype, "the gradient of a formula needs floats, but the program's dtype is ",
       name_of(dtype));
}

/// The gradient for a real input is the real part of the complex one.
DType gradient_dtype(const std::string& name, const ProgramSource& source, const ProgramCall& call,
                     DType dtype) {
  if (!is_complex(dtype) || source.options.casting == unchecked) return dtype;
  const Layout& input = call.inputs[place_of(name, source.inputs, "input")];
  return is_complex(input.dtype()) ? dtype : real_of(dtype);
}

/// A new value that is the real part of this one. A store into a real result needs none.
int real_part(int value, Formulas& formulas) {
  const Dims shape = formulas.values[value].shape;
  const Labels axes = first_labels(shape.size());
  Value part{"real_" + formulas.values[value].name, shape};
  for (const bool conjugated : {false, true})
    part.terms.push_back({{0.5}, {{value, axes, conjugated}}, axes, {shape.begin(), shape.end()}});
  return formulas.add(std::move(part));
}

Formulas formulas_of(const ProgramSource& source, const ProgramCall& call, DType dtype,
                     const SearchRequest& request, const SearchHost& host) {
  ProgramOptions options = source.options;
  options.compute_dtype = dtype;
  Formulas formulas = bind_program(*source.parsed, call.inputs, options);
  std::vector<DType>& output_dtypes = formulas.output_dtypes;
  std::vector<int> inputs = source.parsed->inputs;
  std::span<const std::string> outputs = source.options.outputs;
  std::vector<std::string> gradients;
  for (const auto& [name, wrt] : source.derivatives) {
    const std::size_t place = place_of(name, outputs, "output");
    const int output = formulas.outputs[place];
    if (is_inexact(dtype) && !is_inexact(output_dtypes[place]))
      fail(ErrorKind::dtype, "'", name, "' is ", name_of(output_dtypes[place]),
           ", which has no gradient");
    const bool is_real_part = output_dtypes[place] != dtype;
    std::vector<int> values;
    gradients.clear();
    output_dtypes.clear();
    for (const std::string& input : wrt) {
      values.push_back(inputs[place_of(input, source.inputs, "input")]);
      gradients.push_back("d_" + input);
      output_dtypes.push_back(gradient_dtype(input, source, call, dtype));
    }
    outputs = gradients;
    const Dims shape = formulas.values[output].shape;
    const int cotangent = shape.empty() ? -1 : static_cast<int>(inputs.size());
    if (cotangent >= 0 && call.inputs[cotangent].shape() != shape) {
      fail(ErrorKind::shape, "'d_", name, "' has shape ", to_text(call.inputs[cotangent].shape()),
           ", but '", name, "' has shape ", to_text(shape));
    }
    if (cotangent >= 0 && is_real_part && is_complex(call.inputs[cotangent].dtype()))
      fail(ErrorKind::dtype, "'d_", name, "' is complex, but '", name, "' is real");
    const int seed = differentiate(formulas, output, values, cotangent, request, host);
    if (cotangent >= 0) inputs.push_back(seed);
  }
  for (std::size_t input = 0; input < inputs.size(); ++input)
    formulas.values[inputs[input]].is_constant = call.is_constant[input];
  return formulas;
}

TensorLayout tensor_layout(const Layout& layout, DType compute_dtype) {
  TensorLayout strided{{layout.dtype(), compute_dtype, layout.conjugated()}, {}, true};
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (varies_along(layout, axis)) strided.strides.push_back(layout.strides()[axis]);
  }
  return strided;
}

/// Whether its elements fill their extent, with no stride below 0.
bool is_dense(const Layout& layout) {
  const Extent extent = extent_of(layout);
  return extent.begin == 0 &&
         extent.end == layout.size() * static_cast<std::int64_t>(size_of(layout.dtype()));
}

class ProgramPlanner {
 public:
  ProgramPlanner(const ProgramCall& call, std::optional<std::size_t> limit, const Target& target,
                 const Poll& poll)
      : call_(call), limit_(limit), target_(target), poll_(poll) {}

  PlannedProgram plan(Formulas steps, const std::vector<Layout>& results) const {
    const DType dtype = steps.dtype;
    const Formulas constants = split_off_constants(steps, static_cast<int>(call_.inputs.size()));
    PlannedProgram planned{{call_.inputs, results, dtype, target_.machine},
                           {call_.inputs, {}, temporary_dtype(dtype), target_.machine}};
    for (const int value : constants.outputs)
      planned.main.operands.emplace_back(temporary_dtype(dtype), constants.values[value].shape);
    planned.checks = steps.checks;
    planned.main.has_maps = planned.prologue.has_maps = steps.has_maps || steps.has_ties;
    planned.main.multiplies_temporaries = planned.main.may_make_nan = steps.may_make_nan;
    planned.main.is_extended = call_.is_extended;
    planned.main.semiring = planned.prologue.semiring = steps.semiring;
    Target packing = target_;
    if (!limit_ && steps.semiring == Semiring::sum_product)
      packing.constant_bytes = least_packed_bytes + packed_growth * bound_bytes();
    plan_part(steps, call_.held_inputs, packing, planned.main);
    const std::vector<bool> is_safe = reads_before_writing(planned.main, call_.held_inputs);
    planned.main.is_updated_in_place.resize(planned.main.operands.size());
    if (std::ranges::count(is_safe, true) > 0) planned.main.overwrites_operand = is_safe;
    for (std::size_t result = 0; result < is_safe.size(); ++result) {
      if (is_safe[result]) planned.main.is_updated_in_place[call_.held_inputs[result]] = true;
    }
    planned.prologue.results.assign(planned.main.operands.begin() + std::ssize(call_.inputs),
                                    planned.main.operands.end());
    plan_part(constants, std::vector(constants.outputs.size(), -1), target_, planned.prologue);
    return planned;
  }

 private:
  double bound_bytes() const {
    double bytes = 0;
    for (std::size_t input = 0; input < call_.inputs.size(); ++input) {
      const Extent extent = extent_of(call_.inputs[input]);
      bytes += call_.is_constant[input] ? static_cast<double>(extent.end - extent.begin) : 0;
    }
    return bytes;
  }

  void plan_part(const Formulas& steps, std::span<const int> held_inputs, const Target& target,
                 PlannedEinsum& plan) const {
    std::vector<TensorLayout> operands;
    for (const Layout& layout : plan.operands) {
      const bool is_input = operands.size() < call_.inputs.size();
      TensorLayout strided = tensor_layout(layout, is_input ? steps.dtype : layout.dtype());
      strided.is_constant = !is_input || call_.is_constant[operands.size()];
      strided.is_laid_out = is_input;
      operands.push_back(std::move(strided));
    }
    const bool is_plain = steps.semiring == Semiring::sum_product;
    operands.push_back({{is_plain ? DType::boolean : DType::float64, steps.dtype}, {}, true});
    std::vector<TensorLayout> results;
    std::vector<Destination> destinations;
    for (const Layout& layout : plan.results) {
      destinations.push_back({accumulates(layout.dtype(), plan.compute_dtype) && !plan.is_extended,
                              held_inputs[results.size()], is_dense(layout)});
      // A comparison or a count does not pass through the program's dtype.
      const bool is_whole = steps.values[steps.outputs[results.size()]].storage.has_value();
      results.push_back(tensor_layout(
          layout, is_whole ? steps.output_dtypes[results.size()] : plan.compute_dtype));
      plan.result_extents.push_back(extent_of(layout));
    }
    auto [graph, names, label_names] =
        graph_of(steps, static_cast<int>(plan.operands.size()), destinations);
    plan.tensor_names = std::move(names);
    plan.label_names = std::move(label_names);
    operands.resize(graph.operand_count, {{DType::uint8, DType::uint8}, {1}, true});  // Counters.
    const std::vector<int> touches = graph.touches();
    const auto note_layouts = [&](const Tensors& tensors) {
      for (auto index = static_cast<int>(call_.inputs.size()); index < std::ssize(plan.operands);
           ++index) {
        Layout& constant = plan.operands[index];
        if (tensors[index].piece_elements == 0)
          constant = {constant.dtype(), constant.shape(), tensors[index].strides};
      }
    };
    if (!graph.operations.empty())
      plan_graph(std::move(graph), {operands, results, false, note_layouts}, limit_, target, poll_,
                 plan);
    for (std::size_t index = 0; index < plan.operands.size(); ++index)
      plan.operand_extents.push_back(touches[index] > 0 ? extent_of(plan.operands[index])
                                                        : Extent{});
  }

  const ProgramCall& call_;
  std::optional<std::size_t> limit_;
  const Target& target_;
  const Poll& poll_;
};

/// These plans may read an input again after they have begun to write.
ProgramCall with_nothing_in_place(ProgramCall call) {
  std::ranges::fill(call.held_inputs, -1);
  return call;
}

PlannedProgram plan_stripped(Formulas formulas, const ProgramSource& source,
                             const ProgramCall& given, const std::vector<Layout>& results,
                             const std::vector<DType>& dtypes, const Target& target,
                             const SearchHost& host) {
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index].dtype() == dtypes[index]) continue;
    fail(ErrorKind::dtype, "with strip_exponent, the out for '", source.outputs[index],
         "' must be ", name_of(dtypes[index]), ", not ", name_of(results[index].dtype()));
  }
  ProgramCall call = with_nothing_in_place(given);
  call.is_extended = true;
  call.is_constant.assign(call.inputs.size(), false);
  for (Value& value : formulas.values) value.is_constant = false;
  PlannedProgram planned =
      plan_formulas(std::move(formulas), call, results, source.options, target, host);
  planned.main.stripping.emplace();
  return planned;
}

PlannedProgram plan_in_semiring(Formulas formulas, const ProgramCall& given,
                                const std::vector<Layout>& results, const ProgramOptions& options,
                                const Target& target, const SearchHost& host) {
  const ProgramCall call = with_nothing_in_place(given);
  PlannedProgram planned = plan_formulas(formulas, call, results, options, target, host);
  if (!needs_wide_logarithms(planned.main) && !needs_wide_logarithms(planned.prologue))
    return planned;
  formulas.dtype = DType::float64;
  return plan_formulas(std::move(formulas), call, results, options, target, host);
}

}  // namespace

ProgramSource::ProgramSource(ParsedProgram text, ProgramOptions given)
    : parsed(std::make_shared<const ParsedProgram>(std::move(text))),
      options(std::move(given)),
      inputs(input_names(*parsed)),
      outputs(output_names(*parsed, options.outputs)) {
  options.outputs = outputs;
  check_arithmetic(*parsed, options);
  for (const int input : parsed->inputs) input_ranks.push_back(parsed->values[input].rank);
  for (const std::string& name : outputs)
    output_ranks.push_back(parsed->values[parsed->assigned.find(name)->second].rank);
}

ProgramSource ProgramSource::gradient(const Derivative& derivative) const {
  const auto& [output, wrt] = derivative;
  const std::size_t rank = output_ranks[place_of(output, outputs, "output")];
  if (options.semiring != Semiring::sum_product)
    fail(ErrorKind::argument, "a program in the semiring ", name_of(options.semiring),
         " has no gradient");
  if (wrt.empty()) fail(ErrorKind::argument, "a gradient needs at least one input in wrt");
  ProgramSource next = *this;
  next.derivatives.push_back(derivative);
  next.outputs.clear();
  next.output_ranks.clear();
  for (const std::string& name : wrt) {
    if (std::ranges::count(wrt, name) > 1)
      fail(ErrorKind::argument, "wrt names '", name, "' twice");
    if (is_only_index(*parsed, place_of(name, inputs, "input")))
      fail(ErrorKind::argument, "'", name, "' is an index array, which has no gradient");
    next.output_ranks.push_back(input_ranks[place_of(name, inputs, "input")]);
    next.outputs.push_back("d_" + name);
  }
  if (rank == 0) return next;
  if (std::ranges::count(inputs, "d_" + output) > 0) {
    fail(ErrorKind::argument, "the gradient of '", output, "' needs a new input 'd_", output,
         "', but the program has one of that name");
  }
  next.inputs.push_back("d_" + output);
  next.input_ranks.push_back(rank);
  return next;
}

PlannedProgram plan_program(const ProgramSource& source, const ProgramCall& call,
                            const Target& target, const SearchHost& host) {
  const DType dtype = compute_dtype_of(source, call);
  const SearchRequest request = search_request(source.options, dtype, target.machine);
  Formulas formulas = formulas_of(source, call, dtype, request, host);
  const std::vector<DType> dtypes = formulas.output_dtypes;
  std::vector<Layout> results;
  for (int& output : formulas.outputs) {
    const std::size_t index = results.size();
    const Dims& shape = formulas.values[output].shape;
    const std::optional<Layout>& out = call.outs[index];
    if (out) check_out(source.outputs[index], *out, shape, dtypes[index], source.options.casting);
    results.push_back(out ? *out : Layout(dtypes[index], shape));
    if (dtypes[index] != dtype && !source.derivatives.empty() && is_complex(results[index].dtype()))
      output = real_part(output, formulas);
  }
  if (source.options.strip_exponent)
    return plan_stripped(std::move(formulas), source, call, results, dtypes, target, host);
  if (source.options.semiring != Semiring::sum_product)
    return plan_in_semiring(std::move(formulas), call, results, source.options, target, host);
  PlannedProgram planned =
      plan_formulas(std::move(formulas), call, results, source.options, target, host);
  if (call.is_extended || !is_inexact(dtype)) return planned;
  ProgramCall extended = call;
  extended.is_constant.assign(call.inputs.size(), false);
  extended.is_extended = true;
  planned.main.plan_extended = [source, extended = std::move(extended),
                                overrides = lasting(target.overrides)](const PlannedEinsum& own,
                                                                       const SearchHost& search) {
    return std::make_shared<const PlannedEinsum>(
        plan_program(source, extended, {own.machine, overrides}, search).main);
  };
  return planned;
}

PlannedProgram plan_formulas(Formulas formulas, const ProgramCall& call,
                             const std::vector<Layout>& results, const ProgramOptions& options,
                             const Target& target, const SearchHost& host) {
  if (formulas.has_maps) expand_maps(formulas);
  drop_idle_axes(formulas, call.inputs);
  if (formulas.has_maps) {
    share_equal_values(formulas);
    join_maps(formulas, call.is_extended, host.poll);
    hoist_from_maps(formulas);
    cut_long_maps(formulas);
    share_equal_values(formulas);
  }
  const SearchRequest request = search_request(options, formulas.dtype, target.machine);
  const std::optional<std::size_t> limit = options.memory_limit;
  if (formulas.has_ties && !call.is_extended) contract_before_gathering(formulas);
  const Attempt planned = [&](Formulas steps, bool shares) {
    if (steps.has_ties && !call.is_extended) fuse_gathers(steps, call.inputs);
    rewrite_as_steps(steps, {target.machine, request, host, shares});
    return ProgramPlanner(call, limit, target, host.poll).plan(std::move(steps), results);
  };
  if (!limit && !formulas.has_maps) return planned(std::move(formulas), true);
  return thriftiest(formulas, limit, planned);
}

}  // namespace einloom::detail
