#pragma once

// From a tensor with subscripts, as it is written, to a term with ties.

#include "ir/statement.hpp"

namespace einloom::detail {

/// The term that reads an access, for each place of `labels`, which are all those in it. `sizes` is
/// by label of the statement. It adds the checks of the index arrays to the formulas.
Product gather_of(const WrittenAccess& access, const Labels& labels, const WrittenValue& written,
                  const std::vector<std::int64_t>& sizes, Binding& binding);

/// The term that adds each element of `source`, whose axes are the target's labels, to its place.
Product scatter_of(int source, const WrittenValue& written, const std::vector<std::int64_t>& sizes,
                   Binding& binding);

}  // namespace einloom::detail
