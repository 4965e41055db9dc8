#pragma once

#include <string>

#include "core/files/npy_file.hpp"

namespace einloom::cli {

/// Of a shape such as 2x3, in this dtype, or of an .npy file.
Layout layout_of(const std::string& operand, DType dtype);

}  // namespace einloom::cli
