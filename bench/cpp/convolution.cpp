// Two layers of a convolutional network in float32, channels last, on images that are padded:
//   out[n,x,y,k] = image[n, stride*x + r, stride*y + s, c] * w[r,s,c,k]
#include <cblas.h>

#include <einloom/einloom.hpp>
#include <einloom/views.hpp>

#include "race.hpp"

namespace {

using Array = race::Array<float>;

constexpr int batch = 4, filters = 64;

template <int Side, int Window, int Stride, int Channels>
struct Problem {
  static constexpr int side = Side, window = Window, stride = Stride, channels = Channels;
  static constexpr int padded = (side - 1) * stride + window, line = padded * channels;
  static constexpr int run = window * channels;  // The s and c of one r lie together.

  Array image = race::random<float>(batch * padded * line);
  Array w = race::random<float>(window * run * filters);

  /// Where the window of out[n,x,y] starts, for row = n * side + x.
  const float* corner(int row, int y) const {
    return &image[(row / side * padded + row % side * stride) * line + y * stride * channels];
  }
};
using Inner = Problem<56, 3, 1, 64>;
using Stem = Problem<112, 7, 2, 3>;

// Baselines: direct loops on a tile in registers, and windows copied a row at a time for a GEMM.

template <class P>
race::Result with_loops(const P& problem) {
  using race::Floats;
  constexpr int lanes = sizeof(Floats) / sizeof(float), pixels = race::vector_registers / 4;
  Array packed(problem.w.size()), out(batch * P::side * P::side * filters);
  for (int k = 0, n = 0; k < filters; k += 2 * lanes)
    for (int rsc = 0; rsc < P::window * P::run; ++rsc, n += 2 * lanes)
      std::copy_n(&problem.w[rsc * filters + k], 2 * lanes, &packed[n]);
  return race::measure(out, [&] {
#pragma omp parallel for
    for (int row = 0; row < batch * P::side; ++row)
      for (int k = 0; k < filters; k += 2 * lanes)
        for (int y = 0; y < P::side; y += pixels) {
          Floats sums[pixels][2] = {};
          const Floats* w = (const Floats*)&packed[k * P::window * P::run];
          for (int r = 0; r < P::window; ++r) {
            const float* in = problem.corner(row, y) + r * P::line;
#pragma GCC unroll 1
            for (int sc = 0; sc < P::run; ++sc, w += 2)
              for (int p = 0; p < pixels; ++p)
                for (int h = 0; h < 2; ++h)
                  sums[p][h] += in[p * P::stride * P::channels + sc] * w[h];
          }
          for (int p = 0; p < pixels; ++p)
            for (int h = 0; h < 2; ++h)
              *(Floats*)&out[(row * P::side + y + p) * filters + k + h * lanes] = sums[p][h];
        }
  });
}

template <class P>
race::Result with_gemm(const P& problem) {
  constexpr int depth = P::window * P::run;
  Array out(batch * P::side * P::side * filters);
  return race::measure(out, [&] {
#pragma omp parallel for
    for (int row = 0; row < batch * P::side; ++row) {
      thread_local Array windows(P::side * depth);
      for (int y = 0; y < P::side; ++y)
        for (int r = 0; r < P::window; ++r)
          std::copy_n(problem.corner(row, y) + r * P::line, P::run,
                      &windows[y * depth + r * P::run]);
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, P::side, filters, depth, 1,
                  windows.data(), depth, problem.w.data(), filters, 0,
                  &out[row * P::side * filters], filters);
    }
  });
}

// einloom: one program, with the weights bound.

template <class P>
race::Result with_einloom(const P& problem) {
  const einloom::View image =
      einloom::view(problem.image, {batch, P::padded, P::padded, P::channels});
  const einloom::View w = einloom::view(problem.w, {P::window, P::window, P::channels, filters});
  const char* text = P::stride == 1 ? "out[n,x,y,k] = image[n, x + r, y + s, c] * w[r,s,c,k]"
                                    : "out[n,x,y,k] = image[n, 2*x + r, 2*y + s, c] * w[r,s,c,k]";
  const einloom::Program layer =
      einloom::Program(text, {{"image", image.layout()}, {"w", w.layout()}}).bind({{"w", w}});
  Array out(batch * P::side * P::side * filters);
  const einloom::MutableView result(out.data(), {batch, P::side, P::side, filters});
  return race::measure(out, [&] { layer.run({{"image", image}}, {{"out", result}}); });
}

}  // namespace

int main(int argc, char** argv) {
  return race::run(argc, argv,
                   {{"3x3/loops", [] { return with_loops(Inner()); }},
                    {"3x3/gemm", [] { return with_gemm(Inner()); }},
                    {"3x3/einloom", [] { return with_einloom(Inner()); }},
                    {"7x7_stride2/loops", [] { return with_loops(Stem()); }},
                    {"7x7_stride2/gemm", [] { return with_gemm(Stem()); }},
                    {"7x7_stride2/einloom", [] { return with_einloom(Stem()); }}});
}
