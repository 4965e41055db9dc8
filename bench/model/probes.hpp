#pragma once

#include "machine/machine.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {

/// Measures this CPU on `cases` random steps, and prints a row for machine/profiles.cpp.
void print_profile(detail::Machine machine, int cases);

/// Prints each case's predicted and measured time, and its regret among `alternatives` other
/// schemes. False if a case could not be run.
bool print_regrets(const std::vector<workload::Case>& cases, const detail::Machine& machine,
                   int alternatives, int rounds);

/// Times several decisions for the costliest step of each case that is short enough, and of
/// `random_cases` more, and writes a file for model/replay.hpp.
void record_timings(std::vector<workload::Case> cases, int random_cases,
                    const detail::Machine& machine, const std::filesystem::path& file);

/// Prints each case's predicted speed on 2 to 256 threads. False if a case could not be run.
bool print_scaling(const std::vector<workload::Case>& cases, const detail::Machine& machine);

}  // namespace einloom::bench
