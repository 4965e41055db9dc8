#include "rewrite/maps/adjoints.hpp"

#include <cmath>
#include <numbers>

#include "ir/maps/builder.hpp"

namespace einloom::detail {
namespace {

/// Goes through a map backwards.
class Adjoints {
 public:
  Adjoints(const Product& term, const std::function<bool(int)>& varies, Formulas& formulas)
      : term_(term),
        formulas_(formulas),
        builder_(builder_for(term)),
        root_(builder_.include(term)),
        parts_(builder_.size()) {
    for (int index = 0; index < builder_.size(); ++index) {
      const MapNode node = builder_[index];
      const auto inputs_vary = [&](int input) -> bool { return varies_[input]; };
      varies_.push_back(node.op == Op::load ? varies(builder_.mention(index).value)
                                            : !is_comparison(node.op) &&
                                                  std::ranges::any_of(node.inputs(), inputs_vary));
    }
  }

  std::vector<std::pair<int, Product>> terms(int value, int adjoint) && {
    if (term_.map->reduction >= Reduction::argmin) return {};
    const auto own = [&](int read) {
      return builder_.read({read, term_.output}, builder_.type(root_));
    };
    const int result = own(value);
    give(root_, {through_reduction(own(adjoint), result), all_labels(term_)});
    // A function's own value may lie in memory already.
    const bool is_stored = formulas_.values[value].terms.size() == 1 && !sums(term_) &&
                           is_analytic(builder_[root_].op);
    for (int node = root_; node >= 0; --node) {
      if (parts_[node].empty()) continue;
      if (builder_[node].op == Op::load) {
        finish(node);
      } else {
        pass_on(node, is_stored && node == root_ ? result : node, gathered(node));
      }
    }
    return std::move(terms_);
  }

 private:
  /// A part of a node's adjoint, which is still to be summed along those labels that the node
  /// lacks.
  struct Part {
    int node;
    Labels looped;
  };

  int apply(Op op, int first, int second = -1, int third = -1) {
    return builder_.apply(op, first, second, third);
  }
  int number(double value, int like) { return builder_.number(value, builder_.type(like)); }

  void give(int node, Part part) {
    if (varies_[node]) parts_[node].push_back(std::move(part));
  }

  Labels lacking(int node, Labels labels) const {
    const Labels own = builder_.labels(node);
    std::erase_if(labels, [&](Label label) { return holds(own, label); });
    return labels;
  }

  int through_reduction(int adjoint, int result) {
    const Reduction reduction = term_.map->reduction;
    if (reduction == Reduction::sum) return adjoint;
    if (reduction == Reduction::logsumexp) {
      const int is_empty = apply(Op::equal, result, number(-HUGE_VAL, result));
      const int shift = apply(Op::where, is_empty, number(0, result), result);
      return apply(Op::scale, adjoint, apply(Op::exp, apply(Op::subtract, root_, shift)));
    }
    const int is_tied =
        apply(Op::maximum, apply(Op::equal, root_, result), apply(Op::not_equal, root_, root_));
    const int ties = builder_.named(is_tied, formulas_, lacking(result, all_labels(term_)));
    return apply(Op::scale, is_tied, apply(Op::divide, adjoint, ties));
  }

  /// A product leaves its sums for later, so that its factors can be put in any order.
  Part gathered(int node) {
    const Op op = builder_[node].op;
    const bool is_product = op == Op::multiply || op == Op::divide || op == Op::scale ||
                            op == Op::negate || op == Op::conj || op == Op::convert;
    if (is_product && parts_[node].size() == 1) return parts_[node][0];
    int total = -1;
    for (const Part& part : parts_[node]) {
      const Labels summed = lacking(node, part.looped);
      const int next = summed.empty() ? part.node : builder_.named(part.node, formulas_, summed);
      total = total < 0 ? next : apply(Op::add, total, next);
    }
    return {total, builder_.labels(node)};
  }

  void finish(int load) {
    const Mention read = builder_.mention(load);
    std::erase_if(parts_[load], [&](const Part& part) {
      if (lacking(load, part.looped).empty()) return false;
      terms_.emplace_back(read.value, builder_.term(part.node, read.labels, part.looped));
      return true;
    });
    if (!parts_[load].empty())
      terms_.emplace_back(read.value, builder_.term(gathered(load).node, read.labels));
  }

  /// Of an analytic function at x, where its value is y.
  int derivative(Op op, int x, int y) {
    const int one = number(1, x);
    switch (op) {
      case Op::exp:
        return y;
      case Op::expm1:
        return apply(Op::exp, x);
      case Op::log1p:
        return apply(Op::divide, one, apply(Op::add, one, x));
      case Op::sqrt:
        return apply(Op::divide, number(0.5, x), y);
      case Op::tanh:
        return apply(Op::subtract, one, apply(Op::multiply, y, y));
      case Op::sin:
        return apply(Op::cos, x);
      case Op::cos:
        return apply(Op::negate, apply(Op::sin, x));
      default:
        return apply(Op::multiply, number(2 * std::numbers::inv_sqrtpi, x),
                     apply(Op::exp, apply(Op::negate, apply(Op::multiply, x, x))));
    }
  }

