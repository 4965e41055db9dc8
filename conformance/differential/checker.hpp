#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "call.hpp"
#include "kernels/kernel_set.hpp"
#include "program_trial.hpp"
#include "subscripts/paths.hpp"
#include "wide_arena.hpp"

namespace einloom::differential {

/// The call in words, a line for each part.
std::string describe(const Call& call);

/// Compares the fast engine with the reference on each kernel set, profile and strategy.
class Checker {
 public:
  explicit Checker(std::vector<const detail::KernelSet*> kernel_sets)
      : kernel_sets_(std::move(kernel_sets)) {}

  /// A report of the first fault, led by `title`. The seed picks the data and the overrides.
  std::optional<std::string> fault_in(const Call& call, std::uint64_t seed,
                                      const std::string& title);

  /// The same for the program that a seed stands for.
  std::optional<std::string> fault_in_program(std::uint64_t seed, Notation notation,
                                              const std::string& title);

  /// How much of the programs with formulas or subscripts could be checked.
  struct Coverage {
    std::int64_t outputs = 0;
    double waived = 0;  ///< The sum of each output's share of waived elements.
    std::int64_t programs = 0;
    std::int64_t gradients = 0;      ///< The programs whose gradient was checked.
    std::int64_t stray_indices = 0;  ///< The runs that had to refuse one.
    PathCounts paths;
  };
  const Coverage& coverage() const { return coverage_; }

  std::int64_t plans_checked() const { return plans_checked_; }
  bool ran_threads() const { return workers_joined_wide_arena(); }

  /// Those of the kernel sets' input formats that no plan has had, as text.
  std::string unused_formats() const;

 private:
  std::set<std::pair<const detail::KernelSet*, int>> used_formats_;
  std::vector<const detail::KernelSet*> kernel_sets_;
  std::int64_t plans_checked_ = 0;
  Coverage coverage_;
};

}  // namespace einloom::differential
