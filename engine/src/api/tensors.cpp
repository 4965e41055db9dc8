// What tensors do through the engine's copies.

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "core/files/npy_file.hpp"
#include "core/files/whole_file.hpp"
#include "core/geometry.hpp"
#include "core/numbers.hpp"
#include "core/scaling.hpp"
#include "core/text.hpp"
#include "einloom/einloom.hpp"
#include "einloom/npy.hpp"

namespace einloom {
namespace detail {

void assign(const MutableView& to, const Argument& from) {
  if (to.shape() != from.shape()) {
    fail(ErrorKind::shape, "a tensor of shape ", to_text(from.shape()),
         " cannot be assigned to one of shape ", to_text(to.shape()));
  }
  if (!may_convert(from.dtype(), to.dtype(), Casting::safe)) {
    fail(ErrorKind::dtype, "a tensor of ", name_of(to.dtype()), " cannot hold all values of ",
         name_of(from.dtype()), "; to convert them anyway, call einsum_into with a casting");
  }
  const bool flips = to.layout().conjugated();
  einsum_into("...->...", {flips ? from.conj() : View(from)}, flips ? to.conj() : to);
}

void fill(const MutableView& to, const Scalar& value) {
  const ScalarValue& given = value_of(value);
  check_number("the value to fill with", given, to.dtype());
  const Coefficient exact = coefficient_of("the value to fill with", given, to.dtype());
  visit_dtype(to.dtype(), [&]<class T>(T) {
    const T element = is_inexact(to.dtype()) ? convert<T>(given.number) : convert<T>(exact.integer);
    Dims strides = to.shape();
    std::ranges::fill(strides, 0);
    assign(to, View(&element, to.dtype(), to.shape(), strides));
  });
}

}  // namespace detail

Tensor read_npy(const std::filesystem::path& path) {
  return detail::NpyFile(path.string()).view().copy();
}

void write_npy(const std::filesystem::path& path, const ViewParameter& tensor) {
  if (!detail::is_row_major(tensor.layout()) || tensor.layout().conjugated())
    return write_npy(path, tensor.copy());
  const std::string_view elements(static_cast<const char*>(tensor.data()),
                                  tensor.size() * size_of(tensor.dtype()));
  try {
    detail::write_whole(path, {detail::npy_header(tensor.dtype(), tensor.shape()), elements});
  } catch (const std::runtime_error& error) {
    detail::fail(ErrorKind::argument, error.what());
  }
}

}  // namespace einloom
