#include "rewrite/orders.hpp"

#include <bit>
#include <set>
#include <unordered_map>
#include <utility>

#include "choose/nest.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr double constant_share = 0.01;     // Of its cost: a constant is taken to serve 100 runs.
constexpr double shared_part_share = 1e-6;  // Not 0, so that such a part still gets a good order.
constexpr int improving_rounds = 2;
constexpr std::size_t max_moved_together = 16;
constexpr double max_elements = 1e100;  // Keeps every cost finite.

}  // namespace

bool Ordered::takes_step(Subset set) const {
  if (!std::has_single_bit(set)) return set != 0;
  const Labels& labels = product.factors[std::countr_zero(set)].labels;
  const Labels& kept = parts[set].identity.axes;
  return std::ranges::any_of(labels, [&](Label x) { return std::ranges::count(kept, x) == 0; });
}

Subexpressions::Subexpressions(const Formulas& formulas, Keys& keys, const Machine& machine,
                               double max_constant_elements)
    : formulas_(formulas),
      keys_(keys),
      machine_(machine),
      arithmetic_(arithmetic_for(formulas.dtype)),
      max_constant_elements_(max_constant_elements) {}

Ordered Subexpressions::describe(Product given) {
  Ordered ordered{std::move(given), {}};
  const Product& product = ordered.product;
  const std::size_t count = product.is_einsum() ? product.factors.size() : 0;
  ordered.parts.resize(std::size_t{1} << count);
  // Which factors have each label. The output counts as one more.
  std::vector<Subset> holders(product.sizes.size());
  for (std::size_t place = 0; place < count; ++place) {
    for (const Label label : product.factors[place].labels) holders[label] |= 1U << place;
  }
  for (const Label label : product.output) holders[label] |= ordered.all() + 1;

  for (Subset set = 0; set <= ordered.all(); ++set) {
    Ordered::Part& part = ordered.parts[set];
    std::vector<const Mention*> factors;
    part.is_constant = set != 0;
    for (Subset rest = set; rest != 0; rest &= rest - 1) {
      factors.push_back(&product.factors[std::countr_zero(rest)]);
      part.is_constant = part.is_constant && formulas_.values[factors.back()->value].is_constant;
    }
    Labels kept;
    for (Label label = 0; label < std::ssize(holders); ++label) {
      if ((holders[label] & set) != 0 && (holders[label] & ~set) != 0) kept.push_back(label);
    }
    part.elements = std::min(elements_with(kept, product.sizes), max_elements);
    part.is_constant = part.is_constant && part.elements <= max_constant_elements_;
    part.identity = keys_.identify(std::move(factors), kept);
  }
  entries_.resize(keys_.count());
  return ordered;
}

double Subexpressions::step_cycles(const Ordered& ordered, Subset set, Subset left) const {
  const Ordered::Part& made = ordered.parts[set];
  const Extents& sizes = ordered.product.sizes;
  double products = made.elements;
  std::array<Machine::Traffic, 2> inputs{};
  if (left == 0) {
    products =
        elements_with(distinct(ordered.product.factors[std::countr_zero(set)].labels), sizes);
    inputs[1] = {products};
  } else {
    for (const Label label : ordered.parts[left].identity.axes)
      products *= std::ranges::count(made.identity.axes, label) == 0
                      ? static_cast<double>(sizes[label])
                      : 1;
    inputs = {{{ordered.parts[left].elements}, {ordered.parts[set ^ left].elements}}};
  }
  const double cycles = machine_.rough_cycles(arithmetic_, std::min(products, max_elements),
                                              inputs[0], inputs[1], {made.elements});
  return made.is_constant ? constant_share * cycles : cycles;
}

/// For a step that does nothing but add the finished product to its value.
double Subexpressions::adding_cycles(const Ordered& ordered) const {
  const Ordered::Part& whole = ordered.parts.back();
  const double elements = elements_with(distinct(ordered.product.output), ordered.product.sizes);
  return (whole.is_constant ? constant_share : 1) *
         machine_.rough_cycles(arithmetic_, 0, {}, {whole.elements}, {elements});
}

template <class Share>
double Subexpressions::choose(Ordered& ordered, const Share& share_of) const {
  std::vector<double> costs(ordered.parts.size());
  for (Subset set = 1; set <= ordered.all(); ++set) {
    Ordered::Part& part = ordered.parts[set];
    const double share = share_of(part.identity.key);
    const Subset rest = set & (set - 1);
    if (rest == 0) {
      costs[set] = ordered.takes_step(set) ? share * step_cycles(ordered, set, 0) : 0;
      continue;
    }
    costs[set] = endless;
    for (Subset left = rest; left != 0; left = (left - 1) & rest) {
      const Subset right = set ^ left;
      const bool are_equal = ordered.parts[left].identity.key == ordered.parts[right].identity.key;
      const double before = costs[left] + (are_equal ? 0 : costs[right]);
      if (before >= costs[set]) continue;
      const double cost = before + share * step_cycles(ordered, set, left);
      if (cost >= costs[set]) continue;
      costs[set] = cost;
      part.left = left;
    }
  }
  return costs.back();
}

