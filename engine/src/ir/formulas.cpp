#include "ir/formulas.hpp"

#include <cfloat>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/overlap.hpp"
#include "core/semirings.hpp"
#include "ir/problem.hpp"
#include "ir/statement.hpp"

namespace einloom::detail {
DType dtype_of(const ParsedProgram& parsed, std::span<const Layout> inputs,
               const ProgramOptions& options) {
  std::vector<DType> dtypes;
  for (const Layout& input : inputs) dtypes.push_back(input.dtype());
  if (options.semiring != Semiring::sum_product) dtypes.push_back(DType::float32);
  DType promoted = inputs.empty() ? DType::float64 : promote(dtypes);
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
                   inputs);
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
  formulas.has_maps = parsed.first_formula.has_value();
  formulas.values.resize(parsed.values.size());
  std::vector<Typing> typings(parsed.values.size());
  int input = 0;
  for (int value = 0; value < std::ssize(parsed.values); ++value) {
    const WrittenValue& written = parsed.values[value];
    if (!written.terms.empty()) {
      bind_statement(written, value, options.casting, formulas, typings);
      continue;
    }
    const Dims& shape = inputs[input].shape();
    if (shape.size() != written.rank) {
      fail_at(ErrorKind::shape, written.spot, "'", written.name, "' has ",
              counted(written.rank, "label", "labels"), ", but ",
              counted(shape.size(), "axis", "axes"), ", shape ", to_text(shape));
    }
    if (!is_complex(inputs[input].dtype())) typings[value].sort = Sort::real_valued;
    formulas.values[value] = {written.name, shape, {}, input++};
  }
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
  const auto renumber = [&](Labels& labels) {
    for (Label& label : labels) {
      const auto [found, is_new] = numbers.try_emplace(label, static_cast<Label>(kept.size()));
      if (is_new) kept.push_back(sizes[label]);
      label = found->second;
    }
  };
  renumber(product.output);
  for (Mention& factor : product.factors) renumber(factor.labels);
  product.sizes = std::move(kept);
  return product;
}

Product compacted(Product product) {
  const std::vector<std::int64_t> sizes = std::move(product.sizes);
  return compacted(std::move(product), sizes);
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
      real_of(dtype) == DType::float64 ? std::isnormal(size) : size >= FLT_MIN && size <= FLT_MAX;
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
    if (const WrittenValue& read = parsed->values[parsed->inputs[index]]; read.name == name)
      fail_at(ErrorKind::argument, read.spot, "the input '", name, "' is missing");
  }
  fail(ErrorKind::argument, "the ", role, " '", name, "' is missing");
}

void refuse_extra(std::string_view role, const std::string& name,
                  std::span<const std::string> wanted) {
  fail(ErrorKind::argument, "the program has no ", role, " '", name, "'; it has ",
       quoted_names(wanted));
}

}  // namespace einloom::detail
