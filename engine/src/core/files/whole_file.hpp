#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace einloom::detail {

/// Throws if `write_whole` could not write there, so that no long run is lost to a mistyped path.
void require_writable(const std::filesystem::path& path);

/// Replaces the file with the parts, one after another, or throws and leaves it as it was.
void write_whole(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);

}  // namespace einloom::detail
