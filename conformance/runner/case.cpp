#include "runner/case.hpp"

#include <array>
#include <cstring>
#include <set>

#include "core/casting.hpp"
#include "core/semirings.hpp"
#include "runner/read_tensor.hpp"
#include "runner/retired.hpp"

namespace einloom::conformance {
namespace {

using detail::concat;
using json::Node;

constexpr std::int64_t format_version = 6;

// In the order of their enumerations.
constexpr std::array<std::string_view, 10> error_kinds{"equation", "shape", "dtype",  "output",
                                                       "argument", "limit", "memory", "cancelled",
                                                       "range",    "index"};
constexpr std::array<std::string_view, 3> orders{"row_major", "column_major", "fastest"};

template <class Enum>
Enum read_choice(const Node& node, std::span<const std::string_view> names) {
  std::string choices;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == node.string()) return static_cast<Enum>(index);
    choices += concat(index == 0 ? "" : ", ", names[index]);
  }
  node.fail(concat("expected one of ", choices, "; found \"", node.string(), '"'));
}

std::vector<Node> some_items(const Node& node) {
  std::vector<Node> items = node.items();
  if (items.empty()) node.fail("the list is empty, so nothing would be checked");
  return items;
}

/// Remarks are for people, but their type is checked like any other key's.
void check_remarks(const Node& node) {
  for (const std::string_view key : {"about", "source"}) {
    if (const auto remark = node.find(key)) remark->string();
  }
}

Equation::Labels read_labels(const Node& node) {
  Equation::Labels labels;
  for (const Node& label : node.items()) {
    labels.push_back(label.is_string() && label.string() == "..." ? ellipsis : label.integer());
  }
  return labels;
}

std::string read_repeated_text(const Node& node) {
  node.allow_keys({"repeat", "times", "then"});
  const std::string_view piece = node.at("repeat").string();
  const std::uint64_t times = node.at("times").unsigned_integer();
  if (piece.empty() || times > json::max_file_bytes / piece.size()) {
    node.fail(concat("the text to repeat must give 1 to ", json::max_file_bytes, " bytes"));
  }
  std::string text;
  for (std::uint64_t time = 0; time < times; ++time) text += piece;
  return text + node.at("then").string();
}

std::vector<std::string> read_names(const std::optional<Node>& list) {
  std::vector<std::string> names;
  for (const Node& name : list ? list->items() : std::vector<Node>())
    names.push_back(name.string());
  return names;
}

ProgramSpec read_program(const Node& node, const Node& whole, std::int64_t version) {
  whole.allow_keys({"name", "about", "source", "equations", "operands", "out", "compute_dtype",
                    "semiring", "casting", "fast_only", "result_blocks", "expected", "error"});
  node.allow_keys({"program", "inputs", "output", "outputs", "constants", "gradient", "sizes"});
  const Node text = node.at("program");
  ProgramSpec program{text.is_object() ? read_repeated_text(text) : text.string(),
                      read_names(node.at("inputs")), node.at("output").string(),
                      read_names(node.find("outputs")), read_names(node.find("constants"))};
  if (std::set(program.inputs.begin(), program.inputs.end()).size() !=
      whole.at("operands").items().size())
    node.at("inputs").fail("each operand needs a name of its own");
  for (const std::string& name : program.constants) {
    if (std::ranges::count(program.inputs, name) == 0)
      node.at("constants").fail(concat('"', name, "\" is no input"));
  }
  if (const auto gradient = node.find("gradient")) {
    gradient->allow_keys({"of", "wrt"});
    if (!whole.find("fast_only"))
      gradient->fail(R"(the reference has none; mark the case "fast_only": true)");
    program.gradient_of = gradient->at("of").string();
    some_items(gradient->at("wrt"));
    program.wrt = read_names(gradient->at("wrt"));
  }
  if (const auto sizes = node.find("sizes")) {
    if (version < 5) sizes->fail("this key needs version 5");
    for (const std::string& label : sizes->keys())
      program.sizes[label] = sizes->at(label).integer();
  }
  return program;
}

Spelling read_spelling(const Node& node, const Node& whole, std::int64_t version) {
  if (!node.is_object()) return node.string();
  if (version >= 2 && node.find("program")) return read_program(node, whole, version);
  if (node.find("repeat")) return read_repeated_text(node);
  node.allow_keys({"inputs", "output"});
  LabelLists lists;
  for (const Node& term : node.at("inputs").items()) lists.inputs.push_back(read_labels(term));
  if (const auto output = node.find("output")) lists.output = read_labels(*output);
  return lists;
}

Scalar read_scalar(const Node& node) {
  if (node.is_integer()) {
    return node.number() < 0 ? Scalar(node.integer()) : Scalar(node.unsigned_integer());
  }
  std::array<double, 2> parts{};
  std::memcpy(parts.data(), read_element(node, DType::complex128).data(), sizeof parts);
  return std::complex(parts[0], parts[1]);
}

Path read_path(const Node& node) {
  Path path;
  for (const Node& step : node.items()) {
    path.emplace_back();
    for (const Node& position : step.items()) path.back().push_back(position.unsigned_integer());
  }
  return path;
}

