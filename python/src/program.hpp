#pragma once

#include "api.hpp"

namespace einloom::python {

struct AnyProgram {
  std::shared_ptr<const binding::ProgramPlans> plans;

  /// Those of `program`, for pickling.
  nb::tuple arguments;

  /// The named tuple that a call returns, from the first call on.
  mutable nb::object results_type = {};

  const binding::ProgramSource& source() const { return plans->source(); }

  /// The inputs that its subscripts read.
  std::set<std::string_view> index_arrays() const;

  /// Of inputs given as shapes in tuples, or else as `layout_of` finds them, in their order.
  std::vector<Layout> described(
      std::span<const nb::object> inputs,
      const std::function<Layout(const std::string&, nb::object)>& layout_of) const;

  /// The plan that is kept, or else a new one, which a signal may interrupt.
  std::shared_ptr<const binding::ReadyProgram> ready(const binding::ProgramCall& call,
                                                     const RunOptions& options) const;

  /// Checks the inputs' values, and runs the plan for `call` as `run_plan` does.
  void run(const binding::ProgramCall& call, const binding::ReadyProgram& program, Operands inputs,
           std::span<void* const> results, bool has_out, const RunOptions& options) const;
};

/// Of a `str` or `bytes`, which it lives as long as.
std::string_view program_text(nb::handle text);

std::vector<std::string> read_names(nb::handle names);

/// Of a bound tensor, with size 1 along the axes where it is broadcast.
Layout distinct_layout(const Tensor& constant);

/// Adds `program` and `Program`.
void define_program(nb::module_& module);

}  // namespace einloom::python
