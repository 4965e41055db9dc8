#pragma once

// Recognises equal products and equal sums, whatever their labels and the order of their parts.

#include <map>

#include "rewrite/products.hpp"

namespace einloom::detail {

/// Products with the same `key` are the same tensor, once each has its axes in the order `axes`.
struct Identity {
  int key;
  Labels axes;
};

class Keys {
 public:
  explicit Keys(Formulas& formulas) : formulas_(formulas) {}

  /// Of these factors, summed over all labels but `kept`, which is sorted.
  Identity identify(std::vector<const Mention*> factors, const Labels& kept);
  std::size_t count() const { return products_.size(); }

  /// Adds up terms that differ only in their coefficients, and may be regrouped.
  void merge_like_terms(std::vector<Product>& terms);

  /// A product of one factor that equals the sum of `terms`, with labels 0, 1, ... for its axes.
  /// That factor is a new value unless an earlier call made one that will do. If the terms keep
  /// their places, that one has them in the same order.
  Product sum_of(std::vector<Product> terms);

 private:
  /// A key, then for each of its axes the axis of the product's value.
  std::vector<int> placed_key(const Product& product);

  using SumKey = std::vector<std::tuple<std::vector<int>, double, std::uint64_t>>;

  Formulas& formulas_;
  std::map<std::vector<int>, int> products_;
  std::map<std::pair<SumKey, Extents>, int> sums_;
};

}  // namespace einloom::detail