ExpectedError read_expected_error(const Node& node, std::int64_t version) {
  node.allow_keys({"kind", "position", "mentions"});
  ExpectedError error;
  error.kind = read_choice<ErrorKind>(node.at("kind"), error_kinds);
  if (version < 3 && error.kind == ErrorKind::range)
    node.at("kind").fail("this kind needs version 3");
  if (version < 5 && error.kind == ErrorKind::index)
    node.at("kind").fail("this kind needs version 5");
  if (const auto position = node.find("position")) error.position = position->unsigned_integer();
  if (const auto mentions = node.find("mentions")) {
    for (const Node& text : mentions->items()) error.mentions.push_back(text.string());
  }
  return error;
}

void read_block_keys(const Node& node, std::int64_t version, Case& test) {
  test.has_blocks = std::ranges::any_of(test.operands,
                                        [](const TensorSpec& x) { return x.sections.has_value(); });
  if (const auto keys = node.find("result_blocks")) {
    if (!test.has_blocks) keys->fail("no operand has sections");
    std::ranges::sort(test.result_keys.emplace(read_keys(*keys)));
  }
  if (!test.has_blocks) return;
  if (version < 6) node.fail("block tensors need version 6");
  if (!node.find("expected") && !node.find("error"))
    node.fail(R"(a case with block tensors needs "expected" or "error")");
  for (const std::string_view key : {"out", "alpha", "beta"}) {
    if (node.find(key)) node.at(key).fail("this key is not for block tensors");
  }
  for (const Spelling& spelling : test.equations) {
    const auto* program = std::get_if<ProgramSpec>(&spelling);
    if (program != nullptr && !(program->constants.empty() && program->wrt.empty()))
      node.fail("a program on block tensors has no constants and no gradient");
  }
}

Case read_case(const Node& node, std::int64_t version) {
  node.allow_keys({"name", "about", "source", "equations", "operands", "out", "alpha", "beta",
                   "compute_dtype", "order", "path", "semiring", "exponent", "casting", "fast_only",
                   "result_blocks", "expected", "error"});
  for (const std::string_view key : {"semiring", "exponent"}) {
    if (version < 2 && node.find(key)) node.at(key).fail("this key needs version 2");
  }
  if (version < 3 && node.find("casting")) node.at("casting").fail("this key needs version 3");
  check_remarks(node);
  Case test;
  test.name = node.at("name").string();
  test.place = node.place();
  for (const Node& equation : some_items(node.at("equations"))) {
    test.equations.push_back(read_spelling(equation, node, version));
  }
  const std::optional<Node> values = node.find("expected");
  const std::optional<Node> error = node.find("error");
  const bool compares = version >= 6 && !values && !error;
  oracle::Random random(1);
  test.operands = read_operands(node.at("operands"), compares ? &random : nullptr);
  if (const auto out = node.find("out"))
    test.out = read_out(*out, test.operands, compares ? &random : nullptr);
  if (const auto alpha = node.find("alpha")) test.run_options.alpha = read_scalar(*alpha);
  if (const auto beta = node.find("beta")) test.run_options.beta = read_scalar(*beta);
  if (const auto name = node.find("compute_dtype")) test.options.compute_dtype = read_dtype(*name);
  if (const auto name = node.find("order")) test.options.order = read_choice<Order>(*name, orders);
  if (const auto path = node.find("path")) test.options.path = read_path(*path);
  if (const auto name = node.find("semiring"))
    test.options.semiring = read_choice<Semiring>(*name, detail::semiring_names);
  if (const auto exponent = node.find("exponent")) {
    test.options.strip_exponent = true;
    test.exponent = exponent->number();
  }
  if (version < 3) test.options.casting = detail::unchecked;
  if (const auto name = node.find("casting"))
    test.options.casting = read_choice<Casting>(*name, detail::casting_names);
  if (const auto fast_only = node.find("fast_only")) test.fast_only = fast_only->boolean();
  read_block_keys(node, version, test);

  if (compares) {
    if (test.fast_only || test.options.strip_exponent)
      node.fail(R"(a case with "fast_only" or "exponent" needs "expected" or "error")");
    test.expected = AsTheReference{};
  } else if (values.has_value() == error.has_value()) {
    node.fail(concat(R"(give either "expected" or "error")",
                     values ? "" : "; to compare the engines instead, the file needs version 6"));
  }
  if (values) test.expected = read_expected_values(*values);
  if (error) test.expected = read_expected_error(*error, version);
  if (error) retire_lifted_refusals(test, version);
  return test;
}

}  // namespace

std::vector<Case> read_cases(const Node& file) {
  // First, since another version may have other keys.
  const std::int64_t version = file.at("version").integer();
  if (version < 1 || version > format_version)
    file.at("version").fail(
        concat("this runner reads versions 1 to ", format_version, ", not ", version));
  file.allow_keys({"version", "about", "cases"});
  check_remarks(file);
  std::vector<Case> cases;
  std::set<std::string> names;
  for (const Node& node : some_items(file.at("cases"))) {
    cases.push_back(read_case(node, version));
    if (!names.insert(cases.back().name).second) node.at("name").fail("another case has this name");
  }
  return cases;
}

std::string_view name_of(ErrorKind kind) { return error_kinds.at(static_cast<std::size_t>(kind)); }

}  // namespace einloom::conformance
