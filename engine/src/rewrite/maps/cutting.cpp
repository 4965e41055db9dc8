#include "ir/maps/builder.hpp"
#include "ir/maps/prices.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr std::size_t max_map_tensors = 12;
constexpr double max_map_nodes = 256;
constexpr double passes_to_store = 2;        // And to load again, for each element of a new value.
constexpr double passes_of_a_step = 10'000;  // Of one element each.

/// For each node: whether it gets a value of its own.
using Cuts = std::vector<bool>;

template <class Find>
void cut_each_map(Formulas& formulas, const Find& find_cuts) {
  for (const int value : needed_values(formulas, formulas.outputs)) {
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    for (Product& term : terms) {
      const Cuts cuts = term.map ? find_cuts(term) : Cuts{};
      if (std::ranges::count(cuts, true) == 0) continue;
      MapBuilder builder = builder_for(term);
      auto is_cut = cuts.begin();
      const int root = builder.include(
          term, {}, [&](int node) { return *is_cut++ ? builder.named(node, formulas) : node; });
      term = builder.term(root, term.output, all_labels(term), term.map->reduction);
    }
    formulas.values[value].terms = std::move(terms);
  }
}

Cuts long_parts(const Product& term) {
  const std::vector<MapNode>& nodes = term.map->nodes;
  Cuts cuts(nodes.size());
  if (term.factors.size() <= max_map_tensors && std::ssize(nodes) <= max_map_nodes) return cuts;
  // A part that is used twice counts twice, as two of the pieces may each have to compute it.
  std::vector<double> lengths;
  std::vector<Labels> tensors;
  for (const MapNode& node : nodes) {
    const auto measure = [&] {
      std::pair<double, Labels> found{1, node.factor >= 0 ? Labels{node.factor} : Labels{}};
      for (const int input : node.inputs())
        found = {found.first + lengths[input], united(found.second, tensors[input])};
      return found;
    };
    auto [length, read] = measure();
    while (length > max_map_nodes || read.size() > max_map_tensors) {
      const int longest = std::ranges::max(node.inputs(), {}, [&](int x) { return lengths[x]; });
      cuts[longest] = true;
      lengths[longest] = 1;
      tensors[longest] = {-1 - longest};
      std::tie(length, read) = measure();
    }
    lengths.push_back(length);
    tensors.push_back(std::move(read));
  }
  return cuts;
}

/// `is_constant` is by value, as far as they were there at the start.
Cuts repeated_parts(const Product& term, const std::vector<bool>& is_constant,
                    double constant_elements) {
  struct Part {
    double elements;
    double passes;
    bool is_constant = true;
    double visits = 0;
    bool has_varying_reader = false;
  };
  const std::vector<MapNode>& nodes = term.map->nodes;
  MapBuilder builder = builder_for(term);
  std::vector<Part> parts;
  builder.include(term, {}, [&](int made) {
    const MapNode& node = nodes[parts.size()];
    Part part{builder.elements_with(builder.labels(made)), passes_of(node)};
    if (node.factor >= 0) part.is_constant = is_constant[term.factors[node.factor].value];
    for (const int input : node.inputs()) {
      part.passes = std::min(part.passes + parts[input].passes, max_map_nodes);
      part.is_constant = part.is_constant && parts[input].is_constant;
    }
    parts.push_back(part);
    return made;
  });

  Cuts cuts(nodes.size());
  parts.back().visits = builder.elements_with(all_labels(term));
  for (auto index = std::ssize(nodes) - 1; index >= 0; --index) {
    Part& part = parts[index];
    const bool is_kept =
        part.is_constant && part.has_varying_reader && part.elements <= constant_elements;
    const double cost = is_kept
                            ? part.elements
                            : (part.passes + passes_to_store) * part.elements + passes_of_a_step;
    // What has no label is computed once by the map itself.
    cuts[index] = part.elements > 1 && part.passes * part.visits > cost;
    for (const int input : nodes[index].inputs()) {
      Part& below = parts[input];
      below.visits = std::max(below.visits, cuts[index] ? part.elements : part.visits);
      below.has_varying_reader = below.has_varying_reader || !part.is_constant;
    }
  }
  return cuts;
}

}  // namespace

void cut_long_maps(Formulas& formulas) { cut_each_map(formulas, long_parts); }

void hoist_from_maps(Formulas& formulas) {
  const double constant_elements = max_constant_elements(formulas);
  std::vector<bool> is_constant(formulas.values.size());
  for (const int index : needed_values(formulas, formulas.outputs)) {
    const Value& value = formulas.values[index];
    const auto is_known = [&](const Product& term) {
      return std::ranges::all_of(term.factors,
                                 [&](const Mention& x) -> bool { return is_constant[x.value]; });
    };
    is_constant[index] = value.input >= 0 ? value.is_constant
                                          : may_be_constant(value, constant_elements) &&
                                                std::ranges::all_of(value.terms, is_known);
  }
  cut_each_map(formulas, [&](const Product& term) {
    return repeated_parts(term, is_constant, constant_elements);
  });
}

}  // namespace einloom::detail
