// The variables are read once, so ctest starts a process for each value.

#include <cstdlib>
#include <einloom/einloom.hpp>

#include "api/host.hpp"
#include "support.hpp"

using namespace einloom;

namespace {

double small_call() {
  const double three = 3;
  return *einsum(",", View(&three, {}), View(&three, {})).data<double>();
}

void check_refused_by_name(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  REQUIRE(value != nullptr);
  // Twice, since a failed first reading must not leave a default behind.
  CHECK_REFUSED(argument, variable, small_call());
  CHECK_REFUSED(argument, value, small_call());
}

}  // namespace

TEST_CASE("a bad EINLOOM_ISA is an error", "[.bad_ISA]") {
  check_refused_by_name("EINLOOM_ISA");
  CHECK_REFUSED(argument, "baseline", isa());
}

TEST_CASE("a bad EINLOOM_PROFILE is an error", "[.bad_PROFILE]") {
  check_refused_by_name("EINLOOM_PROFILE");
}

TEST_CASE("EINLOOM_PROFILE picks the profile", "[.good_PROFILE]") {
  CHECK(std::string(detail::host_machine().name) == std::getenv("EINLOOM_PROFILE"));
  CHECK(small_call() == 9);
}

TEST_CASE("a bad EINLOOM_THREADS is an error", "[.bad_THREADS]") {
  check_refused_by_name("EINLOOM_THREADS");
}

TEST_CASE("EINLOOM_ISA picks the kernel set", "[.good_ISA]") {
  CHECK(std::string(isa()) == std::getenv("EINLOOM_ISA"));
  CHECK(small_call() == 9);
}
