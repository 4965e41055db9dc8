#include "rewrite/maps/contractions.hpp"

#include <cmath>
#include <set>

#include "ir/maps/builder.hpp"

namespace einloom::detail {
namespace {

/// By design: a map of fewer elements divides as it is written, at no cost that matters.
constexpr double elements_worth_a_reciprocal = 4096;

/// A map's root, taken apart into what it multiplies and divides by.
class Factoring {
 public:
  explicit Factoring(const Product& term)
      : term_(term), builder_(builder_for(term)), uses_(term.map->nodes.size()) {
    builder_.include(term, {}, [&](int node) { return made_.emplace_back(node); });
    const std::vector<MapNode>& nodes = term.map->nodes;
    for (const MapNode& node : nodes) {
      for (const int input : node.inputs()) ++uses_[input];
    }
    for (std::vector<Part> waiting{{static_cast<int>(nodes.size()) - 1, false}};
         !waiting.empty();) {
      const Part part = waiting.back();
      waiting.pop_back();
      open(part, waiting);
    }
  }

  bool divides() const { return !divisors_.empty(); }
  bool scales() const { return scales_; }
  std::size_t count() const { return factors_.size(); }

  bool has_formula() const {
    return std::ranges::any_of(factors_, [&](const Part& x) { return is_formula(x); });
  }

  /// Whether some formula must be computed at every place of the term, whatever the order.
  bool is_covered() const {
    const auto covers = [&](const Part& x) { return elements_of(x) == elements(); };
    return std::ranges::any_of(divisors_, covers) ||
           std::ranges::any_of(factors_, [&](const Part& x) { return is_formula(x) && covers(x); });
  }

  /// The same map, but for the divisors that many of its elements share.
  Product with_reciprocals() {
    int index = 0;
    const int root = builder_.include(term_, {}, [&](int made) {
      const MapNode node = builder_[made];
      if (!divisions_.contains(index++) || elements() < elements_worth_a_reciprocal ||
          2 * builder_.elements_with(builder_.labels(node.arguments[1])) > elements())
        return made;
      return builder_.apply(Op::multiply, node.arguments[0], reciprocal(node.arguments[1]));
    });
    return builder_.term(root, term_.output, all_labels(term_));
  }

  Product product(Formulas& formulas) {
    const DType dtype = formulas.dtype;
    Product all{Ring{dtype}.whole(is_negated_ ? -1 : 1), {}, term_.output, term_.sizes};
    all.statement = term_.statement;
    const auto multiply = [&](int node, bool is_conjugated) {
      if (is_real_number(builder_[node])) return all.scale(builder_[node].number, dtype);
      if (builder_[node].op != Op::load) node = builder_.named(node, formulas);
      // A real load takes only the real part of what it reads.
      if (is_complex(dtype) && !is_complex(builder_.type(node)) &&
          formulas.values[builder_.mention(node).value].is_adjoint)
        node = builder_.named(node, formulas);
      all.factors.push_back(builder_.mention(node));
      all.factors.back().conjugated = is_conjugated;
    };
    for (const auto [node, is_conjugated] : factors_) multiply(made_[node], is_conjugated);
    for (const auto [node, is_conjugated] : divisors_)
      multiply(reciprocal(made_[node]), is_conjugated);
    return compacted(std::move(all));
  }

 private:
  struct Part {
    int node;
    bool is_conjugated;
  };

  static bool is_real_number(const MapNode& node) {
    return node.op == Op::number && node.number.number.imag() == 0;
  }

  bool is_formula(const Part& part) const {
    const MapNode& node = term_.map->nodes[part.node];
    return node.op != Op::load && !is_real_number(node);
  }

  double elements() const { return builder_.elements_with(all_labels(term_)); }
  double elements_of(const Part& part) const {
    return builder_.elements_with(builder_.labels(made_[part.node]));
  }

