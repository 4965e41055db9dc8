#pragma once

// A program bound to layouts. Both engines start here, and the fast one rewrites it.

#include <algorithm>
#include <map>
#include <span>

#include "core/program_parser.hpp"
#include "core/scaling.hpp"
#include "einloom/program.hpp"

namespace einloom::detail {

/// One einsum, times a real number. Its labels are its own, and each axis has its label's size.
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
};

struct Formulas {
  std::vector<Value> values;
  std::vector<int> outputs;
  DType dtype;

  /// In any but the ordinary one, a coefficient counts equal terms.
  Semiring semiring = Semiring::sum_product;

  int add(Value value) {
    values.push_back(std::move(value));
    return static_cast<int>(values.size()) - 1;
  }
};

/// Of a whole program.
DType dtype_of(std::span<const Layout> inputs, const ProgramOptions& options);

/// Throws for a text or options that cannot go with the semiring, or with stripping the exponent.
void check_arithmetic(const ParsedProgram& parsed, const ProgramOptions& options);

std::vector<std::string> input_names(const ParsedProgram& parsed);

/// `wanted`, checked, or the default ones if that is empty.
std::vector<std::string> output_names(const ParsedProgram& parsed,
                                      const std::vector<std::string>& wanted);

/// `inputs` begins with those of `parsed`, in their order; any more only take part in promotion.
/// Values keep the order of `parsed`.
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
