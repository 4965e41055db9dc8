#include "core/files/whole_file.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "catch.hpp"

namespace einloom::detail {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a file is written whole or not at all") {
  const fs::path folder =
      fs::temp_directory_path() / ("einloom-report-" + std::to_string(getpid()));
  fs::create_directory(folder);
  const fs::path file = folder / "report.md";
  write_whole(file, {"older"});
  write_whole(file, {"old"});

  // A limit on file size stands in for a full disk.
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    write_whole(file, {std::string(1000, 'x')});
  } catch (const std::exception& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  CHECK_THAT(message, ContainsSubstring("cannot write"));
  std::string text;
  std::ifstream(file) >> text;
  CHECK(text == "old");
  CHECK_THROWS_WITH(require_writable(folder), ContainsSubstring("not a regular file"));
  CHECK_THROWS_WITH(require_writable(folder / "absent" / "x"), ContainsSubstring("cannot write"));
  CHECK(fs::remove_all(folder) == 2);
}

}  // namespace
}  // namespace einloom::detail
