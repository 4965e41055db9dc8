#include "block_tensors/calls.hpp"

#include "arrays.hpp"
#include "calls/casting.hpp"
#include "gil.hpp"
#include "plan.hpp"

namespace einloom::python {
namespace {

struct KeptBlockPlan {
  Equation equation;

  /// With the path that planning found, so that other strides need no search.
  Options options;
  NPY_CASTING casting;
  binding::SharedBlockPlan planned;

  BlockPlan plan() const { return BlockPlan(planned); }
};

/// `value` becomes what the tensor borrows.
BlockTensor tensor_of(nb::object& value, const std::string& name) {
  if (is_block_tensor(value)) return nb::cast<const HeldBlocks&>(value).tensor;
  return BlockTensor(addressable_view(value, name));
}

std::vector<BlockTensor> tensors_of(std::vector<nb::object>& operands, const Options& options,
                                    NPY_CASTING casting) {
  std::vector<BlockTensor> tensors;
  std::vector<DType> dtypes;
  for (nb::object& operand : operands) {
    tensors.push_back(tensor_of(operand, "operand " + std::to_string(tensors.size())));
    dtypes.push_back(tensors.back().dtype());
  }
  // Promotion is always safe.
  if (!options.compute_dtype && casting >= NPY_SAFE_CASTING) return tensors;
  const DType dtype = options.compute_dtype.value_or(binding::promote(dtypes));
  for (std::size_t index = 0; index < dtypes.size(); ++index)
    check_operand_cast(index, descr_of(dtypes[index]), dtype, casting);
  return tensors;
}

void read_options(Settings& settings) {
  if (settings.out.is_valid()) raise(PyExc_TypeError, "an einsum of block tensors takes no out");
  if (settings.order == NPY_FORTRANORDER) settings.options.order = Order::column_major;
  if (!settings.dtype.is_valid()) return;
  settings.options.compute_dtype = dtype_of(as_descr(settings.dtype));
  if (!settings.options.compute_dtype)
    raise(PyExc_TypeError, "a block tensor cannot have the dtype ", text_of(settings.dtype.ptr()));
}

std::vector<BlockTensor> run(const std::function<binding::SharedBlockPlan(const RunOptions&)>& plan,
                             const std::vector<BlockTensor>& tensors, const RunOptions& options) {
  std::vector<BlockTensor> results;
  interruptibly(options, [&](const RunOptions& own) {
    results = binding::run_blocks(*plan(own), tensors, own);
  });
  return results;
}

nb::object call(const KeptBlockPlan& plan, const nb::args& given, nb::handle threads) {
  const auto& planned = plan.planned->inputs;
  check_count(given, planned.size());
  Settings settings;
  read_keyword("threads", threads, given.size(), settings);
  std::vector<nb::object> operands;
  for (const nb::handle operand : given) operands.push_back(nb::borrow(operand));
  const std::vector<BlockTensor> tensors = tensors_of(operands, plan.options, plan.casting);
  bool fits = true;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    if (binding::is_planned_for(*plan.planned, index, tensors[index])) continue;
    const auto& own = *data_of(tensors[index]).structure;
    if (own.sections != planned[index]->sections || own.keys != planned[index]->keys) {
      raise(PyExc_ValueError, "operand ", index, " differs from the planned one in its ",
            own.sections != planned[index]->sections ? "sections" : "blocks");
    }
    fits = false;
  }
  const auto find = [&](const RunOptions& search) {
    return fits ? plan.planned
                : binding::cached_block_plan(plan.equation, tensors, plan.options, search);
  };
  return returned_blocks(run(find, tensors, settings.run)[0]);
}

nb::list path_of(const KeptBlockPlan& plan) { return listed_path(*plan.options.path); }

/// All the inputs of a program's text, bound ones too.
class ProgramTensors {
 public:
  ProgramTensors(const AnyProgram& program, std::vector<nb::object> given)
      : program_(program), text_(program_text(program.arguments[0])), given_(std::move(given)) {
    if (!program.source().derivatives.empty())
      raise(PyExc_TypeError, "a gradient takes no block tensors; write its terms as a program");
    const auto& names = program.source().inputs;
    std::vector<DType> dtypes;
    std::vector<std::size_t> numbers;
    auto next = given_.begin();
    for (std::size_t input = 0; input < names.size(); ++input) {
      const auto& constant = program.plans->constants()[input];
      const bool is_number = constant ? program.plans->weak_constants().contains(names[input])
                                      : is_python_number(*next);
      tensors.push_back(constant ? BlockTensor(*constant)
                                 : tensor_of(*next++, "the input '" + names[input] + "'"));
      is_number ? numbers.push_back(input) : dtypes.push_back(tensors.back().dtype());
    }
    // A Python number has no dtype of its own, and takes no part in promotion.
    for (const std::size_t input : numbers) {
      const View number = tensors[input].block(0);
      const DType dtype = program.source().options.compute_dtype.value_or(binding::promote(dtypes));
      binding::check_weak_input(names[input], number, dtype);
      tensors[input] = BlockTensor(converted_.emplace_back(
          einsum("", {number}, {.compute_dtype = dtype, .casting = Casting::unsafe})));
    }
  }

