#pragma once

// The parser's grammar for programs. Each assignment makes a new *value*, so none ever changes.

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/operators.hpp"
#include "core/parser.hpp"
#include "core/program/affine.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "einloom/options.hpp"

namespace einloom::detail {

inline constexpr std::size_t max_program_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_program_terms = 50'000;
inline constexpr std::size_t max_formula_parts = 100'000;
inline constexpr int max_nesting = 64;

/// A value, read with a label for each axis.
struct Mention {
  int value;
  Labels labels;
  bool conjugated = false;

  /// Once bound: which of the program's spellings names its labels, or -1.
  int spelling = -1;

  /// Until then, if its subscripts are more than labels: which of its statement's accesses has
  /// them. `labels` is then those that stand anywhere in them, each once.
  int access = -1;
};

struct WrittenSubscript {
  Affine shift = {};
  int index = -1;  ///< The access to its index array, if any.

  /// Whether it is a label and nothing else, which `i+0` is not.
  bool is_bare = false;
  Spot spot;
  std::string text = {};
};

/// A value with its subscripts.
struct WrittenAccess {
  int value;
  std::vector<WrittenSubscript> subscripts;
  Spot spot;
};

/// One part of a formula.
struct Expression {
  enum class Kind : std::uint8_t { tensor, number, index, size, operation, reduction };

  Kind kind;
  Spot spot;

  /// Other kinds use only its labels: the one asked about, or those that are reduced.
  Mention mention = {-1, {}};
  ScalarValue number = {};
  Op op = Op::load;
  Reduction reduction = Reduction::sum;
  std::array<int, 3> arguments = {-1, -1, -1};
};

struct WrittenTerm {
  bool is_negated = false;
  std::vector<std::pair<ScalarValue, Spot>> numbers;

  /// Every tensor that it reads.
  std::vector<std::pair<Mention, Spot>> factors;
  Spot spot;

  /// Whether it is only the product of those, with that sign.
  bool is_plain = true;

  /// In a program that has formulas: each part after its arguments, and the whole term last.
  std::vector<Expression> formula = {};
};

/// An input, or a statement. Unless it scatters, `+=` has the earlier value as its first term.
struct WrittenValue {
  std::string name;
  std::size_t rank;
  Spot spot;

  /// The target's labels come first. Each reduction has labels of its own.
  std::vector<std::string> label_names = {};
  std::vector<WrittenTerm> terms = {};

  /// The value of its name and rank before it, if any, which gives the sizes that no term does.
  int earlier = -1;

  std::size_t target_labels = rank;
  bool is_update = false;

  /// Each comes after those of its index arrays. If the target has one, the statement scatters.
  std::vector<WrittenAccess> accesses = {};
  int scatter = -1;

  // Of an input: how it is read.
  bool is_data = false;
  bool is_index = false;
};

/// By a label's word.
using GivenSizes = std::map<std::string, std::int64_t>;

struct ParsedProgram {
  /// Each comes after all that it reads.
  std::vector<WrittenValue> values;
  std::vector<int> inputs;

  /// The last value of each name that is assigned.
  std::map<std::string, int, std::less<>> assigned;
  std::vector<std::string> default_outputs;

  /// The first term that is not plain, and the first part that integers cannot compute.
  std::optional<Spot> first_formula;
  std::optional<std::pair<std::string_view, Spot>> needs_floats;
  bool is_complex = false;

  /// The first tensor whose subscripts are more than labels.
  std::optional<Spot> first_subscript;
};

/// Throws for every fault that shows without shapes.
ParsedProgram parse_program(std::string_view text, const GivenSizes& sizes = {});

template <class... Parts>
[[noreturn, gnu::cold]] void fail_at(ErrorKind kind, const Spot& spot, const Parts&... parts) {
  throw Error(kind, concat(to_text(spot), ": ", parts...), spot.position);
}

}  // namespace einloom::detail
