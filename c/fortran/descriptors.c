/* Turns Fortran's descriptors into views and options. Their layout is each compiler's own, so this
   is compiled with the program and is not in the library. */
#include <ISO_Fortran_binding.h>
#include <einloom.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { max_arrays = 9, no_dtype = -1 };

static einloom_dtype dtype_of(CFI_type_t type) {
  /* No switch: a compiler may give two of these one number. */
  if (type == CFI_type_double) return EINLOOM_FLOAT64;
  if (type == CFI_type_float) return EINLOOM_FLOAT32;
  if (type == CFI_type_double_Complex) return EINLOOM_COMPLEX128;
  if (type == CFI_type_float_Complex) return EINLOOM_COMPLEX64;
  if (type == CFI_type_int64_t) return EINLOOM_INT64;
  if (type == CFI_type_int32_t) return EINLOOM_INT32;
  if (type == CFI_type_int16_t) return EINLOOM_INT16;
  if (type == CFI_type_int8_t) return EINLOOM_INT8;
  return type == CFI_type_Bool ? EINLOOM_BOOL : no_dtype;
}

/* Sets `fault` where the library's own message does not tell. */
static einloom_status view_of(const CFI_cdesc_t* array, einloom_view** view, const char** fault) {
  const einloom_dtype dtype = dtype_of(array->type);
  if (dtype == no_dtype) {
    *fault = "is not integer, logical(c_bool), or real or complex of 4 or 8 bytes a part";
    return EINLOOM_ERROR_DTYPE;
  }
  /* An empty array constructor has no address either. */
  if (array->base_addr == NULL && !(array->rank == 1 && array->dim[0].extent == 0)) {
    *fault = "is not allocated";
    return EINLOOM_ERROR_ARGUMENT;
  }
  /* gfortran leaves an empty range's extent negative, and -1 also marks an assumed size. */
  if (array->rank > 0 && array->dim[array->rank - 1].extent == -1) {
    *fault = "has an assumed size, or a last range such as 4:2; give that range as 1:n or 1:0";
    return EINLOOM_ERROR_SHAPE;
  }
  const CFI_index_t element_bytes = (CFI_index_t)array->elem_len;
  int64_t extents[CFI_MAX_RANK];
  int64_t strides[CFI_MAX_RANK];
  for (int axis = 0; axis < array->rank; ++axis) {
    const CFI_dim_t dim = array->dim[axis];
    if (dim.extent > 1 && dim.sm % element_bytes != 0) {
      *fault = "has a stride that is no whole number of elements";
      return EINLOOM_ERROR_ARGUMENT;
    }
    extents[axis] = dim.extent > 0 ? dim.extent : 0;
    strides[axis] = dim.sm / element_bytes;
  }
  return einloom_view_create(array->base_addr, dtype, array->rank, extents, strides, view);
}

static einloom_dtype dtype_of_scalar(const CFI_cdesc_t* scalar) {
  return scalar->rank == 0 && scalar->base_addr != NULL ? dtype_of(scalar->type) : no_dtype;
}

static int read_integer(const CFI_cdesc_t* given, int64_t* integer) {
  const einloom_dtype dtype = dtype_of_scalar(given);
  if (dtype == EINLOOM_INT32) *integer = *(const int32_t*)given->base_addr;
  if (dtype == EINLOOM_INT64) *integer = *(const int64_t*)given->base_addr;
  return dtype == EINLOOM_INT32 || dtype == EINLOOM_INT64;
}

/* These three give what is wrong with an argument, or NULL. One that is absent changes nothing. */

static const char* read_number(const CFI_cdesc_t* given, double parts[2]) {
  const int64_t exact = (int64_t)1 << 53;
  int64_t integer = 0;
  if (given == NULL) return NULL;
  if (read_integer(given, &integer)) {
    parts[0] = (double)integer;
    return integer > exact || integer < -exact ? "is an integer past 2**53" : NULL;
  }
  const einloom_dtype dtype = dtype_of_scalar(given);
  if (dtype < EINLOOM_FLOAT32) return "must be integer, real or complex, of 4 or 8 bytes a part";
  const int is_single = dtype == EINLOOM_FLOAT32 || dtype == EINLOOM_COMPLEX64;
  for (int part = 0; part < (dtype >= EINLOOM_COMPLEX64 ? 2 : 1); ++part) {
    parts[part] = is_single ? ((const float*)given->base_addr)[part]
                            : ((const double*)given->base_addr)[part];
  }
  return NULL;
}

static const char* read_count(const CFI_cdesc_t* given, int64_t* count) {
  if (given == NULL || (read_integer(given, count) && *count >= 0)) return NULL;
  return "must be an integer of 4 or 8 bytes, and not negative";
}

static size_t trimmed_length(const CFI_cdesc_t* text) {
  size_t length = text->elem_len;
  while (length > 0 && ((const char*)text->base_addr)[length - 1] == ' ') --length;
  return length;
}

