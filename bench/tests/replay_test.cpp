// The replay itself. The test bench.replay is what holds the planner to the stored bounds.

#include "model/replay.hpp"

#include "api/host.hpp"
#include "catch.hpp"
#include "model/probes.hpp"

namespace einloom::bench {
namespace {

using namespace detail;

constexpr std::string_view one_product = R"({"version": 1, "bound": {"mean": 1.1, "worst": 1.5},
  "profile": "zen3", "threads": 1,
  "caches": [{"bytes": 32768, "cores": 1}, {"bytes": 262144, "cores": 1},
             {"bytes": 8388608, "cores": 4}],
  "kernels": {"name": "made up", "vector_bytes": 32, "vector_registers": 16, "free_masks": false,
              "fuses_pairs": false, "fours_mix_signs": true, "pairs_round_alike": true,
              "inputs": ["plain", "f16"]},
  "steps": [{"name": "product", "dtype": "float32", "a": {}, "b": {}, "c": {},
             "axes": [[96, 96, 0, 96], [96, 0, 1, 1], [96, 1, 96, 0]],
             "times": {"n": [[96, 96, 48, 1, 100], [6, 16, 96, 1, 200]],
                       "k": [[96, 96, 96, 1, 700]]}}]})";

StoredTimings parsed(std::string_view text) { return read_timings(json::parse(text, "t.json")); }

TEST_CASE("timings are replayed on their own machine", "[replay]") {
  const StoredTimings timings = parsed(one_product);
  CHECK(std::string_view(timings.machine.name) == "zen3");
  CHECK(timings.machine.bytes(Level::l2) == 262144);
  CHECK(timings.machine.kernels->vector_bytes == 32);
  CHECK(timings.machine.kernels->finder(InputFormat::float16) != nullptr);
  CHECK(timings.machine.kernels->finder(InputFormat::bfloat16) == nullptr);
}

TEST_CASE("a decision that was not timed never gains by that", "[replay]") {
  const StoredTimings timings = parsed(one_product);
  const auto charge = [&](Group lanes, std::initializer_list<std::int64_t> chunks) {
    Decision decision{{false, lanes, {}}, {}};
    for (const std::int64_t chunk : chunks) decision.tiling.chunks.push_back(chunk);
    const auto [regret, match] = charge_for(timings.steps[0], decision, timings.machine);
    return std::pair(match, regret);
  };
  CHECK(charge(column_group, {96, 96, 48}) == std::pair(Match::all, 1.0));
  CHECK(charge(column_group, {6, 16, 96}) == std::pair(Match::all, 2.0));
  CHECK(charge(batch_group, {96, 96, 48}) == std::pair(Match::nothing, 7.0));

  // The model likes this tile better than its neighbour, and the next far less.
  const auto [match, larger] = charge(column_group, {12, 16, 96});
  CHECK(match == Match::scheme);
  CHECK((larger > 2 && larger < 2.1));
  CHECK(charge(column_group, {1, 1, 96}).second > 10);
}

TEST_CASE("a wrong model breaks the stored bounds", "[replay]") {
  const std::vector<std::filesystem::path> files = timing_files(EINLOOM_TIMINGS);
  REQUIRE(!files.empty());
  for (const std::filesystem::path& file : files) {
    const StoredTimings timings = read_timings(json::read_file(file));
    const auto passes_with = [&](double Prices::* price, double factor) {
      StoredTimings changed = timings;
      changed.machine.prices.*price *= factor;
      return replay(changed).is_within(timings.bound);
    };
    CAPTURE(file);
    CHECK_FALSE(passes_with(&Prices::move_vector, 0.01));
    CHECK_FALSE(passes_with(&Prices::load, 100));
  }
}

TEST_CASE("a recording holds the planner's own decisions", "[replay]") {
  const std::filesystem::path file = "recorded-timings.json";
  record_timings(workload::read(EINLOOM_WORKLOADS "/small.json"), 0, host_machine(), file);
  const StoredTimings timings = read_timings(json::read_file(file));
  std::filesystem::remove(file);
  REQUIRE(timings.steps.size() == 6);
  for (const Charge& charge : replay(timings).charges) CHECK(charge.match == Match::all);
  CHECK(text_of(parsed(text_of(timings))) == text_of(timings));
}

TEST_CASE("a faulty file of timings is refused", "[replay]") {
  const auto [good, bad, message] = GENERATE(table<std::string, std::string, std::string>({
      {R"("version": 1)", R"("version": 2)", "reads version 1"},
      {"zen3", "zen99", "no such profile"},
      {"f16", "f17", "unknown kind of input"},
      {"[96, 0, 1, 1]", "[96, 0, 1]", "three strides"},
      {"[6, 16, 96, 1, 200]", "[6, 16, 1, 200]", "a chunk for each axis"},
      {"700", "0", "all positive"},
  }));
  std::string text(one_product);
  text.replace(text.find(good), good.size(), bad);
  CHECK_THROWS_WITH(parsed(text), ContainsSubstring(message));
}

}  // namespace
}  // namespace einloom::bench
