#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t max_growth = 32;  // By design: of the number of values.

bool compares(const Product& term) {
  return term.map && std::ranges::any_of(term.map->nodes, [](const MapNode& node) {
           return is_comparison(node.op) || node.op == Op::mark;
         });
}

/// The large values, and those that must come from the same copy as their readers. Two copies of a
/// sum may differ in their last digits, so an extreme is found again among the elements that it is
/// compared with, and so is the number of its ties.
std::vector<bool> copied_values(const Formulas& formulas, std::span<const int> needed,
                                double elements) {
  std::vector<bool> is_compared(formulas.values.size());
  for (const int value : needed) {
    for (const Product& term : formulas.values[value].terms) {
      for (const Mention& factor : term.factors)
        is_compared[factor.value] = is_compared[factor.value] || compares(term);
    }
  }
  std::vector<bool> is_copied(formulas.values.size());
  std::vector<bool> is_extreme(formulas.values.size());
  for (const int index : needed) {
    const Value& value = formulas.values[index];
    if (value.terms.empty() || std::ranges::count(formulas.outputs, index) > 0) continue;
    const Product& term = value.terms[0];
    const auto reads = [&](const std::vector<bool>& marks) {
      return std::ranges::any_of(term.factors,
                                 [&](const Mention& x) -> bool { return marks[x.value]; });
    };
    const Reduction reduction = term.map ? term.map->reduction : Reduction::sum;
    is_extreme[index] = (reduction == Reduction::max || reduction == Reduction::min) &&
                        is_compared[index] && reads(is_copied);
    is_copied[index] =
        elements_of(value) > elements || is_extreme[index] || (compares(term) && reads(is_extreme));
  }
  return is_copied;
}

/// A value that is not copied ends a pass over those that are, and its readers come a phase later.
std::vector<int> phases_of(const Formulas& formulas, std::span<const int> needed,
                           const std::vector<bool>& is_copied) {
  std::vector<int> phases(formulas.values.size());
  std::vector<bool> ends_pass(formulas.values.size());
  for (const int value : needed) {
    for (const Product& term : formulas.values[value].terms) {
      for (const Mention& factor : term.factors) {
        phases[value] =
            std::max(phases[value], phases[factor.value] + (ends_pass[factor.value] ? 1 : 0));
        if (is_copied[factor.value] && !is_copied[value]) ends_pass[value] = true;
      }
    }
  }
  return phases;
}

}  // namespace

std::optional<Formulas> with_recomputation(const Formulas& formulas, double elements,
                                           SharedBy shared_by) {
  const std::vector<int> needed = needed_values(formulas, formulas.outputs);
  const std::vector<bool> is_copied = copied_values(formulas, needed, elements);
  const std::vector<int> phases = phases_of(formulas, needed, is_copied);

  // Each value to revise, and the number of the set of copies that it reads.
  std::vector<std::pair<int, int>> waiting;
  for (const int value : needed) {
    if (!is_copied[value])
      waiting.emplace_back(value, shared_by == SharedBy::phase ? phases[value] : value);
  }
  Formulas revised = formulas;
  std::map<std::pair<int, int>, int> copies;
  auto sets = static_cast<int>(formulas.values.size());
  while (!waiting.empty()) {
    if (copies.size() > max_growth * needed.size()) return std::nullopt;
    const auto [value, set] = waiting.back();
    waiting.pop_back();
    std::vector<Product> terms = std::move(revised.values[value].terms);
    for (Product& term : terms) {
      std::map<int, Labels> first_readings;
      for (Mention& factor : term.factors) {
        if (!is_copied[factor.value]) continue;
        // One slice of a value does not serve two readings along different axes.
        const bool is_turned =
            first_readings.try_emplace(factor.value, factor.labels).first->second != factor.labels;
        const int own =
            is_turned && shared_by == SharedBy::reader && !compares(term) ? sets++ : set;
        const auto [found, is_new] = copies.try_emplace({factor.value, own});
        if (is_new)
          waiting.emplace_back(found->second = revised.add(formulas.values[factor.value]), own);
        factor.value = found->second;
      }
    }
    revised.values[value].terms = std::move(terms);
  }
  if (std::ssize(copies) == std::ranges::count(is_copied, true)) return std::nullopt;
  return revised;
}

}  // namespace einloom::detail
