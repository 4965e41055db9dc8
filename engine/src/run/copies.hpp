#pragma once

#include <functional>
#include <vector>

#include "core/memory.hpp"

namespace einloom::detail {

/// Adds a copy with the same strides, so the same plan reads it. Returns its first element.
void* set_aside(const void* source, const Layout& layout, std::vector<Memory>& copies);

/// Calls `visit(start, bytes)` for runs that cover each element once, and no gap. It allocates
/// nothing below rank 24.
void for_each_run_of_bytes(const Layout& layout, void* data,
                           const std::function<void(std::byte*, std::size_t)>& visit);

}  // namespace einloom::detail
