#include "checker.hpp"

#include <array>
#include <stdexcept>

#include "choose/formats.hpp"
#include "core/geometry.hpp"
#include "core/semirings.hpp"
#include "crash_note.hpp"
#include "formula_gradient.hpp"
#include "machine/profiles.hpp"
#include "oracle/elements.hpp"
#include "plan/planner.hpp"
#include "portable_kernels.hpp"
#include "tiny_machine.hpp"
#include "trial.hpp"

namespace einloom::differential {
namespace {

using detail::concat;
using detail::Overrides;
using detail::to_text;
using oracle::Match;
using oracle::Random;

/// Past this many terms, tiny tiles only take longer.
constexpr double max_terms_for_tiny_tiles = 3e5;

struct Variant {
  detail::Machine machine;
  Overrides overrides;
};

/// The planner left alone on each profile; then, on any, led astray and with each strategy forced.
std::vector<Variant> variants_of(bool small, bool has_pairs, Random& random) {
  const auto lot = [&] { return static_cast<std::uint32_t>(random.between(1, 1'000'000)); };
  const std::span<const detail::Machine> profiles = detail::profiles();
  std::vector<Variant> variants;
  for (const detail::Machine& profile : profiles) variants.push_back({profile, {}});
  const auto add = [&](bool is_tiny, const Overrides& overrides) {
    const detail::Machine& profile = profiles[random.between(0, std::ssize(profiles) - 1)];
    const auto odd_side = static_cast<int>(1 + 2 * random.between(1, 3));
    variants.push_back(
        {is_tiny ? tiny_machine(profile, odd_side, overrides.seed % 2 == 1) : profile, overrides});
  };
  add(small, {});
  add(false, {.seed = lot()});
  if (!has_pairs) {
    add(small, {.seed = lot()});
    return variants;
  }
  for (const detail::Strategy strategy : detail::pair_strategies) {
    const bool is_tiny = random.chance(0.5) && small;
    add(is_tiny, {.strategy = strategy, .seed = random.chance(0.5) ? lot() : 0});
  }
  add(random.chance(0.5) && small, {.strategy = detail::Strategy::packed});
  variants.back().machine = with_free_matrix_unit(variants.back().machine);
  return variants;
}

std::string variant_text(const Variant& variant) {
  const auto& [machine, overrides] = variant;
  return concat("  profile ", machine.name, ", kernels ", machine.kernels->name, ", strategy ",
                overrides.strategy ? name_of(*overrides.strategy) : "free", ", tile side ",
                machine.policies.tile_side, ", seed ", overrides.seed, "\n");
}

void check_layout(const Call& call, const Layout& planned, const Layout& bound) {
  if (planned == bound) return;
  const detail::Extent extent = detail::extent_of(planned);
  const auto bytes = planned.size() * static_cast<std::int64_t>(size_of(planned.dtype()));
  const bool dense =
      extent.begin == 0 && extent.end == bytes && !detail::may_overlap_itself(planned);
  if (!call.options.output && call.options.order == Order::fastest && dense) return;
  throw std::runtime_error("the plan's output has the wrong layout: " + to_text(planned));
}

/// A memory limit that is refused is doubled, so many plans come close to the least they can use.
template <class MakePlan>
auto near_limit(std::optional<std::size_t> limit, const MakePlan& make_plan) {
  constexpr std::size_t limit_sure_to_be_met = std::size_t{16} << 20;
  for (;; *limit *= 2) {
    try {
      return make_plan(limit);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::memory || limit.value_or(SIZE_MAX) >= limit_sure_to_be_met)
        throw;
    }
  }
}

void check_limit(const detail::PlannedEinsum& plan, std::optional<std::size_t> limit) {
  if (limit && plan.workspace_bytes + plan.max_threads * plan.scratch_bytes > *limit)
    throw std::runtime_error(concat("the plan is over its limit of ", *limit, " bytes"));
}

Plan plan_near_limit(const Call& call, const Variant& variant) {
  return near_limit(call.options.memory_limit, [&](std::optional<std::size_t> limit) {
    Options options = call.options;
    options.memory_limit = limit;
    auto plan = detail::plan_einsum(call.equation, call.operands, options,
                                    {variant.machine, variant.overrides}, {}, nullptr,
                                    detail::repeats_among(call.originals, std::identity()));
    check_limit(*plan, limit);
    return Plan(std::move(plan));
  });
}

detail::PlannedProgram plan_near_limit(detail::ProgramSource source,
                                       const detail::ProgramCall& call, const Variant& variant) {
  return near_limit(source.options.memory_limit, [&](std::optional<std::size_t> limit) {
    source.options.memory_limit = limit;
    auto planned = detail::plan_program(source, call, {variant.machine, variant.overrides});
    check_limit(planned.main, limit);
    check_limit(planned.prologue, limit);
    return planned;
  });
}

/// Runs `check`, which says what stage it is at, and reports any fault with the last of those.
std::optional<std::string> report_of(
    const std::string& heading,
    const std::function<void(const std::function<void(const std::string&)>&)>& check) {
  std::string context;
  std::optional<std::string> report;
  try {
    check([&](const std::string& stage) {
      context = heading + stage;
      set_crash_note("CRASHED " + context);
    });
  } catch (const std::exception& error) {
    report = concat("FAILED ", context, "  ", error.what(), "\n");
  }
  set_crash_note({});
  return report;
}

void require(const std::optional<std::string>& fault) {
  if (fault) throw std::runtime_error(*fault);
}

}  // namespace

