#include "workload/workload.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "ir/problem.hpp"
#include "json/strict.hpp"

namespace einloom::workload {
namespace {

using detail::concat;
using json::Node;

DType read_dtype(const Node& node) {
  if (const auto dtype = detail::dtype_named(node.string())) return *dtype;
  node.fail(concat("unknown dtype \"", printable(node.string()), "\""));
}

Order read_order(const Node& holder, Order otherwise) {
  const auto node = holder.find("result_layout");
  if (!node) return otherwise;
  if (node->string() == "C") return Order::row_major;
  if (node->string() == "any") return Order::fastest;
  node->fail(R"(expected "C" or "any")");
}

Case read_equation(const Node& node) {
  Case item{node.at("name").string(), node.at("equation").string(), {}};
  for (const Node& shape : node.at("shapes").items()) item.shapes.emplace_back(shape.integers());
  item.dtype = read_dtype(node.at("dtype"));
  return item;
}

Case read_network(const Node& node) {
  const Node size_table = node.at("sizes");
  std::map<std::string, std::int64_t> sizes;
  for (const std::string& label : size_table.keys()) sizes[label] = size_table.at(label).integer();

  std::vector<Equation::Labels> inputs;
  std::vector<Dims> shapes;
  for (const Node& input : node.at("inputs").items()) {
    Dims& shape = shapes.emplace_back();
    for (const std::int64_t label : inputs.emplace_back(input.integers())) {
      const auto size = sizes.find(std::to_string(label));
      if (size == sizes.end()) input.fail(concat("label ", label, " is not in \"sizes\""));
      shape.push_back(size->second);
    }
  }
  Case item{node.at("name").string(), Equation::from_labels(inputs, node.at("output").integers()),
            shapes};
  if (const auto dtype = node.find("dtype")) item.dtype = read_dtype(*dtype);
  return item;
}

/// Of several named paths, the one meant to be quickest.
Path read_path(const Node& paths, std::size_t operands) {
  const std::vector<std::string> names = paths.keys();
  if (names.empty()) paths.fail("expected at least one path");
  const Node steps = paths.at(paths.find("opt_flops") ? "opt_flops" : names.front()).at("path");
  Path path;
  for (const Node& step : steps.items()) {
    std::vector<std::size_t>& positions = path.emplace_back();
    for (const Node& position : step.items()) positions.push_back(position.unsigned_integer());
    const std::set<std::size_t> distinct(positions.begin(), positions.end());
    if (distinct.empty() || distinct.size() < positions.size() || *distinct.rbegin() >= operands) {
      step.fail(concat("expected distinct positions below ", operands));
    }
    operands -= positions.size() - 1;
  }
  if (operands != 1) steps.fail(concat("the path leaves ", operands, " operands, not 1"));
  return path;
}

/// "x", followed by any of ".T", ".mT" and ".conj()".
void apply_view(const Node& node, Source& source) {
  std::string_view rest = node.string();
  const auto take = [&](std::string_view step) {
    if (!rest.starts_with(step)) return false;
    rest.remove_prefix(step.size());
    return true;
  };
  std::vector<std::size_t>& axes = source.axes;
  bool known = take("x");
  while (known && !rest.empty()) {
    if (take(".T")) {
      std::reverse(axes.begin(), axes.end());
    } else if (take(".mT")) {
      if (axes.size() < 2) node.fail("the view needs two axes");
      std::swap(axes[axes.size() - 2], axes.back());
    } else if (take(".conj()")) {
      source.conjugated = !source.conjugated;
    } else {
      known = false;
    }
  }
  if (!known) node.fail("expected x followed by any of .T, .mT and .conj()");
}

std::vector<Source> read_sources(const Node& node, const std::vector<Dims>& shapes) {
  auto operands = node.find("operands");
  // Files of networks note how many operands there are.
  if (operands && operands->is_integer()) operands.reset();
  const auto views = node.find("views");
  if (!operands && !views) return {};
  if (node.find("inputs")) node.fail(R"(a network has no "views", and its "operands" is a count)");

  std::vector<std::int64_t> arrays(shapes.size());
  std::iota(arrays.begin(), arrays.end(), 0);
  if (operands) {
    const std::set all(arrays.begin(), arrays.end());
    arrays = operands->integers();
    if (std::set(arrays.begin(), arrays.end()) != all) {
      operands->fail(concat("expected each of the ", all.size(), " \"shapes\", and no other"));
    }
  }
  std::vector<Source> sources;
  for (const std::int64_t number : arrays) {
    const auto array = static_cast<std::size_t>(number);
    std::vector<std::size_t> axes(shapes[array].size());
    std::iota(axes.begin(), axes.end(), 0);
    sources.push_back({array, axes});
  }
  if (views) {
    const std::vector<Node> texts = views->items();
    if (texts.size() != sources.size()) views->fail("expected one view for each operand");
    for (std::size_t index = 0; index < texts.size(); ++index)
      apply_view(texts[index], sources[index]);
  }
  return sources;
}

Case read_case(const Node& node, Order order, std::int64_t version) {
  try {
    Case item = node.find("inputs") ? read_network(node) : read_equation(node);
    item.order = read_order(node, order);
    if (const auto execute = node.find("execute")) item.execute = execute->boolean();
    if (version >= 2) {
      item.sources = read_sources(node, item.shapes);
      if (const auto dtype = node.find("result_dtype")) item.result_dtype = read_dtype(*dtype);
    }
    const std::vector<Layout> layouts = item.layouts();
    detail::bind_problem(item.equation, layouts, {});
    if (const auto paths = node.find("paths")) item.path = read_path(*paths, layouts.size());
    return item;
  } catch (const Error& error) {
    node.fail(error.what());
  }
}

/// From version 3 on an unknown key is refused. Before, it was a note, and is named once.
class KeyCheck {
 public:
  KeyCheck(std::int64_t version, std::ostream& remarks) : version_(version), remarks_(remarks) {}

