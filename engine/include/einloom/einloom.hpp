#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "einloom/dtype.hpp"
#include "einloom/equation.hpp"
#include "einloom/error.hpp"
#include "einloom/layout.hpp"
#include "einloom/options.hpp"
#include "einloom/program.hpp"
#include "einloom/tensor.hpp"

namespace einloom {
namespace detail {
struct PlannedEinsum;
}

/// An einsum planned for fixed layouts. Immutable, cheap to copy and safe to share by threads.
class Plan {
 public:
  Plan(const Equation& equation, const std::vector<Layout>& operands, const Options& options = {});

  /// For the library's own use.
  explicit Plan(std::shared_ptr<const detail::PlannedEinsum> plan) : plan_(std::move(plan)) {}
  friend const detail::PlannedEinsum& planned_of(const Plan& plan) { return *plan.plan_; }
  friend const std::shared_ptr<const detail::PlannedEinsum>& shared_plan_of(const Plan& plan) {
    return plan.plan_;
  }

  /// Computes a new tensor. The operands must have the planned layouts.
  Tensor run(Operands operands, const RunOptions& options = {}) const;

  /// Writes to `out`, which must have `output_layout()` and may overlap the operands.
  void run(Operands operands, const MutableView& out) const;
  void run(Operands operands, const MutableView& out, const RunOptions& options) const;

  const Layout& output_layout() const;

  /// The contraction order.
  Path path() const;

  /// The bytes a run needs for temporaries.
  std::size_t workspace_bytes() const;

  /// Of a run, with all the work that slices repeat.
  double multiply_adds() const;

  /// The labels that are sliced to save memory, as written, each with its number of pieces.
  std::map<std::string, std::int64_t> sliced() const;

  /// The plan in words, for people: its wording may change.
  std::string explain() const;

 private:
  std::shared_ptr<const detail::PlannedEinsum> plan_;
};

/// Evaluates an einsum into a new tensor. Plans are cached.
Tensor einsum(const Equation& equation, Operands operands, const Options& options = {},
              const RunOptions& run_options = {});

/// With run options alone. It is a template only so that `{}` means `Options`.
template <class = void>
Tensor einsum(const Equation& equation, Operands operands, const RunOptions& run_options) {
  return einsum(equation, operands, Options{}, run_options);
}

/// `einsum("ik,kj->ij", a, b)`.
template <detail::Viewable... Views>
Tensor einsum(const Equation& equation, const Views&... operands) {
  return einsum(equation, Operands(std::initializer_list<View>{operands...}));
}

/// Evaluates an einsum into `out`, which may have any strides and may overlap the operands.
void einsum_into(const Equation& equation, Operands operands, const MutableView& out);
void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const Options& options, const RunOptions& run_options = {});

template <class = void>
void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const RunOptions& run_options) {
  einsum_into(equation, operands, out, Options{}, run_options);
}

/// Frees what einloom keeps between calls: released results, buffers and cached plans.
void release_memory();

/// The kernel set in use: "baseline", "avx2", "avx512" or "neon".
std::string_view isa();

/// The library's version, such as "0.2.0".
std::string_view version();

}  // namespace einloom
