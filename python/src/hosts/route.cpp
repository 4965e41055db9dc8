#include "hosts/route.hpp"

#include <algorithm>
#include <array>

#include "arrays.hpp"
#include "calls/verdicts.hpp"
#include "evaluate.hpp"
#include "results.hpp"

namespace einloom::python {
namespace {

constexpr double cycles_worth_asking = 5e4;

// Deciding takes some 50 us, which a small call earns back only if it comes again. So a program's
// first small calls are decided at once, and later ones when they have come often enough.
constexpr double small_elements = 1 << 16;
constexpr std::size_t small_operands = 8;
constexpr int decided_at_first_sight = 256;
constexpr int sightings_worth_deciding = 3;

bool is_worth_deciding(const Signature& signature) {
  double elements = 0;
  for (PyArrayObject* array : signature.arrays())
    elements += static_cast<double>(PyArray_SIZE(array));
  if (elements > small_elements || signature.arrays().size() > small_operands) return true;
  static int decided = 0;
  if (decided < decided_at_first_sight) return ++decided, true;
  static std::array<std::pair<std::size_t, int>, 1 << 14> sightings;
  const std::size_t hash = std::hash<std::string_view>()(signature.key().bytes());
  auto& [last, count] = sightings[hash % sightings.size()];
  count = std::exchange(last, hash) == hash ? count + 1 : 1;
  return count >= sightings_worth_deciding;
}

/// Dense, with these axes from the outermost in.
Layout layout_in_order(DType dtype, const Dims& shape, const Dims& axes) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (std::size_t place = axes.size(); place-- > 0;) {
    strides[axes[place]] = stride;
    stride *= shape[axes[place]];
  }
  return {dtype, shape, strides};
}

/// From a `Recipe` of _accelerate/recipe.py.
/// The first `positional` arrays were passed without a keyword.
Decided keep_recipe(nb::handle recipe, const Signature& signature, std::size_t positional) {
  const std::span<PyArrayObject* const> arrays = signature.arrays();
  const auto call = nb::cast<nb::tuple>(recipe.attr("call"));
  const auto [equation, given] = read_positionals(call);
  Settings settings;
  for (const char* keyword : {"out", "dtype", "optimize", "alpha", "beta"})
    read_keyword(keyword, recipe.attr(keyword), given.size(), settings);
  const DType dtype = dtype_of(as_descr(settings.dtype)).value();
  settings.options.compute_dtype = dtype;
  // A signature has no array's contents, and does not say which keyword is which operand.
  if (arrays.size() != given.size() + (settings.out.is_valid() ? 1 : 0) ||
      positional < given.size())
    raise(PyExc_ValueError, "an array is no operand, or an operand has a keyword");

  const auto layout_at = [&](std::size_t index, nb::handle array) {
    if (index >= arrays.size() || arrays[index] != as_array(array) ||
        !is_addressable(arrays[index]))
      raise(PyExc_ValueError, "an array cannot be read where it lies");
    return layout_of(arrays[index], dtype_of(PyArray_DESCR(arrays[index])).value());
  };
  std::vector<View> operands;
  operands.reserve(given.size());
  for (const nb::object& array : given)
    operands.emplace_back(PyArray_DATA(as_array(array)), layout_at(operands.size(), array));
  const Layout result =
      settings.out.is_valid()
          ? layout_at(operands.size(), settings.out)
          : layout_in_order(dtype, read_dims(recipe.attr("shape")), read_dims(recipe.attr("axes")));
  // Refused now, so that the original gets the call.
  binding::check_scales(settings.run, dtype, result.dtype(), Casting::safe);
  return keep_verdict(signature,
                      {.has_out = settings.out.is_valid(),
                       .keeps_0d_array = nb::cast<bool>(recipe.attr("keeps_0d_array")),
                       .options = settings.run,
                       .regroups = nb::cast<bool>(recipe.attr("regroups"))},
                      find_plan(equation, operands, settings.options, &result, 0));
}

/// _accelerate/recipe.py describes the three callables.
struct Route {
  nb::object decide;
  nb::object doubt;
  nb::object host_threads;  ///< May be None.
  std::int64_t number;
};

Decided decide(const Route& route, const Signature& signature, std::size_t positional,
               nb::handle arguments, nb::handle keywords) {
  Verdict refusal;
  // After an error, the original is left to raise its own, if it refuses the call too.
  try {
    const nb::object recipe =
        owned(PyObject_Call(route.decide.ptr(), arguments.ptr(), keywords.ptr()));
    return keep_recipe(recipe, signature, positional);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    refusal.reason = text_of(error.value().ptr());
  } catch (const Error& error) {
    refusal.reason = error.what();
  }
  return keep_verdict(signature, std::move(refusal), std::nullopt);
}

nb::object reason_without_verdict(const Signature& signature) {
  PyObject* obstacle = signature.obstacle();
  if (obstacle == nullptr) return nb::str("small, and new");
  if (PyArray_CheckExact(obstacle)) return nb::str("an array's dtype, byte order or alignment");
  return owned(
      PyUnicode_FromFormat("an argument of type %s", name_of_type(Py_TYPE(obstacle)).c_str()));
}

/// 0 for the default. Asking the host takes longer than a call that is too short to share.
int threads_for(const Route& route, const Plan& plan) {
  if (route.host_threads.is_none()) return 0;
  if (binding::facts_of(plan).cycles < cycles_worth_asking) return 1;
  return std::clamp(nb::cast<int>(route.host_threads()), 1, binding::default_threads());
}

/// The result, or a `str` that says why the call is left to the original.
nb::object attempt(const Route& route, nb::handle arguments, nb::handle keywords) {
  Signature signature(route.number);
  bool is_read = signature.read(arguments.ptr());
  const std::size_t positional = signature.arrays().size();
  PyObject* name = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(keywords.ptr(), &at, &name, &value) != 0;)
    is_read = is_read && signature.read(name) && signature.read(value);
  signature.finish();
  Decided decided = is_read ? find_verdict(signature) : Decided{};
  if (is_read && !decided.verdict && is_worth_deciding(signature))
    decided = decide(route, signature, positional, arguments, keywords);
  const Verdict* const verdict = decided.verdict.get();
  if (verdict == nullptr) return reason_without_verdict(signature);
  if (!decided.plan) return owned(PyUnicode_FromFormat("%s", verdict->reason.value_or("").c_str()));

