#include "ir/formulas.hpp"

#include <cfloat>
#include <cmath>
#include <set>
#include <unordered_map>

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/overlap.hpp"
#include "core/semirings.hpp"
#include "ir/problem.hpp"

namespace einloom::detail {
namespace {

/// Gives one statement's labels their sizes: the target's from all terms, and the rest term by
/// term.
class StatementBinder {
 public:
  StatementBinder(const WrittenValue& written, const Formulas& formulas, Casting casting)
      : written_(written),
        formulas_(formulas),
        casting_(casting),
        sightings_(written.label_names.size()) {}

  Value bind() {
    for (const WrittenTerm& term : written_.terms) {
      forget_summed(term);
      sight(term);
    }
    Value value{written_.name, {}};
    for (std::size_t label = 0; label < written_.rank; ++label) {
      const Sighting& seen = sightings_[label];
      value.shape.push_back(seen.is_in_a_term ? seen.size
                                              : formulas_.values[written_.earlier].shape[label]);
    }
    try {
      static_cast<void>(Layout(formulas_.dtype, value.shape));
    } catch (const Error& error) {
      fail_at(error.kind(), written_.spot, "'", written_.name, "' is too large: ", error.what());
    }
    for (const WrittenTerm& term : written_.terms) {
      forget_summed(term);
      sight(term);
      value.terms.push_back(product_of(term, value.shape));
    }
    return value;
  }

 private:
  struct Sighting {
    std::int64_t size = 1;
    const std::pair<Mention, Spot>* factor = nullptr;
    bool is_in_a_term = false;
  };

  void forget_summed(const WrittenTerm& term) {
    for (const auto& [factor, spot] : term.factors) {
      for (const Label label : factor.labels) {
        if (static_cast<std::size_t>(label) >= written_.rank) sightings_[label] = {};
      }
    }
  }

  void sight(const WrittenTerm& term) {
    for (const auto& placed : term.factors) {
      const auto& [factor, spot] = placed;
      const Value& read = formulas_.values[factor.value];
      for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
        const Label label = factor.labels[axis];
        const std::string& word = written_.label_names[label];
        const std::int64_t size = read.shape[axis];
        const std::int64_t first =
            read.shape[std::ranges::find(factor.labels, label) - factor.labels.begin()];
        if (size != first) {
          fail_at(ErrorKind::shape, spot, "label '", word, "' is repeated in '", read.name,
                  "' with sizes ", first, " and ", size);
        }
        Sighting& seen = sightings_[label];
        seen.is_in_a_term = true;
        if (size == 1 || size == seen.size) continue;
        if (seen.size != 1) {
          fail_at(ErrorKind::shape, spot, "label '", word, "' has size ", size, " in '", read.name,
                  "' but size ", seen.size, " in '",
                  formulas_.values[seen.factor->first.value].name, "' at ",
                  to_text(seen.factor->second));
        }
        seen = {size, &placed, true};
      }
    }
  }

  /// Only -128 is an int8, and not 128. On unsigned integers a sign subtracts, and wraps.
  ScalarValue with_sign(ScalarValue number, const WrittenTerm& term) const {
    if (!term.is_negated || !is_signed_integer(formulas_.dtype)) return number;
    if (number.integer > std::uint64_t{1} << 63) return number;
    if (number.integer) number.integer = -*number.integer;
    return {-number.number, number.integer};
  }

  Product numbers_of(const WrittenTerm& term) const {
    const Ring ring{formulas_.dtype};
    if (term.is_negated && formulas_.dtype == DType::boolean)
      fail_at(ErrorKind::dtype, term.spot, "bools cannot be subtracted; ask for another dtype");
    Product all{ring.whole(term.is_negated ? -1 : 1), {}, {}, {}};
    for (const auto& [number, spot] : term.numbers) {
      try {
        all.scale(detail::coefficient_of("the number", number, formulas_.dtype), formulas_.dtype);
        if (casting_ != unchecked)
          check_number("the number", with_sign(number, term), formulas_.dtype);
      } catch (const Error& error) {
        fail_at(error.kind(), spot, error.what());
      }
    }
    return all;
  }

  Product product_of(const WrittenTerm& term, const Dims& shape) const {
    Product product = numbers_of(term);
    product.sizes.assign(shape.begin(), shape.end());
    product.statement = static_cast<int>(formulas_.values.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      product.output.push_back(static_cast<Label>(axis));
    const auto fresh = [&](std::int64_t size) {
      product.sizes.push_back(size);
      return static_cast<Label>(product.sizes.size()) - 1;
    };
    std::unordered_map<Label, Label> summed;
    for (const auto& [written, spot] : term.factors) {
      Mention& factor = product.factors.emplace_back(written);
      factor.conjugated = factor.conjugated && is_complex(formulas_.dtype);
      for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
        Label& label = factor.labels[axis];
        const std::int64_t size = sightings_[label].size;
        if (formulas_.values[factor.value].shape[axis] != size) {
          label = fresh(1);
        } else if (static_cast<std::size_t>(label) >= written_.rank) {
          const auto [found, is_new] = summed.try_emplace(label);
          label = is_new ? found->second = fresh(size) : found->second;
        }
      }
    }
    return product;
  }

  const WrittenValue& written_;
  const Formulas& formulas_;
  Casting casting_;
  std::vector<Sighting> sightings_;
};

}  // namespace

DType dtype_of(std::span<const Layout> inputs, const ProgramOptions& options) {
  std::vector<DType> dtypes;
  for (const Layout& input : inputs) dtypes.push_back(input.dtype());
  if (options.semiring != Semiring::sum_product) dtypes.push_back(DType::float32);
  const DType dtype =
      options.compute_dtype.value_or(inputs.empty() ? DType::float64 : promote(dtypes));
  size_of(dtype);  // Refuses a value outside the enumeration.
  check_arithmetic({.semiring = options.semiring, .strip_exponent = options.strip_exponent}, dtype,
                   inputs);
  if (options.strip_exponent && is_half(dtype))
    fail(ErrorKind::dtype, "a program strips exponents in float32 or wider, not ", name_of(dtype));
  return dtype;
}

void check_arithmetic(const ParsedProgram& parsed, const ProgramOptions& options) {
  check_arithmetic({.semiring = options.semiring, .strip_exponent = options.strip_exponent},
                   DType::float64, {});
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
  Formulas formulas{{}, {}, dtype_of(inputs, options), options.semiring};
  int input = 0;
  for (const WrittenValue& written : parsed.values) {
    if (!written.terms.empty()) {
      formulas.add(StatementBinder(written, formulas, options.casting).bind());
      continue;
    }
    const Dims& shape = inputs[input].shape();
    if (shape.size() != written.rank) {
      fail_at(ErrorKind::shape, written.spot, "'", written.name, "' has ",
              counted(written.rank, "label", "labels"), ", but ",
              counted(shape.size(), "axis", "axes"), ", shape ", to_text(shape));
    }
    formulas.add({written.name, shape, {}, input++});
  }
  for (const std::string& name : output_names(parsed, options.outputs))
    formulas.outputs.push_back(parsed.assigned.find(name)->second);
  return formulas;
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