std::string describe(const Call& call) {
  constexpr std::array orders{"row_major", "column_major", "fastest"};
  const Options& options = call.options;
  std::string text = concat("  equation: ", spelling_of(call.equation).text, "\n");
  for (const Layout& layout : call.operands) text += concat("  operand: ", to_text(layout), "\n");
  text += options.output ? concat("  out: ", to_text(*options.output), "\n")
                         : concat("  order: ", orders[static_cast<int>(options.order)], "\n");
  if (options.compute_dtype) {
    text += concat("  compute_dtype: ", name_of(*options.compute_dtype), "\n");
  }
  if (call.repeats_operand) text += "  the operands are equal, and in some runs one tensor\n";
  if (!call.originals.empty()) text += concat("  copies of: ", to_text(Dims(call.originals)), "\n");
  text += concat("  semiring: ", detail::name_of(options.semiring), "\n");
  if (options.strip_exponent) text += "  the exponent is stripped\n";
  if (!call.powers.empty()) text += concat("  powers of two: ", to_text(Dims(call.powers)), "\n");
  if (options.memory_limit) text += concat("  memory_limit: ", *options.memory_limit, "\n");
  if (options.path) {
    text += "  path:";
    for (const auto& step : *options.path) text += concat(" ", to_text(Dims(step)));
    text += "\n";
  }
  return concat(text, "  alpha: ", value_of(call.scaling.alpha).number,
                ", beta: ", value_of(call.scaling.beta).number, "\n");
}

std::optional<std::string> Checker::fault_in(const Call& call, std::uint64_t seed,
                                             const std::string& title) {
  return report_of(title + "\n" + describe(call), [&](const auto& enter) {
    enter("  while running the reference\n");
    const detail::Problem problem =
        detail::bind_problem(call.equation, call.operands, call.options);
    Random random(~seed);
    // Small integers come first, since a fault is easier to read in them.
    std::vector<Trial> trials;
    for (const Match match : {Match::exact, Match::within_bound}) {
      if (Trial::applies(call, match)) trials.emplace_back(call, match, random);
    }
    if (trials.empty()) throw std::runtime_error("no data can check this call");

    // Drawn before the loop, so that a fault replays with its kernel set alone.
    std::vector<Variant> variants = variants_of(
        oracle::all_terms(problem) <= max_terms_for_tiny_tiles, problem.inputs.size() > 1, random);
    const int threads = static_cast<int>(random.between(2, wide_arena_threads));
    for (const detail::KernelSet* kernels : kernel_sets_) {
      for (Variant& variant : variants) {
        variant.machine.kernels = kernels;
        enter(variant_text(variant) + "  while planning\n");
        const Plan plan = plan_near_limit(call, variant);
        const std::string planned = concat(variant_text(variant), plan.explain(), "\n");
        check_layout(call, plan.output_layout(), problem.result);
        for (int format = 1; format < detail::format_count; ++format) {
          if (planned.find(name_of(static_cast<detail::InputFormat>(format))) != std::string::npos)
            used_formats_.emplace(kernels, format);
        }

        std::optional<Tensor> serial;
        for (const Trial& trial : trials) {
          const char* data = trial.match() == Match::exact ? "small integers" : "random values";
          enter(concat(planned, "  on ", data, " and 1 thread\n"));
          serial = trial.run(plan, 1, &trial == &trials.back() ? Fence::after : Fence::before);
          require(trial.expectation().fault_in(*serial));
        }

        enter(concat(planned, "  on ", threads, " threads, at other addresses\n"));
        std::optional<Tensor> parallel;
        run_in_wide_arena([&] { parallel = trials.back().run(plan, threads, Fence::before); });
        if (!oracle::same_bits(*serial, *parallel)) {
          require(trials.back().expectation().fault_in(*parallel));
          throw std::runtime_error("the bits differ from those of 1 thread: " +
                                   oracle::first_difference(*parallel, *serial));
        }
        ++plans_checked_;
      }
    }
  });
}

