#include "schedule/programs/program_graph.hpp"

#include "core/dtypes.hpp"
#include "rewrite/simplify.hpp"
#include "schedule/programs/aliases.hpp"
#include "schedule/programs/term_order.hpp"

namespace einloom::detail {
namespace {

bool is_one_step(const Product& term) {
  const bool spreads = writes_diagonal(term) ||
                       !std::ranges::includes(labels_of(term.factors), distinct(term.output));
  return !spreads || (term.factors.size() < 2 && !sums(term));
}

class GraphBuilder {
 public:
  GraphBuilder(Formulas& formulas, int input_count, std::span<const Destination> destinations)
      : formulas_(formulas),
        graph_(built_.graph),
        tensors_(formulas.values.size(), no_tensor),
        readers_(formulas.values.size()) {
    const std::vector<int> needed = needed_values(formulas, formulas.outputs);
    const auto is_counter = [&](int value) { return formulas.values[value].is_counter; };
    int counter = graph_.first_counter = input_count + 1;
    // Indexed operations share the first.
    const auto counts = [&](int value) {
      return std::ranges::any_of(formulas.values[value].terms, needs_counter);
    };
    if (std::ranges::any_of(needed, counts)) ++counter;
    graph_.first_result = graph_.operand_count =
        counter + static_cast<int>(std::ranges::count_if(needed, is_counter));
    graph_.result_count = static_cast<int>(destinations.size());
    graph_.labels.resize(graph_.operand_count + graph_.result_count);
    built_.names.resize(graph_.labels.size());
    built_.names[input_count].push_back('1');
    if (counter > graph_.first_counter) graph_.labels[graph_.first_counter] = labels_with({1});
    for (const int value : needed) {
      if (is_counter(value)) place(value, counter++);
      if (const int input = formulas.values[value].input; input >= 0) place(value, input);
      for (const Product& term : formulas.values[value].terms) {
        for (const Mention& factor : term.factors) ++readers_[factor.value];
      }
    }
    for (int index = 0; index < graph_.result_count; ++index) {
      const int value = formulas.outputs[index];
      place(value, graph_.first_result + index);
      const std::vector<Product>& terms = formulas.values[value].terms;
      const bool is_written_once =
          readers_[value] == 0 && terms.size() < 2 && std::ranges::none_of(terms, only_adds);
      const auto adds_entries = [](const Product& term) {
        return term.scatters() && !is_strided(term);
      };
      const Destination& destination = destinations[index];
      const bool accumulates = destination.accumulates &&
                               (destination.is_dense || std::ranges::none_of(terms, adds_entries));
      if (!accumulates && !is_written_once) tensors_[value] = no_tensor;
      if (accumulates && destination.holds_input >= 0)
        held_inputs_[value] = destination.holds_input;
    }
  }

  ProgramGraph build() && {
    std::vector<int> roots;
    std::map<int, int> results;
    for (int index = 0; index < graph_.result_count; ++index) {
      const int value = formulas_.outputs[index];
      if (std::ranges::count(formulas_.values[value].shape, 0) > 0) continue;
      roots.push_back(value);
      results[value] = graph_.first_result + index;
    }
    // Those that overwrite an input come last, so that the others have read it.
    std::ranges::stable_partition(roots, [&](int value) { return !held_inputs_.contains(value); });
    for (const int value : needed_values(formulas_, roots)) {
      if (formulas_.values[value].input < 0 && !formulas_.values[value].is_counter)
        choose_first_term(value);
    }
    std::ranges::sort(graph_.prefilled);
    for (const auto& [value, index] : order_of_terms(formulas_, roots)) {
      const Value& sum = formulas_.values[value];
      if (is_view(sum) && !results.contains(value)) continue;
      if (tensors_[value] == no_tensor) place(value, graph_.add_tensor({}));
      add_term(sum.terms[index], tensors_[value], sum);
      const auto result = results.find(value);
      if (index + 1 < sum.terms.size() || result == results.end() ||
          result->second == tensors_[value])
        continue;
      const Labels axes = graph_.fresh_labels(graph_.labels[result->second]);
      graph_.operations.push_back({no_tensor, graph_.add_alias({tensors_[value], axes}),
                                   graph_.add_alias({result->second, axes})});
    }
    built_.label_names.resize(graph_.sizes.size());
    return std::move(built_);
  }

 private:
  Labels labels_with(const Extents& sizes) {
    Labels labels = first_labels(sizes.size());
    for (Label& label : labels) label += static_cast<Label>(graph_.sizes.size());
    graph_.sizes.insert(graph_.sizes.end(), sizes.begin(), sizes.end());
    built_.label_names.resize(graph_.sizes.size());
    return labels;
  }

