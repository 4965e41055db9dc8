#include "ir/maps/builder.hpp"
#include "rewrite/maps/adjoints.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t max_growth = 32;  // By design: of the number of values.

/// A gradient's term that writes a diagonal, as one that writes 0 everywhere else. That can be
/// sliced.
Product on_whole_value(Product term, Formulas& formulas) {
  const DType type = map_type_for(formulas.dtype);
  const Labels written = term.output;
  term.output = distinct(written);
  MapBuilder builder = builder_for(term);
  const Mention dense = named(term, formulas).factors[0];
  formulas.values[dense.value].is_adjoint = true;
  int root = builder.read(dense, type);
  Labels output;
  for (const Label label : written) {
    if (std::ranges::count(output, label) == 0) {
      output.push_back(label);
      continue;
    }
    const std::int64_t size = term.sizes[label];
    const DType whole = is_inexact(type) ? DType::float64 : DType::int64;
    const auto place = [&](Label of) {
      return builder.read({formulas.counter(size), {of}}, whole, Op::index);
    };
    const int is_on_it =
        builder.apply(Op::equal, place(label), place(output.emplace_back(builder.add_label(size))));
    root = builder.apply(Op::where, builder.convert(is_on_it, type), root, builder.number(0, type));
  }
  return builder.term(root, output);
}

/// Leaves each large value terms that can be sliced, and are one step each. False if it had to
/// change no diagonal.
bool prepare(Formulas& formulas, double elements) {
  bool has_changed = false;
  for (const int value : needed_values(formulas, formulas.outputs)) {
    if (elements_of(formulas.values[value]) <= elements) continue;
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    for (Product& term : terms) {
      const Naming name = [&](const Product& pair) { return named(pair, formulas); };
      if (term.is_einsum() && term.factors.size() > 2)
        term = in_pairs(std::move(term), {.product_cycles = 1}, {}, formulas.dtype, name);
      if (!writes_diagonal(term) || !term.ties.empty()) continue;
      term = on_whole_value(std::move(term), formulas);
      has_changed = true;
    }
    formulas.values[value].terms = std::move(terms);
  }
  return has_changed;
}

/// A value that is not copied ends a pass over those that are, and its readers come a phase later.
std::vector<int> phases_of(const Formulas& formulas, std::span<const int> needed,
                           const std::vector<bool>& is_copied) {
  std::vector<int> phases(formulas.values.size());
  std::vector<bool> ends_pass(formulas.values.size());
  for (const int value : needed) {
    for (const Product& term : formulas.values[value].terms) {
      for (const Mention& factor : term.factors) {
        phases[value] =
            std::max(phases[value], phases[factor.value] + (ends_pass[factor.value] ? 1 : 0));
        if (is_copied[factor.value] && !is_copied[value]) ends_pass[value] = true;
      }
    }
  }
  return phases;
}

/// Only the elements that a mention with a repeated label reads. The mention loses the repeats.
Value diagonal_of(Value value, Mention& mention) {
  const Labels read = std::exchange(mention.labels, {});
  const Dims shape = std::exchange(value.shape, {});
  std::vector<std::size_t> firsts;
  for (std::size_t axis = 0; axis < read.size(); ++axis) {
    firsts.push_back(std::ranges::find(read, read[axis]) - read.begin());
    if (firsts.back() != axis) continue;
    mention.labels.push_back(read[axis]);
    value.shape.push_back(shape[axis]);
  }
  for (Product& term : value.terms) {
    const Labels output = std::exchange(term.output, {});
    for (std::size_t axis = 0; axis < read.size(); ++axis) {
      if (firsts[axis] == axis) term.output.push_back(output[axis]);
      for (Mention& factor : term.factors)
        std::ranges::replace(factor.labels, output[axis], output[firsts[axis]]);
      for (Tie& tie : term.ties) {
        const std::int64_t times = tie.shift.times(output[axis]);
        tie.shift.add(output[axis], -times);
        tie.shift.add(output[firsts[axis]], times);
      }
    }
    term = compacted(std::move(term));
  }
  mention.spelling = value.spelling = -1;
  return value;
}

/// Every copy of a value must have the same bits, as `s - max(s)` must never be above 0. A GEMM's
/// depend on its tiles, so the terms become maps that add in one fixed order. A gradient is only
/// ever multiplied and added further, and may differ.
void fix_order_of_sums(Value& value, DType dtype) {
  for (Product& term : value.terms) {
    if (!is_inexact(dtype) || value.is_adjoint || term.exponent != 0 || !term.ties.empty())
      continue;
    if (!term.map) term = as_map(term, dtype);
    Map fixed = *term.map;
    fixed.has_fixed_order = true;
    term.map = std::make_shared<const Map>(std::move(fixed));
  }
}

}  // namespace

std::optional<Formulas> with_recomputation(const Formulas& given, double elements,
                                           SharedBy shared_by) {
  Formulas formulas = given;
  bool has_changed = prepare(formulas, elements);
  const std::vector<int> needed = needed_values(formulas, formulas.outputs);
  std::vector<bool> is_copied(formulas.values.size());
  for (const int index : needed) {
    const Value& value = formulas.values[index];
    is_copied[index] = !value.terms.empty() && elements_of(value) > elements &&
                       std::ranges::none_of(value.terms, &Product::scatters);
  }
  for (const int output : formulas.outputs) is_copied[output] = false;
  const std::vector<int> phases = phases_of(formulas, needed, is_copied);

  // Each value to revise, and the number of the set of copies that it reads.
  std::vector<std::pair<int, int>> waiting;
  for (const int value : needed) {
    if (!is_copied[value])
      waiting.emplace_back(value, shared_by == SharedBy::phase ? phases[value] : value);
  }
  std::map<int, std::map<int, int>> copies;  // By value, and then by set.
  auto sets = static_cast<int>(formulas.values.size());
  while (!waiting.empty()) {
    if (formulas.values.size() > is_copied.size() + max_growth * needed.size()) return std::nullopt;
    const auto [value, set] = waiting.back();
    waiting.pop_back();
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    for (Product& term : terms) {
      std::map<int, Labels> first_readings;
      for (Mention& factor : term.factors) {
        if (!is_copied[factor.value]) continue;
        // One slice of a value does not serve two readings along different axes.
        const bool is_diagonal = distinct(factor.labels).size() < factor.labels.size();
        const bool is_turned =
            !is_diagonal && shared_by == SharedBy::reader &&
            first_readings.try_emplace(factor.value, factor.labels).first->second != factor.labels;
        const int own = is_diagonal || is_turned ? sets++ : set;
        const auto [found, is_new] = copies[factor.value].try_emplace(own);
        if (is_new) {
          const Value& original = formulas.values[factor.value];
          found->second = formulas.add(is_diagonal ? diagonal_of(original, factor) : original);
          waiting.emplace_back(found->second, own);
        }
        has_changed = has_changed || is_diagonal;
        factor.value = found->second;
      }
    }
    formulas.values[value].terms = std::move(terms);
  }
  for (const auto& [value, by_set] : copies) {
    if (by_set.size() == 1) continue;
    has_changed = true;
    for (const auto& [set, copy] : by_set) fix_order_of_sums(formulas.values[copy], formulas.dtype);
  }
  if (!has_changed) return std::nullopt;
  return formulas;
}

}  // namespace einloom::detail
