// What each kernel's C++ loop may use.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <omp.h>
using std::min, std::max;
using float32_t = float;
using float64_t = double;
#define len(a) long(sizeof(a) / sizeof(a[0]))
#define FOR(i, n) for (long i = 0; i < (n); ++i)
#define PARALLEL _Pragma("omp parallel for")
#define SIMD _Pragma("omp simd")
#define UNROLL _Pragma("GCC unroll 64")

template <class Row> void prefetch(const Row& row) {
  for (unsigned byte = 0; byte < sizeof row; byte += 64)
    __builtin_prefetch((const char*)&row + byte);
}

#if defined(__AVX512F__)
constexpr long vector_bytes = 64, tile_vectors = 4;
#elif defined(__AVX__)
constexpr long vector_bytes = 32, tile_vectors = 2;
#else
constexpr long vector_bytes = 16, tile_vectors = 2;
#endif

// c = a b for row-major matrices, on one thread, in tiles that stay in registers.
template <long M, long N, long K, class T> void gemm(const T* a, const T* b, T* c) {
  typedef T Vector __attribute__((vector_size(vector_bytes), aligned(4), may_alias));
  constexpr long L = vector_bytes / sizeof(T), R = M % 6 ? 4 : 6;
  constexpr long W = N % (tile_vectors * L) ? 2 : tile_vectors;
  if (M % R || N % (W * L)) {
    std::fill(c, c + M * N, 0);
    FOR(i, M) FOR(k, K) FOR(j, N) c[i * N + j] += a[i * K + k] * b[k * N + j];
    return;
  }
  for (long j = 0; j < N; j += W * L)
    for (long i = 0; i < M; i += R) {
      Vector sum[R][W] = {};
      FOR(k, K) UNROLL FOR(r, R) UNROLL FOR(w, W)
        sum[r][w] += a[(i + r) * K + k] * *(const Vector*)(b + k * N + j + w * L);
      UNROLL FOR(r, R) UNROLL FOR(w, W) *(Vector*)(c + (i + r) * N + j + w * L) = sum[r][w];
    }
}
