#pragma once

// Joins the cheap instructions of a list into chains.

#include "emit/maps/step.hpp"

namespace einloom::detail {

/// Has the instructions that can broadcast an element do so, and drops the splats that nothing then
/// reads. Each buffer must be written once.
void drop_splats(Instructions& list);

/// With `is_closed`, nothing outside the list reads a buffer that a chain writes, and each is
/// written once. Pointers from `first_buffer` on are buffers.
void make_chains(Instructions& list, bool is_closed, int first_buffer, TableStore& tables);

}  // namespace einloom::detail
