#pragma once

// What a binding for another language needs beyond the public headers, in their terms. It is the
// only private header that a binding includes.

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/block_plans.hpp"
#include "api/cache.hpp"
#include "api/program_plans.hpp"
#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "core/repeats.hpp"
#include "core/semirings.hpp"
#include "core/text.hpp"
#include "einloom/blocks.hpp"
#include "einloom/einloom.hpp"
#include "platform/float_flags.hpp"
#include "platform/system.hpp"
#include "run/threads/region.hpp"

namespace einloom::binding {

// So that a binding's messages read like the engine's.
using detail::concat;
using detail::counted;
using detail::name_of;
using detail::semiring_named;
using detail::to_text;

// So that calls which the engine does not run are refused alike.
using detail::check_number;
using detail::check_scales;
using detail::check_store;
using detail::dtype_named;
using detail::unchecked;

// A program whose layouts are learnt at each call.
using detail::check_apart;
using detail::check_machine_memory;
using detail::Derivative;
using detail::in_order;
using detail::parse_program;
using detail::ProgramCall;
using detail::ProgramPlans;
using detail::ProgramSource;
using detail::ReadyProgram;
using detail::refuse_extra;

// Block tensors, whose plan is looked up at each call.
using detail::cached_block_plan;
using detail::check_weak_input;
using detail::explain;
using detail::is_complex;
using detail::is_inexact;
using detail::is_planned_for;
using detail::promote;
using detail::run_blocks;
using detail::SharedBlockPlan;

// For what a binding has found out about a call.
using detail::Cached;
using detail::CacheKey;
using detail::max_repeating_operands;
using detail::plan_cache;
using detail::Repeats;
using detail::repeats_among;
using detail::SmallVector;

// For a `progress` callback that runs signal handlers.
using detail::is_writing_in_place;

// For living in an interpreter.
using detail::at_fork;
using detail::keep_off_openmp;

// For a host that reports floating-point errors.
using detail::invalid_flag;
using detail::range_flags;
using detail::take_flags;
using detail::underflow_flag;

inline constexpr std::size_t dtype_count = static_cast<std::size_t>(DType::complex128) + 1;
inline constexpr std::size_t max_rank = 64;

/// Uninitialised memory, allocated as a result's is.
inline constexpr std::size_t memory_alignment = 64;
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;

/// For a result that another library allocated: has a large one written as quickly as our own.
void prepare_result(void* memory, std::size_t bytes);

/// True unless sorting the strides proves that all elements are distinct.
bool may_overlap_itself(const Layout& layout);

/// Whether a tensor has neither an infinity nor a NaN.
bool is_finite(const View& tensor);

/// The labels of each input and then of the output, even an implicit one, as written, with "...".
std::vector<std::vector<std::string>> words_of(const Equation& equation);

/// A number for the label of each axis, and the size of each label.
struct BoundLabels {
  std::vector<std::vector<int>> inputs;
  std::vector<int> output;
  std::vector<std::int64_t> sizes;
};

BoundLabels bind_labels(const Equation& equation, std::span<const Layout> operands);

/// In both, `search` gives the order search its threads, and may cancel it. `out` may be null.
Plan new_plan(const Equation& equation, std::vector<Layout> operands, const Options& options,
              const RunOptions& search);
Plan cached_plan(const Equation& equation, Operands operands, const Options& options,
                 const Layout* out, const RunOptions& search);

struct PlanFacts {
  std::span<const Layout> operands;
  DType compute_dtype;
  double cycles;  ///< As predicted for one core.
};

PlanFacts facts_of(const Plan& plan);

/// Refers to a plan without keeping it, so that it counts once against the cache's budget.
class WeakPlan {
 public:
  WeakPlan() = default;
  explicit WeakPlan(const Plan& plan) : plan_(shared_plan_of(plan)) {}

  /// Nothing once the cache has dropped it.
  std::optional<Plan> lock() const {
    auto plan = plan_.lock();
    return plan ? std::optional(Plan(std::move(plan))) : std::nullopt;
  }

 private:
  std::weak_ptr<const detail::PlannedEinsum> plan_;
};

/// The label and chunk of each slice of a plan's costliest wave, and that wave's cycles.
struct MainSlices {
  std::vector<std::pair<int, std::int64_t>> slices;
  double cycles = 0;
};

MainSlices main_slices(const Plan& plan);

/// Runs on operands known to have the planned layouts. `result` is new memory unless `is_out`.
void run(const Plan& plan, Operands operands, void* result, bool is_out, const RunOptions& options);

/// `run` for a small result in new memory, given only the operands' addresses.
void run_plainly(const Plan& plan, const void* const* operands, void* result,
                 const RunOptions& options);

/// The threads that a call without a cap of its own may use, for the whole process.
int default_threads();
void set_default_threads(int count);

/// Calls `work(threads)` with this thread's parallel regions on the process's OpenMP team, if it
/// has one. `threads` is the host's `limit`, or EINLOOM_THREADS if that is less.
void with_openmp_team(int limit, const std::function<void(int)>& work);

/// Whether there is such a team. Only the first call looks, also in a `library` that is loaded.
bool finds_openmp(const char* library);

}  // namespace einloom::binding
