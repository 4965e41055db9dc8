#include "plan.hpp"

#include <algorithm>

#include "arrays.hpp"
#include "block_tensors/calls.hpp"
#include "calls/optimize.hpp"
#include "einloom/einloom.hpp"
#include "evaluate.hpp"
#include "gil.hpp"
#include "library.hpp"
#include "result_order.hpp"

namespace einloom::python {
namespace {

struct ShapePlan {
  Equation equation;

  /// With the path that planning found, so that other strides need no search.
  Options options;

  /// For row-major operands.
  std::optional<Plan> planned;

  /// The positional arguments, for pickling.
  nb::object arguments;

  /// For the operands. `options` has the rule for `out`.
  NPY_CASTING casting;

  binding::PlanFacts facts() const { return binding::facts_of(*planned); }
};

struct Stored {
  bool path_is_hint = false;
  bool is_unchecked = false;
};

/// Shapes and labels as tuples, since the caller may go on to change its lists.
nb::tuple frozen(const nb::args& arguments) {
  nb::list copies;
  for (const nb::handle argument : arguments) {
    if ((PyArray_Check(argument.ptr()) && PyArray_ISINTEGER(as_array(argument)) == 0) ||
        library_of(argument) == Library::scipy) {
      raise(PyExc_TypeError, "plan() takes the shapes of the operands, not the operands");
    }
    copies.append(is_equation(argument) ? nb::borrow(argument) : nb::tuple(argument));
  }
  return nb::tuple(copies);
}

/// `stored` has what only a pickle can set.
nb::object make_plan(const Stored& stored, const nb::args& given, nb::handle dtype,
                     nb::handle optimize, const nb::str& minimize, nb::handle search_seconds,
                     nb::handle memory_limit, nb::handle semiring, nb::handle strip_exponent,
                     nb::handle casting) {
  bool has_blocks = false;
  for (const nb::handle argument : given) has_blocks = has_blocks || is_block_tensor(argument);
  const nb::tuple arguments = has_blocks ? nb::borrow<nb::tuple>(given) : frozen(given);
  const auto [equation, shapes] = read_positionals(arguments);
  Settings settings;
  read_keyword("dtype", dtype, shapes.size(), settings);
  read_keyword("optimize", optimize, shapes.size(), settings);
  read_keyword("memory_limit", memory_limit, shapes.size(), settings);
  read_keyword("semiring", semiring, shapes.size(), settings);
  read_keyword("strip_exponent", strip_exponent, shapes.size(), settings);
  read_keyword("casting", casting, shapes.size(), settings);
  settings.options.minimize = objective_named(minimize.c_str());
  if (!search_seconds.is_none())
    settings.options.search_seconds = static_cast<double>(nb::float_(search_seconds));
  if (has_blocks) return plan_of_blocks(equation, shapes, std::move(settings));

  ShapePlan plan{equation, std::move(settings.options), std::nullopt, arguments, settings.casting};
  Options& options = plan.options;
  options.path_is_hint = options.path_is_hint || stored.path_is_hint;
  if (stored.is_unchecked) options.casting = binding::unchecked;
  options.compute_dtype =
      settings.dtype.is_valid() ? dtype_of(as_descr(settings.dtype)) : DType::float64;
  if (!options.compute_dtype) {
    raise(PyExc_TypeError, "a plan cannot have the dtype ", text_of(settings.dtype.ptr()));
  }
  std::vector<Layout> layouts;
  layouts.reserve(shapes.size());
  for (const nb::object& shape : shapes) {
    layouts.emplace_back(*options.compute_dtype, read_dims(shape));
  }
  options.order = kept_order(equation, layouts);
  interruptibly({}, [&](const RunOptions& run_options) {
    plan.planned = binding::new_plan(plan.equation, std::move(layouts), options, run_options);
    options.path_is_hint = options.path_is_hint || !options.path;
    options.path = plan.planned->path();
  });
  return nb::cast(std::move(plan));
}

nb::list path_of(const ShapePlan& plan) { return listed_path(*plan.options.path); }

/// In the caller's own labels. Those of an ellipsis are "...0", "...1" and so on.
nb::dict sliced_of(const ShapePlan& plan) {
  const bool has_integers = !is_equation(plan.arguments[0]);
  nb::dict sliced;
  for (const auto& [name, pieces] : plan.planned->sliced()) {
    const nb::str label(name.c_str());
    sliced[has_integers && !name.starts_with('.') ? nb::int_(label) : nb::object(label)] = pieces;
  }
  return sliced;
}

nb::handle dtype_object(const ShapePlan& plan) {
  return &descr_of(plan.facts().compute_dtype)->ob_base;
}

nb::object memory_limit_of(const ShapePlan& plan) {
  const std::optional<std::size_t> limit = plan.options.memory_limit;
  return limit ? nb::cast(*limit) : nb::none();
}

nb::str semiring_of(const ShapePlan& plan) {
  const std::string_view name = binding::name_of(plan.options.semiring);
  return nb::str(name.data(), name.size());
}

nb::str explain(const ShapePlan& plan) { return nb::str(plan.planned->explain().c_str()); }

/// `reprlib` shortens a network of thousands of operands.
nb::str repr_of(const ShapePlan& plan) {
  const nb::object arguments = nb::module_::import_("reprlib").attr("repr")(plan.arguments);
  return nb::str("<einloom.Plan {} in {}>").format(arguments, dtype_object(plan));
}

std::vector<nb::object> read_operands(const nb::args& operands, std::span<const Layout> planned) {
  std::vector<nb::object> arrays;
  arrays.reserve(planned.size());
  for (std::size_t index = 0; index < planned.size(); ++index) {
    PyArrayObject* array = as_array(arrays.emplace_back(to_array(operands[index])));
    const std::span shape(PyArray_DIMS(array), static_cast<std::size_t>(PyArray_NDIM(array)));
    if (!std::ranges::equal(shape, planned[index].shape())) {
      raise(PyExc_ValueError, "operand ", index, " has shape ", binding::to_text(Dims(shape)),
            ", but the plan is for ", binding::to_text(planned[index].shape()),
            "; make a plan for each shape, or call einsum, which keeps its own");
    }
  }
  return arrays;
}

nb::object call(const ShapePlan& plan, const nb::args& operands, nb::handle out, nb::handle alpha,
                nb::handle beta, nb::handle threads) {
  check_count(operands, plan.facts().operands.size());
  Settings settings{
      .dtype = nb::borrow(dtype_object(plan)), .casting = plan.casting, .options = plan.options};
  read_keyword("out", out, operands.size(), settings);
  read_keyword("alpha", alpha, operands.size(), settings);
  read_keyword("beta", beta, operands.size(), settings);
  read_keyword("threads", threads, operands.size(), settings);
  Library library = settings.out.is_valid() ? library_of(out) : Library::einloom;
  for (const nb::handle operand : operands) library = std::max(library, library_of(operand));
  // With a NumPy array as `out`, tensors are read as NumPy reads them.
  if (library == Library::torch && PyArray_Check(out.ptr())) library = Library::einloom;
  if (library != Library::einloom) {
    return nb::module_::import_("einloom._elsewhere.fallback")
        .attr("call_plan_elsewhere")(
            plan.arguments, operands, settings.dtype, nb::arg("optimize") = path_of(plan),
            nb::arg("out") = out, nb::arg("alpha") = alpha, nb::arg("beta") = beta,
            nb::arg("threads") = threads, nb::arg("memory_limit") = memory_limit_of(plan),
            nb::arg("semiring") = semiring_of(plan),
            nb::arg("strip_exponent") = plan.options.strip_exponent,
            nb::arg("casting") = rule_name(plan.casting),
            nb::arg("is_unchecked") = plan.options.casting == binding::unchecked);
  }

  const std::vector<nb::object> arrays = read_operands(operands, plan.facts().operands);
  nb::object result = evaluate(plan.equation, arrays, settings, &*plan.planned);
  if (!result.is_valid()) {
    raise(PyExc_TypeError, "the plan is for ", name_of(plan.facts().compute_dtype),
          ", but an operand or out has a dtype that einloom cannot convert");
  }
  return result;
}

/// A plan holds addresses of kernels, so a pickle has the path and is planned anew. One that was
/// read from an older version keeps that version's meaning, and so is written in it.
nb::tuple reduce(const ShapePlan& plan) {
  const int version = plan.options.casting == binding::unchecked ? 2 : 3;
  nb::dict keywords;
  keywords["dtype"] = dtype_object(plan);
  keywords["optimize"] = path_of(plan);
  keywords["memory_limit"] = memory_limit_of(plan);
  keywords["semiring"] = semiring_of(plan);
  keywords["strip_exponent"] = plan.options.strip_exponent;
  if (version == 3) {
    keywords["casting"] = rule_name(plan.casting);
    keywords["path_is_hint"] = plan.options.path_is_hint;
  }
  return nb::make_tuple(nb::module_::import_("einloom._pickling").attr("restore_numbered_plan"),
                        nb::make_tuple(version, plan.arguments, keywords));
}

nb::object plan_of_keywords(const nb::args& given, nb::handle dtype, nb::handle optimize,
                            const nb::str& minimize, nb::handle search_seconds,
                            nb::handle memory_limit, nb::handle semiring, nb::handle strip_exponent,
                            nb::handle casting) {
  return make_plan({}, given, dtype, optimize, minimize, search_seconds, memory_limit, semiring,
                   strip_exponent, casting);
}

nb::object stored_plan(const nb::args& given, nb::handle dtype, nb::handle path,
                       nb::handle memory_limit, nb::handle semiring, nb::handle strip_exponent,
                       nb::handle casting, bool path_is_hint, bool is_unchecked) {
  return make_plan({path_is_hint, is_unchecked}, given, dtype, path, nb::str("time"), nb::none(),
                   memory_limit, semiring, strip_exponent, casting);
}

constexpr const char* plan_doc =
    R"(Plan an einsum from shapes alone: `plan("ij,jk", (2, 3), (3, 4))`.

A BlockTensor stands for its own blocks and dtype, and gives a BlockPlan.

dtype
    What the operands convert to. By default, float64.
minimize
    What the search minimises: "time", "flops", or the "size" of the largest temporary.
search_seconds
    How long the search takes. With it, the order may differ from run to run.
optimize, memory_limit, semiring, strip_exponent, casting
    As in `einsum`.)";

}  // namespace

