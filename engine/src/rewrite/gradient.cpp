#include "rewrite/gradient.hpp"

#include "core/dtypes.hpp"
#include "rewrite/maps/adjoints.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

/// By design. The gradients of a longer product follow its own order of pairs backwards, which
/// bounds their cost at twice its own. Those of a shorter one find their orders together.
constexpr std::size_t max_flat_factors = 4;

/// What one factor's value gets from the `adjoint` of the product's value.
Product adjoint_term(const Product& product, std::size_t place, int adjoint, DType dtype) {
  Product term = product;
  const Mention& factor = product.factors[place];
  term.output = factor.labels;
  // PyTorch's convention: the other factors are conjugated, and then all if this one was.
  for (Mention& other : std::span(term.factors).first(term.data_factors()))
    other.conjugated = is_complex(dtype) && other.conjugated == factor.conjugated;
  // The ties stay, which turns a gather into a scatter, and the reverse.
  term.factors[place] = {adjoint, product.output, factor.conjugated};
  return compacted(std::move(term));
}

}  // namespace

int differentiate(Formulas& formulas, int output, std::span<const int> wrt, int cotangent,
                  const SearchRequest& request, const SearchHost& host) {
  formulas.outputs = {output};
  cut_long_maps(formulas);
  for (const int value : needed_values(formulas, {&output, 1})) {
    for (std::size_t index = 0; index < formulas.values[value].terms.size(); ++index) {
      const Product& written = formulas.values[value].terms[index];
      if (!written.is_einsum() || written.factors.size() <= max_flat_factors) continue;
      const int statement = written.statement;
      const Naming name = [&](Product part) {
        part.statement = statement;
        return named(part, formulas);
      };
      Product pair =
          in_pairs(formulas.values[value].terms[index], request, host, formulas.dtype, name);
      formulas.values[value].terms[index] = std::move(pair);
    }
  }

  const std::vector<int> order = needed_values(formulas, {&output, 1});
  std::vector<int> adjoints(formulas.values.size(), -1);
  const auto add_adjoint = [&](int value) {
    const Value& own = formulas.values[value];
    adjoints[value] = formulas.add({.name = own.name.empty() ? "" : "d_" + own.name,
                                    .shape = own.shape,
                                    .is_formed = own.is_formed,
                                    .is_adjoint = true,
                                    .spelling = own.spelling});
  };
  for (const int value : wrt) add_adjoint(value);
  const auto varies = [&](const Mention& factor) { return adjoints[factor.value] >= 0; };
  for (const int value : order) {
    const auto reads_varying = [&](const Product& x) {
      return std::ranges::any_of(std::span(x.factors).first(x.data_factors()), varies);
    };
    if (value == output || std::ranges::any_of(formulas.values[value].terms, reads_varying))
      add_adjoint(value);
  }
  Value& seed = formulas.values[adjoints[output]];
  seed.input = cotangent;
  if (cotangent < 0) seed.terms = {{Ring{formulas.dtype}.whole(1), {}, {}, {}}};

  // The statements run backwards, so that each adjoint is added up as its parts come to be known.
  std::map<int, std::vector<std::pair<int, std::size_t>>, std::greater<>> statements;
  for (const int value : order) {
    for (std::size_t index = 0; index < formulas.values[value].terms.size(); ++index)
      statements[formulas.values[value].terms[index].statement].emplace_back(value, index);
  }
  int statement = statements.empty() ? 0 : statements.begin()->first;
  for (const auto& [forward, terms] : statements) {
    host.poll();
    ++statement;
    for (const auto& [value, index] : terms) {
      Product product = formulas.values[value].terms[index];
      // Beside maps, a product too must let a gradient of 0 hide what `where` has left out.
      if (formulas.has_maps && product.exponent == 0 && product.ties.empty()) {
        if (!product.map) product = as_map(product, formulas.dtype);
        product.statement = statement;
        const auto has_adjoint = [&](int read) { return adjoints[read] >= 0; };
        if (adjoints[value] < 0) continue;
        for (auto& [read, term] :
             adjoint_maps(product, value, adjoints[value], has_adjoint, formulas))
          formulas.values[adjoints[read]].terms.push_back(std::move(term));
        continue;
      }
      for (std::size_t place = 0; place < product.data_factors(); ++place) {
        if (!varies(product.factors[place])) continue;
        Product term = adjoint_term(product, place, adjoints[value], formulas.dtype);
        term.statement = statement;
        formulas.values[adjoints[product.factors[place].value]].terms.push_back(std::move(term));
      }
    }
  }
  formulas.outputs.clear();
  for (const int value : wrt) formulas.outputs.push_back(adjoints[value]);
  return adjoints[output];
}

}  // namespace einloom::detail
