#include "blas.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <complex>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "core/memory.hpp"
#include "timer.hpp"

namespace einloom::bench {
namespace {

// Fortran's interfaces, which every BLAS has. The lengths of the strings come last.
template <class T>
using GemmRoutine = void (*)(const char*, const char*, const int*, const int*, const int*, const T*,
                             const T*, const int*, const T*, const int*, const T*, T*, const int*,
                             std::size_t, std::size_t);
template <class T>
using GemvRoutine = void (*)(const char*, const int*, const int*, const T*, const T*, const int*,
                             const T*, const int*, const T*, T*, const int*, std::size_t);

constexpr std::array usual_libraries{
    "libopenblas.so.0", "libmkl_rt.so",
    "libblis.so.4",     "libflexiblas.so.3",
    "libblas.so.3",     "/System/Library/Frameworks/Accelerate.framework/Accelerate"};

/// Idle threads of a BLAS spin for about half as long, and would slow what is timed next.
constexpr std::chrono::milliseconds time_to_settle{250};

}  // namespace

std::optional<Blas> Blas::find(const std::string& named, int threads) {
  for (const char* variable :
       {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "OMP_NUM_THREADS"})
    setenv(variable, std::to_string(threads).c_str(), 1);
  for (const char* name : usual_libraries) {
    void* const library = dlopen(named.empty() ? name : named.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const routine = library != nullptr ? dlsym(library, "dgemm_") : nullptr;
    if (Dl_info place{}; routine != nullptr && dladdr(routine, &place) != 0) {
      std::this_thread::sleep_for(time_to_settle);
      return Blas(library, std::filesystem::weakly_canonical(place.dli_fname).string());
    }
    if (!named.empty()) throw std::runtime_error(named + " is no BLAS: " + dlerror());
  }
  return std::nullopt;
}

template <class T>
std::optional<double> Blas::timed(const std::vector<Gemm>& gemms, char prefix, int rounds) const {
  const auto routine = [&](const char* name) {
    return dlsym(library_, (prefix + std::string(name)).c_str());
  };
  const auto gemm = reinterpret_cast<GemmRoutine<T>>(routine("gemm_"));
  const auto gemv = reinterpret_cast<GemvRoutine<T>>(routine("gemv_"));
  std::array<double, 3> most{};
  for (const auto [batch, m, n, k] : gemms) {
    if (m * n * k <= 1 || batch == 0 || std::max({m, n, k}) > INT_MAX) return std::nullopt;
    most = {std::max(most[0], batch * m * k), std::max(most[1], batch * k * n),
            std::max(most[2], batch * m * n)};
  }
  const double room = static_cast<double>(detail::machine_memory_bytes()) / 4 / sizeof(T);
  if (gemms.empty() || gemm == nullptr || gemv == nullptr || most[0] + most[1] + most[2] > room)
    return std::nullopt;

  const T one = 1;
  const T zero = 0;
  std::array<std::vector<T>, 3> matrices;
  for (std::size_t index = 0; index < matrices.size(); ++index)
    matrices[index].assign(static_cast<std::size_t>(most[index]), one);
  const auto multiply = [&](const Gemm& sizes) {
    const auto m = static_cast<int>(sizes.m);
    const auto n = static_cast<int>(sizes.n);
    const auto k = static_cast<int>(sizes.k);
    const int adjacent = 1;
    for (std::int64_t item = 0; item < static_cast<std::int64_t>(sizes.batch); ++item) {
      const T* const a = matrices[0].data() + item * m * k;
      const T* const b = matrices[1].data() + item * k * n;
      T* const c = matrices[2].data() + item * m * n;
      // Row-major matrices are the transposes of Fortran's.
      if (n == 1) {
        gemv("T", &k, &m, &one, a, &k, b, &adjacent, &zero, c, &adjacent, 1);
      } else if (m == 1) {
        gemv("N", &n, &k, &one, b, &n, a, &adjacent, &zero, c, &adjacent, 1);
      } else {
        gemm("N", "N", &n, &m, &k, &one, b, &n, a, &k, &zero, c, &n, 1, 1);
      }
    }
  };
  const double seconds = least_seconds(rounds, [&] { std::ranges::for_each(gemms, multiply); });
  std::this_thread::sleep_for(time_to_settle);
  return seconds;
}

std::optional<double> Blas::seconds_of(const std::vector<Gemm>& gemms, DType dtype,
                                       int rounds) const {
  if (dtype == DType::float32) return timed<float>(gemms, 's', rounds);
  if (dtype == DType::float64) return timed<double>(gemms, 'd', rounds);
  if (dtype == DType::complex64) return timed<std::complex<float>>(gemms, 'c', rounds);
  if (dtype == DType::complex128) return timed<std::complex<double>>(gemms, 'z', rounds);
  return std::nullopt;
}

}  // namespace einloom::bench
