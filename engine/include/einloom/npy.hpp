#pragma once

// NumPy's .npy files. A fault is an `Error` that names the file.

#include <filesystem>

#include "einloom/error.hpp"
#include "einloom/tensor.hpp"

namespace einloom {

/// The tensor is row-major, whatever the file's order.
Tensor read_npy(const std::filesystem::path& path);

/// Takes any strides. The file is replaced whole, or else left as it was.
void write_npy(const std::filesystem::path& path, const ViewParameter& tensor);

}  // namespace einloom