static const char* read_casting(const CFI_cdesc_t* given, einloom_casting* casting) {
  static const char* const names[] = {"safe", "same_kind", "unsafe"};
  if (given == NULL) return NULL;
  const int is_text = given->type == CFI_type_char && given->rank == 0 && given->base_addr != NULL;
  const size_t length = is_text ? trimmed_length(given) : 0;
  for (*casting = EINLOOM_CASTING_SAFE; *casting <= EINLOOM_CASTING_UNSAFE; ++*casting) {
    const char* const name = names[*casting];
    if (length == strlen(name) && memcmp(given->base_addr, name, length) == 0) return NULL;
  }
  return "must be 'safe', 'same_kind' or 'unsafe'";
}

/* The argument that is refused and why, where the library's own message does not tell. */
typedef struct Refusal {
  const char* name;
  const char* fault;
} Refusal;

static int refuses(Refusal* refusal, const char* name, const char* fault) {
  refusal->name = name;
  refusal->fault = fault;
  return fault != NULL;
}

static einloom_status options_of(const CFI_cdesc_t* alpha, const CFI_cdesc_t* beta,
                                 const CFI_cdesc_t* threads, const CFI_cdesc_t* memory_limit,
                                 const CFI_cdesc_t* casting, einloom_options** options,
                                 Refusal* refusal) {
  double scales[4] = {1, 0, 0, 0};
  int64_t most_threads = 0;
  int64_t most_bytes = -1;
  einloom_casting rule = EINLOOM_CASTING_SAFE;
  if (refuses(refusal, "alpha", read_number(alpha, scales)) ||
      refuses(refusal, "beta", read_number(beta, scales + 2)) ||
      refuses(refusal, "threads", read_count(threads, &most_threads)) ||
      refuses(refusal, "memory_limit", read_count(memory_limit, &most_bytes)) ||
      refuses(refusal, "casting", read_casting(casting, &rule)))
    return EINLOOM_ERROR_ARGUMENT;
  const einloom_status status = einloom_options_create(options);
  if (status != EINLOOM_OK) return status;
  einloom_options_set_scales(*options, scales[0], scales[1], scales[2], scales[3]);
  einloom_options_set_threads(*options, most_threads < INT_MAX ? (int)most_threads : INT_MAX);
  if (most_bytes >= 0) einloom_options_set_memory_limit(*options, (size_t)most_bytes);
  return einloom_options_set_casting(*options, rule);
}

static void report(einloom_status status, Refusal refusal, CFI_cdesc_t* message) {
  char own[160];
  const char* text = status == EINLOOM_OK ? "" : einloom_message();
  if (refusal.fault != NULL) {
    snprintf(own, sizeof own, "the argument %s %s", refusal.name, refusal.fault);
    text = own;
  }
  if (message->base_addr != NULL) CFI_deallocate(message);
  if (CFI_allocate(message, NULL, NULL, strlen(text)) == CFI_SUCCESS)
    memcpy(message->base_addr, text, message->elem_len);
}

int einloom_fortran_einsum(const CFI_cdesc_t* equation, const CFI_cdesc_t* out,
                           const CFI_cdesc_t* a, const CFI_cdesc_t* b, const CFI_cdesc_t* c,
                           const CFI_cdesc_t* d, const CFI_cdesc_t* e, const CFI_cdesc_t* f,
                           const CFI_cdesc_t* g, const CFI_cdesc_t* h, const CFI_cdesc_t* alpha,
                           const CFI_cdesc_t* beta, const CFI_cdesc_t* threads,
                           const CFI_cdesc_t* memory_limit, CFI_cdesc_t* message,
                           const CFI_cdesc_t* casting) {
  const CFI_cdesc_t* const arrays[max_arrays] = {out, a, b, c, d, e, f, g, h};
  static const char* const names[max_arrays] = {"out", "a", "b", "c", "d", "e", "f", "g", "h"};
  einloom_view* views[max_arrays] = {NULL};
  einloom_options* options = NULL;
  Refusal refusal = {NULL, NULL};
  int count = 0;

  einloom_status status =
      options_of(alpha, beta, threads, memory_limit, casting, &options, &refusal);
  for (int index = 0; index < max_arrays && status == EINLOOM_OK; ++index) {
    refusal.name = names[index];
    if (arrays[index] != NULL) status = view_of(arrays[index], &views[count++], &refusal.fault);
  }
  const size_t length = trimmed_length(equation);
  char* const text = calloc(length + 1, 1);
  if (text == NULL && refuses(&refusal, "equation", "cannot be copied: out of memory"))
    status = EINLOOM_ERROR_MEMORY;
  if (status == EINLOOM_OK) {
    if (length > 0) memcpy(text, equation->base_addr, length);
    status = einloom_einsum(text, count - 1, views + 1, views[0], options);
  }

  if (message != NULL) report(status, refusal, message);
  free(text);
  for (int index = 0; index < count; ++index) einloom_view_destroy(views[index]);
  einloom_options_destroy(options);
  return (int)status;
}
