#pragma once

// A program bound to layouts. Both engines start here, and the fast one rewrites it.

#include <algorithm>
#include <map>
#include <memory>
#include <span>

#include "core/program/parsed.hpp"
#include "core/scaling.hpp"
#include "einloom/program.hpp"
#include "ir/maps/map.hpp"

namespace einloom::detail {

/// Gives a label of a term its value from the others, so that no loop runs over it. It stands on
/// one axis of a factor, which is then gathered or shifted, or on one of the output, which is
/// scattered.
struct Tie {
  Label label;
  Affine shift;

  /// Unless -1, an element of this factor is added to the shift. It is an index array, and is not
  /// multiplied.
  int index = -1;
};

/// A term: one einsum times a real number, or a map of its factors. Its labels are its own, and
/// each axis has its label's size.
struct Product {
  Coefficient coefficient;
  std::vector<Mention> factors;

  /// One that no factor has is broadcast. One that is repeated writes a diagonal, as gradients do.
  Labels output;
  std::vector<std::int64_t> sizes;

  /// The coefficient is yet to be multiplied by 2 to this power, which would take it out of range.
  int exponent = 0;

  /// Rises from one statement to the next. -1 for a part of a product.
  int statement = -1;

  /// Whether it must be added by itself, in its turn: it is neither merged nor factored.
  bool keeps_place = false;

  /// Unless null, it stands for the product and its sum. The coefficient is then 1, and no factor
  /// is conjugated. A reduction other than a sum is the only term of its value.
  std::shared_ptr<const Map> map = {};

  /// Only in a product. Its index arrays are its last factors, and each one's own ties come first.
  /// It has one other factor, which is not conjugated, until the fast engine fuses more into it.
  std::vector<Tie> ties = {};

  /// Whether it is an einsum and no more, whose factors may be regrouped.
  bool is_einsum() const { return !map && ties.empty(); }

  /// How many of its factors are no index arrays.
  std::size_t data_factors() const {
    return factors.size() - std::ranges::count_if(ties, [](const Tie& x) { return x.index >= 0; });
  }

  bool is_tied(Label label) const { return std::ranges::count(ties, label, &Tie::label) > 0; }

  /// Whether its output has a tie.
  bool scatters() const {
    return std::ranges::any_of(output, [&](Label label) { return is_tied(label); });
  }

  /// The free labels that a label's value depends on: itself, unless it is tied. Sorted.
  Labels free_labels(const Labels& labels) const;

  /// By a real number. The coefficient never overflows or underflows.
  void scale(const Coefficient& number, DType dtype);
};

/// An input, or the sum of some products. Only one that the program wrote has a name.
struct Value {
  std::string name;
  Dims shape;
  std::vector<Product> terms = {};
  int input = -1;

  /// Whether it depends on bound inputs alone.
  bool is_constant = false;

  /// Whether its sums must be complete, and rounded, before anything reads it.
  bool is_formed = false;

  /// Whether its elements are 0, 1, 2 and so on. They lie nowhere, and only maps read them.
  bool is_counter = false;

  /// Whether it is a gradient. That of a real value may have an imaginary part, which means
  /// nothing.
  bool is_adjoint = false;

  /// Its type, if the program's own temporaries would not hold it. Only maps write such a value.
  std::optional<DType> storage = {};

  int spelling = -1;  ///< Of its axes.
};

/// That an index array, with its shift, leads to places that its tensor has.
struct IndexCheck {
  /// Its factors are index arrays, whose `value` is their number among the inputs. It has no
  /// output, and its last tie is the one to check.
  Product lookups;

  // For the message.
  Spot spot;
  std::string array;
  std::string subscript;
  std::string tensor;
  std::size_t axis;
};

struct Formulas {
  std::vector<Value> values;
  std::vector<int> outputs;
  DType dtype;

  /// In any but the ordinary one, a coefficient counts equal terms.
  Semiring semiring = Semiring::sum_product;

