/* Turns Fortran's descriptors into views and options. Their layout is each compiler's own, so this
   is compiled with the program and is not in the library. */
#include <ISO_Fortran_binding.h>
#include <einloom.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { max_arrays = 12, no_dtype = -1 };

static const char* const array_names[] = {"out", "a", "b", "c", "d", "e", "f",
                                          "g",   "h", "i", "j", "k", "l"};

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

static int is_text(const CFI_cdesc_t* given) {
  return given->type == CFI_type_char && given->rank == 0 && given->base_addr != NULL;
}

static const char* read_casting(const CFI_cdesc_t* given, einloom_casting* casting) {
  static const char* const names[] = {"safe", "same_kind", "unsafe"};
  if (given == NULL) return NULL;
  const size_t length = is_text(given) ? trimmed_length(given) : 0;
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

/* Gives a string for the caller to free, without the blanks that pad the text. */
static einloom_status copy_text(const CFI_cdesc_t* given, const char* name, char** text,
                                Refusal* refusal) {
  const size_t length = trimmed_length(given);
  *text = calloc(length + 1, 1);
  if (*text == NULL && refuses(refusal, name, "cannot be copied: out of memory"))
    return EINLOOM_ERROR_MEMORY;
  if (length > 0) memcpy(*text, given->base_addr, length);
  return EINLOOM_OK;
}

/* Of the arrays that are present. */
typedef struct Views {
  einloom_view* all[max_arrays];
  int count;
} Views;

static einloom_status views_of(const CFI_cdesc_t* const arrays[max_arrays],
                               const char* const* names, Views* views, Refusal* refusal) {
  einloom_status status = EINLOOM_OK;
  for (int index = 0; index < max_arrays && status == EINLOOM_OK; ++index) {
    refusal->name = names[index];
    if (arrays[index] != NULL)
      status = view_of(arrays[index], &views->all[views->count++], &refusal->fault);
  }
  return status;
}

static void destroy_views(const Views* views) {
  for (int index = 0; index < views->count; ++index) einloom_view_destroy(views->all[index]);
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
  Views views = {{NULL}, 0};
  einloom_options* options = NULL;
  Refusal refusal = {NULL, NULL};
  char* text = NULL;

  einloom_status status =
      options_of(alpha, beta, threads, memory_limit, casting, &options, &refusal);
  if (status == EINLOOM_OK) status = views_of(arrays, array_names, &views, &refusal);
  if (status == EINLOOM_OK) status = copy_text(equation, "equation", &text, &refusal);
  if (status == EINLOOM_OK)
    status = einloom_einsum(text, views.count - 1, views.all + 1, views.all[0], options);

  if (message != NULL) report(status, refusal, message);
  free(text);
  destroy_views(&views);
  einloom_options_destroy(options);
  return (int)status;
}

/* Cuts the next word out of a list that has commas or blanks. NULL at its end. */
static const char* next_word(char** rest) {
  char* const word = *rest + strspn(*rest, ", ");
  *rest = word + strcspn(word, ", ");
  if (**rest != '\0') *(*rest)++ = '\0';
  return *word != '\0' ? word : NULL;
}

static einloom_status set_sizes(const CFI_cdesc_t* labels, const CFI_cdesc_t* sizes,
                                einloom_options* options, Refusal* refusal) {
  static const char* const mismatch = "must be a text with one word for each element of sizes";
  if (labels == NULL && sizes == NULL) return EINLOOM_OK;
  if ((labels == NULL || sizes == NULL || !is_text(labels)) && refuses(refusal, "labels", mismatch))
    return EINLOOM_ERROR_ARGUMENT;
  char* words = NULL;
  einloom_status status = copy_text(labels, "labels", &words, refusal);
  char* rest = words;
  for (CFI_index_t place = 0; status == EINLOOM_OK; ++place) {
    const char* const label = next_word(&rest);
    if ((label != NULL) != (place < sizes->dim[0].extent) && refuses(refusal, "labels", mismatch))
      status = EINLOOM_ERROR_ARGUMENT;
    if (label == NULL || status != EINLOOM_OK) break;
    const char* const size = (const char*)sizes->base_addr + place * sizes->dim[0].sm;
    status = einloom_options_set_size(options, label, *(const int*)size);
  }
  free(words);
  return status;
}

/* A program's inputs, or its outputs, and which of a call's arrays each is. */
typedef struct Side {
  const char* names[max_arrays];
  int arrays[max_arrays];
  int count;
} Side;

typedef struct Prepared {
  einloom_program* program;
  char* words; /* Holds the names. */
  Side inputs;
  Side outputs;
  int array_count;
} Prepared;

/* A name that is no input gets the next array. Gives what is wrong, or NULL. */
static const char* read_side(char* words, Prepared* prepared, Side* side) {
  for (const char* name = next_word(&words); name != NULL; name = next_word(&words)) {
    if (side->count == max_arrays) return "has more than 12 names";
    for (int earlier = 0; earlier < side->count; ++earlier) {
      if (strcmp(side->names[earlier], name) == 0) return "has a name twice on one side";
    }
    const Side* const inputs = &prepared->inputs;
    int input = 0;
    while (input < inputs->count && strcmp(inputs->names[input], name) != 0) ++input;
    side->arrays[side->count] = input < inputs->count ? input : prepared->array_count++;
    side->names[side->count++] = name;
  }
  return NULL;
}

static const char* read_names(Prepared* prepared, int array_count) {
  static const char* const form = "must have inputs, an arrow and outputs, as 'y, row, x -> y' has";
  char* const arrow = strstr(prepared->words, "->");
  if (arrow == NULL) return form;
  *arrow = '\0';
  const char* fault = read_side(prepared->words, prepared, &prepared->inputs);
  if (fault == NULL) fault = read_side(arrow + 2, prepared, &prepared->outputs);
  if (fault != NULL) return fault;
  if (prepared->outputs.count == 0) return form;
  return prepared->array_count == array_count ? NULL : "must have one name for each array";
}

static void name_views(const Side* side, const Views* views, einloom_named named[max_arrays]) {
  for (int index = 0; index < side->count; ++index)
    named[index] = (einloom_named){side->names[index], views->all[side->arrays[index]]};
}

static einloom_status prepare(Prepared* prepared, const CFI_cdesc_t* text, const CFI_cdesc_t* names,
                              const Views* views, const einloom_options* options,
                              Refusal* refusal) {
  einloom_status status = copy_text(names, "names", &prepared->words, refusal);
  if (status != EINLOOM_OK) return status;
  if (refuses(refusal, "names", read_names(prepared, views->count))) return EINLOOM_ERROR_ARGUMENT;
  einloom_named inputs[max_arrays];
  name_views(&prepared->inputs, views, inputs);
  char* statements = NULL;
  status = copy_text(text, "text", &statements, refusal);
  if (status == EINLOOM_OK) {
    status =
        einloom_program_create(statements, prepared->inputs.count, inputs, prepared->outputs.count,
                               prepared->outputs.names, options, &prepared->program);
  }
  free(statements);
  return status;
}

/* Fortran's `einloom_program`. */
typedef struct Handle {
  Prepared* prepared;
} Handle;

void einloom_fortran_free(Handle* program) {
  if (program->prepared == NULL) return;
  einloom_program_destroy(program->prepared->program);
  free(program->prepared->words);
  free(program->prepared);
  program->prepared = NULL;
}

int einloom_fortran_prepare(Handle* program, const CFI_cdesc_t* text, const CFI_cdesc_t* names,
                            const CFI_cdesc_t* a, const CFI_cdesc_t* b, const CFI_cdesc_t* c,
                            const CFI_cdesc_t* d, const CFI_cdesc_t* e, const CFI_cdesc_t* f,
                            const CFI_cdesc_t* g, const CFI_cdesc_t* h, const CFI_cdesc_t* i,
                            const CFI_cdesc_t* j, const CFI_cdesc_t* k, const CFI_cdesc_t* l,
                            const CFI_cdesc_t* labels, const CFI_cdesc_t* sizes,
                            const CFI_cdesc_t* memory_limit, CFI_cdesc_t* message,
                            const CFI_cdesc_t* casting) {
  const CFI_cdesc_t* const arrays[max_arrays] = {a, b, c, d, e, f, g, h, i, j, k, l};
  Views views = {{NULL}, 0};
  einloom_options* options = NULL;
  Refusal refusal = {NULL, NULL};

  einloom_fortran_free(program);
  program->prepared = calloc(1, sizeof *program->prepared);
  einloom_status status = EINLOOM_OK;
  if (program->prepared == NULL && refuses(&refusal, "program", "cannot be made: out of memory"))
    status = EINLOOM_ERROR_MEMORY;
  if (status == EINLOOM_OK)
    status = options_of(NULL, NULL, NULL, memory_limit, casting, &options, &refusal);
  if (status == EINLOOM_OK) status = set_sizes(labels, sizes, options, &refusal);
  if (status == EINLOOM_OK) status = views_of(arrays, array_names + 1, &views, &refusal);
  if (status == EINLOOM_OK)
    status = prepare(program->prepared, text, names, &views, options, &refusal);

  if (message != NULL) report(status, refusal, message);
  if (status != EINLOOM_OK) einloom_fortran_free(program);
  destroy_views(&views);
  einloom_options_destroy(options);
  return (int)status;
}

static const char* fault_of(const Prepared* prepared, const Views* views) {
  if (prepared == NULL) return "is not prepared";
  return prepared->array_count == views->count ? NULL : "is for another number of arrays";
}

int einloom_fortran_run(const Handle* program, const CFI_cdesc_t* a, const CFI_cdesc_t* b,
                        const CFI_cdesc_t* c, const CFI_cdesc_t* d, const CFI_cdesc_t* e,
                        const CFI_cdesc_t* f, const CFI_cdesc_t* g, const CFI_cdesc_t* h,
                        const CFI_cdesc_t* i, const CFI_cdesc_t* j, const CFI_cdesc_t* k,
                        const CFI_cdesc_t* l, const CFI_cdesc_t* threads, CFI_cdesc_t* message) {
  const CFI_cdesc_t* const arrays[max_arrays] = {a, b, c, d, e, f, g, h, i, j, k, l};
  const Prepared* const prepared = program->prepared;
  Views views = {{NULL}, 0};
  einloom_options* options = NULL;
  Refusal refusal = {NULL, NULL};

  einloom_status status = options_of(NULL, NULL, threads, NULL, NULL, &options, &refusal);
  if (status == EINLOOM_OK) status = views_of(arrays, array_names + 1, &views, &refusal);
  if (status == EINLOOM_OK && refuses(&refusal, "program", fault_of(prepared, &views)))
    status = EINLOOM_ERROR_ARGUMENT;
  if (status == EINLOOM_OK) {
    einloom_named inputs[max_arrays];
    einloom_named outputs[max_arrays];
    name_views(&prepared->inputs, &views, inputs);
    name_views(&prepared->outputs, &views, outputs);
    status = einloom_program_run(prepared->program, prepared->inputs.count, inputs,
                                 prepared->outputs.count, outputs, options);
  }

  if (message != NULL) report(status, refusal, message);
  destroy_views(&views);
  einloom_options_destroy(options);
  return (int)status;
}
