#pragma once

// Block-sparse tensors, and einsums and programs on them.

#include "einloom/block_tensor.hpp"
#include "einloom/equation.hpp"
#include "einloom/program.hpp"

namespace einloom {
namespace detail {
struct PlannedBlocks;
}

/// An einsum planned for the blocks and strides of some tensors, whose elements it does not read.
/// Immutable, cheap to copy and safe to share by threads.
class BlockPlan {
 public:
  BlockPlan(const Equation& equation, const std::vector<BlockTensor>& operands,
            const Options& options = {});

  /// For the library's own use.
  explicit BlockPlan(std::shared_ptr<const detail::PlannedBlocks> plan) : plan_(std::move(plan)) {}

  /// The operands must have the planned blocks and strides.
  BlockTensor run(const std::vector<BlockTensor>& operands, const RunOptions& options = {}) const;

  Path path() const;
  std::size_t workspace_bytes() const;
  double multiply_adds() const;
  std::string explain() const;

 private:
  std::shared_ptr<const detail::PlannedBlocks> plan_;
};

/// The result has the blocks that some product reaches. Plans are cached.
BlockTensor einsum(const Equation& equation, const std::vector<BlockTensor>& operands,
                   const Options& options = {}, const RunOptions& run_options = {});

/// `einsum("ik,kj->ij", a, b)`, where some operands may be dense.
template <class... Tensors>
  requires(std::same_as<Tensors, BlockTensor> || ...)
BlockTensor einsum(const Equation& equation, const Tensors&... operands) {
  return einsum(equation, std::vector<BlockTensor>{BlockTensor(operands)...});
}

/// A program of sums and products, planned as a `BlockPlan` is.
class BlockProgram {
 public:
  using Inputs = std::map<std::string, BlockTensor>;

  BlockProgram(std::string_view text, const Inputs& inputs, const ProgramOptions& options = {});

  const std::vector<std::string>& inputs() const;
  const std::vector<std::string>& outputs() const;

  /// In the order of `outputs()`.
  std::vector<BlockTensor> run(const Inputs& inputs, const RunOptions& options = {}) const;

  std::size_t workspace_bytes() const;
  std::string explain() const;

 private:
  std::shared_ptr<const detail::PlannedBlocks> plan_;
};

}  // namespace einloom
