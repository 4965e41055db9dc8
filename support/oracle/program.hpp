#pragma once

#include "einloom/program.hpp"
#include "oracle/expectation.hpp"

namespace einloom::oracle {

/// For each output of a program, which is stored in its entry of `dtypes`, if that has any.
/// Each statement may err by the bound on its own terms, and passes on the errors of what it reads.
/// It adds none where it only adds exact terms in their order, or where no grouping rounds.
/// A scatter sums, at each place, the entries that reach it.
std::vector<Expectation> expect_outputs(std::string_view text,
                                        const std::map<std::string, View>& inputs, Match match,
                                        const ProgramOptions& options = {},
                                        std::span<const DType> dtypes = {});

}  // namespace einloom::oracle
