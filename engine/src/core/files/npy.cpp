#include "core/files/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/text.hpp"

namespace einloom::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = native_order == '<' ? '>' : '<';

struct TypeCode {
  DType dtype;
  std::string_view sized;
  std::string_view letter;
};

constexpr std::array<TypeCode, 14> type_codes{{
    {DType::boolean, "b1", "?"},
    {DType::int8, "i1", "b"},
    {DType::int16, "i2", "h"},
    {DType::int32, "i4", "i"},
    {DType::int64, "i8", "q"},
    {DType::uint8, "u1", "B"},
    {DType::uint16, "u2", "H"},
    {DType::uint32, "u4", "I"},
    {DType::uint64, "u8", "Q"},
    {DType::float16, "f2", "e"},
    {DType::float32, "f4", "f"},
    {DType::float64, "f8", "d"},
    {DType::complex64, "c8", "F"},
    {DType::complex128, "c16", "D"},
}};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorKind::argument, parts...);
}

/// Text from a file, made safe for a terminal.
std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 32));
  std::replace_if(shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + shown + "'";
}

DType dtype_described(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
  for (const auto& [dtype, sized, letter] : type_codes) {
    if (code == sized || code == letter || descr == name_of(dtype)) return dtype;
  }
  std::string_view cause = "is not supported";
  if (code.starts_with('O')) cause = "holds pickled Python objects, not numbers";
  if (code.find_first_of("SU") == 0) cause = "holds strings, not numbers";
  if (code.find_first_of("Mm") == 0) cause = "holds dates or durations, not numbers";
  refuse("dtype ", excerpt(descr), " ", cause, "; save array.astype(float) instead");
}

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
};

/// Reads a Python literal such as `{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() && {
    Header header;
    expect("{");
    while (!accept("}")) {
      read_entry(header);
      if (accept(",")) continue;
      expect("}");
      break;
    }
    skip_blanks();
    if (!rest_.empty()) malformed("its end");
    if (!header.descr || !header.fortran_order || !header.shape) {
      refuse("the header lacks one of 'descr', 'fortran_order' and 'shape'", remedy);
    }
    return header;
  }

 private:
  static constexpr std::string_view remedy = "; write the file again with numpy.save";

  [[noreturn]] void malformed(std::string_view wanted) const {
    refuse("the header is malformed: expected ", wanted, " at ", excerpt(rest_), remedy);
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(excerpt(token));
  }

  void read_entry(Header& header) {
    const std::string_view key = string();
    expect(":");
    if (key == "descr") {
      if (accept("[")) refuse("it holds records, not numbers; save one field, array['name']");
      header.descr = string();
    } else if (key == "fortran_order") {
      header.fortran_order = accept("True");
      if (!*header.fortran_order && !accept("False")) malformed("True or False");
    } else if (key == "shape") {
      header.shape = shape();
    } else {
      refuse("the header has the unknown key ", excerpt(key), remedy);
    }
  }

  std::string_view string() {
    accept("u");  // Python 2's mark of a Unicode string.
    const bool opens = rest_.find_first_of("'\"") == 0;
    const std::size_t end = opens ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) malformed("a quoted string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::int64_t size() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) malformed("a size from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2's mark of a long integer.
    return value;
  }

  Dims shape() {
    Dims dims;
    expect("(");
    while (!accept(")")) {
      if (dims.size() == max_rank) {
        refuse("its rank is past the limit of ", max_rank);
      }
      dims.push_back(size());
      if (accept(",")) continue;
      expect(")");
      break;
    }
    return dims;
  }

  std::string_view rest_;
};

/// Removes and returns the first `count` bytes.
std::string_view take(std::string_view& file, std::uint64_t count, std::string_view part) {
  if (count > file.size()) {
    refuse("the file is truncated: its ", part, " needs ", count, " bytes, but has ", file.size(),
           "; copy or save it again");
  }
  const std::string_view taken = file.substr(0, count);
  file.remove_prefix(count);
  return taken;
}

std::string_view take_header(std::string_view& file) {
  if (file.empty()) refuse("the file is empty; write an array to it with numpy.save");
  if (file.starts_with("PK\x03\x04") || file.starts_with("PK\x05\x06")) {
    refuse("it is an .npz or other zip archive; unzip it, and pass the .npy files inside");
  }
  if (!magic.starts_with(file.substr(0, magic.size()))) {
    refuse("it is not an .npy file; write the array with numpy.save");
  }
  const std::string_view version = take(file, magic.size() + 2, "signature").substr(magic.size());
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    refuse(".npy version ", major, ".", minor, " is unknown; save it as version 1.0, 2.0 or 3.0");
  }
  const std::string_view digits = take(file, major == 1 ? 2 : 4, "header length");
  std::uint64_t length = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    length = length * 256 + static_cast<unsigned char>(*digit);
  }
  return take(file, length, "header");
}

}  // namespace

NpyContents parse_npy(std::string_view file) {
  const Header header = HeaderParser(take_header(file)).parse();
  const DType dtype = dtype_described(*header.descr);
  const Layout layout =
      *header.fortran_order ? column_major(dtype, *header.shape) : Layout(dtype, *header.shape);
  return {layout, header.descr->starts_with(foreign_order) && size_of(dtype) > 1,
          take(file, layout.size() * size_of(dtype), "data")};
}

std::optional<Tensor> copy_if_needed(const NpyContents& contents) {
  const auto& [layout, foreign, data] = contents;
  const std::size_t element_bytes = size_of(layout.dtype());
  if (!foreign && reinterpret_cast<std::uintptr_t>(data.data()) % element_bytes == 0) return {};

  Tensor copy(layout);
  auto* bytes = static_cast<char*>(copy.data());
  std::copy(data.begin(), data.end(), bytes);
  const std::size_t part = element_bytes / (is_complex(layout.dtype()) ? 2 : 1);
  for (std::size_t start = 0; foreign && start < data.size(); start += part) {
    std::reverse(bytes + start, bytes + start + part);
  }
  return copy;
}

std::string npy_header(DType dtype, const Dims& shape) {
  const auto code = std::find_if(type_codes.begin(), type_codes.end(),
                                 [&](const TypeCode& known) { return known.dtype == dtype; });
  if (code == type_codes.end()) refuse("an .npy file cannot hold ", name_of(dtype));
  const std::string tuple = shape.size() == 1 ? concat('(', shape[0], ",)") : to_text(shape);
  std::string text = concat("{'descr': '", size_of(dtype) == 1 ? '|' : native_order, code->sized,
                            "', 'fortran_order': False, 'shape': ", tuple, ", }");
  // The elements start at a multiple of 64 bytes, so that they can be mapped.
  const std::size_t preamble = magic.size() + 4;
  text.append(63 - (preamble + text.size()) % 64, ' ').push_back('\n');
  return concat(magic, '\1', '\0', static_cast<char>(text.size() % 256),
                static_cast<char>(text.size() / 256), text);
}

}  // namespace einloom::detail
