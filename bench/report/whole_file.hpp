#pragma once

#include <filesystem>
#include <string_view>

namespace einloom::bench {

/// Throws if `write_whole` could not write there, so that no long run is lost to a mistyped path.
void require_writable(const std::filesystem::path& path);

/// Replaces the file with `text`, or throws and leaves it as it was.
void write_whole(const std::filesystem::path& path, std::string_view text);

}  // namespace einloom::bench
