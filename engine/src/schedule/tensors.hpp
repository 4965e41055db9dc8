#pragma once

// The strides of every tensor of a graph, and the nests they make.

#include <vector>

#include "choose/indexed/nest.hpp"
#include "choose/nest.hpp"
#include "schedule/slicing.hpp"

namespace einloom::detail {

struct TensorLayout {
  Descriptor descriptor;

  /// In elements, for each of the stored tensor's axes.
  std::vector<std::int64_t> strides;
  bool is_laid_out = false;
  bool is_constant = false;

  /// Above 0 if its pieces lie one after another, and `strides` are those within each.
  std::int64_t piece_elements = 0;
};

/// An alias has the layout of its stored tensor.
class Tensors {
 public:
  Tensors(const Graph& graph, DType compute_dtype, Semiring semiring);

  const Graph& graph() const { return graph_; }
  DType arithmetic() const { return arithmetic_; }
  TensorLayout& operator[](int tensor) { return layouts_[graph_.stored(tensor)]; }
  const TensorLayout& operator[](int tensor) const { return layouts_[graph_.stored(tensor)]; }

  /// A temporary is real until a complex tensor goes into it. Call this on all operations, in
  /// order.
  void widen_for(const Operation& operation);

  /// 0 if the tensor lacks the label.
  std::int64_t stride(int tensor, Label label) const;

  /// From one piece to the next. A piece's own tensor moves only along tied axes, which are whole.
  std::int64_t piece_stride(int tensor, const Slice& slice, bool is_local) const;

  /// The tensor's labels, shortest stride first.
  Labels memory_order(int tensor) const;

  /// The same for the labels of its axes, tied ones too.
  Labels axis_order(int tensor) const;

  /// From the stored tensor's first element to that at which all its labels are 0.
  std::int64_t offset_bytes(int tensor) const;

  /// Lays a tensor out densely, the first of `order` innermost and tied axes last, and returns its
  /// bytes.
  std::size_t lay_out(int tensor, const Labels& order, const Extents& extents);

  /// Normalised. `extents` has one for each label.
  Nest nest_of(const Operation& operation, const Extents& extents) const;
  MapNest map_nest_of(const Operation& operation, const Extents& extents,
                      bool is_extended = false) const;
  IndexedNest indexed_nest_of(const Operation& operation, const Extents& extents,
                              bool is_extended = false) const;

 private:
  const Graph& graph_;
  DType arithmetic_;
  Semiring semiring_;
  std::vector<TensorLayout> layouts_;
};

/// How a temporary is stored: 16-bit floats and small integers stay wide until the end.
DType temporary_dtype(DType compute_dtype);

}  // namespace einloom::detail
