#pragma once

// What lies behind the C interface's handles, and how its arguments are checked.

#include <einloom.h>

#include <einloom/einloom.hpp>
#include <memory>
#include <span>

#include "core/text.hpp"

// NOLINTBEGIN(readability-identifier-naming): C's names.
struct einloom_view {
  void* data;
  einloom::Layout layout;
};

struct einloom_options {
  einloom::RunOptions run;
  std::optional<std::size_t> memory_limit;
  einloom::Casting casting = einloom::Casting::safe;
  std::map<std::string, std::int64_t> sizes;
};

struct einloom_plan {
  einloom::Plan plan;
};

struct einloom_program {
  einloom::Program program;
};
// NOLINTEND(readability-identifier-naming)

namespace einloom::c {

/// For a catch block: keeps the exception's message for this thread.
einloom_status status_of_exception() noexcept;

template <class Work>
einloom_status guarded(const Work& work) noexcept {
  try {
    work();
    return EINLOOM_OK;
  } catch (...) {
    return status_of_exception();
  }
}

template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) detail::fail(ErrorKind::argument, what, " is NULL");
  return pointer;
}

template <class T>
std::span<T> list(T* items, int count, const char* what) {
  if (count < 0) detail::fail(ErrorKind::argument, "the length of ", what, " is ", count);
  return {count == 0 ? items : required(items, what), static_cast<std::size_t>(count)};
}

template <class Handle, class Make>
einloom_status created(Handle** handle, const Make& make) noexcept {
  return guarded([&] {
    *required(handle, "the place for the new handle") = nullptr;
    *handle = std::make_unique<Handle>(make()).release();
  });
}

inline MutableView view_of(const einloom_view* view, const char* what) {
  required(view, what);
  return {view->data, view->layout};
}

inline const einloom_options& or_default(const einloom_options* options) {
  static const einloom_options defaults;
  return options != nullptr ? *options : defaults;
}

void describe(const Layout& layout, einloom_shape* shape);

}  // namespace einloom::c
