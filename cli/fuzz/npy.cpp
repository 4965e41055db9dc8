// Reads the input as an .npy file, and writes back what it accepts.

#include "core/files/npy.hpp"

#include <cstdint>

#include "core/geometry.hpp"
#include "einloom/error.hpp"
#include "require.hpp"

using namespace einloom;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::optional<detail::NpyContents> contents;
  try {
    contents = detail::parse_npy({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::argument || error.kind() == ErrorKind::limit,
            "a file is refused as malformed or as too large");
    return 0;
  }
  const Layout& layout = contents->layout;
  const std::optional<Tensor> copy = detail::copy_if_needed(*contents);
  const View view =
      copy ? View(*copy) : View(static_cast<const void*>(contents->data.data()), layout);
  const detail::Extent extent = detail::extent_of(view.layout());
  require(extent.begin == 0 && std::cmp_equal(extent.end, contents->data.size()),
          "the layout spans the data exactly");

  std::string written = detail::npy_header(layout.dtype(), layout.shape());
  require(written.size() % 64 == 0, "written elements are aligned");
  written.append(static_cast<const char*>(view.data()), contents->data.size());
  require(detail::parse_npy(written).layout == Layout(layout.dtype(), layout.shape()),
          "what is written reads back");
  return 0;
}
