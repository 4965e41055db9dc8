/* einloom for C99, and for any language that calls C. docs/c.md is the manual. */
#ifndef EINLOOM_H
#define EINLOOM_H

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EINLOOM_MAX_RANK 64

typedef enum einloom_status {
  EINLOOM_OK = 0,
  EINLOOM_ERROR_EQUATION = 1, /* The equation or program is malformed. */
  EINLOOM_ERROR_SHAPE = 2,    /* The operands do not fit the equation, each other or the plan. */
  EINLOOM_ERROR_DTYPE = 3,    /* A wrong element type, or a value that one cannot hold. */
  EINLOOM_ERROR_OUTPUT = 4,   /* The output has the wrong shape or layout, or overlaps itself. */
  EINLOOM_ERROR_ARGUMENT = 5, /* A bad option, pointer or environment variable. */
  EINLOOM_ERROR_LIMIT = 6,    /* A rank, count or size past what einloom supports. */
  EINLOOM_ERROR_MEMORY = 7,   /* Memory cannot be allocated, or the memory limit cannot be met. */
  EINLOOM_ERROR_OTHER = 8,    /* Such as a thread that the system would not start. */
  EINLOOM_ERROR_RANGE = 9,    /* An overflow on the way to a result in range could not be undone. */
  EINLOOM_ERROR_INDEX = 10    /* An index array holds a place that its tensor does not have. */
} einloom_status;

typedef int32_t einloom_dtype;
enum {
  EINLOOM_BOOL = 0,
  EINLOOM_INT8 = 1,
  EINLOOM_INT16 = 2,
  EINLOOM_INT32 = 3,
  EINLOOM_INT64 = 4,
  EINLOOM_UINT8 = 5,
  EINLOOM_UINT16 = 6,
  EINLOOM_UINT32 = 7,
  EINLOOM_UINT64 = 8,
  EINLOOM_FLOAT16 = 9,
  EINLOOM_BFLOAT16 = 10,
  EINLOOM_FLOAT32 = 11,
  EINLOOM_FLOAT64 = 12,
  EINLOOM_COMPLEX64 = 13, /* Two floats. */
  EINLOOM_COMPLEX128 = 14
};

/* Which stores into an output may lose the value. Rounding, as from double to float, always may. */
typedef int32_t einloom_casting;
enum {
  EINLOOM_CASTING_SAFE = 0, /* None. */
  EINLOOM_CASTING_SAME_KIND =
      1,                     /* Integers into narrower ones, but no signed into unsigned ones. */
  EINLOOM_CASTING_UNSAFE = 2 /* Any. */
};

/* A handle borrows no other handle and no string. Threads may share one that none of them changes.
   A function that makes a handle gives NULL if it fails, and destroying NULL does nothing. */
typedef struct einloom_view einloom_view;
typedef struct einloom_options einloom_options;
typedef struct einloom_plan einloom_plan;
typedef struct einloom_program einloom_program;

/* One of a program's tensors. */
typedef struct einloom_named {
  const char* name;
  const einloom_view* view;
} einloom_named;

/* What to allocate for a result. */
typedef struct einloom_shape {
  einloom_dtype dtype;
  int rank;
  int64_t extents[EINLOOM_MAX_RANK];
} einloom_shape;

/* Why this thread's last failed call failed, in UTF-8. It holds until the next one fails. */
const char* einloom_message(void);

/* Such as "0.2.0". */
const char* einloom_version(void);

/* Frees what einloom keeps between calls: buffers and cached plans. */
void einloom_release_memory(void);

/* Borrows a tensor. `data` points at the element whose indices are all 0, and is written only if
   the view is given as an output. It may be NULL while the view only serves to plan. Strides count
   elements, and may be negative or zero; NULL means row-major. */
einloom_status einloom_view_create(const void* data, einloom_dtype dtype, int rank,
                                   const int64_t* extents, const int64_t* strides,
                                   einloom_view** view);
einloom_status einloom_view_set_data(einloom_view* view, const void* data);
/* Makes the view stand for its complex conjugate, with no copy. */
einloom_status einloom_view_conjugate(einloom_view* view);
void einloom_view_destroy(einloom_view* view);

/* Wherever options are taken, NULL gives the defaults. */
einloom_status einloom_options_create(einloom_options** options);
/* For a run of an einsum: out = alpha * einsum + beta * out. With beta 0, `out` is not read.
   The dtype must hold them: not 0.5 for integers, nor 1e50 for floats. */
einloom_status einloom_options_set_scales(einloom_options* options, double alpha_real,
                                          double alpha_imaginary, double beta_real,
                                          double beta_imaginary);
/* For a run: the most threads. 0 means EINLOOM_THREADS, or else what the process may use. */
einloom_status einloom_options_set_threads(einloom_options* options, int threads);
/* For planning: the most bytes for temporaries and buffers. */
einloom_status einloom_options_set_memory_limit(einloom_options* options, size_t bytes);
/* For planning. The default is EINLOOM_CASTING_SAFE. */
einloom_status einloom_options_set_casting(einloom_options* options, einloom_casting casting);
/* For planning a program: the size of a label, for where no axis gives it one. The options keep a
   copy of the label, and each program that they plan must have it. */
einloom_status einloom_options_set_size(einloom_options* options, const char* label, int64_t size);
void einloom_options_destroy(einloom_options* options);

/* Evaluates an einsum into `out`, which may overlap the operands. Plans are cached. */
einloom_status einloom_einsum(const char* equation, int count, einloom_view* const* operands,
                              const einloom_view* out, const einloom_options* options);

/* Plans for the layouts of these views. If `out` is NULL the result is row-major. */
einloom_status einloom_plan_create(const char* equation, int count, einloom_view* const* operands,
                                   const einloom_view* out, const einloom_options* options,
                                   einloom_plan** plan);
einloom_status einloom_plan_output(const einloom_plan* plan, einloom_shape* shape);
/* The views must have the planned layouts. */
einloom_status einloom_plan_run(const einloom_plan* plan, int count, einloom_view* const* operands,
                                const einloom_view* out, const einloom_options* options);
void einloom_plan_destroy(einloom_plan* plan);

/* Plans statements such as "r[i,a] = 2 * t[k,c] * g[k,c,i,a]" as one, for the inputs' layouts. With
   no `outputs`, they are the names whose last value is never read. */
einloom_status einloom_program_create(const char* text, int input_count,
                                      const einloom_named* inputs, int output_count,
                                      const char* const* outputs, const einloom_options* options,
                                      einloom_program** program);
/* A new program in which these inputs are constants. It copies them. */
einloom_status einloom_program_bind(const einloom_program* program, int count,
                                    const einloom_named* constants, einloom_program** bound);
/* A new program with an output "d_NAME" for each input in `wrt`. Unless `output` is a scalar, it
   has one more input, "d_OUTPUT", which is row-major. */
einloom_status einloom_program_gradient(const einloom_program* program, const char* output,
                                        int count, const char* const* wrt,
                                        einloom_program** gradient);
einloom_status einloom_program_output(const einloom_program* program, const char* name,
                                      einloom_shape* shape);
/* The inputs must have the planned layouts. Outputs may have any strides. */
einloom_status einloom_program_run(const einloom_program* program, int input_count,
                                   const einloom_named* inputs, int output_count,
                                   const einloom_named* outputs, const einloom_options* options);
void einloom_program_destroy(einloom_program* program);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#endif
