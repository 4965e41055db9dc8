#include "schedule/programs/term_order.hpp"

#include <ranges>

#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

/// By design. Order by demand puts a term next to what it reads, which fusion can use.
constexpr double max_demand_growth = 2;

class Sequence {
 public:
  explicit Sequence(const Formulas& formulas)
      : formulas_(formulas), added_(formulas.values.size()) {}

  /// Appends those of a value's first `count` terms that are left, each after what it needs.
  void reach(int root, std::size_t count) {
    const auto is_wanted = [&](int value) { return added_[value] < count_of(value); };
    for (std::vector<TermPlace> open{{root, count}}; !open.empty();) {
      const auto [value, end] = open.back();
      if (added_[value] >= end) {
        open.pop_back();
        continue;
      }
      const std::vector<Mention>& factors = formulas_.values[value].terms[added_[value]].factors;
      const auto wanted = std::ranges::find_if(factors, is_wanted, &Mention::value);
      if (wanted == factors.end()) {
        order_.emplace_back(value, added_[value]++);
      } else {
        open.emplace_back(wanted->value, count_of(wanted->value));
      }
    }
  }

  std::vector<TermPlace> finish(std::span<const int> roots) && {
    for (const int root : roots) reach(root, count_of(root));
    return std::move(order_);
  }

 private:
  std::size_t count_of(int value) const { return formulas_.values[value].terms.size(); }

  const Formulas& formulas_;
  std::vector<std::size_t> added_;  ///< By value.
  std::vector<TermPlace> order_;
};

std::vector<TermPlace> written_order(const Formulas& formulas, std::span<const int> roots) {
  const std::vector<int> needed = needed_values(formulas, roots);
  // Within a statement readers come first, so its own temporaries are still made on demand.
  std::multimap<int, TermPlace> by_statement;
  for (const int value : std::views::reverse(needed)) {
    const std::vector<Product>& terms = formulas.values[value].terms;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      if (terms[index].statement >= 0)
        by_statement.emplace(terms[index].statement, TermPlace{value, index});
    }
  }
  Sequence sequence(formulas);
  for (const auto& [statement, place] : by_statement) sequence.reach(place.first, place.second + 1);
  return std::move(sequence).finish(roots);
}

/// Of the intermediates that are alive together.
double peak_elements(const Formulas& formulas, std::span<const TermPlace> order) {
  std::vector<std::size_t> last_reads(formulas.values.size());
  for (std::size_t time = 0; time < order.size(); ++time) {
    const auto [value, index] = order[time];
    for (const Mention& factor : formulas.values[value].terms[index].factors)
      last_reads[factor.value] = time;
  }
  std::vector<bool> is_output(formulas.values.size());
  for (const int output : formulas.outputs) is_output[output] = true;
  std::vector<double> freed(order.size());
  double live = 0;
  double peak = 0;
  for (std::size_t time = 0; time < order.size(); ++time) {
    if (const auto [value, index] = order[time]; index == 0 && !is_output[value]) {
      const double elements = elements_of(formulas.values[value]);
      live += elements;
      freed[last_reads[value]] += elements;
    }
    peak = std::max(peak, live);
    live -= freed[time];
  }
  return peak;
}

}  // namespace

std::vector<TermPlace> order_of_terms(const Formulas& formulas, std::span<const int> roots) {
  std::vector<TermPlace> by_demand = Sequence(formulas).finish(roots);
  std::vector<TermPlace> written = written_order(formulas, roots);
  if (peak_elements(formulas, by_demand) > max_demand_growth * peak_elements(formulas, written))
    return written;
  return by_demand;
}

}  // namespace einloom::detail
