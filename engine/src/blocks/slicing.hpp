#pragma once

#include "blocks/piece.hpp"

namespace einloom::detail::blocks {

/// The steps of a term, in pieces where that keeps its temporaries in L3 or meets the limit on
/// bytes. `whole` has no empty blocks, and is not yet pruned.
BlockSteps plan_pieces(const TermSetting& setting, Piece& whole, std::optional<std::int64_t> limit);

}  // namespace einloom::detail::blocks
