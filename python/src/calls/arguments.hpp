#pragma once

// Reading the arguments of a Python call.

#include <span>
#include <string_view>
#include <vector>

#include "api.hpp"
#include "einloom/equation.hpp"
#include "einloom/options.hpp"

namespace einloom::python {

struct Positionals {
  Equation equation;
  std::vector<nb::object> operands;
};

/// Whether `value` is a str, bytes or `einloom.named`.
bool is_equation(nb::handle value);

/// From either of NumPy's forms: an equation and operands, or each operand before its labels.
Positionals read_positionals(std::span<PyObject* const> arguments);
Positionals read_positionals(const nb::tuple& arguments);

/// What a call's keywords ask for.
struct Settings {
  nb::handle out = {};
  nb::object dtype = {};
  NPY_ORDER order = NPY_KEEPORDER;
  NPY_CASTING casting = NPY_SAFE_CASTING;
  Options options = {};
  RunOptions run = {};

  /// Set by `evaluate`, if it only ran a plan on the operands themselves, into a new array.
  std::optional<Plan> plan_that_ran = {};
};

/// Applies one of `einsum`'s keywords.
void read_keyword(std::string_view name, nb::handle value, std::size_t operand_count,
                  Settings& settings);

/// As the keyword `casting` has it.
const char* rule_name(NPY_CASTING casting);

/// A `str` in UTF-8, which lives as long as it does.
std::string_view utf8_of(nb::handle text);

/// `operator.index`, clamped.
std::int64_t read_integer(nb::handle value);

/// A shape, or strides.
Dims read_dims(nb::handle values);

}  // namespace einloom::python