void check_count(const nb::args& operands, std::size_t planned) {
  if (operands.size() == planned) return;
  raise(PyExc_ValueError, "the plan is for ", binding::counted(planned, "operand", "operands"),
        ", but ", binding::counted(operands.size(), "was", "were"), " given");
}

nb::list listed_path(const Path& path) {
  nb::list steps;
  for (const std::vector<std::size_t>& step : path) {
    nb::list positions;
    for (const std::size_t position : step) positions.append(position);
    steps.append(nb::tuple(positions));
  }
  return steps;
}

void define_plan(nb::module_& module) {
  nb::class_<ShapePlan>(
      module, "Plan", nb::is_final(),
      "An einsum for fixed shapes and dtype, made by `plan`. Threads may share it.")
      .def("__call__", call, nb::arg("operands"), nb::arg("out") = nb::none(), nb::arg("alpha") = 1,
           nb::arg("beta") = 0, nb::arg("threads") = nb::none(),
           "Evaluate the einsum on operands of the planned shapes, with any strides.")
      .def_prop_ro("path", path_of, "The contraction order, as opt_einsum's list of pairs.")
      .def_prop_ro(
          "workspace_bytes", [](const ShapePlan& plan) { return plan.planned->workspace_bytes(); },
          "The bytes of temporaries that a call on row-major operands needs.")
      .def_prop_ro(
          "multiply_adds", [](const ShapePlan& plan) { return plan.planned->multiply_adds(); },
          "The multiply-adds of a call, with all the work that slices repeat.")
      .def_prop_ro("sliced", sliced_of,
                   "For each label that is sliced to save memory, its number of pieces.")
      .def("explain", explain, "The plan in words, which may change.")
      .def("__str__", explain)
      .def("__repr__", repr_of)
      .def("__reduce__", reduce);

  module.def("plan", plan_of_keywords, nb::arg("equation_and_shapes"),
             nb::arg("dtype") = nb::none(), nb::arg("optimize").none() = "auto",
             nb::arg("minimize") = "time", nb::arg("search_seconds") = nb::none(),
             nb::arg("memory_limit") = nb::none(), nb::arg("semiring") = "sum_product",
             nb::arg("strip_exponent") = false, nb::arg("casting") = "safe", plan_doc);
  module.def("_stored_plan", stored_plan, nb::arg("equation_and_shapes"), nb::arg("dtype"),
             nb::arg("optimize"), nb::arg("memory_limit").none(),
             nb::arg("semiring") = "sum_product", nb::arg("strip_exponent") = false,
             nb::arg("casting") = "safe", nb::arg("path_is_hint") = true,
             nb::arg("is_unchecked") = false);
}

}  // namespace einloom::python
