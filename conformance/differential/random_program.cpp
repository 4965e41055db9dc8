#include "random_program.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"

namespace einloom::differential {
namespace {

using detail::concat;
using oracle::Random;

struct Factor {
  std::string name;
  std::string labels;
  bool conjugated;
};

struct Term {
  double number;
  std::vector<Factor> factors;
};

struct Known {
  Dims shape;
  double largest = 2;
  double fineness = 1;  ///< The inverse of its last place.
  int degree = 1;
};

std::string mention_text(const std::string& name, const std::string& labels) {
  std::string text = name + "[";
  for (const char label : labels) text += concat(text.back() == '[' ? "" : ",", label);
  return text + "]";
}

/// With the factor at `varied`, if any, replaced by its tangent.
std::string term_text(const Term& term, std::size_t varied = SIZE_MAX) {
  std::string text = concat(term.number < 0 ? " - " : " + ", std::abs(term.number));
  for (std::size_t place = 0; place < term.factors.size(); ++place) {
    const auto& [name, labels, conjugated] = term.factors[place];
    const std::string mention = mention_text(place == varied ? name + "_t" : name, labels);
    text += conjugated ? concat(" * conj(", mention, ")") : " * " + mention;
  }
  return text;
}

class Writer {
 public:
  Writer(Random& random, bool has_signs, bool has_halves, RandomProgram& program)
      : random_(random),
        has_signs_(has_signs),
        has_halves_(has_halves),
        mostly_adds_(random.chance(0.3)),
        program_(program) {
    const std::int64_t common = random.between(2, 4);
    const std::int64_t other = random.chance(0.03) ? 0 : random.between(1, 6);
    sizes_ = {{'i', common}, {'j', common}, {'k', common},
              {'a', other},  {'b', other},  {'n', random.one_of({1, 2, 7, 16, 19, 37})}};
  }

  void add_statement() {
    std::vector<Term> terms{random_term()};
    std::string name = concat("v", known_.size());
    std::string labels = some_of(labels_of(terms[0]), 0.7);
    const bool adds = !known_.empty() && random_.chance(0.3);
    if (adds) {
      name = any_name();
      labels = labels_for(known_[name].shape, false);
      if (std::set(labels.begin(), labels.end()).size() < labels.size()) return;
    } else if (!program_.assigned.empty() && random_.chance(0.1)) {
      name = program_.assigned.begin()->first;
    }
    const bool is_plain = mostly_adds_ && random_.chance(0.75);
    if (is_plain) {
      if (!adds && !known_.empty()) labels = labels_for(known_[any_name()].shape, false);
      if (std::set(labels.begin(), labels.end()).size() < labels.size()) return;
      terms = {plain_term(labels)};
    }
    for (auto count = random_.one_of({0, 0, 1, 1, 2, 4}) + (is_plain ? 1 : 0); count > 0; --count) {
      terms.push_back(is_plain && random_.chance(0.95) ? plain_term(labels)
                      : random_.chance(0.5)            ? varied(terms.back())
                                                       : random_term());
    }

    const std::string target = mention_text(name, labels);
    std::string tangent = mention_text(name + "_t", labels) + (adds ? " += 0" : " = 0");
    std::string statement = target + (adds ? " +=" : " =");
    Known sum = adds ? known_[name] : Known{shape_of(labels), 0};
    for (const Term& term : terms) {
      statement += term_text(term);
      for (std::size_t place = 0; place < term.factors.size(); ++place)
        tangent += term_text(term, place);
      add_bounds(term, labels, sum);
    }
    program_.text += statement + "\n";
    program_.tangent_text += concat(tangent, "\n", statement, "\n");
    program_.assigned[name] = sum.shape;
    program_.largest = std::max(program_.largest, sum.largest * sum.fineness);
    program_.degree = std::max(program_.degree, sum.degree);
    known_[name] = sum;
    // Only what is read is an input.
    for (const Term& term : terms) {
      for (const Factor& factor : term.factors) note_read(factor.name);
    }
    if (adds) note_read(name);
    std::erase_if(known_, [&](const auto& entry) {
      return unread_.contains(entry.first) && entry.first != name;
    });
    unread_.clear();
  }

 private:
  void note_read(const std::string& name) {
    if (const auto found = unread_.find(name); found != unread_.end())
      program_.inputs.insert(unread_.extract(found));
  }

  static std::string labels_of(const Term& term) {
    std::set<char> all;
    for (const Factor& factor : term.factors)
      all.insert(factor.labels.begin(), factor.labels.end());
    return {all.begin(), all.end()};
  }

  std::string some_of(const std::string& labels, double chance) {
    std::vector<char> kept;
    std::ranges::copy_if(labels, std::back_inserter(kept),
                         [&](char) { return random_.chance(chance); });
    random_.shuffle(kept);
    return {kept.begin(), kept.end()};
  }

  Dims shape_of(const std::string& labels) {
    Dims shape;
    for (const char label : labels) shape.push_back(sizes_[label]);
    return shape;
  }