  void of_file(const Node& root) {
    allow(root, {"version", "result_layout", "cases", "about", "note", "source"});
  }

  void of_case(const Node& node) {
    allow(node, {"name", "equation", "shapes", "dtype", "inputs", "output", "sizes", "paths",
                 "published_best", "result_layout", "execute", "zero_strides", "operands", "views",
                 "result_dtype", "by_hand", "about", "note", "source"});
    for (const char* key : {"operands", "views", "result_dtype", "by_hand", "program"}) {
      if (version_ < 2 && node.find(key) && !node.at(key).is_integer())
        remark(node, key, "it needs version 2");
    }
    if (const auto paths = node.find("paths")) {
      for (const std::string& name : paths->keys())
        allow(paths->at(name), {"path", "about", "note", "source"});
    }
  }

 private:
  void allow(const Node& node, std::initializer_list<std::string_view> known) {
    if (version_ >= 3) return node.allow_keys(known);
    for (const std::string& key : node.keys()) {
      if (std::ranges::count(known, key) == 0) remark(node, key, "it is unknown");
    }
  }

  void remark(const Node& node, const std::string& key, std::string_view reason) {
    if (!named_.insert(key).second) return;
    remarks_ << node.at(key).place() << ": \"" << printable(key) << "\" is ignored, since "
             << reason << "\n";
  }

  std::int64_t version_;
  std::ostream& remarks_;
  std::set<std::string> named_;
};

std::vector<Case> read_cases(const Node& root, std::ostream& remarks) {
  constexpr std::int64_t unstated_version = 2;
  const auto stated = root.find("version");
  const std::int64_t version = stated ? stated->integer() : unstated_version;
  if (stated && (version < 1 || version > format_version)) {
    stated->fail(concat("this program reads versions 1 to ", format_version, ", not ", version));
  }
  KeyCheck keys(version, remarks);
  keys.of_file(root);
  const Order order = read_order(root, Order::fastest);
  std::vector<Case> cases;
  std::set<std::string> names;
  for (const Node& node : root.at("cases").items()) {
    if (version >= 2 && node.find("program"))
      node.fail("only the race, ./dev bench, takes programs");
    keys.of_case(node);
    const std::string& name = cases.emplace_back(read_case(node, order, version)).name;
    if (name.empty()) node.at("name").fail("the name is empty");
    if (!names.insert(name).second) node.at("name").fail("an earlier case has this name");
  }
  if (cases.empty()) root.at("cases").fail("there are no cases");
  return cases;
}

}  // namespace

std::vector<Layout> Case::layouts() const {
  std::vector<Layout> stored;
  stored.reserve(shapes.size());
  for (const Dims& shape : shapes) stored.emplace_back(dtype, shape);
  if (sources.empty()) return stored;

  std::vector<Layout> viewed;
  for (const Source& source : sources) {
    Dims shape;
    Dims strides;
    for (const std::size_t axis : source.axes) {
      shape.push_back(stored[source.array].shape()[axis]);
      strides.push_back(stored[source.array].strides()[axis]);
    }
    viewed.emplace_back(dtype, shape, strides, source.conjugated);
  }
  return viewed;
}

std::size_t Case::first_sharer(std::size_t operand) const {
  if (sources.empty()) return operand;
  std::size_t first = 0;
  while (sources[first].array != sources[operand].array) ++first;
  return first;
}

std::vector<Case> read(const std::filesystem::path& file, std::ostream& remarks) {
  return read_cases(json::read_file(file), remarks);
}

std::vector<Case> parse(std::string_view text, const std::string& name, std::ostream& remarks) {
  return read_cases(json::parse(text, name), remarks);
}

std::vector<Case> select(std::vector<Case> cases, const std::vector<std::string>& filters) {
  std::erase_if(cases, [](const Case& item) { return !item.execute; });
  if (cases.empty()) throw std::runtime_error("every case has \"execute\": false");
  std::set<std::string> unmatched(filters.begin(), filters.end());
  std::erase_if(cases, [&](const Case& item) {
    bool wanted = filters.empty();
    for (const std::string& filter : filters) {
      if (item.name.find(filter) == std::string::npos) continue;
      wanted = true;
      unmatched.erase(filter);
    }
    return !wanted;
  });
  if (!unmatched.empty()) {
    throw std::runtime_error(
        concat("no case to execute has \"", *unmatched.begin(), "\" in its name"));
  }
  return cases;
}

Dims parse_shape(const std::string& text) {
  Dims shape;
  if (text == "scalar") return shape;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data();; ++next) {
    std::int64_t size = 0;
    const auto [stop, error] = std::from_chars(next, end, size);
    if (error != std::errc() || (stop != end && *stop != 'x')) {
      throw std::runtime_error("'" + text + "' is not a shape such as 2x3, 5 or scalar");
    }
    shape.push_back(size);
    if (stop == end) return shape;
    next = stop;
  }
}

std::string printable(std::string text) {
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; };
  std::replace_if(text.begin(), text.end(), is_control, ' ');
  return text;
}

}  // namespace einloom::workload
