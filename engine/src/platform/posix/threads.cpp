#include "platform/threads.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>
#include <vector>

#if defined(__linux__)
#include <link.h>
#include <sched.h>
#include <unistd.h>
#endif

namespace einloom::detail {

bool can_start_threads(int count, std::size_t stack_bytes) {
  // For oneTBB's allocator, and for each thread's own buffers.
  const std::size_t room_bytes = (std::size_t{16} + 4 * static_cast<std::size_t>(count)) << 20;
  std::vector<pthread_t> threads(count);
  void* room =
      mmap(nullptr, room_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return false;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  std::mutex gate;
  const auto pass = [](void* mutex) -> void* {
    const std::lock_guard lock(*static_cast<std::mutex*>(mutex));
    return nullptr;
  };
  int started = 0;
  gate.lock();
  while (started < count && pthread_create(&threads[started], &attributes, pass, &gate) == 0)
    ++started;
  gate.unlock();
  for (int index = 0; index < started; ++index) pthread_join(threads[index], nullptr);
  pthread_attr_destroy(&attributes);
  munmap(room, room_bytes);
  return started == count;
}

#if defined(__linux__)
namespace {

/// One `cpu_set_t` holds only 1,024, and Linux allows 8,192.
struct CpuSet {
  std::array<cpu_set_t, 8> parts{};

  void add(int cpu) { CPU_SET_S(cpu, sizeof parts, parts.data()); }
  bool has(int cpu) const { return CPU_ISSET_S(cpu, sizeof parts, parts.data()); }
  int count() const { return CPU_COUNT_S(sizeof parts, parts.data()); }

  /// oneTBB looks at the main thread, whichever thread asks.
  bool read() { return sched_getaffinity(getpid(), sizeof parts, parts.data()) == 0; }
  void apply() const { sched_setaffinity(getpid(), sizeof parts, parts.data()); }
};

/// OpenMP's places are made of the CPUs that the process had before it bound any thread.
void add_places(const std::string& library, CpuSet& cpus) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return;
  const auto places = reinterpret_cast<int (*)()>(dlsym(handle, "omp_get_num_places"));
  const auto size = reinterpret_cast<int (*)(int)>(dlsym(handle, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(handle, "omp_get_place_proc_ids"));
  for (int place = 0; places && size && list && place < places(); ++place) {
    std::vector<int> numbers(size(place));
    list(place, numbers.data());
    for (const int number : numbers) cpus.add(number);
  }
  dlclose(handle);
}

CpuSet openmp_cpus() {
  CpuSet cpus;
  constexpr std::array variables{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                 "KMP_AFFINITY"};
  if (std::ranges::none_of(variables, std::getenv)) return cpus;
  // Wheels carry OpenMP under names of their own, and load it outside the global scope.
  std::vector<std::string> libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(info->dlpi_name);
        return 0;
      },
      &libraries);
  for (const std::string& library : libraries) {
    if (library.find("omp", library.rfind('/') + 1) != std::string::npos) add_places(library, cpus);
  }
  return cpus;
}

}  // namespace
#endif

void without_openmp_binding(void (*look)()) {
#if defined(__linux__)
  CpuSet bound;
  const CpuSet all = openmp_cpus();
  if (all.count() > 0 && bound.read() && all.count() > bound.count()) {
    all.apply();
    look();
    bound.apply();
  }
#else
  static_cast<void>(look);
#endif
}

std::vector<int> usable_cpus() {
  std::vector<int> numbers;
#if defined(__linux__)
  CpuSet cpus = openmp_cpus();
  if (cpus.count() == 0) cpus.read();
  for (int cpu = 0; cpu < static_cast<int>(8 * sizeof cpus); ++cpu) {
    if (cpus.has(cpu)) numbers.push_back(cpu);
  }
#endif
  return numbers;
}

void* find_symbol(const char* name, const char* library) {
  // In the loader's order: a preloaded runtime takes the place of the one that a library links.
  void* address = dlsym(RTLD_DEFAULT, name);
  if (address != nullptr || library == nullptr) return address;
  if (void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD)) {
    address = dlsym(handle, name);
    dlclose(handle);
  }
  return address;
}

int process_threads() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "Threads:") {
  }
  int count = 0;
  status >> count;
  return count;
}

}  // namespace einloom::detail
