#pragma once

// A formula in plain loops: each node of each element in turn, rounded to its type.

#include "core/scalar_functions.hpp"
#include "ir/formulas.hpp"
#include "loops.hpp"

namespace einloom::reference {

using detail::Op;
using detail::Reduction;

/// The elements of each value, in row-major order.
template <class Wide>
using Elements = std::vector<std::vector<Wide>>;

template <class Wide>
Wide rounded(Wide value, DType type) {
  return detail::visit_dtype(
      type, [&]<class T>(T) { return detail::convert<Wide>(detail::convert<T>(value)); });
}

/// Integers are held as their bits.
inline Integer applied(Op op, DType type, Integer x, Integer y, Integer z) {
  if (type == DType::uint64) return detail::apply_to_scalars(op, x, y, z);
  return detail::apply_to_scalars<std::int64_t>(op, x, y, z);
}

/// Arithmetic in float64 is done in it, since a wider result would be rounded twice.
inline Real applied(Op op, DType type, Real x, Real y, Real z) {
  if (type == DType::float64 && ((op >= Op::add && op <= Op::divide) || op == Op::sqrt))
    return detail::apply_to_scalars<double>(op, x, y, z);
  return detail::apply_to_scalars(op, x, y, z);
}

inline Complex applied(Op op, DType type, Complex x, Complex y, Complex z) {
  if (type == DType::complex128 && (op == Op::add || op == Op::subtract)) {
    return {applied(op, DType::float64, x.real(), y.real(), Real{}),
            applied(op, DType::float64, x.imag(), y.imag(), Real{})};
  }
  if (detail::is_complex(type)) return detail::apply_to_scalars(op, x, y, z);
  return applied(op, type, x.real(), y.real(), z.real());
}

/// Takes in the elements of one reduction, in order.
template <class Wide>
class Reducer {
 public:
  explicit Reducer(const detail::Map& map) : kind_(map.reduction), type_(map.root().type) {}

  void take(Wide next) {
    const bool is_least = kind_ == Reduction::min || kind_ == Reduction::argmin;
    if (count_++ == 0) {
      best_ = next;
    } else if (kind_ == Reduction::sum) {
      best_ += next;
    } else if (kind_ == Reduction::logsumexp) {
      if constexpr (is_floating<Wide>)
        best_ = semiring_plus(Semiring::log, std::real(best_), std::real(next));
    } else if (!detail::is_nan(best_) &&
               (detail::is_nan(next) || (is_least ? is_less(next, best_) : is_less(best_, next)))) {
      best_ = next;
      place_ = count_ - 1;
    }
  }

  Wide result() const { return kind_ >= Reduction::argmin ? detail::convert<Wide>(place_) : best_; }

 private:
  bool is_less(Wide x, Wide y) const { return applied(Op::less, type_, x, y, y) != Wide{}; }

  Reduction kind_;
  DType type_;
  Wide best_{};
  std::int64_t count_ = 0;
  std::int64_t place_ = 0;
};

/// Calls `take(result)` for each element of the term's value, in row-major order.
template <class Wide, class Take>
void evaluate_map(const detail::Product& term, const std::vector<Layout>& layouts,
                  const Elements<Wide>& known, const Take& take) {
  const Labels reduced = summed_labels(term.output, term.sizes.size());
  Indices indices(term.sizes);
  std::vector<Wide> values;
  const auto value_of = [&](const detail::MapNode& node) {
    if (node.op == Op::number)
      return is_floating<Wide> ? detail::convert<Wide>(node.number.number)
                               : detail::convert<Wide>(node.number.integer);
    if (node.factor >= 0) {
      const detail::Mention& factor = term.factors[node.factor];
      const std::int64_t offset = indices.offset(factor.labels, layouts[factor.value]);
      return node.op == Op::index ? detail::convert<Wide>(offset) : known[factor.value][offset];
    }
    const auto input = [&](int place) {
      return values[node.arguments[place < arity_of(node.op) ? place : 0]];
    };
    return node.op == Op::convert ? input(0)
                                  : applied(node.op, node.type, input(0), input(1), input(2));
  };
  indices.loop(term.output, [&] {
    Reducer<Wide> reducer(*term.map);
    indices.loop(reduced, [&] {
      values.clear();
      for (const detail::MapNode& node : term.map->nodes)
        values.push_back(rounded(value_of(node), node.type));
      reducer.take(values.back());
    });
    take(reducer.result());
  });
}

}  // namespace einloom::reference
