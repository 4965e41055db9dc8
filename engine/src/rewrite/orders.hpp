#pragma once

// Orders for many products at once. A part that several have is paid for once.

#include "machine/machine.hpp"
#include "rewrite/keys.hpp"

namespace einloom::detail {

/// Time grows threefold with each more.
inline constexpr std::size_t max_shared_factors = 8;

/// A set of a product's factors, a bit for each.
using Subset = unsigned;

/// A product, with what each subset of its factors makes, and an order.
struct Ordered {
  struct Part {
    Identity identity;
    double elements = 1;
    bool is_constant = false;

    /// One of the two subsets that it is made from.
    Subset left = 0;
  };

  Product product;
  std::vector<Part> parts;

  Subset all() const { return static_cast<Subset>(parts.size()) - 1; }

  /// False for a factor that is used as it is.
  bool takes_step(Subset set) const;
};

/// Keeps count of the parts that the entered orders make. Costs are cycles by the rough model.
class Subexpressions {
 public:
  /// A constant part with more than `max_constant_elements` costs as any other.
  Subexpressions(const Formulas& formulas, Keys& keys, const Machine& machine,
                 double max_constant_elements);

  Ordered describe(Product given);

  /// Finds the order that adds least to those entered, or to none if `alone`. Gives its cost.
  double choose(Ordered& ordered, bool alone = false) const;

  /// Both give the change in the total, as a positive number.
  double enter(const Ordered& ordered);
  double withdraw(const Ordered& ordered);

  /// Chooses and enters the orders of all these, with each other in view.
  void choose_together(std::span<Ordered* const> all, const Poll& poll);

  double total() const { return total_; }

  /// Whether the whole product is made elsewhere too, and is better added from there.
  bool shares_whole(const Ordered& ordered) const;

 private:
  struct Entry {
    int users = 0;
    double cycles = 0;
  };

  template <class Share>
  double choose(Ordered& ordered, const Share& share_of) const;
  template <class Visit>
  void for_each_step(const Ordered& ordered, Subset set, const Visit& visit) const;
  void settle(std::span<Ordered* const> some, bool hopes, const Poll& poll);
  void try_with_hopes(std::span<Ordered* const> some, const Poll& poll);
  double step_cycles(const Ordered& ordered, Subset set, Subset left) const;
  double adding_cycles(const Ordered& ordered) const;

  const Formulas& formulas_;
  Keys& keys_;
  const Machine& machine_;
  DType arithmetic_;
  double max_constant_elements_;
  std::vector<Entry> entries_;  ///< By key.
  double total_ = 0;
};

}  // namespace einloom::detail
