// The program has its own command line, so it starts the session itself.
#if EINLOOM_CATCH_MAJOR >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#endif

#include "catch.hpp"
#include "runner/check.hpp"
#include "runner/command.hpp"

namespace einloom::conformance {
namespace {

// A Catch2 test case takes no arguments.
const Suite* running_suite = nullptr;

TEST_CASE("conformance") {
  const auto& cases = running_suite->cases;
  const auto& engines = running_suite->engines;
  if (cases.empty()) return;
  // Not a loop over sections, on which Catch2 takes time in the cube of their number.
  const std::size_t run = GENERATE_REF(range<std::size_t>(0, engines.size() * cases.size()));
  const Engine& engine = engines[run / cases.size()];
  const Case& test = cases[run % cases.size()];
  if (!applies(test, engine)) return;
  DYNAMIC_SECTION(test.name << " on " << engine.name << " (" << test.place << ")") {
    const Verdict verdict = check(test, engine);
    for (const std::string& failure : verdict.failures) FAIL_CHECK(failure);
    if (verdict.failures.empty()) SUCCEED(verdict.summary);
  }
}

bool run_with_catch(const Suite& suite, const std::vector<std::string>& catch_arguments) {
  running_suite = &suite;
  std::vector<const char*> arguments{"einloom-conformance"};
  for (const std::string& argument : catch_arguments) arguments.push_back(argument.c_str());
  return Catch::Session().run(static_cast<int>(arguments.size()), arguments.data()) == 0;
}

}  // namespace
}  // namespace einloom::conformance

int main(int argc, char** argv) {
  using namespace einloom::conformance;
  return run_command({"einloom-conformance", {}, run_with_catch}, {argv + 1, argv + argc});
}
