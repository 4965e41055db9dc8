#pragma once

// A case as its file states it. docs/conformance.md describes the format.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "einloom/block_tensor.hpp"
#include "einloom/equation.hpp"
#include "einloom/error.hpp"
#include "einloom/options.hpp"
#include "json/strict.hpp"
#include "runner/element.hpp"

namespace einloom::conformance {

/// Values by position: `cycle` over and over, except where `at` has one.
template <class Value>
struct Sequence {
  std::vector<Value> cycle;
  std::map<std::int64_t, Value> at;

  const Value& operator[](std::int64_t position) const {
    const auto found = at.find(position);
    return found != at.end() ? found->second : cycle[position % cycle.size()];
  }
};

/// An operand or `out`. It is no `Layout` yet, since a case may expect that to be refused.
struct TensorSpec {
  DType dtype = DType::float64;
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;
  bool conjugated = false;

  std::int64_t length = 0;     ///< Of the storage, in elements.
  Sequence<Element> contents;  ///< With no cycle, the storage is sparse: zeros that cost no memory.

  std::size_t copies = 1;             ///< How many times in a row an operand is passed.
  std::optional<std::size_t> shares;  ///< The entry of `operands` whose storage `out` lies in.

  /// If any, the operand is a block tensor that has only these of the dense one's blocks.
  std::optional<Sections> sections;
  std::vector<BlockKey> keys;
};

/// Integer labels, kept as written for the same reason.
struct LabelLists {
  std::vector<Equation::Labels> inputs;
  std::optional<Equation::Labels> output;
};

/// A program, of which a case checks one output.
struct ProgramSpec {
  std::string text;
  std::vector<std::string> inputs;  ///< A name for each operand.
  std::string output;
  std::vector<std::string> outputs = {};
  std::vector<std::string> constants = {};

  /// If `wrt` is not empty, the program is the gradient of this output.
  std::string gradient_of = {};
  std::vector<std::string> wrt = {};

  std::map<std::string, std::int64_t> sizes = {};
};

using Spelling = std::variant<std::string, LabelLists, ProgramSpec>;

/// The values one element may have. If there are none, it may have any.
using Allowed = std::vector<Element>;

struct ExpectedValues {
  DType dtype = DType::float64;
  Dims shape;
  Sequence<Allowed> values;  ///< In row-major order.
  Tolerance tolerance;
};

struct ExpectedError {
  ErrorKind kind = ErrorKind::equation;
  std::optional<std::size_t> position;
  std::vector<std::string> mentions;
};

/// The fast engine must give what the reference does, within the error bound.
struct AsTheReference {};

struct Case {
  std::string name;
  std::string place;  ///< "mine.json:12"
  std::vector<Spelling> equations;
  std::vector<TensorSpec> operands;
  std::optional<TensorSpec> out;
  Options options;
  RunOptions run_options;
  bool fast_only = false;
  bool has_blocks = false;
  std::optional<std::vector<BlockKey>> result_keys;

  /// It expects a refusal that was lifted after its file's version, and is not run.
  bool is_retired = false;

  /// If the exponent is stripped: the expected values are for this one.
  double exponent = 0;

  std::variant<ExpectedValues, ExpectedError, AsTheReference> expected;
};

/// Reads a whole file's cases. Throws `json::Error` at the first fault.
std::vector<Case> read_cases(const json::Node& file);

std::string_view name_of(ErrorKind kind);

}  // namespace einloom::conformance