std::string Checker::unused_formats() const {
  std::string text;
  for (const detail::KernelSet* kernels : kernel_sets_) {
    for (int format = 1; format < detail::format_count; ++format) {
      if (kernels->block_finders[format] != nullptr && !used_formats_.contains({kernels, format}))
        text +=
            concat(" '", name_of(static_cast<detail::InputFormat>(format)), "' on ", kernels->name);
    }
  }
  return text;
}

std::optional<std::string> Checker::fault_in_program(std::uint64_t seed, Notation notation,
                                                     const std::string& title) {
  const ProgramCase item(seed, notation);
  const bool has_formulas = notation != Notation::products;
  const bool is_ordinary = item.source.options.semiring == Semiring::sum_product;
  return report_of(title + "\n" + item.describe(), [&](const auto& enter) {
    enter("  while running the reference\n");
    Random random(~seed);
    std::vector<ProgramTrial> trials;
    for (const Match match : {Match::exact, Match::within_bound}) {
      if (!ProgramTrial::applies(item, match)) continue;
      if (match == Match::within_bound && is_ordinary)
        trials.emplace_back(item, match, has_formulas ? Data::special : Data::cancelling, random);
      trials.emplace_back(item, match, Data::ordinary, random);
    }
    for (const ProgramTrial& trial : trials) {
      for (const oracle::Expectation& expectation : trial.expectations()) {
        const auto size = static_cast<double>(expectation.expected().size());
        if (size == 0) continue;
        ++coverage_.outputs;
        coverage_.waived += static_cast<double>(expectation.waived()) / size;
      }
    }
    const int threads = static_cast<int>(random.between(2, wide_arena_threads));
    std::vector<Variant> variants = variants_of(true, true, random);
    // A program this small is planned alike on all profiles, and fused only when it is forced.
    variants.erase(variants.begin() + 1, variants.begin() + std::ssize(detail::profiles()));
    for (Variant& variant : variants) {
      if (trials.empty()) return;
      variant.machine.kernels = kernel_sets_[random.between(0, std::ssize(kernel_sets_) - 1)];
      enter(variant_text(variant) + "  while planning\n");
      const auto plan = [&] { return plan_near_limit(item.source, item.call, variant); };
      const detail::PlannedProgram planned = plan();
      const std::string text = variant_text(variant) + explain(planned.main, planned.prologue);
      count_paths(planned.main, coverage_.paths);
      std::vector<Tensor> serial;
      for (const ProgramTrial& trial : trials) {
        enter(concat(text, "  on 1 thread, with data set ", &trial - trials.data(), "\n"));
        serial = trial.run(plan(), 1, Fence::after);
      }
      enter(concat(text, "  on ", threads, " threads, at other addresses\n"));
      std::vector<Tensor> parallel;
      run_in_wide_arena([&] { parallel = trials.back().run(plan(), threads, Fence::before); });
      if (!std::ranges::equal(serial, parallel, oracle::same_bits))
        throw std::runtime_error("the bits differ from those of 1 thread");
      ++plans_checked_;
      if (notation == Notation::subscripts && random.chance(0.2)) {
        enter(concat(text, "  with an index out of range\n"));
        run_in_wide_arena([&] {
          if (trials.back().check_stray_index(plan(), threads, random)) ++coverage_.stray_indices;
        });
      }
      if (has_formulas || !random.chance(0.3)) continue;
      enter(variant_text(variant) + "  in the gradient\n");
      trials.front().check_gradient({variant.machine, variant.overrides}, random);
    }
    if (!has_formulas || !is_ordinary) return;
    const Variant& variant = variants[random.between(0, std::ssize(variants) - 1)];
    enter(variant_text(variant) + "  in the gradient\n");
    const auto plan = [&](const auto& source, const auto& call) {
      return plan_near_limit(source, call, variant);
    };
    ++coverage_.programs;
    if (check_formula_gradient(item, plan, random)) ++coverage_.gradients;
  });
}

}  // namespace einloom::differential
