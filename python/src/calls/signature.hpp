#pragma once

// All of a Python call but its arrays' data, as bytes. Calls with equal bytes can run one plan.

#include <span>

#include "api.hpp"

namespace einloom::python {

class Signature {
 public:
  /// `function` keeps the calls of different functions apart.
  explicit Signature(std::int64_t function) { key_.add(function); }

  /// Takes plain, aligned arrays of the engine's dtypes, numbers, strings, dtypes, None, Ellipsis,
  /// and lists and tuples of those. False for anything else. It runs no Python code.
  bool read(PyObject* value, int depth = 0);

  /// Once all has been read: notes which of the arrays are one.
  void finish() {
    // The last may be `out`, which no plan's operands count.
    const auto all = arrays();
    const auto first = all.first(std::min(all.size(), binding::max_repeating_operands));
    key_.add(binding::repeats_among(first, PyArray_DATA));
  }

  const binding::CacheKey& key() const { return key_; }

  /// In the order in which they were read. The caller must keep them alive.
  std::span<PyArrayObject* const> arrays() const { return {arrays_.begin(), arrays_.end()}; }

  /// What `read` refused.
  PyObject* obstacle() const { return obstacle_; }

 private:
  bool read_array(PyArrayObject* array);
  bool read_leaf(PyObject* value);

  binding::CacheKey key_{binding::Cached::binding_call};
  binding::SmallVector<PyArrayObject*, 16> arrays_;
  PyObject* obstacle_ = nullptr;
};

}  // namespace einloom::python
