#include "plan/program.hpp"

#include "core/memory.hpp"
#include "core/text.hpp"
#include "order/path.hpp"
#include "order/search.hpp"
#include "plan/lower.hpp"

namespace einloom::detail {
namespace {

/// The labels that a tensor varies along, sorted, with their strides. A diagonal is a sum of
/// strides, and broadcast axes vanish.
std::pair<Labels, TensorLayout> varying_axes(const Labels& labels, const Layout& layout,
                                             DType compute_dtype) {
  PerAxis<std::pair<Label, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (layout.shape()[axis] > 1) axes.push_back({labels[axis], layout.strides()[axis]});
  }
  axes.sort_by([](const auto& axis) { return axis.first; });
  Labels varying;
  TensorLayout strided{{layout.dtype(), compute_dtype, layout.conjugated()}, {}, true};
  varying.reserve(axes.size());
  strided.strides.reserve(axes.size());
  for (int index = 0; index < axes.size(); ++index) {
    const auto [label, stride] = axes[index];
    if (index + 1 < axes.size() && axes[index + 1].first == label) {
      axes[index + 1].second += stride;
    } else if (stride != 0) {
      varying.push_back(label);
      strided.strides.push_back(stride);
    }
  }
  return {std::move(varying), std::move(strided)};
}

/// Finds the summed labels that nothing varies along.
void count_repeats(const Problem& problem, const Network& network, Program& program) {
  std::vector<char> looped(problem.sizes.size());
  for (const Label label : problem.output) looped[label] = 1;
  for (const Labels& input : network.inputs) {
    for (const Label label : input) looped[label] = 1;
  }
  for (std::size_t label = 0; label < looped.size(); ++label) {
    if (looped[label] != 0 || program.compute_dtype == DType::boolean) continue;
    program.repeats *= static_cast<double>(problem.sizes[label]);
    program.wrapped_repeats *= static_cast<std::uint64_t>(problem.sizes[label]);
  }
}

/// "...mk,...kn->...mn" on row-major operands, whose result callers expect to be row-major too.
bool is_plain_matmul(const Problem& problem, const std::vector<Layout>& operands) {
  if (operands.size() != 2 || !std::ranges::all_of(operands, is_row_major)) return false;
  const Labels& a = problem.inputs[0];
  const Labels& b = problem.inputs[1];
  const Labels& c = problem.output;
  return a.size() >= 2 && b.size() >= 2 && c.size() >= 2 && a.back() == b.end()[-2] &&
         a.end()[-2] == c.end()[-2] && b.back() == c.back() &&
         std::ranges::find(c, a.back()) == c.end();
}

/// The result with the strides that planning gave it.
Layout arranged_result(const Problem& problem, const Tensors& tensors) {
  Dims strides = problem.result.strides();
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (problem.result.shape()[axis] == 1) continue;
    strides[axis] = tensors.stride(tensors.graph().result(), problem.output[axis]);
  }
  return {problem.result.dtype(), problem.result.shape(), strides};
}

void check_memory(Program& program, const Options& options) {
  const std::size_t needed = program.workspace_bytes + program.scratch_bytes;
  if (options.memory_limit) {
    if (needed > *options.memory_limit) {
      fail(ErrorKind::memory, "the plan needs ", bytes_text(static_cast<double>(needed)),
           ", over the memory limit of ", bytes_text(static_cast<double>(*options.memory_limit)));
    }
    const std::size_t room = *options.memory_limit - program.workspace_bytes;
    program.has_memory_limit = true;
    program.max_threads = static_cast<int>(std::clamp<std::size_t>(
        room / std::max<std::size_t>(program.scratch_bytes, 1), 1, INT32_MAX));
  }
}

}  // namespace

std::shared_ptr<const Program> plan_program(const Equation& equation, std::vector<Layout> operands,
                                            const Options& options, const Overrides& overrides) {
  Problem problem = bind_problem(equation, operands, options);
  Target target = target_for(overrides);
  auto shared = std::make_shared<Program>(
      Program{std::move(operands), problem.result, problem.compute_dtype});
  Program& program = *shared;
  program.kernels = target.kernels;
  program.names = std::move(problem.names);
  program.result_extent = extent_of(problem.result);
  program.naive_products = 1;
  for (const std::int64_t size : problem.sizes) program.naive_products *= static_cast<double>(size);
  program.is_empty_sum = std::ranges::count(problem.sizes, 0) > 0;

  Network network{{}, {}, problem.sizes};
  std::vector<TensorLayout> layouts;
  for (std::size_t index = 0; index < program.operands.size(); ++index) {
    auto [labels, layout] =
        varying_axes(problem.inputs[index], program.operands[index], problem.compute_dtype);
    network.inputs.push_back(std::move(labels));
    layouts.push_back(std::move(layout));
    program.operand_extents.push_back(extent_of(program.operands[index]));
  }
  auto [output, result] = varying_axes(problem.output, problem.result, problem.compute_dtype);
  network.output = std::move(output);
  program.tree = options.path ? tree_of(*options.path, network) : search_order(network, {});
  if (problem.result.size() == 0) {
    program.naive_products = 0;
    return shared;
  }

  if (program.is_empty_sum) {
    program.naive_products = 0;
    network.inputs = {{}};
    layouts = {{{problem.compute_dtype, problem.compute_dtype}, {}, true}};
  } else {
    count_repeats(problem, network, program);
  }
  program.graph = graph_of(network, program.is_empty_sum ? Tree{} : program.tree);
  Schedule schedule;
  for (const Operation& operation : program.graph.operations) schedule.push_back({{{{operation}}}});

  Tensors tensors(program.graph, problem.compute_dtype);
  for (int operand = 0; operand < std::ssize(layouts); ++operand)
    tensors[operand] = std::move(layouts[operand]);
  tensors[program.graph.result()] = std::move(result);
  std::optional<Labels> result_order;
  if (options.order == Order::fastest && !options.output &&
      !is_plain_matmul(problem, program.operands)) {
    result_order = tensors.memory_order(program.graph.result());
    tensors[program.graph.result()].is_laid_out = false;
  }
  if (options.memory_limit) {
    target.scratch_bytes = std::min(target.scratch_bytes, *options.memory_limit / 4);
    target.partial_bytes = std::min(target.partial_bytes, *options.memory_limit / 8);
  }
  lower(schedule, tensors, result_order, target, program);
  if (result_order) program.result = arranged_result(problem, tensors);
  check_memory(program, options);
  return shared;
}

std::size_t Program::memory_bytes() const {
  std::size_t bytes =
      sizeof(Program) + operands.size() * (sizeof(Layout) + 256) + names.size() * 48;
  for (const Phase& phase : phases) {
    for (const Routine& routine : phase.routines) {
      for (const std::vector<Call>* calls : {&routine.calls, &routine.edge_calls}) {
        for (const Call& call : *calls) {
          bytes += sizeof(Call) + call.step.memory_bytes();
          if (call.scaling_step) bytes += call.scaling_step->memory_bytes();
        }
      }
    }
  }
  return bytes;
}

}  // namespace einloom::detail
