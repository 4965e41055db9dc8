#include "rewrite/factoring.hpp"

#include <bit>

namespace einloom::detail {
namespace {

// By design.
constexpr int max_rounds = 6;
constexpr int max_factors_for_all_subsets = 4;  // Of more, only one or all but one can be common.
constexpr double least_saving = 0.03;           // Of the terms' cost: the model is rough.

/// A term that has the common part as `set`.
struct Member {
  std::size_t term;
  Subset set;
};

/// The labels of the sum that `set` is to multiply, in an order on which all members agree.
Labels labels_of_rest(const Ordered& ordered, Subset set) {
  Labels all = ordered.parts[set].identity.axes;
  for (const Label label : ordered.product.output) {
    if (std::ranges::count(all, label) == 0) all.push_back(label);
  }
  const Labels& rest = ordered.parts[ordered.all() ^ set].identity.axes;
  std::erase_if(all, [&](Label label) { return std::ranges::count(rest, label) == 0; });
  return all;
}

/// Equal for terms that have one common part, joined alike to the output and to the rest.
std::vector<int> signature_of(const Ordered& ordered, Subset set) {
  const Labels& output = ordered.product.output;
  const Labels& rest = ordered.parts[ordered.all() ^ set].identity.axes;
  std::vector<int> signature{ordered.parts[set].identity.key};
  for (const Label label : ordered.parts[set].identity.axes)
    signature.push_back(static_cast<int>(std::ranges::find(output, label) - output.begin()));
  for (const Label label : output)
    signature.push_back(static_cast<int>(std::ranges::count(rest, label)));
  return signature;
}

Product with_factors(const Product& product, Subset set) {
  Product part{product.coefficient, {}, product.output, product.sizes};
  part.statement = product.statement;
  for (; set != 0; set &= set - 1) part.factors.push_back(product.factors[std::countr_zero(set)]);
  return part;
}

class Factoring {
 public:
  Factoring(OrderedTerms& terms, Formulas& formulas, Keys& keys, Subexpressions& subexpressions,
            const Poll& poll)
      : terms_(terms),
        formulas_(formulas),
        keys_(keys),
        subexpressions_(subexpressions),
        poll_(poll) {}

  /// False if nothing was worth taking out.
  bool take_out_common_parts(std::vector<Ordered>& terms) {
    std::vector<std::pair<double, std::vector<Member>>> ranked;
    for (auto& [signature, members] : groups_of(terms)) {
      if (members.size() < 2) continue;
      poll_();
      std::erase_if(members, [&](const Member& x) { return !gets_cheaper(terms[x.term], x.set); });
      if (const double saved = attempt(terms, members, false); saved > 0)
        ranked.emplace_back(saved, std::move(members));
    }
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& group) { return group.first; });

    std::vector<bool> is_gone(terms.size());
    const std::size_t before = terms.size();
    // A new term takes the place of its last member.
    std::map<std::size_t, std::size_t> replacements;
    for (auto& [saved, members] : ranked) {
      poll_();
      std::erase_if(members, [&](const Member& member) { return is_gone[member.term]; });
      if (attempt(terms, members, true) <= 0) continue;
      for (const Member& member : members) is_gone[member.term] = true;
      replacements[members.back().term] = terms.size() - 1;
    }
    if (replacements.empty()) return false;
    std::vector<Ordered> left;
    for (std::size_t index = 0; index < before; ++index) {
      if (!is_gone[index]) left.push_back(std::move(terms[index]));
      if (replacements.contains(index)) left.push_back(std::move(terms[replacements[index]]));
    }
    terms = std::move(left);
    return true;
  }

 private:
  std::map<std::vector<int>, std::vector<Member>> groups_of(std::span<const Ordered> terms) const {
    std::map<std::vector<int>, std::vector<Member>> groups;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      const Ordered& term = terms[index];
      if (writes_diagonal(term.product) || !may_regroup(term.product, formulas_.dtype)) continue;
      const int count = std::popcount(term.all());
      for (Subset set = 1; set < term.all(); ++set) {
        const int taken = std::popcount(set);
        if (count > max_factors_for_all_subsets && taken != 1 && taken != count - 1) continue;
        std::vector<Member>& members = groups[signature_of(term, set)];
        if (members.empty() || members.back().term != index) members.push_back({index, set});
      }
    }
    return groups;
  }

  static Product rest_of(const Ordered& term, Subset set) {
    Product rest = with_factors(term.product, term.all() ^ set);
    rest.output = labels_of_rest(term, set);
    return compacted(std::move(rest));
  }

  bool gets_cheaper(Ordered term, Subset set) {
    Ordered rest = subexpressions_.describe(rest_of(term, set));
    return subexpressions_.choose(rest, true) < subexpressions_.choose(term, true);
  }

  Ordered entered(Product product, double& cycles) {
    Ordered ordered = subexpressions_.describe(std::move(product));
    subexpressions_.choose(ordered);
    cycles += subexpressions_.enter(ordered);
    return ordered;
  }

  /// The cycles that it saves. If that is above 0 and it `keeps` it, the new term is appended.
  double attempt(std::vector<Ordered>& terms, std::span<const Member> members, bool keeps) {
    if (members.size() < 2) return 0;
    double old_cycles = 0;
    std::vector<Product> rests;
    for (const auto [term, set] : members) {
      old_cycles += subexpressions_.withdraw(terms[term]);
      rests.push_back(rest_of(terms[term], set));
    }
    const Product sum = keys_.sum_of(std::move(rests));
    const int value = sum.factors[0].value;
    double new_cycles = 0;
    std::vector<Ordered> inner;
    if (!terms_.contains(value)) {
      for (const Product& term : formulas_.values[value].terms)
        inner.push_back(entered(term, new_cycles));
    }

    const auto [first, set] = members[0];
    Product product = with_factors(terms[first].product, set);
    const Labels labels = labels_of_rest(terms[first], set);
    product.coefficient = sum.coefficient;
    product.statement = terms[members.back().term].product.statement;
    for (Label& label : product.factors.emplace_back(sum.factors[0]).labels) label = labels[label];
    Ordered outer = entered(compacted(std::move(product)), new_cycles);

    const double saved = (1 - least_saving) * old_cycles - new_cycles;
    if (keeps && saved > 0) {
      terms_.try_emplace(value, std::move(inner));
      terms.push_back(std::move(outer));
      return saved;
    }
    subexpressions_.withdraw(outer);
    for (const Ordered& term : inner) subexpressions_.withdraw(term);
    for (const Member& member : members) subexpressions_.enter(terms[member.term]);
    return saved;
  }

  OrderedTerms& terms_;
  Formulas& formulas_;
  Keys& keys_;
  Subexpressions& subexpressions_;
  const Poll& poll_;
};

}  // namespace

void factor_sums(OrderedTerms& terms, Formulas& formulas, Keys& keys,
                 Subexpressions& subexpressions, const Poll& poll) {
  Factoring factoring(terms, formulas, keys, subexpressions, poll);
  std::vector<bool> is_done;
  // A new sum may have a lower number than the present one, if an earlier attempt made it.
  for (bool has_more = true; std::exchange(has_more, false);) {
    for (auto& [value, sum] : terms) {
      is_done.resize(formulas.values.size());
      if (is_done[value]) continue;
      is_done[value] = has_more = true;
      for (int round = 0;
           round < max_rounds && sum.size() > 1 && factoring.take_out_common_parts(sum);)
        ++round;
    }
  }
}

}  // namespace einloom::detail
