// Views and options.

#include "handles.hpp"

using namespace einloom;
using namespace einloom::c;

namespace {

static_assert(static_cast<int>(DType::complex128) == EINLOOM_COMPLEX128);
static_assert(static_cast<int>(Casting::unsafe) == EINLOOM_CASTING_UNSAFE);

Scalar scalar(double real, double imaginary) {
  return imaginary == 0 ? Scalar(real) : Scalar(std::complex(real, imaginary));
}

}  // namespace

void einloom::c::describe(const Layout& layout, einloom_shape* shape) {
  *required(shape, "the place for the shape") = {
      static_cast<einloom_dtype>(layout.dtype()), static_cast<int>(layout.rank()), {}};
  std::ranges::copy(layout.shape(), shape->extents);
}

einloom_status einloom_view_create(const void* data, einloom_dtype dtype, int rank,
                                   const int64_t* extents, const int64_t* strides,
                                   einloom_view** view) {
  return created(view, [&] {
    if (dtype < EINLOOM_BOOL || dtype > EINLOOM_COMPLEX128)
      detail::fail(ErrorKind::dtype, "there is no dtype ", dtype);
    if (rank > EINLOOM_MAX_RANK)
      detail::fail(ErrorKind::limit, "a rank of ", rank, " is past ", EINLOOM_MAX_RANK);
    const auto type = static_cast<DType>(dtype);
    const Dims shape = list(extents, rank, "the list of extents");
    return einloom_view{const_cast<void*>(data),
                        strides == nullptr ? Layout(type, shape)
                                           : Layout(type, shape, std::span(strides, shape.size()))};
  });
}

einloom_status einloom_view_set_data(einloom_view* view, const void* data) {
  return guarded([&] { required(view, "the view")->data = const_cast<void*>(data); });
}

einloom_status einloom_view_conjugate(einloom_view* view) {
  return guarded([&] {
    Layout& layout = required(view, "the view")->layout;
    layout = layout.conj();
  });
}

void einloom_view_destroy(einloom_view* view) { delete view; }

einloom_status einloom_options_create(einloom_options** options) {
  return created(options, [] { return einloom_options{}; });
}

einloom_status einloom_options_set_scales(einloom_options* options, double alpha_real,
                                          double alpha_imaginary, double beta_real,
                                          double beta_imaginary) {
  return guarded([&] {
    RunOptions& run = required(options, "the options handle")->run;
    run.alpha = scalar(alpha_real, alpha_imaginary);
    run.beta = scalar(beta_real, beta_imaginary);
  });
}

einloom_status einloom_options_set_threads(einloom_options* options, int threads) {
  return guarded([&] { required(options, "the options handle")->run.threads = threads; });
}

einloom_status einloom_options_set_memory_limit(einloom_options* options, size_t bytes) {
  return guarded([&] { required(options, "the options handle")->memory_limit = bytes; });
}

einloom_status einloom_options_set_casting(einloom_options* options, einloom_casting casting) {
  return guarded([&] {
    if (casting < EINLOOM_CASTING_SAFE || casting > EINLOOM_CASTING_UNSAFE)
      detail::fail(ErrorKind::argument, "there is no casting ", casting);
    required(options, "the options handle")->casting = static_cast<Casting>(casting);
  });
}

einloom_status einloom_options_set_size(einloom_options* options, const char* label, int64_t size) {
  return guarded([&] {
    const std::string word = required(label, "the label");
    if (size < 0) detail::fail(ErrorKind::argument, "the size of '", word, "' is ", size);
    required(options, "the options handle")->sizes[word] = size;
  });
}

void einloom_options_destroy(einloom_options* options) { delete options; }
