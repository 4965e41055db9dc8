#include "block_tensors/tensor.hpp"

#include "arrays.hpp"
#include "calls/arguments.hpp"
#include "calls/casting.hpp"
#include "library.hpp"
#include "results.hpp"

namespace einloom::python {
namespace {

std::vector<std::int64_t> read_integers(nb::handle values) {
  const Dims dims = read_dims(values);
  return {dims.begin(), dims.end()};
}

Sections read_sections(nb::handle axes) {
  Sections sections;
  for (const nb::handle sizes : axes) {
    if (PyIndex_Check(sizes.ptr()) && !PyArray_Check(sizes.ptr()))
      raise(PyExc_TypeError,
            "sections needs a list of sizes for each axis, as in [[2, 3], [4, 1]]");
    sections.push_back(read_integers(sizes));
  }
  return sections;
}

BlockKey read_key(nb::handle key) {
  if (!PySequence_Check(key.ptr()))
    raise(PyExc_TypeError, "a block's key is a tuple of sections, not ", nb::repr(key).c_str());
  BlockKey sections;
  for (const std::int64_t section : read_dims(key)) {
    if (!std::in_range<int>(section))
      raise(PyExc_ValueError, "block ", nb::repr(key).c_str(), " is out of range");
    sections.push_back(static_cast<int>(section));
  }
  return sections;
}

std::vector<BlockKey> read_keys(nb::handle keys) {
  std::vector<BlockKey> all;
  for (const nb::handle key : keys) all.push_back(read_key(key));
  return all;
}

nb::tuple tuple_of(const auto& integers) {
  nb::list all;
  for (const auto integer : integers) all.append(integer);
  return nb::tuple(all);
}

DType read_dtype(nb::handle dtype) {
  const nb::object descr = nb::module_::import_("numpy").attr("dtype")(dtype);
  const std::optional<DType> known = dtype_of(as_descr(descr));
  if (!known) raise(PyExc_TypeError, "a block tensor cannot have the dtype ", text_of(descr.ptr()));
  return *known;
}

nb::handle dtype_object(DType dtype) { return &descr_of(dtype)->ob_base; }

/// An array on the view's elements, which `base` keeps alive.
nb::object array_on(const View& view, nb::handle base) {
  PyArray_Descr* descr = descr_of(view.dtype());
  npy_intp shape[binding::max_rank];
  npy_intp strides[binding::max_rank];
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    shape[axis] = view.shape()[axis];
    strides[axis] = view.strides()[axis] * PyDataType_ELSIZE(descr);
  }
  const bool is_writeable = !PyArray_Check(base.ptr()) || PyArray_ISWRITEABLE(as_array(base));
  nb::object array = owned(PyArray_NewFromDescr(
      &PyArray_Type, new_reference(descr), static_cast<int>(view.rank()), shape, strides,
      const_cast<void*>(view.data()), is_writeable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(as_array(array), base.inc_ref().ptr()) < 0) throw nb::python_error();
  return array;
}

/// Not the Python tensor itself, since that would make a cycle with its mapping of arrays.
template <class Owner>
nb::object keeper_of(Owner&& owner) {
  using Kept = std::remove_cvref_t<Owner>;
  return nb::capsule(new Kept(std::forward<Owner>(owner)),
                     [](void* kept) noexcept { delete static_cast<Kept*>(kept); });
}

nb::object read_only(const nb::dict& blocks) { return owned(PyDictProxy_New(blocks.ptr())); }

void construct(HeldBlocks* self, nb::handle sections, nb::handle blocks, nb::handle dtype) {
  if (!nb::hasattr(blocks, "keys"))
    raise(PyExc_TypeError, "blocks must map keys to arrays, as {(0, 1): array} does");
  std::map<BlockKey, nb::object> arrays;
  std::vector<DType> dtypes;
  for (const nb::handle key : blocks.attr("keys")()) {
    nb::object& array = arrays[read_key(key)] = blocks[key];
    const DType own = addressable_view(array, "a block").dtype();
    if (std::ranges::count(dtypes, own) == 0) dtypes.push_back(own);
  }
  const DType wanted = !dtype.is_none() ? read_dtype(dtype)
                       : dtypes.empty() ? DType::float64
                                        : binding::promote(dtypes);
  std::map<BlockKey, View> views;
  nb::dict kept;
  for (auto& [key, array] : arrays) {
    if (dtype_of(PyArray_DESCR(as_array(array))) != wanted)
      array = array.attr("astype")(dtype_object(wanted), nb::arg("casting") = "same_kind");
    views.emplace_hint(views.end(), key, addressable_view(array, "a block"));
    kept[tuple_of(key)] = array;
  }
  new (self) HeldBlocks{{read_sections(sections), views, wanted}, {}, read_only(kept)};
}

nb::object blocks_of(const HeldBlocks& held) {
  if (held.blocks.is_valid()) return held.blocks;
  const nb::object base = held.vector.is_valid() ? held.vector : keeper_of(held.tensor);
  nb::dict blocks;
  for (std::size_t number = 0; number < held.tensor.block_count(); ++number)
    blocks[tuple_of(held.tensor.key(number))] = array_on(held.tensor.block(number), base);
  return held.blocks = read_only(blocks);
}

nb::tuple sections_of(const HeldBlocks& held) {
  nb::list all;
  for (const auto& sizes : held.tensor.sections()) all.append(tuple_of(sizes));
  return nb::tuple(all);
}

nb::object dense_array(const BlockTensor& tensor) {
  Tensor dense = tensor.to_dense();
  const View view = dense;
  return array_on(view, keeper_of(std::move(dense)));
}

nb::object flat(const HeldBlocks& held) {
  BlockTensor owner = data_of(held.tensor).is_owner ? held.tensor : held.tensor.copy();
  return array_on(owner.flat(), keeper_of(owner));
}

HeldBlocks with_flat(const HeldBlocks& held, nb::object vector) {
  if (addressable_view(vector, "the vector").rank() == 1)
    vector = nb::module_::import_("numpy").attr("ascontiguousarray")(vector);
  const View view = addressable_view(vector, "the vector");
  return {held.tensor.with_flat(view), vector};
}

HeldBlocks from_dense(nb::object dense, nb::handle sections, nb::handle keys) {
  const View view = addressable_view(dense, "the dense array");
  return {BlockTensor::from_dense(view, read_sections(sections), read_keys(keys)), dense};
}

nb::list allowed(nb::handle charges, nb::handle directions, nb::handle moduli, nb::handle total) {
  std::vector<ChargedAxis> axes;
  const Dims signs = read_dims(directions);
  if (signs.size() != nb::len(charges)) {
    raise(PyExc_ValueError, "there are charges for ",
          binding::counted(nb::len(charges), "axis", "axes"), ", but ",
          binding::counted(signs.size(), "direction", "directions"));
  }
  for (const nb::handle axis : charges)
    axes.push_back({read_sections(axis), static_cast<int>(std::clamp<std::int64_t>(
                                             signs[axes.size()], -INT32_MAX, INT32_MAX))});
  nb::list keys;
  for (const BlockKey& key : allowed_blocks(axes, read_integers(moduli), read_integers(total)))
    keys.append(tuple_of(key));
  return keys;
}

nb::str repr_of(const HeldBlocks& held) {
  const BlockTensor& tensor = held.tensor;
  return nb::str(binding::concat("<einloom.BlockTensor of shape ", binding::to_text(tensor.shape()),
                                 " with ",
                                 binding::counted(tensor.block_count(), "block", "blocks"), " of ",
                                 name_of(tensor.dtype()), ">")
                     .c_str());
}

}  // namespace

View addressable_view(nb::object& value, std::string_view name) {
  if (library_of(value) != Library::einloom) {
    raise(PyExc_TypeError, name, " is a ", name_of_type(Py_TYPE(value.ptr())),
          ", but block tensors go only with NumPy arrays");
  }
  refuse_more_than_data("beside block tensors, the array for", name, value, 0);
  value = to_array(value);
  const std::optional<DType> dtype = dtype_of(PyArray_DESCR(as_array(value)));
  if (!dtype) {
    raise(PyExc_TypeError, name, " has the dtype ", text_of(PyArray_DESCR(as_array(value))),
          ", which einloom lacks");
  }
  if (!is_addressable(as_array(value))) value = addressable_copy(as_array(value), *dtype);
  return {PyArray_DATA(as_array(value)), layout_of(as_array(value), *dtype)};
}

nb::object returned_blocks(const BlockTensor& result) {
  return result.sections().empty() ? as_returned(dense_array(result))
                                   : nb::cast(HeldBlocks{result});
}

void define_block_tensor(nb::module_& module) {
  nb::class_<HeldBlocks>(module, "BlockTensor", nb::is_final(),
                         "A tensor of which only some blocks are stored. The others are zeros that "
                         "are never multiplied.")
      .def("__init__", construct, nb::arg("sections"), nb::arg("blocks"),
           nb::arg("dtype") = nb::none(),
           "Borrow the arrays: `BlockTensor([[2, 3], [4, 1]], {(0, 0): a, (1, 1): b})`.")
      .def_static(
          "zeros",
          [](nb::handle sections, nb::handle keys, nb::handle dtype) {
            return HeldBlocks{
                BlockTensor::zeros(read_dtype(dtype), read_sections(sections), read_keys(keys))};
          },
          nb::arg("sections"), nb::arg("keys"), nb::arg("dtype").none() = "float64",
          "A tensor with these blocks, all zeros.")
      .def_static("from_dense", from_dense, nb::arg("dense"), nb::arg("sections"), nb::arg("keys"),
                  "Borrow these blocks of an array, and ignore the rest of it.")
      .def_prop_ro("sections", sections_of, "For each axis, the sizes of its sections.")
      .def_prop_ro("blocks", blocks_of, "The arrays by key. Their elements may be written.")
      .def_prop_ro(
          "shape", [](const HeldBlocks& held) { return tuple_of(held.tensor.shape()); },
          "The shape of the dense tensor.")
      .def_prop_ro(
          "ndim", [](const HeldBlocks& held) { return held.tensor.sections().size(); },
          "The number of axes.")
      .def_prop_ro(
          "dtype", [](const HeldBlocks& held) { return dtype_object(held.tensor.dtype()); },
          "The dtype of every block.")
      .def(
          "to_dense", [](const HeldBlocks& held) { return dense_array(held.tensor); },
          "A new array, with zeros for the absent blocks.")
      .def(
          "copy", [](const HeldBlocks& held) { return HeldBlocks{held.tensor.copy()}; },
          "A tensor that owns its blocks.")
      .def(
          "conj",
          [](const HeldBlocks& held) {
            return binding::is_complex(held.tensor.dtype()) ? HeldBlocks{held.tensor.conj().copy()}
                                                            : held;
          },
          "The complex conjugate: a copy, unless the tensor is real.")
      .def("flat", flat,
           "All blocks in one vector: a view if the tensor owns them, or else a copy.")
      .def("with_flat", with_flat, nb::arg("vector"),
           "A tensor with the same blocks, which borrows a vector laid out as `flat()` is.")
      .def("__array__",
           [](const HeldBlocks&, const nb::args&, const nb::kwargs&) {
             raise(PyExc_TypeError,
                   "a BlockTensor cannot stand for an array here; call its to_dense()");
           })
      .def("__repr__", repr_of)
      .def("__reduce__", [](const HeldBlocks& held) {
        return nb::make_tuple(
            nb::module_::import_("einloom._pickling").attr("restore_block_tensor"),
            nb::make_tuple(1, sections_of(held), blocks_of(held).attr("copy")(),
                           dtype_object(held.tensor.dtype())));
      });
  module.def("_allowed_blocks", allowed);
}

}  // namespace einloom::python
