#include "random_formulas.hpp"

#include <algorithm>
#include <set>

#include "core/dtypes.hpp"
#include "core/program/parsed.hpp"
#include "core/text.hpp"

namespace einloom::differential {
namespace {

using detail::concat;
using oracle::Random;

/// One letter for each label.
using Scope = std::string;

bool holds(const Scope& scope, char label) { return scope.find(label) != Scope::npos; }

std::string bracketed(const Scope& labels) {
  std::string text = "[";
  for (const char label : labels) text += concat(text.size() == 1 ? "" : ",", label);
  return text + "]";
}

/// Each draw has a statement of its own or a place in braces, so that all compilers agree on their
/// order.
class FormulaWriter {
 public:
  FormulaWriter(Random& random, DType dtype, RandomProgram& program)
      : random_(random),
        has_signs_(dtype != DType::boolean),
        has_negatives_(has_signs_ && !detail::is_unsigned_integer(dtype)),
        has_fractions_(detail::is_inexact(dtype)),
        is_complex_(detail::is_complex(dtype)),
        program_(program) {
    std::int64_t common = random.between(2, 5);
    const std::int64_t other = random.chance(0.05) ? 0 : random.between(1, 6);
    std::int64_t longest = random.one_of({1, 2, 7, 16, 19, 37, 67});
    if (random.chance(0.06)) {
      max_elements_ = 40'000;
      is_large_ = true;
      common = random.one_of({3, 17, 33, 70, 150});
      longest = random.one_of({130, 515, 1031, 4099, 33'001});
    }
    sizes_ = {{'i', common}, {'j', common},  {'k', common}, {'a', other},
              {'b', other},  {'n', longest}, {'m', longest}};
  }

  void add_statement() {
    std::string name = concat("v", known_.size());
    Scope target = more_labels("", random_.one_of({0, 1, 1, 2, 2, 2, 3}));
    const bool adds = random_.chance(0.25);
    if (!known_.empty() && random_.chance(adds ? 0.6 : 0.08)) {
      const std::string old = any_name();
      const Scope fitting = labels_for(known_[old], more_labels("", 7, false), false);
      if (fitting.size() == known_[old].size() && shape_of(fitting) == known_[old] &&
          std::set(fitting.begin(), fitting.end()).size() == fitting.size()) {
        name = old;
        target = fitting;
      }
    }
    if (adds && !known_.contains(name)) known_[name] = program_.inputs[name] = shape_of(target);
    std::string text = name + bracketed(target);
    text += !adds ? " = " : has_signs_ && random_.chance(0.3) ? " -= " : " += ";
    sized_.clear();
    if (has_negatives_ && random_.chance(0.15)) text += "-";
    text += term(target);
    for (int count = random_.one_of({0, 0, 0, 1, 1, 3}); count > 0; --count) {
      text += has_signs_ && random_.chance(0.4) ? " - " : " + ";
      text += term(target);
    }
    if (const Scope left = unsized(target); !left.empty())
      text += concat(sign_or_times(), new_tensor(left));
    program_.text += text + "\n";
    known_[name] = program_.assigned[name] = shape_of(target);
  }

 private:
  const char* sign_or_times() { return random_.chance(0.5) ? " + " : " * "; }

  Dims shape_of(const Scope& labels) {
    Dims shape;
    for (const char label : labels) shape.push_back(sizes_[label]);
    return shape;
  }

  /// Up to `count` that are not in the scope, and by default leave its loops short enough.
  Scope more_labels(const Scope& scope, std::size_t count, bool is_bounded = true) {
    std::vector<char> all{'i', 'j', 'k', 'a', 'b', 'n', 'm'};
    random_.shuffle(all);
    if (is_large_ && random_.chance(0.6))
      std::ranges::stable_sort(all, std::greater(), [&](char label) { return sizes_[label]; });
    const auto size_of = [&](char label) { return std::max<double>(sizes_[label], 1); };
    double elements = 1;
    for (const char label : scope) elements *= size_of(label);
    Scope more;
    for (const char label : all) {
      if (more.size() == count || holds(scope, label)) continue;
      if (is_bounded && elements * size_of(label) > max_elements_) continue;
      elements *= size_of(label);
      more += label;
    }
    return more;
  }

  Scope shuffled(const Scope& labels, double share = 1) {
    std::vector<char> kept;
    std::ranges::copy_if(labels, std::back_inserter(kept),
                         [&](char) { return random_.chance(share); });
    random_.shuffle(kept);
    return {kept.begin(), kept.end()};
  }

  /// Fewer than the shape has axes, if the scope lacks some. An axis of size 1 may be broadcast.
  Scope labels_for(const Dims& shape, const Scope& scope, bool is_read) {
    Scope labels;
    for (const std::int64_t size : shape) {
      Scope fitting = shuffled(scope);
      // A label that is repeated must have one size.
      std::erase_if(fitting, [&](char label) {
        if (holds(labels, label)) return shape[labels.find(label)] != size;
        return sizes_[label] != size && (size != 1 || !is_read);
      });
      if (fitting.empty()) break;
      const auto unused = fitting.find_first_not_of(labels);
      labels += fitting[unused == Scope::npos || (is_read && random_.chance(0.06)) ? 0 : unused];
    }
    return labels;
  }

  /// Those that no tensor has given their size yet.
  Scope unsized(Scope labels) const {
    std::erase_if(labels, [&](char label) { return sized_.contains(label); });
    return labels;
  }

  std::string any_name() {
    const auto& names =
        !program_.assigned.empty() && random_.chance(0.6) ? program_.assigned : known_;
    return std::next(names.begin(), random_.between(0, std::ssize(names) - 1))->first;
  }

  std::string mention(const std::string& name, const Scope& labels) {
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (known_[name][axis] == sizes_[labels[axis]]) sized_.insert(labels[axis]);
    }
    return name + bracketed(labels);
  }

  std::string new_tensor(const Scope& labels, bool may_broadcast = false) {
    const std::string name = concat("x", program_.inputs.size());
    Dims shape = shape_of(labels);
    for (std::int64_t& size : shape) size = may_broadcast && random_.chance(0.04) ? 1 : size;
    known_[name] = program_.inputs[name] = shape;
    return mention(name, labels);
  }

  std::string tensor(const Scope& scope) {
    for (int attempt = 0; attempt < 2 && !known_.empty() && random_.chance(0.75); ++attempt) {
      const std::string name = any_name();
      const Scope labels = labels_for(known_[name], scope, true);
      if (labels.size() == known_[name].size()) return mention(name, labels);
    }
    return new_tensor(shuffled(scope, 0.7), true);
  }

  std::string number() {
    if (!has_signs_) return random_.one_of({"0", "1"});
    if (is_complex_ && random_.chance(0.2)) return random_.one_of({"1j", "0.5j"});
    if (has_fractions_ && !is_complex_ && random_.chance(0.01)) return "inf";
    if (has_fractions_ && random_.chance(0.4)) return random_.one_of({"0.5", "0.1", "1.5", "2.0"});
    return random_.one_of({"0", "1", "1", "2", "2", "3", "7"});
  }

  std::string place(const Scope& scope) {
    if (scope.empty() || !has_signs_) return number();
    const char* function = random_.chance(0.75) ? "index(" : "size(";
    return concat(function, shuffled(scope)[0], ")");
  }

  static std::string joined(std::initializer_list<std::string> parts) {
    std::string text;
    for (const std::string& part : parts) text += part;
    return text;
  }

  std::string comparison(const Scope& scope, int depth) {
    const bool is_mask = random_.chance(0.25);
    const auto side = [&] { return is_mask ? place(scope) : formula(scope, depth); };
    return joined(
        {"(", side(), random_.one_of({" < ", " <= ", " > ", " >= ", " == ", " != "}), side(), ")"});
  }

  /// Mostly away from poles and cuts, since NaN would soon be all that is left.
  std::string positive(const Scope& scope, int depth) {
    std::string inside = formula(scope, depth);
    if (random_.chance(0.15)) return inside;
    if (is_complex_ && random_.chance(0.6)) return concat("(", inside, " + 0.3j)");
    return is_complex_ || random_.chance(0.5) ? concat("(abs(", inside, ") + 0.5)")
                                              : concat("(1 + ", inside, "**2)");
  }

  std::string real_valued(const std::string& text) {
    if (!is_complex_) return text;
    return concat(random_.one_of({"real(", "imag(", "abs("}), text, ")");
  }

  std::string function(const Scope& scope, int depth) {
    if (!has_fractions_ || random_.chance(0.25)) {
      return joined({random_.one_of({"abs(", "abs(", "conj(", "real(", "imag("}),
                     formula(scope, depth), ")"});
    }
    if (random_.chance(0.1)) return concat("erf(", real_valued(formula(scope, depth)), ")");
    if (random_.chance(0.35))
      return joined({random_.one_of({"log(", "log1p(", "sqrt("}), positive(scope, depth), ")"});
    return joined(
        {random_.one_of({"exp(", "expm1(", "tanh(", "sin(", "cos("}), formula(scope, depth), ")"});
  }

  std::string power(const Scope& scope, int depth) {
    if (!has_fractions_ || random_.chance(0.5)) {
      return joined({"(", formula(scope, depth), "**",
                     random_.one_of({"0", "1", "2", "2", "3", "4", "5"}), ")"});
    }
    return joined({"(", positive(scope, depth), "**",
                   random_.chance(0.4) ? formula(scope, 0)
                                       : random_.one_of({"0.5", "-1", "-2", "1.5", "2.0", "-0.5"}),
                   ")"});
  }

  std::string reduction(const Scope& scope, int depth) {
    std::string kind =
        random_.one_of({"sum", "sum", "sum", "max", "min", "logsumexp", "argmin", "argmax"});
    const bool finds_place = kind.starts_with("arg");
    // Now and then its label hides one of the scope.
    const Scope outer = random_.chance(0.1) ? shuffled(scope, 0.5) : scope;
    const Scope own = more_labels(outer, finds_place || random_.chance(0.75) ? 1 : 2);
    if (own.empty()) return tensor(scope);
    const bool is_empty = std::ranges::any_of(own, [&](char label) { return sizes_[label] == 0; });
    if ((is_empty && (finds_place || !has_fractions_)) || (kind == "logsumexp" && !has_fractions_))
      kind = "sum";
    const Scope were_unsized = unsized(own);
    for (const char label : own) sized_.erase(label);
    std::string inside = formula(outer + own, depth);
    if (const Scope left = unsized(own); !left.empty())
      inside += joined({sign_or_times(), new_tensor(shuffled(left + shuffled(outer, 0.5)))});
    for (const char label : were_unsized) sized_.erase(label);
    return concat(kind, bracketed(own), "(", kind == "logsumexp" ? real_valued(inside) : inside,
                  ")");
  }

  /// An operand: it can stand beside any operator.
  std::string formula(const Scope& scope, int depth) {
    if (depth-- == 0 || random_.chance(0.1))
      return random_.chance(0.8) ? tensor(scope) : random_.chance(0.6) ? number() : place(scope);
    const auto part = [&] { return formula(scope, depth); };
    switch (random_.between(0, 15)) {
      case 0:
        return comparison(scope, depth);
      case 1:
        return joined({"where(", random_.chance(0.85) ? comparison(scope, depth) : part(), ", ",
                       part(), ", ", part(), ")"});
      case 2:
        return joined({random_.one_of({"maximum(", "minimum("}), part(), ", ", part(), ")"});
      case 3:
        return power(scope, depth);
      case 4:
      case 5:
      case 6:
        return function(scope, depth);
      case 7:
      case 8:
      case 9:
        return reduction(scope, depth);
      case 10:
        if (has_fractions_) return joined({"(", part(), " / ", positive(scope, depth), ")"});
        [[fallthrough]];
      case 11:
        if (has_signs_)
          return joined(
              {"(", has_negatives_ && random_.chance(0.3) ? "" : part(), " - ", part(), ")"});
        [[fallthrough]];
      default:
        return joined({"(", part(), random_.one_of({" + ", " * ", " * "}), part(), ")"});
    }
  }

  /// It looks like a plain product, but its parentheses fix its order.
  std::string grouped_product(const Scope& scope) {
    const auto factor = [&] { return random_.chance(0.4) ? number() : tensor(scope); };
    return joined({"(", factor(), " * ", factor(), ") * ", factor()});
  }

  std::string term(const Scope& target) {
    if (random_.chance(0.1)) return grouped_product(target);
    const Scope summed = more_labels(target, random_.one_of({0, 0, 0, 1, 1, 2}));
    const Scope scope = target + summed;
    for (const char label : summed) sized_.erase(label);
    // Only a plain factor makes a label one to sum.
    std::string text;
    for (int count = summed.empty() ? 0 : random_.one_of({0, 1, 1, 2}); count > 0; --count)
      text += tensor(scope) + " * ";
    if (const Scope left = unsized(summed); !left.empty())
      text += new_tensor(shuffled(left + shuffled(target, 0.4))) + " * ";
    const int deepest = is_large_ ? 2 : random_.chance(0.02) ? 6 : 3;
    text += formula(scope, static_cast<int>(random_.between(0, deepest)));
    while (random_.chance(0.25)) {
      const bool divides = has_fractions_ && random_.chance(0.4);
      const Scope some = shuffled(scope, 0.7);
      text += divides ? " / " + positive(some, 1) : " * " + formula(some, 1);
    }
    return text;
  }

  Random& random_;
  bool has_signs_;
  bool has_negatives_;  ///< Unsigned integers subtract, but refuse a number such as -1.
  bool has_fractions_;
  bool is_complex_;
  RandomProgram& program_;
  bool is_large_ = false;
  double max_elements_ = 800;
  std::map<char, std::int64_t> sizes_;
  std::map<std::string, Dims> known_;
  std::set<char> sized_;
};

}  // namespace

RandomProgram random_formulas(Random& random, DType dtype) {
  for (;;) {
    RandomProgram program;
    FormulaWriter writer(random, dtype, program);
    for (auto count = random.between(1, 4); count > 0; --count) writer.add_statement();
    if (detail::parse_program(program.text).first_formula) return program;
  }
}

}  // namespace einloom::differential
