// Reads the input as an .npy file, and writes back what it accepts.

#include "../npy.hpp"

#include <cstdint>

#include "core/geometry.hpp"
#include "einloom/error.hpp"
#include "require.hpp"

using namespace einloom;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::optional<cli::NpyContents> contents;
  try {
    contents = cli::parse_npy({reinterpret_cast<const char*>(data), size});
  } catch (const cli::NpyError&) {
    return 0;
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::limit, "the library refuses a header only for its size");
    return 0;
  }
  const Layout& layout = contents->layout;
  const std::optional<Tensor> copy = cli::copy_if_needed(*contents);
  const View view =
      copy ? View(*copy) : View(static_cast<const void*>(contents->data.data()), layout);
  const detail::Extent extent = detail::extent_of(view.layout());
  require(extent.begin == 0 && std::cmp_equal(extent.end, contents->data.size()),
          "the layout spans the data exactly");

  std::string written = cli::npy_header(layout.dtype(), layout.shape());
  require(written.size() % 64 == 0, "written elements are aligned");
  written.append(static_cast<const char*>(view.data()), contents->data.size());
  require(cli::parse_npy(written).layout == Layout(layout.dtype(), layout.shape()),
          "what is written reads back");
  return 0;
}
