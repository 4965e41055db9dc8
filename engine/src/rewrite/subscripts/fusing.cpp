#include <ranges>

#include "ir/maps/builder.hpp"
#include "rewrite/maps/contractions.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/subscripts/passes.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t max_fused_factors = 8;  // By design: more call for a search of their order.

class Fusing {
 public:
  Fusing(Formulas& formulas, std::span<const Layout> inputs)
      : formulas_(formulas), inputs_(inputs) {}

  void run() {
    const std::vector<int> needed = needed_values(formulas_, formulas_.outputs);
    const std::vector<int> readers = count_readers(formulas_, needed);
    for (const int value : std::views::reverse(needed)) {
      std::vector<Product> terms = std::move(formulas_.values[value].terms);
      for (Product& term : terms) {
        if (term.scatters() && !is_strided(term)) {
          if (readers[term.factors[0].value] == 1) take_in_source(term);
        } else if (term.is_einsum() && !writes_diagonal(term) && sums(term) && is_covered(term)) {
          term = with_gathers(std::move(term));
        }
      }
      formulas_.values[value].terms = std::move(terms);
    }
  }

 private:
  /// Whether the kernels take its elements as they are.
  bool is_in_reach(int value) const {
    const Value& read = formulas_.values[value];
    if (read.input >= 0) return inputs_[read.input].dtype() == formulas_.dtype;
    const bool may_be_a_view = read.terms.size() == 1 && is_strided(read.terms[0]);
    return !read.storage && (!may_be_a_view || is_in_reach(read.terms[0].factors[0].value));
  }

  const Product* gather_in(const Mention& factor) const {
    const Product* const gather = indexed_gather_of(formulas_.values[factor.value]);
    return gather != nullptr && is_in_reach(gather->factors[0].value) ? gather : nullptr;
  }

  static bool is_short(const Product& term) {
    return term.factors.size() <= max_fused_factors && term.exponent == 0;
  }

  bool is_covered(const Product& term) const {
    return is_short(term) && std::ranges::any_of(term.factors, [&](const Mention& factor) {
             return gather_in(factor) != nullptr &&
                    distinct(factor.labels).size() == term.sizes.size();
           });
  }

  /// What is scattered is summed, so its product may be regrouped as that of any sum.
  void take_in_source(Product& scatter) {
    const Value& source = formulas_.values[scatter.factors[0].value];
    if (source.terms.size() != 1 || source.storage) return;
    Product inner = source.terms[0];
    if (gather_in(scatter.factors[0]) != nullptr) {
      scatter = with_gathers(std::move(scatter));
      return;
    }
    if (inner.map && (sums(inner) || inner.map->has_fixed_order)) return;
    if (inner.map) inner = lowered_sum(inner, formulas_, false);
    if (!inner.is_einsum() || inner.factors.empty() || writes_diagonal(inner) || !is_short(inner) ||
        (sums(inner) && !is_covered(inner)))
      return;
    scatter = with_gathers(substituted(std::move(scatter), 0, inner, formulas_.dtype));
  }

  Product with_gathers(Product term) {
    // What is put in goes last.
    for (std::size_t place = term.data_factors(); place-- > 0;) {
      if (const Product* const gather = gather_in(term.factors[place])) {
        term = substituted(std::move(term), place, *gather, formulas_.dtype);
      } else if (!is_in_reach(term.factors[place].value)) {
        const Mention read = term.factors[place];
        term.factors[place] =
            named({{1, 1}, {read}, distinct(read.labels), term.sizes}, formulas_).factors[0];
      }
    }
    return term;
  }

  Formulas& formulas_;
  std::span<const Layout> inputs_;
};

}  // namespace

void fuse_gathers(Formulas& formulas, std::span<const Layout> inputs) {
  if (formulas.semiring == Semiring::sum_product &&
      (formulas.dtype == DType::float32 || formulas.dtype == DType::float64))
    Fusing(formulas, inputs).run();
}

}  // namespace einloom::detail