  /// By output. If empty, all have `dtype`.
  std::vector<DType> output_dtypes = {};

  /// Whether the text has any formula, or has subscripts and is treated as if it had.
  bool has_maps = false;
  bool has_ties = false;

  /// Whether a contraction stands for products in which 0 is to hide infinity and NaN.
  bool may_make_nan = false;

  /// Lists of labels, as they were written.
  std::vector<std::vector<std::string>> spellings = {};
  std::map<std::int64_t, int> counters = {};  ///< By size.

  /// Those of a nested index array come before that of the array around it.
  std::vector<IndexCheck> checks = {};

  DType output_dtype(std::size_t output) const {
    return output_dtypes.empty() ? dtype : output_dtypes[output];
  }

  int counter(std::int64_t size);
  int add(Value value) {
    values.push_back(std::move(value));
    return static_cast<int>(values.size()) - 1;
  }
};

/// 0, 1, ... up to `count`.
Labels first_labels(std::size_t count);

/// Numbers the labels from 0, the output's first, and drops those that are not in use.
Product compacted(Product product);

/// `sizes` stands in for the product's own, which the parts of a long term need not each copy.
Product compacted(Product product, const std::vector<std::int64_t>& sizes);

/// Of a whole program. The `weak` inputs, in ascending order, promote only if no others do.
DType dtype_of(const ParsedProgram& parsed, std::span<const Layout> inputs,
               const ProgramOptions& options, std::span<const int> weak = {});

/// Whether an input is read as an index array, and in no other way.
bool is_only_index(const ParsedProgram& parsed, std::size_t input);

/// Throws for a text or options that cannot go with the semiring, or with stripping the exponent.
void check_arithmetic(const ParsedProgram& parsed, const ProgramOptions& options);

std::vector<std::string> input_names(const ParsedProgram& parsed);

/// `wanted`, checked, or the default ones if that is empty.
std::vector<std::string> output_names(const ParsedProgram& parsed,
                                      const std::vector<std::string>& wanted);

/// `inputs` begins with those of `parsed`, in their order; any more only take part in promotion.
/// The values of `parsed` keep their numbers, and those of its reductions follow.
Formulas bind_program(const ParsedProgram& parsed, std::span<const Layout> inputs,
                      const ProgramOptions& options);

/// Throws unless `out` can take an output of this shape and dtype.
void check_out(std::string_view name, const Layout& out, const Dims& shape, DType dtype,
               Casting casting);

/// Throws if two of these views may share an element. `names` has one for each.
void check_apart(std::span<const std::string> names, std::span<const MutableView> outs);

/// "'a', 'b' and 'c'", cut short if there are many.
std::string quoted_names(std::span<const std::string> names);

/// For a name that is wanted but not `given`. It says where `parsed`, if not null, first reads it.
[[noreturn]] void refuse_missing(std::string_view role, const std::string& name,
                                 const ParsedProgram* parsed);
[[noreturn]] void refuse_extra(std::string_view role, const std::string& name,
                               std::span<const std::string> wanted);

/// The entries of `given` in the order of `names`, which must be exactly its keys.
template <class Entry>
std::vector<Entry> in_order(const std::map<std::string, Entry>& given,
                            std::span<const std::string> names, std::string_view role,
                            const ParsedProgram* parsed = nullptr) {
  std::vector<Entry> entries;
  entries.reserve(names.size());
  for (const std::string& name : names) {
    if (const auto found = given.find(name); found != given.end()) entries.push_back(found->second);
  }
  if (entries.size() == names.size() && entries.size() == given.size()) return entries;
  for (const auto& [name, entry] : given) {
    if (std::ranges::find(names, name) == names.end()) refuse_extra(role, name, names);
  }
  const auto is_missing = [&](const std::string& name) { return !given.contains(name); };
  refuse_missing(role, *std::ranges::find_if(names, is_missing), parsed);
}

}  // namespace einloom::detail