  const int threads = threads_for(route, *decided.plan);
  constexpr unsigned watched = binding::range_flags | binding::invalid_flag;
  binding::take_flags(watched);
  nb::object result = carry_out(decided, signature, threads);
  // An infinite operand raises no flag, though its 0 * inf may have been regrouped away.
  const unsigned flags = binding::take_flags(watched);
  if (flags != 0 || (verdict->regroups && !binding::is_finite({PyArray_DATA(as_array(result)),
                                                               decided.plan->output_layout()}))) {
    nb::list operands;
    for (PyArrayObject* array :
         signature.arrays().first(binding::facts_of(*decided.plan).operands.size()))
      operands.append(nb::handle(reinterpret_cast<PyObject*>(array)));
    nb::object reason = route.doubt(result, operands, (flags & binding::underflow_flag) != 0,
                                    value_of(verdict->options.beta).number != 0.0);
    if (!reason.is_none()) return reason;
  }
  return verdict->has_out || verdict->keeps_0d_array ? result : as_returned(std::move(result));
}

}  // namespace

void define_route(nb::module_& module) {
  nb::class_<Route>(module, "_Route")
      .def(
          "__init__",
          [](Route* self, nb::object decide, nb::object doubt, nb::object host_threads) {
            static std::int64_t routes = 0;
            new (self)
                Route{std::move(decide), std::move(doubt), std::move(host_threads), ++routes};
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def("attempt", attempt);
}

}  // namespace einloom::python
