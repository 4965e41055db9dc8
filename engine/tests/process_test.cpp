// Containers, polls during planning, and what the cache keeps of a huge plan.

#include <filesystem>
#include <fstream>
#include <random>

#include "api/einsum_plans.hpp"
#include "api/host.hpp"
#include "einloom/einloom.hpp"
#include "plan/planner.hpp"
#include "support.hpp"

namespace einloom::detail {
namespace {

ContainerLimits limits_with(const std::map<std::string, std::string>& files) {
  const auto root = std::filesystem::temp_directory_path() /
                    ("einloom-" + std::to_string(std::random_device()()));
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const ContainerLimits limits = container_limits(root);
  std::filesystem::remove_all(root);
  return limits;
}

Equation chain(int links) {
  std::vector<Equation::Labels> inputs(links);
  for (int link = 0; link < links; ++link) inputs[link] = {link, link + 1};
  return Equation::from_labels(inputs);
}

TEST_CASE("a container's limits are the tightest of its group and those above", "[container]") {
  const ContainerLimits nested = limits_with({{"proc/self/cgroup", "0::/pod/job\n"},
                                              {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"},
                                              {"sys/fs/cgroup/pod/job/memory.max", "2000\n"},
                                              {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                                              {"sys/fs/cgroup/pod/memory.max", "max\n"}});
  CHECK(nested.cpus == 3);
  CHECK(nested.memory_bytes == 2000);

  const ContainerLimits old =
      limits_with({{"proc/self/cgroup", "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n"},
                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  CHECK(old.cpus == 1);
  CHECK(old.memory_bytes == 5000);

  for (const std::string mount : {"cpu", "cpu,cpuacct", "cpuacct,cpu"}) {
    for (const std::string kinds : {"cpu,cpuacct", "cpuacct,cpu"}) {
      CHECK(limits_with({{"proc/self/cgroup", "3:" + kinds + ":/\n"},
                         {"sys/fs/cgroup/" + mount + "/cpu.cfs_quota_us", "200000\n"},
                         {"sys/fs/cgroup/" + mount + "/cpu.cfs_period_us", "100000\n"}})
                .cpus == 2);
    }
  }

  const ContainerLimits none = limits_with({{"proc/self/cgroup", "1:cpu:/\nnonsense"},
                                            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                                            {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  CHECK(none.cpus == INT32_MAX);
  CHECK(none.memory_bytes == SIZE_MAX);
}

TEST_CASE("every search, and the planning after it, polls and can be stopped", "[process]") {
  const std::vector layouts(14, Layout(DType::float64, {3, 3}));
  for (const Search search : {Search::automatic, Search::greedy, Search::optimal, Search::anneal}) {
    int polls = 0;
    int last = INT32_MAX;
    const SearchHost host{.poll = [&] {
      if (++polls == last) throw std::domain_error("stop");
    }};
    const auto plan = [&](const Tree* known) {
      polls = 0;
      return plan_einsum(chain(14), layouts, {.search = search}, host_target(), host, known);
    };
    const Tree tree = plan(nullptr)->tree;
    const int all_polls = polls;
    plan(&tree);
    CHECK(polls >= 13);
    CHECK(all_polls >= polls + 13);
    for (const int poll : {1, all_polls / 2, all_polls}) {
      last = poll;
      CHECK_THROWS_AS(plan(nullptr), std::domain_error);
    }
  }
}

TEST_CASE("a plan of 10,000 operands is kept, and of a larger one the order", "[process]") {
  const double identity[] = {1, 0, 0, 1};
  const View matrix(identity, {2, 2});
  const auto plan = [&](int links) {
    return cached_plan(chain(links), std::vector(links, matrix), {}, nullptr);
  };
  const auto kept = plan(10'000);
  CHECK(plan(10'000) == kept);
  release_memory();
  CHECK(plan(10'000) != kept);

  const auto huge = plan(20'000);
  const auto again = plan(20'000);
  CHECK(again != huge);
  CHECK(explain(*again) == explain(*huge));
}

TEST_CASE("thousands of small plans are all kept", "[process]") {
  release_memory();
  const std::vector<double> data(8000);
  const auto plan = [&](int number) {
    const View a(data.data(), {2 + number % 20, 2 + number / 20 % 20});
    const View b(data.data(), {2 + number / 20 % 20, 2 + number / 400});
    return cached_plan("ij,jk", {a, b}, {}, nullptr);
  };
  std::vector<std::shared_ptr<const PlannedEinsum>> first(4000);
  for (int number = 0; number < std::ssize(first); ++number) first[number] = plan(number);
  int replanned = 0;
  for (int number = 0; number < std::ssize(first); ++number)
    replanned += plan(number) != first[number] ? 1 : 0;
  CHECK(replanned == 0);
}

TEST_CASE("only an array that is passed twice shares products, and no copy of it", "[process]") {
  const std::vector<double> data(std::size_t{4} * 400 * 400);
  const auto matrix = [&](std::size_t place) { return View(&data[place * 400 * 400], {400, 400}); };
  const auto products = [&](Operands operands) {
    return multiply_adds(*cached_plan("ab,bc,cd,de", operands, {}, nullptr)) / 400 / 400 / 400;
  };
  CHECK(products({matrix(0), matrix(0), matrix(0), matrix(0)}) == 2);
  CHECK(products({matrix(0), matrix(1), matrix(0), matrix(1)}) == 2);
  CHECK(products({matrix(0), matrix(1), matrix(2), matrix(3)}) == 3);
}

TEST_CASE("an empty tensor may have any strides", "[process]") {
  const double nothing = 0;
  const View empty(&nothing, {0, 3, 3}, {INT64_MIN, INT64_MAX, INT64_MAX});
  const View reversed(&nothing, {3, 0, 3}, {INT64_MIN, INT64_MIN, INT64_MIN});
  CHECK(testing::elements(einsum("ijj->j", empty)) == testing::Values{0, 0, 0});
  CHECK(*einsum("ijj,jik,kil->", empty, reversed, reversed).data<double>() == 0);
  double untouched = 7;
  einsum_into("ijk->kij", {empty}, MutableView(&untouched, {3, 0, 3}, reversed.strides()));
  CHECK(untouched == 7);
}

}  // namespace
}  // namespace einloom::detail