  int reciprocal(int divisor) {
    const MapNode node = builder_[divisor];
    const double number = node.number.number.real();
    if (is_real_number(node) && std::abs(std::logb(number)) < max_exponent_of(node.type))
      return builder_.number(1 / number, node.type);
    return builder_.add({.op = Op::divide,
                         .type = node.type,
                         .arguments = {builder_.number(1, node.type), divisor, -1},
                         .is_guarded = true});
  }

  /// A node that is used twice stays whole, so that it is computed once.
  void open(Part part, std::vector<Part>& waiting) {
    const MapNode& node = term_.map->nodes[part.node];
    const auto [first, second, third] = node.arguments;
    const bool widens = node.op == Op::convert && is_complex(node.type) &&
                        term_.map->nodes[first].type == real_of(node.type);
    const bool is_product = node.op == Op::multiply || node.op == Op::scale;
    const bool is_unary = node.op == Op::negate || node.op == Op::conj || widens;
    const bool has_factors = is_product || node.op == Op::divide;
    if (!is_unary && (uses_[part.node] > 1 || !has_factors)) return factors_.push_back(part);
    scales_ = scales_ || node.op == Op::scale;
    is_negated_ = is_negated_ != (node.op == Op::negate);
    if (is_product) waiting.push_back({second, part.is_conjugated});
    if (node.op == Op::divide) {
      divisors_.push_back({second, part.is_conjugated});
      divisions_.insert(part.node);
    }
    if (is_unary) uses_[first] = std::max(uses_[first], uses_[part.node]);
    waiting.push_back({first, part.is_conjugated != (node.op == Op::conj)});
  }

  const Product& term_;
  MapBuilder builder_;

  // By node of the term's map.
  std::vector<int> uses_;
  std::vector<int> made_;

  std::vector<Part> factors_;
  std::vector<Part> divisors_;
  std::set<int> divisions_;
  bool is_negated_ = false;
  bool scales_ = false;
};

/// The sum of the real or imaginary parts of a contraction is that part of its sum.
std::optional<Product> part_of_sum(const Product& term, Formulas& formulas, bool as_written) {
  const MapNode& root = term.map->root();
  if (root.op != Op::convert || !is_complex(term.map->nodes[root.arguments[0]].type))
    return std::nullopt;
  MapBuilder builder = builder_for(term);
  const int whole = builder[builder.include(term)].arguments[0];
  const bool is_imaginary = builder[whole].op == Op::imag;
  const int product = is_imaginary ? builder[whole].arguments[0] : whole;
  if (builder[product].op != Op::multiply) return std::nullopt;
  Labels summed = all_labels(term);
  std::erase_if(summed, [&](Label label) { return std::ranges::count(term.output, label) > 0; });
  const int sum = builder.named(product, formulas, summed);
  const int value = builder.mention(sum).value;
  Product inner = lowered_sum(Product(formulas.values[value].terms[0]), formulas, as_written);
  formulas.values[value].terms[0] = std::move(inner);
  return builder.term(builder.convert(is_imaginary ? builder.apply(Op::imag, sum) : sum, root.type),
                      term.output);
}

}  // namespace

Product lowered_sum(const Product& term, Formulas& formulas, bool as_written) {
  if (std::optional<Product> part = part_of_sum(term, formulas, as_written))
    return *std::move(part);
  Factoring factoring(term);
  if (as_written && (factoring.divides() || factoring.scales())) return term;
  if (factoring.is_covered()) return factoring.with_reciprocals();
  formulas.may_make_nan = formulas.may_make_nan || factoring.scales();
  return factoring.product(formulas);
}

std::optional<Product> as_product(const Product& term, std::size_t most, Formulas& formulas) {
  Factoring factoring(term);
  if (factoring.divides() || factoring.scales() || factoring.has_formula() ||
      factoring.count() > most)
    return std::nullopt;
  return factoring.product(formulas);
}

}  // namespace einloom::detail
