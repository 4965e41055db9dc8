#include "core/files/npy_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/text.hpp"
#include "platform/files.hpp"

namespace einloom::detail {
namespace {

struct Bytes {
  std::shared_ptr<const void> storage;
  std::string_view text;
};

[[noreturn]] void refuse() {
  throw std::system_error(errno, std::generic_category(), "cannot read");
}

Bytes read_stream(std::FILE* file) {
  const auto text = std::make_shared<std::string>();
  std::array<char, 1 << 16> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file)) {
    text->append(chunk.data(), count);
    // A stream of something else may never end.
    if (!text->starts_with('\x93')) break;
  }
  if (std::ferror(file) != 0) refuse();
  return {text, *text};
}

Bytes map_or_read(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file) refuse();
  const auto [start, bytes] = map_file(file.get());
  if (start == nullptr) return read_stream(file.get());
  return {start, {static_cast<const char*>(start.get()), bytes}};
}

}  // namespace

NpyFile::NpyFile(const std::string& path) {
  try {
    const Bytes bytes = map_or_read(path);
    storage_ = bytes.storage;
    contents_ = parse_npy(bytes.text);
  } catch (const std::runtime_error& error) {
    fail(ErrorKind::argument, path, ": ", error.what());
  }
}

View NpyFile::view() {
  if (!copy_) copy_ = copy_if_needed(*contents_);
  if (copy_) return *copy_;
  return {static_cast<const void*>(contents_->data.data()), layout()};
}

}  // namespace einloom::detail
