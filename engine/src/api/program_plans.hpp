#pragma once

// A program that takes any layouts, and keeps the plans for those it has met.

#include <memory>
#include <optional>
#include <set>

#include "api/cache.hpp"
#include "run/ready_program.hpp"

namespace einloom::detail {

class ProgramPlans {
 public:
  using Constants = std::vector<std::shared_ptr<const Tensor>>;

  /// Of the inputs that are numbers with no dtype of their own: see `ProgramCall::weak_inputs`.
  using WeakNames = std::set<std::string>;

  /// `constants` is by input of the source, and may be short.
  explicit ProgramPlans(ProgramSource source, Constants constants = {}, WeakNames weak = {});

  const ProgramSource& source() const { return source_; }
  const Constants& constants() const { return constants_; }
  const WeakNames& weak_constants() const { return weak_; }

  /// Those that are not bound.
  const std::vector<std::string>& inputs() const { return inputs_; }

  /// With copies of these.
  std::shared_ptr<const ProgramPlans> bind(const std::map<std::string, View>& constants,
                                           WeakNames weak = {}) const;

  std::shared_ptr<const ProgramPlans> gradient(const Derivative& derivative) const;

  /// For the layouts of `inputs()` and of the outs, of which some may be left to it.
  ProgramCall call_of(std::vector<Layout> inputs, const WeakNames& weak = {}) const;
  ProgramCall call_of(Operands inputs, std::span<const std::optional<MutableView>> outs,
                      const WeakNames& weak = {}) const;

  /// Throws if `dtype` would lose the value of one of `inputs()`. Constants are checked in
  /// planning.
  void check_values(const ProgramCall& call, Operands inputs, DType dtype) const;

  /// Null unless one is kept.
  std::shared_ptr<const ReadyProgram> find(const ProgramCall& call) const;

  /// The one that is kept, or else a new one. `options` gives it threads, and may cancel it.
  std::shared_ptr<const ReadyProgram> ready(const ProgramCall& call,
                                            const RunOptions& options) const;

  /// With no work on the constants.
  std::string explain(const ProgramCall& call, const RunOptions& options) const;

 private:
  void check_value(const ProgramCall& call, int input, const View& view, DType dtype) const;

  ProgramSource source_;
  Constants constants_;
  WeakNames weak_;
  std::vector<std::string> inputs_;
  mutable PlanCache cache_;
  mutable std::atomic<std::size_t> largest_plan_bytes_ = 0;
};

}  // namespace einloom::detail
