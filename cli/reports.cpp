#include "reports.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "../bench/command.hpp"
#include "runner/command.hpp"

namespace einloom::cli {
namespace {

namespace fs = std::filesystem;

/// They are found from the program's own place, so that an installation can be moved.
std::vector<std::string> installed_cases(const char* program) {
  const fs::path self = fs::exists("/proc/self/exe") ? "/proc/self/exe" : program;
  const fs::path home = fs::canonical(self).parent_path();
  const fs::path installed = (home / EINLOOM_CASES_FROM_PROGRAM).lexically_normal();
  const fs::path built = home / "einloom-cases";
  const fs::path& folder = fs::exists(built) ? built : installed;
  std::vector<std::string> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path().string());
  }
  if (files.empty()) {
    throw std::runtime_error("einloom's own cases are not in " + installed.string() +
                             "; install them with the program, or name a file");
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

int run_bench(int argc, char** argv) {
  return bench::run_command({"einloom bench", true}, argc, argv);
}

int run_check(const char* program, int argc, char** argv) {
  return conformance::run_command({"einloom check", [&] { return installed_cases(program); }},
                                  {argv + 1, argv + argc});
}

}  // namespace einloom::cli
