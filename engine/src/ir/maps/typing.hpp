#pragma once

// From a formula as it is written to a map, in which each node has a type.

#include <functional>

#include "ir/maps/builder.hpp"

namespace einloom::detail {

/// What is known of some numbers. The first three are exact, whatever the program's dtype.
enum class Sort : std::uint8_t {
  truth,        ///< 0 or 1: a bool as an output.
  count,        ///< Made of truths and `argmin`s alone: an int64 as an output.
  whole,        ///< Those, with places, sizes and digits.
  real_valued,  ///< Of the program's dtype, with no imaginary part.
  real,         ///< What `real`, `imag` or `abs` went into: real as an output.
  general,
};

struct Typing {
  Sort sort = Sort::general;
  double bound = 0;  ///< On the magnitude of whole numbers.

  bool grows = false;  ///< Whether that bound depends on the sizes of labels.

  bool is_whole() const { return sort <= Sort::whole; }
};

/// The type that maps compute such numbers in, and their dtype as an output.
DType type_of(const Typing& typing, DType dtype);
DType output_dtype_of(const Typing& typing, DType dtype);

/// Of a sum of the two.
Typing added(const Typing& first, const Typing& second);

class FormulaTyper {
 public:
  /// Gives the labels of a tensor, a reduction or an index their numbers in the builder.
  using Relabel = std::function<Mention(const Expression& written)>;

  /// `typings` is by value. Each reduction adds a value to the formulas.
  FormulaTyper(Formulas& formulas, const std::vector<Typing>& typings, Casting casting)
      : formulas_(formulas), typings_(typings), dtype_(formulas.dtype), casting_(casting) {}

  MapBuilder& builder() { return builder_; }

  /// Reads a term. `relabel` may add labels to the builder.
  void read(const WrittenTerm& term, const Relabel& relabel);

  /// Of the term, once it is summed along these.
  Typing typing(const Labels& summed) const;

  /// The term, for a value of that typing.
  Product finish(const Typing& typing, const Labels& output, const Labels& summed);

 private:
  struct Typed : Typing {
    int node = -1;

    /// Digits that it is made of, which the dtype must hold if it is to take that dtype.
    const Expression* digits = nullptr;

    /// Whether it is an integer that is still to be wrapped into the program's dtype.
    bool may_exceed = false;
  };

  Typed part(const Expression& written, const Relabel& relabel);
  Typed number(const Expression& written);
  Typed function(Op op, Typed argument, const Spot& spot);
  Typed arithmetic(const Expression& written, Typed first, Typed second);
  Typed power(const Expression& written, Typed base, Typed exponent);
  Typed comparison(Op op, Typed first, Typed second);
  Typed choice(const Typed& condition, Typed first, Typed second);
  Typed reduction(const Expression& written, Typed inside, const Labels& labels);

  void check(const Expression& number) const;
  Typed as(Typed typed, const Typing& typing);
  Typed wrapped(Typed typed);
  Typing with_root(const Typed& typed) const;
  Typing summed_along(const Typing& typing, const Labels& labels) const;
  Typed joined(const Typing& typing, Op op, const Typed& first, const Typed& second);

  Formulas& formulas_;
  const std::vector<Typing>& typings_;
  DType dtype_;
  Casting casting_;
  MapBuilder builder_;
  std::vector<Typed> parts_;
};

}  // namespace einloom::detail
