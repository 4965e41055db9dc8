#pragma once

// An einsum or a program bound to block tensors. Both engines start here.

#include "core/blocks/structure.hpp"
#include "ir/formulas.hpp"

namespace einloom::detail {

/// One einsum times a real number. Its labels are its own.
struct BlockTerm {
  Coefficient coefficient{1, 1};

  /// A factor whose value is `all_ones` carries the output's labels that no other has.
  std::vector<Mention> factors;
  Labels output;
  std::vector<std::string> names;
  Sections sections = {};  ///< By label.
};

inline constexpr int all_ones = -1;

/// An input, or the sum of some terms.
struct BlockValue {
  std::string name;
  std::size_t rank;
  int input = -1;
  std::vector<BlockTerm> terms = {};
};

struct BlockFormulas {
  std::vector<BlockValue> values;  ///< Each comes after all that it reads.
  std::vector<int> outputs;
  DType dtype;
};

/// The sections of a value that is no input.
Sections sections_of(const BlockValue& value);

/// A factor that is a conjugated input is marked as conjugated, so its elements are read as stored.
BlockFormulas bind_blocks(const Equation& equation, std::span<const BlockTensor> operands,
                          const Options& options);
BlockFormulas bind_blocks(const ParsedProgram& parsed, std::span<const BlockTensor> inputs,
                          const ProgramOptions& options);

/// Throws for the options that block tensors do not take.
void check_block_run(const RunOptions& options);

/// Throws if a program's input has an integer that the program's dtype would round.
void check_block_integers(std::string_view name, const BlockTensor& input, DType dtype);

}  // namespace einloom::detail
