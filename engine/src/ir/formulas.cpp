#include "ir/formulas.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/overlap.hpp"
#include "core/program/spelling.hpp"
#include "core/semirings.hpp"
#include "ir/problem.hpp"
#include "ir/statement.hpp"

namespace einloom::detail {
namespace {

/// An index array that is also read as numbers promotes only integers, which could wrap it.
std::vector<Layout> promoting(const ParsedProgram& parsed, std::span<const Layout> inputs,
                              std::span<const int> weak) {
  std::vector<Layout> typed;
  std::vector<Layout> untyped;
  std::vector<Layout> indices;
  for (int input = 0; input < std::ssize(inputs); ++input) {
    const bool is_index =
        input < std::ssize(parsed.inputs) && parsed.values[parsed.inputs[input]].is_index;
    if (is_only_index(parsed, input)) continue;
    (is_index                                  ? indices
     : std::ranges::binary_search(weak, input) ? untyped
                                               : typed)
        .push_back(inputs[input]);
  }
  const auto has_floats = [](const Layout& layout) { return is_inexact(layout.dtype()); };
  if (typed.empty()) typed = std::move(untyped);
  if (std::ranges::none_of(typed, has_floats))
    typed.insert(typed.end(), indices.begin(), indices.end());
  return typed;
}

void check_input(const WrittenValue& written, const Layout& layout) {
  if (layout.rank() != written.rank) {
    fail_at(ErrorKind::shape, written.spot, "'", written.name, "' has ",
            counted(written.rank, "label", "labels"), ", but ",
            counted(layout.rank(), "axis", "axes"), ", shape ", to_text(layout.shape()),
            written.rank == 0 ? "; give a scalar with no axes, or write a label for each axis"
                              : "; give it another shape, or write one label for each axis, with "
                                "commas between them");
  }
  if (written.is_index && (is_inexact(layout.dtype()) || layout.dtype() == DType::boolean)) {
    fail_at(ErrorKind::dtype, written.spot, "'", written.name,
            "' is an index array, so it must hold integers, but it is ", name_of(layout.dtype()),
            layout.dtype() == DType::boolean ? "; to apply a mask, multiply by it or use where()"
                                             : "; convert it first");
  }
}

std::string why_an_input(const WrittenValue& read, const ParsedProgram& parsed) {
  for (const WrittenValue& value : parsed.values) {
    if (!value.is_update || value.spot.position != read.spot.position) continue;
    return concat("'+=' and '-=' read the old value, so give one, such as zeros",
                  value.scatter < 0 ? ", or write '='" : "");
  }
  if (function_named(read.name))
    return concat("if the function is meant, write ", read.name, "(...)");
  return "it is read before it is assigned, so give it by name, or check its spelling";
}

}  // namespace

bool is_only_index(const ParsedProgram& parsed, std::size_t input) {
  return input < parsed.inputs.size() && !parsed.values[parsed.inputs[input]].is_data;
}

DType dtype_of(const ParsedProgram& parsed, std::span<const Layout> inputs,
               const ProgramOptions& options, std::span<const int> weak) {
  const std::vector<Layout> typed = promoting(parsed, inputs, weak);
  std::vector<DType> dtypes;
  dtypes.reserve(typed.size() + 1);
  for (const Layout& input : typed) dtypes.push_back(input.dtype());
  if (options.semiring != Semiring::sum_product) dtypes.push_back(DType::float32);
  DType promoted = typed.empty() ? DType::float64 : promote(dtypes);
  if (!is_inexact(promoted) && (parsed.needs_floats || parsed.is_complex))
    promoted = DType::float64;
  if (parsed.is_complex) promoted = promote(std::array{promoted, DType::complex64});
  const DType dtype = options.compute_dtype.value_or(promoted);
  size_of(dtype);  // Refuses a value outside the enumeration.
  if (parsed.needs_floats && !is_inexact(dtype)) {
    fail_at(ErrorKind::dtype, parsed.needs_floats->second, parsed.needs_floats->first,
            " gives floats, but the program's dtype is ", name_of(dtype));
  }
  check_arithmetic({.semiring = options.semiring, .strip_exponent = options.strip_exponent}, dtype,
                   typed);
  if (options.strip_exponent && is_half(dtype))
    fail(ErrorKind::dtype, "a program strips exponents in float32 or wider, not ", name_of(dtype));
  return dtype;
}

void check_arithmetic(const ParsedProgram& parsed, const ProgramOptions& options) {
  check_arithmetic({.semiring = options.semiring, .strip_exponent = options.strip_exponent},
                   DType::float64, {});
  if (parsed.first_formula &&
      (options.strip_exponent || options.semiring != Semiring::sum_product)) {
    fail_at(ErrorKind::argument, *parsed.first_formula, "this term is a formula, but ",
            options.strip_exponent ? "strip_exponent"
                                   : concat("the semiring ", name_of(options.semiring)),
            " is for sums of products alone");
  }
  if (parsed.first_subscript && options.strip_exponent) {
    fail_at(ErrorKind::argument, *parsed.first_subscript,
            "with strip_exponent, every subscript must be a label");
  }
  if (options.semiring == Semiring::sum_product) return;
  for (const WrittenValue& value : parsed.values) {
    for (const WrittenTerm& term : value.terms) {
      if (!term.is_negated && term.numbers.empty()) continue;
      fail_at(ErrorKind::argument, term.spot, "the semiring ", name_of(options.semiring),
              " has no numbers and no subtraction; pass a weight as a scalar input");
    }
  }
}

std::vector<std::string> input_names(const ParsedProgram& parsed) {
  std::vector<std::string> names;
  names.reserve(parsed.inputs.size());
  for (const int value : parsed.inputs) names.push_back(parsed.values[value].name);
  return names;
}

std::vector<std::string> output_names(const ParsedProgram& parsed,
                                      const std::vector<std::string>& wanted) {
  std::set<std::string_view> seen;
  for (const std::string& name : wanted) {
    if (!parsed.assigned.contains(name)) {
      std::vector<std::string> assigned;
      assigned.reserve(parsed.assigned.size());
      for (const auto& entry : parsed.assigned) assigned.push_back(entry.first);
      fail(ErrorKind::argument, "the output '", name, "' is never assigned; the program assigns ",
           quoted_names(assigned));
    }
    if (!seen.insert(name).second)
      fail(ErrorKind::argument, "the output '", name, "' is asked for twice");
  }
  return wanted.empty() ? parsed.default_outputs : wanted;
}

Formulas bind_program(const ParsedProgram& parsed, std::span<const Layout> inputs,
                      const ProgramOptions& options) {
  check_casting(options.casting);
  Formulas formulas{{}, {}, dtype_of(parsed, inputs, options), options.semiring};
  // As maps, the terms of a stencil are added in one pass.
  formulas.has_maps =
      parsed.first_formula || (parsed.first_subscript && is_inexact(formulas.dtype) &&
                               options.semiring == Semiring::sum_product);
  formulas.has_ties = parsed.first_subscript.has_value();
  formulas.values.resize(parsed.values.size());
  Binding binding{formulas, std::vector<Typing>(parsed.values.size()), options};
  std::vector<Typing>& typings = binding.typings;
  for (int input = 0; input < std::ssize(parsed.inputs); ++input) {
    const int value = parsed.inputs[input];
    check_input(parsed.values[value], inputs[input]);
    if (!is_complex(inputs[input].dtype())) typings[value].sort = Sort::real_valued;
    formulas.values[value] = {parsed.values[value].name, inputs[input].shape(), {}, input};
  }
  for (int value = 0; value < std::ssize(parsed.values); ++value) {
    if (!parsed.values[value].terms.empty()) bind_statement(parsed.values[value], value, binding);
  }
  binding.given.refuse_contradictions();
  for (const std::string& name : output_names(parsed, options.outputs)) {
    const int value = formulas.outputs.emplace_back(parsed.assigned.find(name)->second);
    formulas.output_dtypes.push_back(output_dtype_of(typings[value], formulas.dtype));
  }
  return formulas;
}

int Formulas::counter(std::int64_t size) {
  const auto [found, is_new] = counters.try_emplace(size, static_cast<int>(values.size()));
  if (is_new) add({.name = "index", .shape = {size}, .is_counter = true});
  return found->second;
}

Labels first_labels(std::size_t count) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

Product compacted(Product product, const std::vector<std::int64_t>& sizes) {
  std::unordered_map<Label, Label> numbers;
  std::vector<std::int64_t> kept;
  const auto renumber = [&](Label& label) {
    const auto [found, is_new] = numbers.try_emplace(label, static_cast<Label>(kept.size()));
    if (is_new) kept.push_back(sizes[label]);
    label = found->second;
  };
  std::ranges::for_each(product.output, renumber);
  for (Mention& factor : product.factors) std::ranges::for_each(factor.labels, renumber);
  for (Tie& tie : product.ties) {
    renumber(tie.label);
    std::ranges::for_each(tie.shift.multiples, renumber, &Affine::Multiple::label);
  }
  product.sizes = std::move(kept);
  return product;
}

Product compacted(Product product) {
  const std::vector<std::int64_t> sizes = std::move(product.sizes);
  return compacted(std::move(product), sizes);
}

Labels Product::free_labels(const Labels& labels) const {
  std::set<Label> found(labels.begin(), labels.end());
  for (const Tie& tie : std::views::reverse(ties)) {
    if (found.erase(tie.label) == 0) continue;
    for (const auto [label, times] : tie.shift.multiples) found.insert(label);
    if (tie.index >= 0)
      found.insert(factors[tie.index].labels.begin(), factors[tie.index].labels.end());
  }
  return {found.begin(), found.end()};
}

void Product::scale(const Coefficient& number, DType dtype) {
  const double first = coefficient.number.real();
  const double second = number.number.real();
  const auto is_ordinary = [](double x) { return x != 0 && std::abs(x) != 1 && std::isfinite(x); };
  if (!is_inexact(dtype) || !is_ordinary(first) || !is_ordinary(second)) {
    coefficient = Ring{dtype}.times(coefficient, number);
    return;
  }
  int first_exponent = 0;
  int second_exponent = 0;
  const double mantissa = std::frexp(first, &first_exponent) * std::frexp(second, &second_exponent);
  exponent += first_exponent + second_exponent;
  const double size = std::abs(std::ldexp(mantissa, exponent));
  const bool is_normal =
      real_of(dtype) == DType::float64
          ? std::isnormal(size)
          : size >= std::numeric_limits<float>::min() && size <= std::numeric_limits<float>::max();
  coefficient = {is_normal ? std::copysign(size, mantissa) : mantissa};
  if (is_normal) exponent = 0;
}

void check_out(std::string_view name, const Layout& out, const Dims& shape, DType dtype,
               Casting casting) {
  if (out.shape() != shape) {
    fail(ErrorKind::output, "the out for '", name, "' has shape ", to_text(out.shape()),
         ", but that output has shape ", to_text(shape));
  }
  if (may_overlap_itself(out))
    fail(ErrorKind::output, "the out for '", name, "' overlaps itself: ", to_text(out));
  if (out.conjugated())
    fail(ErrorKind::output, "the out for '", name, "' cannot be a conjugated view");
  if (out.dtype() != dtype)
    check_store(concat("the out for '", name, "'"), dtype, out.dtype(), casting);
}

void check_apart(std::span<const std::string> names, std::span<const MutableView> outs) {
  if (const auto pair = find_overlap(outs)) {
    fail(ErrorKind::output, "the outs for '", names[pair->first], "' and '", names[pair->second],
         "' overlap");
  }
}

std::string quoted_names(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  std::string text = names.empty() ? "none" : "";
  for (std::size_t index = 0; index < std::min(names.size(), most); ++index)
    text += concat(index == 0                  ? "'"
                   : index + 1 == names.size() ? " and '"
                                               : ", '",
                   names[index], "'");
  return names.size() > most ? concat(text, " and ", names.size() - most, " more") : text;
}

void refuse_missing(std::string_view role, const std::string& name, const ParsedProgram* parsed) {
  for (std::size_t index = 0; parsed != nullptr && index < parsed->inputs.size(); ++index) {
    if (const WrittenValue& read = parsed->values[parsed->inputs[index]]; read.name == name) {
      fail_at(ErrorKind::argument, read.spot, "the input '", name, "' is missing; ",
              why_an_input(read, *parsed));
    }
  }
  fail(ErrorKind::argument, "the ", role, " '", name, "' is missing; give it by name");
}

void refuse_extra(std::string_view role, const std::string& name,
                  std::span<const std::string> wanted) {
  fail(ErrorKind::argument, "the program has no ", role, " '", name, "'; it has ",
       quoted_names(wanted),
       role == "input" ? ". Check the spelling, and give neither a bound name nor an output"
                       : ". Check the spelling, or list the name in the option outputs");
}

}  // namespace einloom::detail
