#include <bit>
#include <numeric>

#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

std::vector<std::int64_t> key_of(const Value& value) {
  const Product& term = value.terms[0];
  std::vector<std::int64_t> key{static_cast<int>(term.map->reduction),
                                value.storage ? static_cast<int>(*value.storage) : -1};
  const auto add = [&](const auto& list) {
    key.push_back(std::ssize(list));
    key.insert(key.end(), list.begin(), list.end());
  };
  add(term.sizes);
  add(term.output);
  for (const MapNode& node : term.map->nodes) {
    add(node.arguments);
    key.insert(key.end(), {static_cast<int>(node.op), static_cast<int>(node.type), node.is_guarded,
                           std::bit_cast<std::int64_t>(node.number.number.real()),
                           std::bit_cast<std::int64_t>(node.number.number.imag()),
                           static_cast<std::int64_t>(node.number.integer)});
    if (node.factor < 0) continue;
    key.push_back(term.factors[node.factor].value);
    add(term.factors[node.factor].labels);
  }
  return key;
}

}  // namespace

void share_equal_values(Formulas& formulas) {
  std::map<std::vector<std::int64_t>, int> seen;
  std::vector<int> firsts(formulas.values.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  for (const int index : needed_values(formulas, formulas.outputs)) {
    Value& value = formulas.values[index];
    for (Product& term : value.terms) {
      for (Mention& factor : term.factors) factor.value = firsts[factor.value];
    }
    if (value.name.empty() && value.terms.size() == 1 && value.terms[0].map)
      firsts[index] = seen.try_emplace(key_of(value), index).first->second;
  }
}

}  // namespace einloom::detail