  int by_base(int base, int exponent) {
    const MapNode written = builder_[exponent];
    const int less = written.op == Op::number
                         ? builder_.number({written.number.number - 1.0}, written.type)
                         : apply(Op::subtract, exponent, number(1, base));
    const bool is_plain = written.op == Op::number && written.number.number != 0.0;
    return apply(is_plain ? Op::multiply : Op::scale, exponent, apply(Op::power, base, less));
  }

  /// 1 where the first is the larger, and a half where they are equal.
  int share_of_larger(int first, int second) {
    const int half_tie = apply(Op::multiply, number(0.5, first), apply(Op::equal, first, second));
    const int rest = apply(Op::subtract, number(1, first), apply(Op::less, first, second));
    return apply(Op::subtract, rest, half_tie);
  }

  /// What the input at `place` gets. With PyTorch's convention, a derivative is conjugated.
  int part_for(const MapNode& node, int place, int y, int adjoint) {
    const auto times = [&](int factor) {
      return apply(Op::scale, adjoint, apply(Op::conj, factor));
    };
    const int x = node.arguments[place];
    const int other = node.arguments[place == 0 ? 1 : 0];
    const int zero = number(0, x);
    // The reciprocal of a tiny number would overflow, where its gradient is often as tiny.
    if (node.op == Op::log)
      return apply(Op::scale, apply(Op::not_equal, adjoint, zero),
                   apply(Op::divide, adjoint, apply(Op::conj, x)));
    if (is_analytic(node.op)) return times(derivative(node.op, x, y));
    // Their results have a complex type, but only a real part.
    if (node.op == Op::abs || node.op == Op::imag)
      adjoint = builder_.convert(builder_.convert(adjoint, real_of(node.type)), node.type);
    switch (node.op) {
      case Op::convert:
        return builder_.convert(adjoint, builder_.type(x));
      case Op::negate:
      case Op::conj:
        return apply(node.op, adjoint);
      case Op::imag:
        return apply(Op::multiply, adjoint, builder_.number({{0, 1}}, node.type));
      case Op::abs:
        return apply(
            Op::scale, adjoint,
            is_complex(node.type)
                ? apply(Op::where, apply(Op::equal, y, zero), zero, apply(Op::divide, x, y))
                : apply(Op::subtract, apply(Op::less, zero, x), apply(Op::less, x, zero)));
      case Op::add:
        return adjoint;
      case Op::subtract:
        return place == 0 ? adjoint : apply(Op::negate, adjoint);
      case Op::divide:
        return times(place == 0 ? apply(Op::divide, number(1, x), other)
                                : apply(Op::negate, apply(Op::divide, y, x)));
      case Op::power:
        return times(place == 0
                         ? by_base(x, other)
                         : apply(Op::scale, y,
                                 apply(Op::log, apply(Op::where, apply(Op::equal, other, zero),
                                                      number(1, x), other))));
      case Op::maximum:
        return apply(Op::scale, share_of_larger(x, other), adjoint);
      case Op::minimum:
        return apply(Op::scale, share_of_larger(other, x), adjoint);
      case Op::where:
        return apply(Op::scale, place == 1 ? other : apply(Op::equal, other, zero), adjoint);
      default:
        return times(x == other ? apply(Op::multiply, number(2, x), x) : other);
    }
  }

  void pass_on(int index, int y, const Part& adjoint) {
    const MapNode node = builder_[index];
    const bool is_square =
        (node.op == Op::multiply || node.op == Op::scale) && node.arguments[0] == node.arguments[1];
    for (int place = node.op == Op::where || is_square ? 1 : 0; place < arity_of(node.op);
         ++place) {
      if (varies_[node.arguments[place]])
        give(node.arguments[place], {part_for(node, place, y, adjoint.node), adjoint.looped});
    }
  }

  const Product& term_;
  Formulas& formulas_;
  MapBuilder builder_;
  int root_;

  // By node of the term's own map.
  std::vector<std::vector<Part>> parts_;
  std::vector<bool> varies_;

  std::vector<std::pair<int, Product>> terms_;
};

}  // namespace

Product as_map(const Product& product, DType dtype) {
  MapBuilder builder = builder_for(product);
  const DType type = map_type_for(dtype);
  int root = -1;
  const auto multiply = [&](int node) {
    root = root < 0 ? node : builder.apply(Op::multiply, root, node);
  };
  for (const Mention& factor : product.factors) multiply(builder.read(factor, type));
  if (root < 0 || product.coefficient.number != 1.0)
    multiply(builder.number(product.coefficient, type));
  return builder.term(root, product.output, all_labels(product));
}

std::vector<std::pair<int, Product>> adjoint_maps(const Product& term, int value, int adjoint,
                                                  const std::function<bool(int)>& varies,
                                                  Formulas& formulas) {
  return Adjoints(term, varies, formulas).terms(value, adjoint);
}

}  // namespace einloom::detail