  binding::SharedBlockPlan operator()(const RunOptions& search) const {
    return binding::cached_block_plan(text_, program_.source(), tensors, search);
  }

  std::vector<BlockTensor> tensors;

 private:
  const AnyProgram& program_;
  std::string_view text_;
  std::vector<nb::object> given_;
  std::vector<Tensor> converted_;
};

}  // namespace

nb::object einsum_of_blocks(const Equation& equation, std::vector<nb::object> operands,
                            Settings settings) {
  read_options(settings);
  const std::vector<BlockTensor> tensors = tensors_of(operands, settings.options, settings.casting);
  const auto find = [&](const RunOptions& search) {
    return binding::cached_block_plan(equation, tensors, settings.options, search);
  };
  return returned_blocks(run(find, tensors, settings.run)[0]);
}

nb::object plan_of_blocks(const Equation& equation, std::vector<nb::object> operands,
                          Settings settings) {
  read_options(settings);
  const nb::object dtype = std::ranges::find_if(operands, is_block_tensor)->attr("dtype");
  for (nb::object& operand : operands) {
    if (PyTuple_Check(operand.ptr()))
      operand = nb::module_::import_("numpy").attr("empty")(operand, dtype);
  }
  const std::vector<BlockTensor> tensors = tensors_of(operands, settings.options, settings.casting);
  KeptBlockPlan plan{equation, settings.options, settings.casting, nullptr};
  interruptibly({}, [&](const RunOptions& search) {
    plan.planned = binding::cached_block_plan(equation, tensors, plan.options, search);
  });
  plan.options.path = plan.plan().path();
  return nb::cast(std::move(plan));
}

nb::tuple run_on_blocks(const AnyProgram& program, std::vector<nb::object> inputs,
                        const RunOptions& options) {
  const ProgramTensors all(program, std::move(inputs));
  nb::list results;
  for (const BlockTensor& result : run(std::cref(all), all.tensors, options))
    results.append(returned_blocks(result));
  return nb::tuple(results);
}

std::string explain_on_blocks(const AnyProgram& program, std::vector<nb::object> inputs) {
  const ProgramTensors all(program, std::move(inputs));
  std::string text;
  interruptibly({}, [&](const RunOptions& search) { text = binding::explain(*all(search)); });
  return text;
}

void define_block_plan(nb::module_& module) {
  const auto explain = [](const KeptBlockPlan& plan) {
    return nb::str(plan.plan().explain().c_str());
  };
  nb::class_<KeptBlockPlan>(
      module, "BlockPlan", nb::is_final(),
      "An einsum for tensors with fixed blocks, made by `plan`. Threads may share it.")
      .def("__call__", call, nb::arg("operands"), nb::arg("threads") = nb::none(),
           "Evaluate the einsum on operands with the planned blocks, and any strides.")
      .def_prop_ro("path", path_of, "The contraction order, as opt_einsum's list of pairs.")
      .def_prop_ro(
          "workspace_bytes",
          [](const KeptBlockPlan& plan) { return plan.plan().workspace_bytes(); },
          "The bytes of temporaries that a call needs.")
      .def_prop_ro(
          "multiply_adds", [](const KeptBlockPlan& plan) { return plan.plan().multiply_adds(); },
          "The multiply-adds of a call, on the blocks that reach the result.")
      .def("explain", explain, "The plan in words, which may change.")
      .def("__str__", explain);
}

}  // namespace einloom::python