double Subexpressions::choose(Ordered& ordered, bool alone) const {
  const double cost = choose(
      ordered, [&](int key) { return !alone && entries_[key].users > 0 ? shared_part_share : 1; });
  return ordered.takes_step(ordered.all()) ? cost : adding_cycles(ordered);
}

template <class Visit>
void Subexpressions::for_each_step(const Ordered& ordered, Subset set, const Visit& visit) const {
  if (!ordered.takes_step(set)) return;
  visit(set, ordered.parts[set]);
  if (const Subset left = ordered.parts[set].left; left != 0) {
    for_each_step(ordered, left, visit);
    for_each_step(ordered, set ^ left, visit);
  }
}

double Subexpressions::enter(const Ordered& ordered) {
  double cycles = ordered.takes_step(ordered.all()) ? 0 : adding_cycles(ordered);
  for_each_step(ordered, ordered.all(), [&](Subset set, const Ordered::Part& part) {
    Entry& entry = entries_[part.identity.key];
    if (entry.users++ == 0) cycles += entry.cycles = step_cycles(ordered, set, part.left);
  });
  total_ += cycles;
  return cycles;
}

double Subexpressions::withdraw(const Ordered& ordered) {
  double cycles = ordered.takes_step(ordered.all()) ? 0 : adding_cycles(ordered);
  for_each_step(ordered, ordered.all(), [&](Subset, const Ordered::Part& part) {
    Entry& entry = entries_[part.identity.key];
    if (--entry.users == 0) cycles += entry.cycles;
  });
  total_ -= cycles;
  return cycles;
}

/// With `hopes`, each at first pays only its share of any part that others of them could use. Then
/// each in turn takes its best order given the rest.
void Subexpressions::settle(std::span<Ordered* const> some, bool hopes, const Poll& poll) {
  std::unordered_map<int, std::pair<int, const Ordered*>> candidates;
  for (const Ordered* ordered : some) {
    for (const Ordered::Part& part :
         hopes ? std::span(ordered->parts) : std::span<const Ordered::Part>()) {
      auto& [count, last] = candidates[part.identity.key];
      if (std::exchange(last, ordered) != ordered) ++count;
    }
  }
  for (Ordered* ordered : some) {
    poll();
    choose(*ordered, [&](int key) {
      return entries_[key].users > 0 && hopes ? shared_part_share
             : hopes                          ? 1.0 / candidates[key].first
                                              : 1.0;
    });
    enter(*ordered);
  }
  for (int round = 0; round < improving_rounds; ++round) {
    for (Ordered* ordered : some) {
      poll();
      withdraw(*ordered);
      choose(*ordered);
      enter(*ordered);
    }
  }
}

void Subexpressions::try_with_hopes(std::span<Ordered* const> some, const Poll& poll) {
  const double before = total_;
  std::vector<Subset> orders;
  for (const Ordered* ordered : some) {
    withdraw(*ordered);
    for (const Ordered::Part& part : ordered->parts) orders.push_back(part.left);
  }
  settle(some, true, poll);
  if (total_ < before) return;
  for (const Ordered* ordered : some) withdraw(*ordered);
  auto left = orders.begin();
  for (Ordered* ordered : some) {
    for (Ordered::Part& part : ordered->parts) part.left = *left++;
    enter(*ordered);
  }
}

/// No one user of a shared part gains by leaving it, so they also try that together.
void Subexpressions::choose_together(std::span<Ordered* const> all, const Poll& poll) {
  settle(all, false, poll);
  try_with_hopes(all, poll);
  std::map<int, std::vector<std::size_t>> users;
  for (std::size_t index = 0; index < all.size(); ++index) {
    for_each_step(*all[index], all[index]->all(), [&](Subset, const Ordered::Part& part) {
      std::vector<std::size_t>& list = users[part.identity.key];
      if (list.empty() || list.back() != index) list.push_back(index);
    });
  }
  std::set<std::vector<std::size_t>> tried;
  for (const auto& [key, list] : users) {
    if (list.size() < 2 || list.size() > max_moved_together || !tried.insert(list).second) continue;
    std::vector<Ordered*> some;
    for (const std::size_t index : list) some.push_back(all[index]);
    try_with_hopes(some, poll);
  }
}

bool Subexpressions::shares_whole(const Ordered& ordered) const {
  const Entry& entry = entries_[ordered.parts.back().identity.key];
  return entry.users > 1 && entry.cycles * (entry.users - 1) > entry.users * adding_cycles(ordered);
}

}  // namespace einloom::detail
