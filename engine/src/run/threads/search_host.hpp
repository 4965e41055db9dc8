#pragma once

#include "order/search.hpp"

namespace einloom::detail {

/// Lends an order search the threads of a run, and its callback, which is told of no progress yet
/// but may cancel. `options` must outlive the host.
SearchHost search_host(const RunOptions& options);

}  // namespace einloom::detail
