#include "core/files/whole_file.hpp"

#include <cerrno>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>

#include "platform/files.hpp"

namespace einloom::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

/// Links are followed, since renaming would replace them.
fs::path target_of(const fs::path& path) {
  if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path))) {
    throw std::runtime_error("cannot write " + path.string() + ": it is not a regular file");
  }
  return fs::weakly_canonical(fs::absolute(path));
}

}  // namespace

void require_writable(const fs::path& path) {
  const fs::path target = target_of(path);
  std::error_code error = obstacle_to_writing(target.parent_path() / ".");
  if (!error && fs::exists(target)) error = obstacle_to_writing(target);
  if (error) refuse(path, error.value());
}

void write_whole(const fs::path& path, std::initializer_list<std::string_view> parts) {
  const fs::path target = target_of(path);
  const std::string draft =
      target.string() + "." + std::to_string(std::random_device()()) + ".part";
  std::FILE* file = std::fopen(draft.c_str(), "wbx");
  if (file == nullptr) refuse(path, errno);
  // A private file stays private. A file system with no permissions refuses, which is harmless.
  std::error_code fault;
  if (const fs::file_status old = fs::status(target, fault); !fault)
    fs::permissions(draft, old.permissions() & fs::perms::all, fault);
  bool written = true;
  for (const std::string_view part : parts) {
    if (part.empty()) continue;
    written = written && std::fwrite(part.data(), 1, part.size(), file) == part.size();
  }
  written = written && std::fflush(file) == 0 && wait_for_disk(file);
  int error = written ? 0 : errno;
  if (std::fclose(file) != 0 && error == 0) error = errno;
  if (error == 0) {
    fs::rename(draft, target, fault);
    error = fault.default_error_condition().value();
  }
  if (error != 0) {
    std::remove(draft.c_str());
    refuse(path, error);
  }
}

}  // namespace einloom::detail
