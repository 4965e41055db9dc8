#pragma once

// Puts maps together node by node, each distinct node once, and cuts terms out of them.

#include <map>

#include "ir/formulas.hpp"

namespace einloom::detail {

class MapBuilder {
 public:
  /// A size for each label.
  explicit MapBuilder(std::vector<std::int64_t> sizes = {}) : sizes_(std::move(sizes)) {}

  Label add_label(std::int64_t size);
  const std::vector<std::int64_t>& sizes() const { return sizes_; }
  double elements_with(const Labels& labels) const;

  int size() const { return static_cast<int>(nodes_.size()); }
  MapNode operator[](int node) const { return nodes_[node]; }
  DType type(int node) const { return nodes_[node].type; }
  Mention mention(int node) const { return mentions_[nodes_[node].factor]; }

  /// Those that a node varies along, sorted.
  Labels labels(int node) const { return labels_[node]; }

  /// `op` is a load, or an index of a counter.
  int read(Mention mention, DType type, Op op = Op::load);
  int number(const Coefficient& value, DType type);
  int number(double value, DType type);
  int convert(int node, DType type);

  /// In the type that holds all the arguments.
  int apply(Op op, int first, int second = -1, int third = -1);
  int add(const MapNode& node);

  /// By repeated squaring.
  int raised(int base, std::uint64_t exponent);

  /// Copies a term's map, whose labels become `labels`, or stay if that is empty. Each new node
  /// goes through `revise`, which may give another of its type. Returns the root.
  template <class Revise>
  int include(const Product& term, const Labels& labels, const Revise& revise) {
    std::vector<int> made;
    made.reserve(term.map->nodes.size());
    for (const MapNode& node : term.map->nodes)
      made.push_back(revise(copy(node, term, labels, made)));
    return made.back();
  }
  int include(const Product& term, const Labels& labels = {}) {
    return include(term, labels, [](int node) { return node; });
  }

  /// The term that is `root` at each place of `output`, reduced along the other labels of `looped`.
  /// Its nodes are those that `root` needs.
  Product term(int root, const Labels& output, const Labels& looped = {},
               Reduction reduction = Reduction::sum);

  /// Adds a value that is `root` reduced along `reduced`, and returns a node that reads it.
  int named(int root, Formulas& formulas, const Labels& reduced = {},
            Reduction reduction = Reduction::sum);

  /// Given to each term.
  int statement = -1;

 private:
  int copy(MapNode node, const Product& term, const Labels& labels, std::span<const int> made);
  int with_idle_labels(int root, const Labels& output, const Labels& looped, Reduction reduction);
  std::vector<int> needed_by(int root) const;

  std::vector<std::int64_t> sizes_;
  std::vector<MapNode> nodes_;
  std::vector<Labels> labels_;
  std::vector<Mention> mentions_;
  std::map<std::pair<int, Labels>, int> mention_numbers_;
  std::map<std::array<std::int64_t, 8>, int> node_numbers_;
};

/// Every label of a term.
inline Labels all_labels(const Product& term) { return first_labels(term.sizes.size()); }

/// A builder with the term's labels and statement, and none of its nodes.
MapBuilder builder_for(const Product& term);

}  // namespace einloom::detail
