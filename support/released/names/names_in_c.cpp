// The released C interface, as a binding from another language restates it. A change to a
// function's type conflicts with its declaration here, and a lost function fails to link.

#include <einloom.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>

extern "C" {
using Status = einloom_status;
using View = einloom_view;
using Options = einloom_options;
using Plan = einloom_plan;
using Program = einloom_program;
using Named = einloom_named;

const char* einloom_message();
const char* einloom_version();
void einloom_release_memory();
Status einloom_view_create(const void*, int32_t, int, const int64_t*, const int64_t*, View**);
Status einloom_view_set_data(View*, const void*);
Status einloom_view_conjugate(View*);
void einloom_view_destroy(View*);
Status einloom_options_create(Options**);
Status einloom_options_set_scales(Options*, double, double, double, double);
Status einloom_options_set_threads(Options*, int);
Status einloom_options_set_memory_limit(Options*, size_t);
Status einloom_options_set_casting(Options*, int32_t);
Status einloom_options_set_size(Options*, const char*, int64_t);
void einloom_options_destroy(Options*);
Status einloom_einsum(const char*, int, View* const*, const View*, const Options*);
Status einloom_plan_create(const char*, int, View* const*, const View*, const Options*, Plan**);
Status einloom_plan_output(const Plan*, einloom_shape*);
Status einloom_plan_run(const Plan*, int, View* const*, const View*, const Options*);
void einloom_plan_destroy(Plan*);
Status einloom_program_create(const char*, int, const Named*, int, const char* const*,
                              const Options*, Program**);
Status einloom_program_bind(const Program*, int, const Named*, Program**);
Status einloom_program_gradient(const Program*, const char*, int, const char* const*, Program**);
Status einloom_program_output(const Program*, const char*, einloom_shape*);
Status einloom_program_run(const Program*, int, const Named*, int, const Named*, const Options*);
void einloom_program_destroy(Program*);
}

namespace {

constexpr bool counts_from_zero(std::initializer_list<int> values) {
  int next = 0;
  return std::ranges::all_of(values, [&](int value) { return value == next++; });
}

static_assert(counts_from_zero({EINLOOM_OK, EINLOOM_ERROR_EQUATION, EINLOOM_ERROR_SHAPE,
                                EINLOOM_ERROR_DTYPE, EINLOOM_ERROR_OUTPUT, EINLOOM_ERROR_ARGUMENT,
                                EINLOOM_ERROR_LIMIT, EINLOOM_ERROR_MEMORY, EINLOOM_ERROR_OTHER}));
static_assert(counts_from_zero({EINLOOM_BOOL, EINLOOM_INT8, EINLOOM_INT16, EINLOOM_INT32,
                                EINLOOM_INT64, EINLOOM_UINT8, EINLOOM_UINT16, EINLOOM_UINT32,
                                EINLOOM_UINT64, EINLOOM_FLOAT16, EINLOOM_BFLOAT16, EINLOOM_FLOAT32,
                                EINLOOM_FLOAT64, EINLOOM_COMPLEX64, EINLOOM_COMPLEX128}));
static_assert(EINLOOM_ERROR_RANGE == 9 && sizeof(einloom_casting) == 4);
static_assert(EINLOOM_ERROR_INDEX == 10);
static_assert(counts_from_zero({EINLOOM_CASTING_SAFE, EINLOOM_CASTING_SAME_KIND,
                                EINLOOM_CASTING_UNSAFE}));
static_assert(sizeof(Status) == 4 && sizeof(einloom_dtype) == 4 && EINLOOM_MAX_RANK == 64);
static_assert(offsetof(Named, name) == 0 && offsetof(Named, view) == 8 && sizeof(Named) == 16);
static_assert(offsetof(einloom_shape, dtype) == 0 && offsetof(einloom_shape, rank) == 4 &&
              offsetof(einloom_shape, extents) == 8 && sizeof(einloom_shape) == 520);

template <auto... functions>
bool are_linked() {
  void (*const volatile addresses[])() = {reinterpret_cast<void (*)()>(functions)...};
  return std::ranges::none_of(addresses, [](auto address) { return address == nullptr; });
}

}  // namespace

int main() {
  if (!are_linked<einloom_options_set_casting>()) return 1;
  if (!are_linked<einloom_options_set_size>()) return 1;
  return !are_linked<einloom_message, einloom_version, einloom_release_memory, einloom_view_create,
                     einloom_view_set_data, einloom_view_conjugate, einloom_view_destroy,
                     einloom_options_create, einloom_options_set_scales,
                     einloom_options_set_threads, einloom_options_set_memory_limit,
                     einloom_options_destroy, einloom_einsum, einloom_plan_create,
                     einloom_plan_output, einloom_plan_run, einloom_plan_destroy,
                     einloom_program_create, einloom_program_bind, einloom_program_gradient,
                     einloom_program_output, einloom_program_run, einloom_program_destroy>();
}
