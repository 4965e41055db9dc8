#pragma once

// A planned program with the data that it keeps between runs.

#include "plan/program_planner.hpp"
#include "run/execute.hpp"
#include "run/indexed/partition.hpp"
#include "run/invoke.hpp"
#include "run/staged_constants.hpp"

namespace einloom::detail {

class ReadyProgram {
 public:
  /// Computes what depends on constants alone, packs the tiles that steps keep, and checks and
  /// analyses the bound index arrays. `bound` has an entry for each input, which is null unless
  /// that is a constant.
  ReadyProgram(PlannedProgram planned, std::vector<std::shared_ptr<const Tensor>> bound,
               const RunOptions& options);

  const PlannedEinsum& plan() const { return plan_; }

  /// What it holds beyond the bound tensors.
  std::size_t memory_bytes() const { return memory_bytes_; }

  /// As `invoke`, on the inputs that are not constants.
  void run(Addressed inputs, Results results, bool is_callers, const RunOptions& options) const;
  void run(Operands inputs, Results results, bool is_callers, const RunOptions& options) const;

 private:
  void run_prologue(const PlannedEinsum& prologue, const Call& call);
  void pack_tiles(PlacedStep& placed, std::byte* scratch);
  void release(std::size_t operand);
  std::vector<bool> are_constant() const;
  Addresses addresses() const;
  void check_constants(std::vector<IndexCheck> checks, const RunOptions& options);
  void share_out(PlannedSubtree& subtree, std::byte* scratch, const RunOptions& options);

  PlannedEinsum plan_;
  KeptOperands constants_;
  std::size_t memory_bytes_;
  std::vector<IndexCheck> checks_;  ///< Of index arrays that are not constants.
};

}  // namespace einloom::detail