  std::string any_name() {
    return std::next(known_.begin(), random_.between(0, std::ssize(known_) - 1))->first;
  }

  /// Distinct where they can be, but for a diagonal now and then.
  std::string labels_for(const Dims& shape, bool may_repeat) {
    std::string labels;
    for (const std::int64_t size : shape) {
      std::string fitting = some_of("ijkabn", 1);
      std::erase_if(fitting, [&](char label) { return sizes_[label] != size; });
      const auto unused = fitting.find_first_not_of(labels);
      const bool repeats = unused == std::string::npos || (may_repeat && random_.chance(0.06));
      labels += fitting[repeats ? 0 : unused];
    }
    return labels;
  }

  Factor random_factor() {
    if (known_.empty() || random_.chance(0.3)) {
      const std::string name = concat("x", ++inputs_);
      const std::string labels = some_of("ijkabn", 0.45);
      known_[name] = {unread_[name] = shape_of(labels)};
      return {name, labels, random_.chance(0.15)};
    }
    const std::string name = any_name();
    return {name, labels_for(known_[name].shape, true), random_.chance(0.15)};
  }

  double random_number() {
    const double size = has_halves_ && random_.chance(0.15) ? 0.5 : random_.one_of({1, 1, 1, 2, 3});
    if (!has_signs_) return 1;  // Bools hold no other.
    return random_.chance(0.3) ? -size : size;
  }

  Term random_term() {
    if (!last_.factors.empty() && random_.chance(0.25)) return varied(last_);
    Term term{random_number(), {}};
    const int count =
        random_.chance(0.02) ? 10 : random_.one_of({0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5});
    while (std::ssize(term.factors) < count) term.factors.push_back(random_factor());
    return last_ = term;
  }

  /// One that sums no label: a tensor of the target's shape, and perhaps another that broadcasts.
  Term plain_term(const std::string& target) {
    Term term{random_number(), {}};
    if (random_.chance(0.7)) term.number = std::copysign(1.0, term.number);
    for (std::string labels = target; term.factors.empty() || random_.chance(0.15);
         labels = some_of(target, 0.7)) {
      std::vector<std::string> fitting;
      for (const auto& [name, known] : known_) {
        if (known.shape == shape_of(labels)) fitting.push_back(name);
      }
      if (fitting.empty() || random_.chance(0.3)) {
        fitting = {concat("x", ++inputs_)};
        known_[fitting[0]] = {unread_[fitting[0]] = shape_of(labels)};
      }
      term.factors.push_back(
          {fitting[random_.between(0, std::ssize(fitting) - 1)], labels, random_.chance(0.15)});
    }
    return term;
  }

  /// With one factor changed, and its factors in another order.
  Term varied(Term term) {
    term.number = random_number();
    std::erase_if(term.factors, [&](const Factor& factor) {
      return !known_.contains(factor.name) || known_[factor.name].shape != shape_of(factor.labels);
    });
    random_.shuffle(term.factors);
    if (term.factors.empty() || random_.chance(0.15)) return term;
    Factor& changed = term.factors.back();
    const Dims shape = shape_of(changed.labels);
    if (random_.chance(0.5)) {
      changed.labels = labels_for(shape, true);
    } else {
      changed.name = concat("x", ++inputs_);
      known_[changed.name] = {unread_[changed.name] = shape};
    }
    return term;
  }

  void add_bounds(const Term& term, const std::string& target, Known& sum) {
    double summed = 1;
    for (const char label : labels_of(term))
      summed *= target.find(label) == std::string::npos ? std::max<double>(sizes_[label], 1) : 1;
    Known product{{},
                  std::max(std::abs(term.number), 1.0) * summed,
                  std::abs(term.number) < 1 ? 2.0 : 1.0,
                  0};
    for (const Factor& factor : term.factors) {
      product.largest *= known_[factor.name].largest;
      product.fineness *= known_[factor.name].fineness;
      product.degree += known_[factor.name].degree;
    }
    sum = {sum.shape, sum.largest + product.largest, std::max(sum.fineness, product.fineness),
           std::max(sum.degree, product.degree)};
  }

  Random& random_;
  bool has_signs_;
  bool has_halves_;
  bool mostly_adds_;  ///< Whether most terms sum no label, so that their order is fixed.
  RandomProgram& program_;
  std::map<char, std::int64_t> sizes_;
  std::map<std::string, Known> known_;
  std::map<std::string, Dims> unread_;
  Term last_;
  int inputs_ = 0;
};

}  // namespace

RandomProgram::RandomProgram(Random& random, bool has_signs, bool has_halves) {
  constexpr double largest_float32 = 0x1p100;  // With room to spare.
  do {
    text = tangent_text = {};
    inputs = assigned = {};
    largest = degree = 1;
    Writer writer(random, has_signs, has_halves, *this);
    for (auto count = random.between(1, 5); count > 0; --count) writer.add_statement();
  } while (text.empty() || largest > largest_float32);
}

}  // namespace einloom::differential
