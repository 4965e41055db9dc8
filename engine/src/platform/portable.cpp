// Stands in for all of posix/, in standard C++ alone. Results are the same; what is lost is huge
// pages, mapped files, the sizes of caches and memory, OpenMP's threads, and notice of a `fork`.

#include "platform/cpu.hpp"
#include "platform/files.hpp"
#include "platform/limits.hpp"
#include "platform/system.hpp"
#include "platform/threads.hpp"

namespace einloom::detail {

Cache cache_at(int /*level*/) { return {}; }
DotInstructions arm_dot_instructions() { return {}; }
bool request_amx() { return false; }
L3Map this_l3_map() { return {}; }
std::vector<int> usable_cpus() { return {}; }

Mapping map_file(std::FILE* /*file*/) { return {}; }
std::error_code obstacle_to_writing(const std::filesystem::path& path) {
  std::error_code error;
  static_cast<void>(std::filesystem::status(path, error));
  return error;
}
bool wait_for_disk(std::FILE* /*file*/) { return true; }
void survive_file_size_limit() {}
bool is_terminal(std::FILE* /*file*/) { return false; }

ContainerLimits container_limits(const std::string& /*root*/) { return {}; }
std::size_t machine_memory_bytes() { return SIZE_MAX / 2; }
std::size_t address_space_limit() { return SIZE_MAX; }
std::size_t data_limit() { return SIZE_MAX; }

void prefer_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}
bool offer_pages(void* /*memory*/, std::size_t /*bytes*/) { return false; }
bool is_resident(const void* /*address*/) { return false; }
void trim_heap() {}
bool at_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {
  return false;
}

bool can_start_threads(int /*count*/, std::size_t /*stack_bytes*/) { return true; }
void without_openmp_binding(void (* /*look*/)()) {}
void* find_symbol(const char* /*name*/, const char* /*library*/) { return nullptr; }
int process_threads() { return 0; }

}  // namespace einloom::detail
