#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>

#include "json/strict.hpp"
#include "json/value.hpp"

namespace einloom::json {
namespace {

/// Builds a document from the parser's events. The parser's own tree would keep no line numbers,
/// and would let the last of two equal keys win.
class Builder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Builder(std::string_view text, Document& document)
      : text_(text), stream_(std::string(text)), document_(document) {}

  void build() { nlohmann::json::sax_parse(stream_, this); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override {
    return std::in_range<std::int64_t>(value) ? add(static_cast<std::int64_t>(value)) : add(value);
  }
  bool number_float(double value, const std::string& /*spelling*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { refuse("JSON text holds no binary values"); }
  bool start_object(std::size_t /*count*/) override { return open(Object{}); }
  bool start_array(std::size_t /*count*/) override { return open(Array{}); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (!open_.back().keys.insert(name).second) refuse("duplicate key \"" + name + "\"");
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // Drops the "[json.exception...]" tag, and most of a quoted token that has no end.
    const std::string_view message = error.what();
    refuse(std::string(message.substr(message.find("] ") + 2, 300)));
  }

 private:
  struct Container {
    Value value;
    std::set<std::string> keys;
  };

  /// The last character read is left out: after a number, it may be the line's end.
  std::size_t line() {
    const std::streamoff read = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    for (; std::cmp_less(counted_ + 1, read); ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  [[noreturn]] void refuse(const std::string& message) {
    throw Error(document_.name + ":" + std::to_string(line()) + ": " + message);
  }

  Value located(Value::Content content) {
    return {std::move(content), std::exchange(key_, {}), line()};
  }

  void attach(Value value) {
    if (open_.empty()) {
      document_.root = std::move(value);
    } else if (auto* array = std::get_if<Array>(&open_.back().value.content)) {
      array->items.push_back(std::move(value));
    } else {
      std::get<Object>(open_.back().value.content).members.push_back(std::move(value));
    }
  }

  bool add(Value::Content content) {
    attach(located(std::move(content)));
    return true;
  }

  bool open(Value::Content content) {
    if (open_.size() == max_depth) {
      refuse("nested deeper than the limit of " + std::to_string(max_depth));
    }
    open_.push_back({located(std::move(content)), {}});
    return true;
  }

  bool close() {
    Value finished = std::move(open_.back().value);
    open_.pop_back();
    attach(std::move(finished));
    return true;
  }

  std::string_view text_;
  std::istringstream stream_;
  Document& document_;
  std::vector<Container> open_;
  std::string key_;
  std::size_t counted_ = 0;
  std::size_t line_ = 1;
};

}  // namespace

Node parse(std::string_view text, const std::string& name) {
  if (text.size() > max_file_bytes) {
    throw Error(name + ": larger than the limit of " + std::to_string(max_file_bytes) + " bytes");
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Error(name + ":1: the file is empty");
  }
  // The parser would take this byte for the end, and ignore what follows.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    const std::string_view before = text.substr(0, zero);
    throw Error(name + ":" + std::to_string(1 + std::count(before.begin(), before.end(), '\n')) +
                ": a zero byte; the file must be UTF-8 text");
  }
  auto document = std::make_shared<Document>();
  document->name = name;
  Builder(text, *document).build();
  return Node(std::move(document));
}

Node read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  // Pipes have no size to ask for, so the limit applies as the text arrives.
  while (file && text.size() <= max_file_bytes) {
    file.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (file.fail() && !file.eof()) {
    throw Error(path.string() + ": cannot be read: " + std::generic_category().message(errno));
  }
  return parse(text, path.string());
}

}  // namespace einloom::json
