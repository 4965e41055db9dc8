#include "evaluate.hpp"

#include <algorithm>

#include "arrays.hpp"
#include "calls/casting.hpp"
#include "gil.hpp"
#include "result_order.hpp"
#include "results.hpp"
#include "views.hpp"

namespace einloom::python {
namespace {

constexpr std::size_t operands_worth_releasing_gil = 9;

/// To see if only a diagonal need be copied.
constexpr npy_intp elements_worth_parsing = 1000;

/// Null unless a view is all that the call asks for.
nb::object permitted_view(const Equation& equation, PyArrayObject* array,
                          const Settings& settings) {
  if (settings.out.is_valid() || settings.options.strip_exponent ||
      settings.options.semiring != Semiring::sum_product ||
      value_of(settings.run.alpha).number != 1.0 || value_of(settings.run.beta).number != 0.0 ||
      (settings.dtype.is_valid() &&
       !PyArray_EquivTypes(as_descr(settings.dtype), PyArray_DESCR(array)))) {
    return {};
  }
  nb::object view = view_for(equation, array);
  if (!view.is_valid() ||
      (settings.order == NPY_CORDER && !PyArray_IS_C_CONTIGUOUS(as_array(view))) ||
      (settings.order == NPY_FORTRANORDER && !PyArray_IS_F_CONTIGUOUS(as_array(view)))) {
    return {};
  }
  return view;
}

Order order_of(NPY_ORDER order, const Equation& equation, std::span<const nb::object> arrays) {
  if (order == NPY_KEEPORDER) return kept_order(equation, arrays);
  const auto is_fortran = [](nb::handle array) { return PyArray_IS_F_CONTIGUOUS(as_array(array)); };
  return order == NPY_FORTRANORDER ||
                 (order == NPY_ANYORDER && std::ranges::all_of(arrays, is_fortran))
             ? Order::column_major
             : Order::row_major;
}

void check_casting(std::span<const nb::object> arrays, DType compute_dtype, NPY_CASTING casting) {
  for (std::size_t index = 0; index < arrays.size(); ++index)
    check_operand_cast(index, PyArray_DESCR(as_array(arrays[index])), compute_dtype, casting);
}

std::vector<std::vector<int>> labels_of(const Equation& equation,
                                        std::span<const nb::object> arrays) {
  std::vector<Layout> layouts;
  for (const nb::object& object : arrays) {
    PyArrayObject* array = as_array(object);
    layouts.emplace_back(DType::uint8,
                         std::span<const npy_intp>(PyArray_DIMS(array), PyArray_NDIM(array)));
  }
  return binding::bind_labels(equation, layouts).inputs;
}

}  // namespace

Plan find_plan(const Equation& equation, Operands operands, const Options& options,
               const Layout* out, int threads) {
  if (operands.size() < operands_worth_releasing_gil) {
    return binding::cached_plan(equation, operands, options, out, {.threads = threads});
  }
  std::optional<Plan> plan;
  interruptibly({.threads = threads}, [&](const RunOptions& search) {
    plan = binding::cached_plan(equation, operands, options, out, search);
  });
  return *std::move(plan);
}

void run_plan(const Plan& plan, Operands operands, void* result, bool is_out, RunOptions& options) {
  if (binding::facts_of(plan).cycles < cycles_worth_releasing_gil) {
    binding::run(plan, operands, result, is_out, options);
    return;
  }
  interruptibly(options,
                [&](const RunOptions& run) { binding::run(plan, operands, result, is_out, run); });
}

nb::object evaluate(const Equation& equation, std::span<const nb::object> arrays,
                    Settings& settings, const Plan* planned) {
  if (arrays.size() == 1) {
    nb::object view = permitted_view(equation, as_array(arrays[0]), settings);
    if (view.is_valid()) return as_returned(std::move(view));
  }

  Options& options = settings.options;
  if (settings.dtype.is_valid()) {
    options.compute_dtype = dtype_of(as_descr(settings.dtype));
    if (!options.compute_dtype) return {};
  }

  nb::object result;
  std::optional<Layout> out;
  if (settings.out.is_valid()) {
    result = addressable_out(settings.out);
    if (!result.is_valid()) return {};
    out = layout_of(as_array(result), *dtype_of(PyArray_DESCR(as_array(result))));
  }

  std::vector<View> operands;
  std::vector<nb::object> copies;
  std::vector<std::vector<int>> labels;
  operands.reserve(arrays.size());
  for (const nb::object& object : arrays) {
    PyArrayObject* array = as_array(object);
    const std::optional<DType> dtype = dtype_of(PyArray_DESCR(array));
    if (!dtype) return {};
    if (is_addressable(array)) {
      operands.emplace_back(PyArray_DATA(array), layout_of(array, *dtype));
      continue;
    }
    if (labels.empty() && PyArray_SIZE(array) >= elements_worth_parsing && PyArray_NDIM(array) > 1)
      labels = labels_of(equation, arrays);
    operands.push_back(view_of_copy(
        array, *dtype, labels.empty() ? std::span<const int>() : labels[operands.size()],
        copies.emplace_back()));
  }

  std::optional<Plan> cached;
  if (planned == nullptr || out || !copies.empty() ||
      binding::repeats_among(operands, [](const View& view) { return view.data(); }) !=
          binding::Repeats::none ||
      !std::ranges::equal(operands, binding::facts_of(*planned).operands, {}, &View::layout)) {
    if (!out) options.order = order_of(settings.order, equation, arrays);
    cached = find_plan(equation, operands, options, out ? &*out : nullptr, settings.run.threads);
  }
  const Plan& plan = cached ? *cached : *planned;
  // Promotion is always safe.
  if (options.compute_dtype || settings.casting < NPY_SAFE_CASTING) {
    check_casting(arrays, binding::facts_of(plan).compute_dtype, settings.casting);
  }

  if (!out) result = new_result(plan.output_layout());
  double exponent = 0;
  RunOptions run = settings.run;
  if (options.strip_exponent) run.exponent = &exponent;
  run_plan(plan, operands, PyArray_DATA(as_array(result)), out.has_value(), run);
  if (!out && copies.empty() && !options.strip_exponent) settings.plan_that_ran = plan;
  if (out && !result.is(settings.out) &&
      PyArray_CopyInto(as_array(settings.out), as_array(result)) < 0) {
    throw nb::python_error();
  }
  result = out ? nb::borrow(settings.out) : as_returned(std::move(result));
  return options.strip_exponent ? nb::make_tuple(result, exponent) : result;
}

}  // namespace einloom::python
