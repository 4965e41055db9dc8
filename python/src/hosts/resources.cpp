#include "hosts/resources.hpp"

#include "hosts/array_cache.hpp"

// threadpoolctl knows a library by the symbols that it exports.
extern "C" {

NB_EXPORT int einloom_get_num_threads() {
  try {
    return einloom::binding::default_threads();
  } catch (const std::exception&) {
    return 1;  // A malformed EINLOOM_THREADS, which the next einsum reports.
  }
}

NB_EXPORT void einloom_set_num_threads(int count) { einloom::binding::set_default_threads(count); }
}

namespace einloom::python {

void define_resources(nb::module_& module) {
  module.def(
      "release_memory",
      [] {
        nb::module_::import_("einloom._sparse.call").attr("release_memory")();
        empty_array_cache();
        release_memory();
      },
      "Free what einloom keeps between calls: released results, buffers and cached plans.");
}

}  // namespace einloom::python
