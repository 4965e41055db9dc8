#include "ir/maps/builder.hpp"
#include "rewrite/maps/contractions.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr std::size_t max_inlined_nodes = 128;  // A long recurrence stays in steps.
constexpr double max_inlined_reuse = 4;         // What is too costly to repeat is hoisted again.

bool is_elementwise_map(const Product& term) {
  return term.map && !sums(term) && !writes_diagonal(term);
}

/// Whether it only reads a tensor, or is a number.
bool is_leaf(const Product& term) {
  return std::ranges::all_of(term.map->nodes, [](const MapNode& node) {
    return arity_of(node.op) == 0 || node.op == Op::convert || node.op == Op::conj;
  });
}

class Joining {
 public:
  Joining(Formulas& formulas, bool as_written)
      : formulas_(formulas),
        as_written_(as_written),
        needed_(needed_values(formulas, formulas.outputs)),
        readers_(formulas.values.size()),
        is_inlined_(formulas.values.size()) {
    for (const int output : formulas.outputs) readers_[output].are_one = false;
    for (const int value : needed_) {
      for (const Product& term : formulas.values[value].terms) {
        for (const Mention& factor : term.factors) note(value, term, factor);
      }
    }
  }

  void run(const Poll& poll) {
    for (const int value : needed_) {
      poll();
      std::vector<Product> terms = std::move(formulas_.values[value].terms);
      for (Product& term : terms) {
        if (term.map) term = with_inlined_factors(term);
        if (term.map && sums(term)) term = lowered(term, value, terms.size() == 1);
      }
      if (readers_[value].are_one) set_sums_apart(terms, value);
      join_leading(terms);
      formulas_.values[value].terms = std::move(terms);
      is_inlined_[value] = is_worth_inlining(value);
    }
    std::vector<int> readers_first = needed_values(formulas_, formulas_.outputs);
    std::ranges::reverse(readers_first);
    std::vector<bool> is_read_by_map(formulas_.values.size());
    for (const int value : readers_first) {
      unmap_products(value, is_read_by_map[value]);
      for (const Product& term : formulas_.values[value].terms) {
        for (const Mention& factor : term.factors)
          is_read_by_map[factor.value] = is_read_by_map[factor.value] || term.map;
      }
    }
  }

 private:
  /// Whether the readers of a value come to be one node of one map.
  struct Readers {
    bool are_one = true;
    int value = -1;
    const Product* term = nullptr;
    bool is_elementwise = false;
    Labels labels = {};
  };

  void note(int value, const Product& term, const Mention& factor) {
    Readers& readers = readers_[factor.value];
    if (readers.value < 0)
      readers = {readers.are_one, value, &term, is_elementwise_map(term), factor.labels};
    const bool are_joined =
        readers.value == value && readers.is_elementwise && is_elementwise_map(term);
    const double elements = elements_with(all_labels(term), term.sizes);
    readers.are_one = readers.are_one && term.map && (readers.term == &term || are_joined) &&
                      readers.labels == factor.labels &&
                      elements <= max_inlined_reuse * elements_of(formulas_.values[factor.value]);
  }

  bool is_worth_inlining(int index) const {
    const Value& value = formulas_.values[index];
    if (value.terms.empty()) return value.input < 0 && !value.is_counter;
    if (value.terms.size() > 1 || !is_elementwise_map(value.terms[0])) return false;
    return is_leaf(value.terms[0]) ||
           (readers_[index].are_one && value.terms[0].map->nodes.size() <= max_inlined_nodes);
  }

  Product with_inlined_factors(const Product& term) {
    MapBuilder builder = builder_for(term);
    const int root = builder.include(term, {}, [&](int node) {
      if (builder[node].op != Op::load || !is_inlined_[builder.mention(node).value]) return node;
      const Mention read = builder.mention(node);
      const std::vector<Product>& inner = formulas_.values[read.value].terms;
      if (inner.empty()) return builder.number(0, builder.type(node));
      return builder.convert(builder.include(inner[0], read.labels), builder.type(node));
    });
    return builder.term(root, term.output, all_labels(term), term.map->reduction);
  }

  /// A map that reduces gets a value of its own, unless it is that already: it can then be sliced
  /// whatever its neighbours are, and its loops have no label that it does not vary along.
  Product lowered(Product term, int value, bool is_alone) {
    const Reduction reduction = term.map->reduction;
    if (reduction != Reduction::sum) return term;
    if (!formulas_.values[value].storage) term = lowered_sum(term, formulas_, as_written_);
    if (!term.map || !sums(term)) return term;
    MapBuilder builder = builder_for(term);
    const int root = builder.include(term);
    const bool is_negated = builder[root].op == Op::negate;
    const Labels kept = distinct(term.output);
    if (is_alone && !is_negated && !writes_diagonal(term) &&
        std::ranges::includes(builder.labels(root), kept))
      return term;
    Labels summed = all_labels(term);
    std::erase_if(summed, [&](Label label) { return holds(kept, label); });
    const int sum =
        builder.named(is_negated ? builder[root].arguments[0] : root, formulas_, summed);
    return builder.term(is_negated ? builder.apply(Op::negate, sum) : sum, term.output);
  }

  /// Leaves only the elementwise terms that end a sum, such as a bias, for its reader to add.
  void set_sums_apart(std::vector<Product>& terms, int value) {
    const auto end = std::find_if_not(terms.rbegin(), terms.rend(), is_elementwise_map).base();
    if (end == terms.begin() || end == terms.end() || !is_inexact(formulas_.dtype)) return;
    Value sums = formulas_.values[value];
    sums.terms.assign(terms.begin(), end);
    // Of a gradient, the terms may differ in whether they are complex.
    const DType type = sums.is_adjoint ? map_type_for(formulas_.dtype) : end->map->root().type;
    MapBuilder builder = builder_for(*end);
    const int read = builder.read({formulas_.add(std::move(sums)), end->output}, type);
    end[-1] = builder.term(read, end->output);
    terms.erase(terms.begin(), end - 1);
  }

  void join_leading(std::vector<Product>& terms) const {
    const auto end = std::ranges::find_if_not(terms, is_elementwise_map);
    if (end - terms.begin() < 2 || formulas_.dtype == DType::boolean) return;
    MapBuilder builder = builder_for(end[-1]);
    int total = builder.include(terms[0]);
    for (const Product& term : std::span(terms.begin() + 1, end))
      total = builder.apply(Op::add, total, builder.include(term));
    terms[0] = builder.term(total, terms[0].output);
    terms.erase(terms.begin() + 1, end);
  }

  /// A product among other terms stays a map, or it might be fused with their addition. So does
  /// one that a map reads: a contraction loses the sign of a zero, which a division would show.
  void unmap_products(int value, bool is_read_by_map) {
    std::vector<Product> terms = std::move(formulas_.values[value].terms);
    for (Product& term : terms) {
      if (!term.map || sums(term) || formulas_.values[value].storage) continue;
      if (is_read_by_map && is_inexact(formulas_.dtype) && !is_leaf(term)) continue;
      if (std::optional<Product> product = as_product(term, terms.size() == 1 ? 2 : 1, formulas_))
        term = *std::move(product);
    }
    formulas_.values[value].terms = std::move(terms);
  }

  Formulas& formulas_;
  bool as_written_;
  std::vector<int> needed_;

  // By value.
  std::vector<Readers> readers_;
  std::vector<bool> is_inlined_;
};

}  // namespace

void join_maps(Formulas& formulas, bool as_written, const Poll& poll) {
  Joining(formulas, as_written).run(poll);
}

}  // namespace einloom::detail
