#include <einloom.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, int line) {
  if (holds) return;
  fprintf(stderr, "line %d fails; the last message is '%s'\n", line, einloom_message());
  ++failures;
}

#define CHECK(condition) check(condition, __LINE__)
#define WORKS(call) CHECK((call) == EINLOOM_OK)
#define REFUSED(call, status, words) \
  CHECK((call) == EINLOOM_ERROR_##status && strstr(einloom_message(), words) != NULL)

static einloom_view* view(const void* data, einloom_dtype dtype, int rank, int64_t rows,
                          int64_t columns) {
  const int64_t extents[] = {rows, columns};
  einloom_view* made = NULL;
  WORKS(einloom_view_create(data, dtype, rank, extents, NULL, &made));
  return made;
}

static void destroy(einloom_view** views, int count) {
  for (int index = 0; index < count; ++index) einloom_view_destroy(views[index]);
}

static void strides_and_scales(void) {
  const int32_t a[] = {1, 2, 3, 4, 5, 6};
  int32_t sums[] = {100, 200};
  const int64_t extents[] = {2, 3};
  const int64_t upside_down[] = {-3, 1};
  einloom_view* views[] = {NULL, view(sums, EINLOOM_INT32, 1, 2, 0)};
  einloom_options* options = NULL;
  WORKS(einloom_view_create(a + 3, EINLOOM_INT32, 2, extents, upside_down, &views[0]));
  WORKS(einloom_options_create(&options));
  WORKS(einloom_options_set_scales(options, 2, 0, -1, 0));
  WORKS(einloom_einsum("ij->i", 1, views, views[1], options));
  CHECK(sums[0] == -70 && sums[1] == -188);

  WORKS(einloom_options_set_threads(options, -1));
  REFUSED(einloom_einsum("ij->i", 1, views, views[1], options), ARGUMENT, "threads");
  WORKS(einloom_options_set_threads(options, 1));
  WORKS(einloom_options_set_scales(options, 0.5, 0, 0, 0));
  REFUSED(einloom_einsum("ij->i", 1, views, views[1], options), DTYPE, "alpha");
  CHECK(sums[0] == -70 && sums[1] == -188);
  einloom_options_destroy(options);
  destroy(views, 2);
}

static void casting(void) {
  const int64_t a[] = {100, 200};
  int8_t sum = 7;
  einloom_view* views[] = {view(a, EINLOOM_INT64, 1, 2, 0), view(&sum, EINLOOM_INT8, 0, 0, 0)};
  const einloom_named input = {"a", views[0]};
  const einloom_named output = {"s", views[1]};
  einloom_options* options = NULL;
  einloom_plan* plan = NULL;
  einloom_program* program = NULL;
  REFUSED(einloom_einsum("i->", 1, views, views[1], NULL), DTYPE, "same_kind");
  REFUSED(einloom_plan_create("i->", 1, views, views[1], NULL, &plan), DTYPE, "int8");
  WORKS(einloom_program_create("s[] = a[i]", 1, &input, 0, NULL, NULL, &program));
  REFUSED(einloom_program_run(program, 1, &input, 1, &output, NULL), DTYPE, "'s'");
  CHECK(sum == 7);
  einloom_program_destroy(program);

  WORKS(einloom_options_create(&options));
  REFUSED(einloom_options_set_casting(options, 3), ARGUMENT, "casting");
  WORKS(einloom_options_set_casting(options, EINLOOM_CASTING_SAME_KIND));
  WORKS(einloom_einsum("i->", 1, views, views[1], options));
  CHECK(sum == 44);
  WORKS(einloom_program_create("s[] = -a[i]", 1, &input, 0, NULL, options, &program));
  WORKS(einloom_program_run(program, 1, &input, 1, &output, NULL));
  CHECK(sum == -44);
  WORKS(einloom_plan_create("i->", 1, views, views[1], options, &plan));
  WORKS(einloom_plan_run(plan, 1, views, views[1], NULL));
  CHECK(sum == 44);
  einloom_plan_destroy(plan);
  einloom_program_destroy(program);
  einloom_options_destroy(options);
  destroy(views, 2);
}

static void conjugates(void) {
  const double z[] = {1, 2, 3, 4};
  double norm[] = {0, 0};
  einloom_view* views[] = {view(z, EINLOOM_COMPLEX128, 1, 2, 0),
                           view(z, EINLOOM_COMPLEX128, 1, 2, 0),
                           view(norm, EINLOOM_COMPLEX128, 0, 0, 0)};
  einloom_options* options = NULL;
  WORKS(einloom_view_conjugate(views[0]));
  WORKS(einloom_options_create(&options));
  WORKS(einloom_options_set_scales(options, 0, 1, 0, 0));
  WORKS(einloom_einsum("i,i", 2, views, views[2], options));
  CHECK(norm[0] == 0 && norm[1] == 30);
  einloom_options_destroy(options);
  destroy(views, 3);
}

static void plans(void) {
  const float a[] = {1, 2, 3, 4, 5, 6};
  float c[6] = {0};
  einloom_view* views[] = {view(NULL, EINLOOM_FLOAT32, 2, 2, 3), view(c, EINLOOM_FLOAT32, 2, 3, 2)};
  einloom_plan* plan = NULL;
  einloom_shape shape;
  WORKS(einloom_plan_create("ij->ji", 1, views, NULL, NULL, &plan));
  WORKS(einloom_plan_output(plan, &shape));
  CHECK(shape.dtype == EINLOOM_FLOAT32 && shape.rank == 2 && shape.extents[0] == 3);
  REFUSED(einloom_plan_run(plan, 1, views, views[1], NULL), ARGUMENT, "null");
  WORKS(einloom_view_set_data(views[0], a));
  WORKS(einloom_plan_run(plan, 1, views, views[1], NULL));
  CHECK(c[1] == 4 && c[4] == 3);
  REFUSED(einloom_plan_run(plan, 1, views, views[0], NULL), OUTPUT, "");
  einloom_plan_destroy(plan);
  destroy(views, 2);
}

static void memory_limit(void) {
  einloom_view* matrix = view(NULL, EINLOOM_FLOAT64, 2, 500, 500);
  einloom_view* const chain[] = {matrix, matrix, matrix};
  einloom_options* options = NULL;
  einloom_plan* plan = NULL;
  WORKS(einloom_options_create(&options));
  WORKS(einloom_options_set_memory_limit(options, 1));
  REFUSED(einloom_plan_create("ij,jk,kl", 3, chain, NULL, options, &plan), MEMORY, "limit");
  einloom_options_destroy(options);
  einloom_view_destroy(matrix);
}

static void programs(void) {
  double w[] = {1, 2, 3, 4};
  const double x[] = {1, 10};
  double y[2] = {0};
  double e = 0;
  einloom_view* views[] = {view(w, EINLOOM_FLOAT64, 2, 2, 2), view(x, EINLOOM_FLOAT64, 1, 2, 0),
                           view(y, EINLOOM_FLOAT64, 1, 2, 0), view(&e, EINLOOM_FLOAT64, 0, 0, 0)};
  const einloom_named inputs[] = {{"w", views[0]}, {"x", views[1]}, {"x", views[1]}};
  const einloom_named outputs[] = {{"y", views[2]}, {"e", views[3]}};
  const einloom_named slope = {"d_x", views[2]};
  const char* const names[] = {"y", "e", "x"};
  einloom_program* program = NULL;
  einloom_program* bound = NULL;
  einloom_program* gradient = NULL;
  einloom_shape shape;
  WORKS(einloom_program_create("y[i] = w[i,j] * x[j]; e[] = y[i] * x[i]", 2, inputs, 2, names, NULL,
                               &program));
  WORKS(einloom_program_output(program, "y", &shape));
  CHECK(shape.rank == 1 && shape.extents[0] == 2);
  REFUSED(einloom_program_output(program, "z", &shape), ARGUMENT, "'z'");
  REFUSED(einloom_program_run(program, 3, inputs, 2, outputs, NULL), ARGUMENT, "twice");

  WORKS(einloom_program_gradient(program, "e", 1, names + 2, &gradient));
  WORKS(einloom_program_run(gradient, 2, inputs, 1, &slope, NULL));
  CHECK(y[0] == 52 && y[1] == 85);

  WORKS(einloom_program_bind(program, 1, inputs, &bound));
  einloom_program_destroy(program);
  w[0] = -1;
  WORKS(einloom_program_run(bound, 1, inputs + 1, 2, outputs, NULL));
  CHECK(y[0] == 21 && y[1] == 43 && e == 451);
  einloom_program_destroy(bound);
  einloom_program_destroy(gradient);
  destroy(views, 4);
}

static void formulas(void) {
  const float x[] = {3, -1, 4, 0, 5, 2};
  unsigned char positive[6] = {0};
  int64_t place[2] = {0};
  float top = 0;
  float slopes[6] = {0};
  einloom_view* views[] = {view(x, EINLOOM_FLOAT32, 2, 2, 3), view(positive, EINLOOM_BOOL, 2, 2, 3),
                           view(place, EINLOOM_INT64, 1, 2, 0),
                           view(&top, EINLOOM_FLOAT32, 0, 0, 0),
                           view(slopes, EINLOOM_FLOAT32, 2, 2, 3)};
  const einloom_named input = {"x", views[0]};
  const einloom_named outputs[] = {{"positive", views[1]}, {"place", views[2]}, {"top", views[3]}};
  const einloom_named slope = {"d_x", views[4]};
  const char* const wrt = "x";
  einloom_program* program = NULL;
  einloom_program* gradient = NULL;
  einloom_shape shape;
  WORKS(
      einloom_program_create("positive[i,j] = x[i,j] > 0; place[i] = argmax[j](x[i,j])\n"
                             "top[] = max[i,j](x[i,j]**2) / 2",
                             1, &input, 0, NULL, NULL, &program));
  WORKS(einloom_program_output(program, "positive", &shape));
  CHECK(shape.dtype == EINLOOM_BOOL && shape.rank == 2);
  WORKS(einloom_program_output(program, "place", &shape));
  CHECK(shape.dtype == EINLOOM_INT64 && shape.rank == 1);
  WORKS(einloom_program_run(program, 1, &input, 3, outputs, NULL));
  CHECK(memcmp(positive, "\1\0\1\0\1\1", sizeof positive) == 0);
  CHECK(place[0] == 2 && place[1] == 1 && top == 12.5);

  REFUSED(einloom_program_gradient(program, "place", 1, &wrt, &gradient), DTYPE, "no gradient");
  WORKS(einloom_program_gradient(program, "top", 1, &wrt, &gradient));
  WORKS(einloom_program_run(gradient, 1, &input, 1, &slope, NULL));
  CHECK(slopes[2] == 0 && slopes[4] == 5);
  einloom_program_destroy(gradient);
  einloom_program_destroy(program);
  REFUSED(einloom_program_create("y[i] = exp(x[i,j])", 1, &input, 0, NULL, NULL, &program),
          EQUATION, "sum[j](exp(x[i,j]))");
  destroy(views, 5);
}

static void subscripts(void) {
  const float x[] = {3, 1, 4, 1, 5, 9};
  int32_t at[] = {2, 0, 2};
  float y[4] = {0};
  char label[] = "r";
  const char* const text = "y[i] = 0; y[at[n]] += max[r](x[2*n + r])";
  einloom_view* views[] = {view(x, EINLOOM_FLOAT32, 1, 6, 0), view(at, EINLOOM_INT32, 1, 3, 0),
                           view(y, EINLOOM_FLOAT32, 1, 4, 0)};
  const einloom_named inputs[] = {{"x", views[0]}, {"at", views[1]}};
  const einloom_named output = {"y", views[2]};
  einloom_options* options = NULL;
  einloom_program* program = NULL;
  einloom_shape shape;
  WORKS(einloom_options_create(&options));
  REFUSED(einloom_options_set_size(options, "r", -1), ARGUMENT, "-1");
  REFUSED(einloom_options_set_size(options, NULL, 1), ARGUMENT, "label");
  REFUSED(einloom_options_set_size(NULL, "r", 1), ARGUMENT, "options");
  WORKS(einloom_options_set_size(options, label, 1));
  WORKS(einloom_options_set_size(options, label, 2));
  label[0] = 'i';
  WORKS(einloom_options_set_size(options, label, 4));
  WORKS(einloom_program_create(text, 2, inputs, 0, NULL, options, &program));
  WORKS(einloom_program_output(program, "y", &shape));
  CHECK(shape.dtype == EINLOOM_FLOAT32 && shape.extents[0] == 4);
  WORKS(einloom_program_run(program, 2, inputs, 1, &output, options));
  at[2] = 4;
  REFUSED(einloom_program_run(program, 2, inputs, 1, &output, NULL), INDEX, "at[2] is 4");
  CHECK(y[0] == 4 && y[1] == 0 && y[2] == 12 && y[3] == 0);
  einloom_program_destroy(program);

  WORKS(einloom_options_set_size(options, "q", 2));
  REFUSED(einloom_program_create(text, 2, inputs, 0, NULL, options, &program), ARGUMENT, "'q'");
  einloom_options_destroy(options);
  destroy(views, 3);
}

static void bad_input(void) {
  const double a[6] = {0};
  const int64_t negative[] = {-2};
  einloom_view* views[] = {view(a, EINLOOM_FLOAT64, 2, 2, 3), NULL};
  einloom_view* made = views[0];
  einloom_program* program = NULL;
  REFUSED(einloom_view_create(a, 15, 0, NULL, NULL, &made), DTYPE, "15");
  CHECK(made == NULL);
  REFUSED(einloom_view_create(a, EINLOOM_BOOL, 65, negative, NULL, &made), LIMIT, "65");
  REFUSED(einloom_view_create(a, EINLOOM_BOOL, -1, negative, NULL, &made), ARGUMENT, "-1");
  REFUSED(einloom_view_create(a, EINLOOM_BOOL, 1, negative, NULL, &made), SHAPE, "-2");
  REFUSED(einloom_view_create(a, EINLOOM_BOOL, 1, NULL, NULL, &made), ARGUMENT, "extents");
  REFUSED(einloom_view_create(a, EINLOOM_BOOL, 0, NULL, NULL, NULL), ARGUMENT, "handle");
  REFUSED(einloom_einsum(NULL, 1, views, views[0], NULL), ARGUMENT, "equation");
  REFUSED(einloom_einsum("ij,jk", 2, views, views[0], NULL), ARGUMENT, "operand");
  REFUSED(einloom_einsum("ij", 1, views, NULL, NULL), ARGUMENT, "output");
  REFUSED(einloom_einsum("ij->k", 1, views, views[0], NULL), EQUATION, "'k'");
  REFUSED(einloom_einsum("ii", 1, views, views[0], NULL), SHAPE, "'i'");
  REFUSED(einloom_plan_run(NULL, 1, views, views[0], NULL), ARGUMENT, "plan");
  REFUSED(einloom_program_create("y[i] =", 0, NULL, 0, NULL, NULL, &program), EQUATION, "line 1");
  destroy(views, 2);
}

int main(void) {
  CHECK(einloom_message()[0] == '\0' && strchr(einloom_version(), '.') != NULL);
  strides_and_scales();
  casting();
  conjugates();
  einloom_release_memory();
  plans();
  memory_limit();
  programs();
  formulas();
  subscripts();
  bad_input();
  return failures != 0;
}
