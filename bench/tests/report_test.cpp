#include "report/report.hpp"

#include "catch.hpp"
#include "json/strict.hpp"
#include "work.hpp"

namespace einloom::bench {
namespace {

const std::string awkward_name = "a|b\n<i>\"*c*\"\x1b\\";

Results sample_results() {
  Results results;
  results.workload = "\xff.json";
  results.all_threads = {2, 400e9, 200e9, 20e9};
  results.cases.push_back({.name = awkward_name,
                           .equation = "ij->i",
                           .dtype = DType::complex64,
                           .work = {.flops = 2e8, .bytes = 2e7},
                           .all_threads_seconds = 2e-3,
                           .checked = "all elements"});
  results.cases.push_back({.name = "bad", .equation = "i", .fault = "out of memory"});
  return results;
}

Work work_for(const char* equation, const std::vector<Dims>& shapes, const Path& path,
              DType dtype = DType::float32) {
  std::vector<Layout> layouts;
  layouts.reserve(shapes.size());
  for (const Dims& shape : shapes) layouts.emplace_back(dtype, shape);
  return work_of(detail::bind_problem(equation, layouts, {}), layouts, path);
}

TEST_CASE("work is counted along the path") {
  const std::vector<Dims> chain{{2, 3}, {3, 5}, {5, 7}};
  CHECK(work_for("ab,bc,cd", chain, {{0, 1}, {0, 1}}).flops == 2 * (30 + 70));
  CHECK(work_for("ab,bc,cd", chain, {{1, 2}, {0, 1}}).flops == 2 * (105 + 42));
  CHECK(work_for("ab,bc,cd", chain, {{1, 2}, {0, 1}}).bytes == 4 * (6 + 15 + 35 + 14));
  CHECK(work_for("i,i", {{9}, {9}}, {{0, 1}}, DType::complex64).flops == 8 * 9);
  CHECK(work_for("i,j", {{2}, {9}}, {{0, 1}}).flops == 18);
  CHECK(work_for("ab,ac->", {{2, 3}, {2, 5}}, {{0, 1}}).flops == 6 + 10 + 2 * 2);
  CHECK(work_for("ab->ba", {{2, 3}}, {{0}}).flops == 0);
  CHECK(work_for("ii", {{5, 5}}, {{0}}).bytes == 4 * (5 + 1));
}

TEST_CASE("the JSON report reads back") {
  const json::Node report = json::parse(json_report(sample_results()), "report");
  CHECK(report.at("version").integer() == 1);
  const std::vector<json::Node> cases = report.at("cases").items();
  CHECK(cases.at(0).at("name").string() == awkward_name);
  CHECK(cases.at(0).at("one_thread").is_null());
  const json::Node timing = cases.at(0).at("all_threads");
  CHECK(timing.at("gflops").number() == Approx(100));
  CHECK(timing.at("share_of_fma_peak").number() == Approx(0.25));
  CHECK(timing.at("share_of_roofline").number() == Approx(0.5));
  CHECK(cases.at(1).at("fault").string() == "out of memory");
}

TEST_CASE("users' text cannot break a table or a terminal line") {
  const Results results = sample_results();
  const std::string markdown = markdown_report(results);
  CHECK_THAT(markdown,
             ContainsSubstring(R"(| a\|b \<i\>"\*c\*" \\ | ij-\>i | complex64 | - | - | - )"
                               "| 2.00 ms | - | 100 | 10.0 | 25% | 50% | - | - | ok: all"));
  CHECK_THAT(markdown, ContainsSubstring("| FAILED: out of memory |\n"));
  const std::string line = terminal_line(results, results.cases[0], 20);
  CHECK(line.find_first_of("\n\x1b") == line.size() - 1);
}

}  // namespace
}  // namespace einloom::bench
