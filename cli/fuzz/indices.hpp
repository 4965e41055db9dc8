#pragma once

#include <span>

#include "ir/formulas.hpp"

namespace einloom::fuzz {

/// Fills the index arrays, some with wild values, and aborts unless the program's checks refuse
/// them exactly if some subscript leaves its axis. Does nothing for a large program.
void check_indices(const detail::Formulas& formulas, std::span<const Layout> inputs,
                   std::uint64_t seed);

}  // namespace einloom::fuzz