  /// A label keeps the first word that it gets.
  void spell(const Labels& labels, int spelling) {
    built_.label_names.resize(graph_.sizes.size());
    for (std::size_t axis = 0; spelling >= 0 && axis < labels.size(); ++axis) {
      std::string& word = built_.label_names[labels[axis]];
      if (word.empty()) word = formulas_.spellings[spelling][axis];
    }
  }

  void place(int value, int tensor) {
    const Value& placed = formulas_.values[value];
    graph_.labels[tensor] = labels_with({placed.shape.begin(), placed.shape.end()});
    built_.names.resize(std::max<std::size_t>(built_.names.size(), tensor + 1));
    built_.names[tensor] = placed.name;
    tensors_[value] = tensor;
    spell(graph_.labels[tensor], placed.spelling);
    if (placed.storage) graph_.storages[tensor] = *placed.storage;
  }

  bool reads_held(int value, const Mention& factor) const {
    const auto held = held_inputs_.find(value);
    return held != held_inputs_.end() && formulas_.values[factor.value].input == held->second;
  }

  /// Whether the term only restates an input that lies where its value is to be.
  bool is_in_place(int value, const Product& term) const {
    if (term.factors.size() != 1 || !term.is_einsum()) return false;
    const Mention& factor = term.factors[0];
    return reads_held(value, factor) && factor.labels == term.output && !writes_diagonal(term) &&
           !factor.conjugated && term.coefficient.number == 1.0;
  }

  /// The first term assigns the whole value, unless it lies there already.
  void choose_first_term(int value) {
    std::vector<Product>& terms = formulas_.values[value].terms;
    // What the output overwrites is read first. Of floats, only a statement's first two commute.
    std::span<Product> free(terms);
    if (is_inexact(formulas_.dtype))
      free = free.first(terms.size() > 1 && terms[0].statement == terms[1].statement ? 2 : 0);
    std::ranges::stable_sort(free, {}, [&](const Product& term) {
      const auto is_held = [&](const Mention& factor) { return reads_held(value, factor); };
      return is_in_place(value, term) ? 0 : std::ranges::any_of(term.factors, is_held) ? 1 : 2;
    });
    if (terms.empty() || writes_diagonal(terms[0]) || terms[0].scatters()) {
      const Dims& shape = formulas_.values[value].shape;
      terms.insert(terms.begin(),
                   {{0, 0}, {}, first_labels(shape.size()), {shape.begin(), shape.end()}});
    } else if (is_in_place(value, terms[0])) {
      terms.erase(terms.begin());
      graph_.prefilled.push_back(tensors_[value]);
    }
  }

  void add_term(const Product& term, int target, const Value& sum) {
    const Labels own = labels_with(term.sizes);
    std::optional<TermAliases> aliases(std::in_place, term, own, formulas_, tensors_, graph_);
    Operation operation{no_tensor, no_tensor, no_tensor};
    std::vector<int> inputs;
    for (const Mention& factor : term.factors) {
      operation.a = operation.b;
      operation.b = inputs.emplace_back(aliases->read(factor));
      Labels spelt = factor.labels;
      for (Label& label : spelt) label = own[label];
      spell(spelt, factor.spelling);
    }
    if (term.map) {
      operation = graph_.add_map(term.map, std::move(inputs), no_tensor);
    } else if (!term.ties.empty()) {
      if (!is_strided(term) || sum.storage)
        operation = aliases->indexed(std::move(inputs), graph_.first_counter);
    } else if (term.factors.empty()) {
      operation.b = aliases->of(graph_.first_counter - 1, {});
    } else if (!is_one_step(term)) {
      Labels kept = labels_of(term.factors);
      std::erase_if(kept, [&](Label label) { return std::ranges::count(term.output, label) == 0; });
      const Dims shape = shape_of(kept, term.sizes);
      const int product = graph_.add_tensor(labels_with({shape.begin(), shape.end()}));
      graph_.operations.push_back({operation.a, operation.b, aliases->of(product, kept)});
      aliases.emplace(term, labels_with(term.sizes), formulas_, tensors_, graph_);
      operation = {no_tensor, aliases->of(product, kept), no_tensor};
    }
    operation.c = aliases->of(target, term.output);
    Alias& written = graph_.aliases.back();
    written.coefficient = term.coefficient;
    written.statement = is_inexact(formulas_.dtype) ? term.statement : -1;
    written.is_formed = sum.is_formed || !term.is_einsum();
    graph_.operations.push_back(operation);
  }

  Formulas& formulas_;
  ProgramGraph built_;
  Graph& graph_;

  // By value.
  std::vector<int> tensors_;
  std::vector<int> readers_;
  std::map<int, int> held_inputs_;
};

}  // namespace

ProgramGraph graph_of(Formulas formulas, int input_count,
                      std::span<const Destination> destinations) {
  return GraphBuilder(formulas, input_count, destinations).build();
}

}  // namespace einloom::detail
