#include "workload/workload.hpp"

#include <sstream>
#include <string>

#include "catch.hpp"

namespace einloom::workload {
namespace {

const std::string dot = R"("name": "dot", "equation": "i,i", "shapes": [[3], [3]])";
const std::string ring = R"("name": "ring", "inputs": [[7, 1], [1, 2], [2, 7]], "output": [2],
                            "sizes": {"7": 4, "1": 5, "2": 6})";

std::vector<Case> parse_case(const std::string& members, const std::string& top = "") {
  return parse("{" + top + "\"cases\": [\n{" + members + "}]}", "w.json");
}

TEST_CASE("a workload of version 1 opens") {
  const std::vector<Case> cases = read(EINLOOM_RELEASED "/v1/workload.json");
  REQUIRE(cases.size() == 8);
  CHECK(cases[0].layouts().at(1) == Layout(DType::float32, {47, 65}));
  CHECK(cases[2].order == Order::row_major);
  CHECK(cases[5].path == Path{{0, 1}, {0, 2}, {0, 1}});
  CHECK_FALSE(cases[7].execute);
}

TEST_CASE("a workload of version 2 opens") {
  const std::vector<Case> cases = read(EINLOOM_RELEASED "/v2/workload.json");
  REQUIRE(cases.size() == 5);
  CHECK(cases[0].layouts() == std::vector<Layout>(2, Layout(DType::float32, {40, 12})));
  CHECK(cases[0].first_sharer(1) == 0);
  CHECK(cases[1].layouts().at(0) == Layout(DType::float64, {20, 30}, {1, 20}));
  CHECK(cases[1].first_sharer(1) == 1);
  CHECK(cases[2].layouts().at(0) == Layout(DType::complex64, {4, 10, 9}, {90, 1, 10}, true));
  CHECK(cases[3].options().compute_dtype == DType::int32);
  CHECK(cases[4].layouts().size() == 3);
}

TEST_CASE("a workload of version 3 opens") {
  const std::vector<Case> cases = read(EINLOOM_RELEASED "/v6/workload.json");
  REQUIRE(cases.size() == 2);
  CHECK(cases[1].path == Path{{0, 1}, {0, 1}});
}

TEST_CASE("a misspelt key is refused from version 3 on, and named before") {
  const std::string members = dot + R"(, "dtype": "int8", "result_layuot": "C", "note": "")";
  CHECK_THROWS_WITH(parse_case(members, R"("version": 3, )"),
                    ContainsSubstring("w.json:2: cases[0].result_layuot: unknown key"));
  std::ostringstream remarks;
  CHECK(parse("{\"cases\": [{" + members + "}]}", "w.json", remarks).size() == 1);
  CHECK(remarks.str() == "w.json:1: \"result_layuot\" is ignored, since it is unknown\n");
}

TEST_CASE("in version 1 the later keys are notes") {
  const std::string members = dot + R"(, "dtype": "int8", "views": "many", "operands": [0, 0])";
  CHECK(parse_case(members, R"("version": 1, )").at(0).sources.empty());
}

TEST_CASE("an equation case has its shapes, dtype and result layout") {
  const std::string members = dot + R"(, "dtype": "int8", "note": "ignored")";
  const Case item = parse_case(members).at(0);
  CHECK(item.layouts() == std::vector<Layout>(2, Layout(DType::int8, {3})));
  CHECK(item.order == Order::fastest);
  const std::string top = R"("version": 1, "result_layout": "C", )";
  CHECK(parse_case(members, top).at(0).order == Order::row_major);
  CHECK(parse_case(members + R"(, "result_layout": "any")", top).at(0).order == Order::fastest);
}

TEST_CASE("a network takes its shapes from its sizes, and the path of fewest operations") {
  const Case item = parse_case(ring + R"(, "paths": {"opt_size": {"path": [[0, 1], [0, 1]]},
                                                     "opt_flops": {"path": [[1, 2], [0, 1]]}})")
                        .at(0);
  CHECK(item.shapes == std::vector<Dims>{{4, 5}, {5, 6}, {6, 4}});
  CHECK(item.dtype == DType::float64);
  CHECK(item.options().path == Path{{1, 2}, {0, 1}});
}

TEST_CASE("a faulty workload is refused with the place") {
  const auto [members, message] = GENERATE(table<std::string, std::string>({
      {dot, "w.json:2: cases[0]: the key \"dtype\" is missing"},
      {dot + R"(, "dtype": "float")", "w.json:2: cases[0].dtype: unknown dtype"},
      {dot + R"(, "dtype": "int8", "result_layout": "F")", "result_layout: expected \"C\""},
      {R"("name": "", "equation": "", "shapes": [[]], "dtype": "int8")", "the name is empty"},
      {R"("name": "x", "equation": "ii", "shapes": [[2, 3]], "dtype": "int8")",
       "w.json:2: cases[0]: "},
      {R"("name": "x", "equation": "i", "shapes": [[-1]], "dtype": "int8")",
       "w.json:2: cases[0]: "},
      {R"("name": "x", "inputs": [[0]], "output": [], "sizes": {})",
       "inputs[0]: label 0 is not in"},
      {ring + R"(, "paths": {"p": {"path": [[0, 1], [0, 2]]}})", "path[1]: expected distinct"},
      {ring + R"(, "paths": {"p": {"path": [[0, 1]]}})", "leaves 2 operands"},
      {dot + R"(, "dtype": "int8", "operands": [0, 2])", "operands: expected each of the 2"},
      {dot + R"(, "dtype": "int8", "views": ["x"])", "one view for each operand"},
      {dot + R"(, "dtype": "int8", "views": ["x", "x.Tx"])", "views[1]: expected x followed"},
      {dot + R"(, "dtype": "int8", "views": ["x", "x.mT"])", "needs two axes"},
      {ring + R"(, "operands": [0, 1, 2])", "is a count"},
      {ring + "}, {" + ring, "cases[1].name: an earlier case"},
  }));
  CHECK_THROWS_WITH(parse_case(members), ContainsSubstring(message));
}

TEST_CASE("another version, or no cases, is refused") {
  CHECK_THROWS_WITH(parse_case(ring, R"("version": 4, )"), ContainsSubstring("1 to 3, not 4"));
  CHECK_THROWS_WITH(parse(R"({"cases": []})", "w.json"), ContainsSubstring("no cases"));
}

TEST_CASE("selection goes by name, among the cases to execute") {
  const std::string both = ring + "}, {" + dot + R"(, "dtype": "int8")";
  CHECK(select(parse_case(both), {}).size() == 2);
  CHECK(select(parse_case(both), {"o"}).at(0).name == "dot");
  CHECK(select(parse_case(both + R"(, "execute": false)"), {}).size() == 1);
  CHECK_THROWS_WITH(select(parse_case(both), {"dot", "rang"}), ContainsSubstring("\"rang\""));
}

}  // namespace
}  // namespace einloom::workload
