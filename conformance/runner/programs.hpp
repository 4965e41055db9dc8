#pragma once

#include "einloom/program.hpp"
#include "runner/engine.hpp"

namespace einloom::conformance {

ProgramOptions options_of(const Call& call);

/// Both give the output that the call's program checks, unless that went to `out`.
std::optional<Tensor> program_on_reference(const Call& call);
std::optional<Tensor> program_on_fast_engine(const Call& call, int threads);

oracle::Expectation expectation_of_program(const Call& call);

}  // namespace einloom::conformance
