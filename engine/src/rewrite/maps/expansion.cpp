#include <cmath>

#include "ir/maps/builder.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

// More products of real numbers could be over 4 units off. NumPy multiplies complex ones up to 100.
constexpr double max_real_products = 4;
constexpr double max_complex_products = 100;

int expanded_power(MapBuilder& builder, int index) {
  const MapNode node = builder[index];
  if (node.op != Op::power || builder[node.arguments[1]].op != Op::number) return index;
  const int base = node.arguments[0];
  const std::complex<double> exponent = builder[node.arguments[1]].number.number;
  if (exponent == 0.5) return builder.apply(Op::sqrt, base);
  if (exponent == -1.0) return builder.apply(Op::divide, builder.number(1, node.type), base);
  const double times = exponent.real();
  const double most = is_complex(node.type) ? max_complex_products : max_real_products;
  if (exponent != std::trunc(times) || times < 0 || times > most) return index;
  return builder.raised(base, static_cast<std::uint64_t>(times));
}

/// The least place at which the elements equal the best one. If that is NaN none does, and the
/// NaNs are marked instead.
Product place_of_best(MapBuilder& builder, int root, const Product& term, DType type,
                      Formulas& formulas) {
  const auto label = static_cast<Label>(term.output.size());
  if (label == std::ssize(term.sizes)) return builder.term(builder.number(0, type), term.output);
  const int elements = builder[root].op == Op::load ? root : builder.named(root, formulas);
  const bool is_least = term.map->reduction == Reduction::argmin;
  const int best =
      builder.named(elements, formulas, {label}, is_least ? Reduction::min : Reduction::max);
  const int place = builder.read({formulas.counter(term.sizes[label]), {label}}, type, Op::index);
  const int marked = builder.convert(builder.apply(Op::mark, elements, best, place), type);
  return builder.term(marked, term.output, {label}, Reduction::min);
}

}  // namespace

void expand_maps(Formulas& formulas) {
  const auto type_of_whole = [&](int value) {
    return formulas.values[value].storage.value_or(real_of(map_type_for(formulas.dtype)));
  };
  for (const int value : needed_values(formulas, formulas.outputs)) {
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    for (Product& term : terms) {
      if (!term.map) continue;
      MapBuilder builder = builder_for(term);
      const int root = builder.include(term, {}, [&](int x) { return expanded_power(builder, x); });
      term = term.map->reduction >= Reduction::argmin
                 ? place_of_best(builder, root, term, type_of_whole(value), formulas)
                 : builder.term(root, term.output, all_labels(term), term.map->reduction);
    }
    formulas.values[value].terms = std::move(terms);
  }
  for (std::size_t index = 0; index < formulas.outputs.size(); ++index) {
    int& output = formulas.outputs[index];
    const Value& own = formulas.values[output];
    const DType dtype = formulas.output_dtypes[index];
    if (!own.storage && real_of(dtype) == real_of(formulas.dtype)) continue;
    MapBuilder builder({own.shape.begin(), own.shape.end()});
    const Labels axes = first_labels(own.shape.size());
    const DType type = type_of_whole(output);
    const Product copy = builder.term(builder.read({output, axes}, type), axes);
    output = formulas.add({.name = own.name,
                           .shape = own.shape,
                           .terms = {copy},
                           .storage = type,
                           .spelling = own.spelling});
  }
}

}  // namespace einloom::detail
