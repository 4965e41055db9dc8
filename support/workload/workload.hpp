#pragma once

// Workload files: lists of einsums to time or verify. docs/benchmarking.md gives the format.

#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "einloom/equation.hpp"
#include "einloom/options.hpp"

namespace einloom::workload {

inline constexpr int format_version = 3;

/// An operand, as a view of a stored array.
struct Source {
  std::size_t array;
  std::vector<std::size_t> axes;  ///< The stored axis that each of the operand's is.
  bool conjugated = false;
};

struct Case {
  std::string name;
  Equation equation;
  std::vector<Dims> shapes;  ///< Of the stored arrays.
  DType dtype = DType::float64;
  Order order = Order::fastest;
  std::optional<Path> path = {};

  /// False for a network that is too large to run, and only serves to test order search.
  bool execute = true;

  /// Empty if each stored array is one operand, as it lies.
  std::vector<Source> sources = {};
  std::optional<DType> result_dtype = {};

  /// Of the operands. The stored arrays are row-major.
  std::vector<Layout> layouts() const;

  /// The first operand that lies in the same stored array as this one.
  std::size_t first_sharer(std::size_t operand) const;

  Options options() const { return {.order = order, .compute_dtype = result_dtype, .path = path}; }
};

/// Throws with the file, the line and the key at fault. Each equation is checked against its
/// shapes. The unknown keys of a version that allows them are named in `remarks`.
std::vector<Case> read(const std::filesystem::path& file, std::ostream& remarks = std::cerr);

/// `read` on text. `name` stands for the file in messages.
std::vector<Case> parse(std::string_view text, const std::string& name,
                        std::ostream& remarks = std::cerr);

/// The cases to execute whose name holds any of `filters`, or all of them if there are no filters.
/// Throws if a filter matches none, or none is left.
std::vector<Case> select(std::vector<Case> cases, const std::vector<std::string>& filters);

/// As on a command line: "2x3", "5" or "scalar".
Dims parse_shape(const std::string& text);

/// `text` with blanks for control characters, so that it stays on one line of a terminal.
std::string printable(std::string text);

}  // namespace einloom::workload
