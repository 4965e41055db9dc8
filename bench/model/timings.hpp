#pragma once

// The files in bench/model/timings: steps, and what each took on one CPU when decided in several
// ways. They hold nests and not equations, so only a change to choose/ or machine/ moves a replay.

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "choose/decision.hpp"
#include "json/strict.hpp"

namespace einloom::bench {

inline constexpr int timings_version = 1;

struct TimedDecision {
  std::string scheme;  ///< By `key_of`.
  detail::Chunks chunks;
  std::int64_t splits;
  double nanoseconds;  ///< For the whole case that the step is the costliest of.
};

struct TimedStep {
  std::string name;
  detail::Nest nest;
  bool may_copy = false;
  bool is_parallel = true;
  std::vector<TimedDecision> decisions = {};
};

/// A decision's time over the least of its step.
struct Regret {
  double mean;  ///< Geometric.
  double worst;
};

struct StoredTimings {
  /// The caches and kernels are those that were timed. The prices and policies are part of the
  /// model under test, so they are today's for the profile that the file names.
  detail::Machine machine;
  int threads;
  Regret bound;
  std::vector<TimedStep> steps = {};

  /// What `machine.kernels` points to in a file that was read. It can be planned for, but not run.
  std::shared_ptr<const detail::KernelSet> kernels = nullptr;
};

/// Such as "n swap pack-ab". Files hold these, so they must not change.
std::string key_of(const detail::SchemeChoice& scheme);

std::string text_of(const StoredTimings& timings);

/// Throws with the file, the line and the key at fault.
StoredTimings read_timings(const json::Node& root);

/// In order of their names.
std::vector<std::filesystem::path> timing_files(const std::filesystem::path& folder);

}  // namespace einloom::bench
