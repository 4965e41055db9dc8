#include "runner/read_tensor.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "oracle/elements.hpp"

namespace einloom::conformance {
namespace {

using detail::concat;
using json::Node;

constexpr double max_filled_bytes = 1 << 30;
constexpr double max_spanned_elements = 0x1p36;
constexpr std::size_t max_passed_operands = 1'000'000;

Dims read_shape(const Node& node) {
  Dims shape;
  for (const Node& size : node.items()) {
    if (size.integer() < 0) size.fail("a size cannot be negative");
    shape.push_back(size.integer());
  }
  return shape;
}

// Sizes are doubles until they pass a limit, so that no file can overflow them.
double element_count(const Dims& shape) {
  double count = 1;
  for (const std::int64_t size : shape) count = size == 0 ? 0 : count * static_cast<double>(size);
  return count;
}

void limit_bytes(const Node& node, double elements, DType dtype, double other_bytes = 0) {
  const double bytes = elements * static_cast<double>(size_of(dtype)) + other_bytes;
  if (bytes > max_filled_bytes) {
    node.fail(concat("needs ", bytes, " bytes, past the runner's limit of 1 GiB"));
  }
}

Dims row_major_strides(const Node& node, const Dims& shape) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(shape[axis], 1), &stride)) {
      node.fail("the shape's size overflows 64 bits");
    }
  }
  return strides;
}

/// Reads all but the contents. `length` is then the least that holds every element.
TensorSpec read_layout(const Node& node) {
  TensorSpec tensor;
  tensor.dtype = read_dtype(node.at("dtype"));
  tensor.shape = read_shape(node.at("shape"));
  const std::optional<Node> strides = node.find("strides");
  tensor.strides = strides ? Dims(strides->integers()) : row_major_strides(node, tensor.shape);
  if (tensor.strides.size() != tensor.shape.size()) strides->fail("expected one stride an axis");
  if (const auto offset = node.find("offset")) tensor.offset = offset->integer();
  if (const auto conjugated = node.find("conjugated")) tensor.conjugated = conjugated->boolean();

  const bool empty = element_count(tensor.shape) == 0;
  auto first = static_cast<double>(tensor.offset);
  double last = first;
  for (std::size_t axis = 0; axis < tensor.shape.size() && !empty; ++axis) {
    const double reach =
        static_cast<double>(tensor.shape[axis] - 1) * static_cast<double>(tensor.strides[axis]);
    (reach < 0 ? first : last) += reach;
  }
  if (first < 0) node.fail(concat("reaches position ", first, " of its storage; raise \"offset\""));
  if (last >= max_spanned_elements) {
    node.fail(concat("spans ", last + 1, " elements, past the runner's limit of 2^36"));
  }
  tensor.length = static_cast<std::int64_t>(last) + (empty ? 0 : 1);
  return tensor;
}

/// "data" must have at least `length` values, and raises `length` to its own.
template <class Value>
Sequence<Value> read_sequence(const Node& node, DType dtype, std::int64_t& length,
                              Value (*read_value)(const Node&, DType)) {
  const std::optional<Node> data = node.find("data");
  const std::optional<Node> fill = node.find("fill");
  const std::optional<Node> at = node.find("at");
  if (data && fill) node.fail(R"(give "data" or "fill", not both)");
  if (!data && !fill && !at) node.fail(R"(give the values as "data", "fill" or "at")");

  Sequence<Value> sequence;
  if (const std::optional<Node>& list = data ? data : fill) {
    for (const Node& item : list->items()) sequence.cycle.push_back(read_value(item, dtype));
  }
  const std::int64_t count = std::ssize(sequence.cycle);
  if (fill && count == 0) fill->fail("expected at least one value");
  if (data && count < length) data->fail(concat("expected ", length, " values, found ", count));
  if (data) length = count;

  for (const Node& entry : at ? at->items() : std::vector<Node>{}) {
    const std::vector<Node> pair = entry.items();
    if (pair.size() != 2) entry.fail("expected [position, value]");
    const std::int64_t position = pair[0].integer();
    if (position < 0 || position >= length) {
      pair[0].fail(concat("position ", position, " is not among the ", length, " there are"));
    }
    if (!sequence.at.emplace(position, read_value(pair[1], dtype)).second) {
      pair[0].fail(concat("position ", position, " is given twice"));
    }
  }
  return sequence;
}

double filled_length(const TensorSpec& tensor) {
  return tensor.contents.cycle.empty() ? 0 : static_cast<double>(tensor.length);
}

/// Floats lie between -1 and 1, and integers between -4 and 4, or 0 and 4.
std::vector<Element> random_cycle(const TensorSpec& tensor, oracle::Random& random) {
  constexpr std::int64_t prime_period = 65'521;
  std::vector<Element> cycle(std::clamp<std::int64_t>(tensor.length, 1, prime_period));
  const DType dtype = tensor.dtype;
  const auto draw = [&] {
    if (detail::is_inexact(dtype)) return random.signed_unit();
    return static_cast<double>(
        random.between(detail::is_signed_integer(dtype) ? -4 : 0, dtype == DType::boolean ? 1 : 4));
  };
  for (Element& element : cycle) {
    alignas(double) Element aligned{};
    const oracle::Number number{draw(), detail::is_complex(dtype) ? draw() : 0};
    oracle::store(MutableView(aligned.data(), dtype, {}), 0, number);
    element = aligned;
  }
  return cycle;
}

TensorSpec read_stored(const Node& node, oracle::Random* random) {
  TensorSpec tensor = read_layout(node);
  if (random != nullptr && !node.find("data") && !node.find("fill") && !node.find("at")) {
    tensor.contents.cycle = random_cycle(tensor, *random);
    return tensor;
  }
  const std::int64_t addressed = tensor.length;
  tensor.contents = read_sequence(node, tensor.dtype, tensor.length, read_element);
  // With no strides or offset, spare values are far likelier a slip than meant as padding.
  if (tensor.length > addressed && !node.find("strides") && !node.find("offset")) {
    node.at("data").fail(concat("expected ", addressed, " values, found ", tensor.length));
  }
  return tensor;
}

Allowed read_allowed(const Node& node, DType dtype) {
  if (node.is_null()) return {};
  if (!node.is_object()) return {read_element(node, dtype)};
  node.allow_keys({"one_of"});
  Allowed allowed;
  for (const Node& item : node.at("one_of").items()) allowed.push_back(read_element(item, dtype));
  if (allowed.empty()) node.fail("expected at least one value");
  return allowed;
}

double read_tolerance(const std::optional<Node>& node, DType dtype) {
  if (!node) return 0;
  if (!detail::is_inexact(dtype)) node->fail(concat(name_of(dtype), " is compared exactly"));
  if (node->number() < 0) node->fail("a tolerance cannot be negative");
  return node->number();
}

}  // namespace

DType read_dtype(const Node& node) {
  if (const std::optional<DType> dtype = detail::dtype_named(node.string())) return *dtype;
  std::string message = "unknown dtype \"" + node.string() + "\"; the dtypes are";
  for (int index = 0; index < detail::dtype_count; ++index) {
    message += concat(index == 0 ? " " : ", ", name_of(static_cast<DType>(index)));
  }
  node.fail(message);
}

std::vector<BlockKey> read_keys(const Node& list) {
  std::vector<BlockKey> keys;
  for (const Node& node : list.items()) {
    BlockKey& key = keys.emplace_back();
    for (const Node& section : node.items()) {
      if (!std::in_range<int>(section.integer())) section.fail("no axis has so many sections");
      key.push_back(static_cast<int>(section.integer()));
    }
  }
  return keys;
}

std::vector<TensorSpec> read_operands(const Node& list, oracle::Random* random) {
  std::vector<TensorSpec> operands;
  double bytes = 0;
  std::size_t passed = 0;
  for (const Node& node : list.items()) {
    node.allow_keys({"dtype", "shape", "strides", "offset", "conjugated", "data", "fill", "at",
                     "copies", "sections", "blocks"});
    TensorSpec& operand = operands.emplace_back(read_stored(node, random));
    if (node.find("sections") || node.find("blocks")) {
      operand.sections.emplace();
      for (const Node& axis : node.at("sections").items()) {
        auto& sizes = operand.sections->emplace_back();
        for (const Node& size : axis.items()) sizes.push_back(size.integer());
      }
      operand.keys = read_keys(node.at("blocks"));
    }
    limit_bytes(node, filled_length(operand), operand.dtype, bytes);
    bytes += filled_length(operand) * static_cast<double>(size_of(operand.dtype));
    if (const auto copies = node.find("copies")) operand.copies = copies->unsigned_integer();
    if (operand.copies == 0 || operand.copies > max_passed_operands - passed) {
      node.fail(concat("copies must be 1 or more, and at most ", max_passed_operands, " in all"));
    }
    passed += operand.copies;
  }
  return operands;
}

TensorSpec read_out(const Node& node, const std::vector<TensorSpec>& operands,
                    oracle::Random* random) {
  const std::optional<Node> shares = node.find("shares");
  if (!shares) {
    node.allow_keys(
        {"dtype", "shape", "strides", "offset", "conjugated", "data", "fill", "at", "shares"});
    TensorSpec out = read_stored(node, random);
    limit_bytes(node, filled_length(out), out.dtype);
    return out;
  }
  node.allow_keys({"dtype", "shape", "strides", "offset", "conjugated", "shares"});
  TensorSpec out = read_layout(node);
  out.shares = shares->unsigned_integer();
  if (*out.shares >= operands.size()) shares->fail("there is no such operand");
  const TensorSpec& owner = operands[*out.shares];
  if (owner.dtype != out.dtype) shares->fail("that operand has another dtype");
  if (owner.length < out.length) shares->fail("out reaches past that operand's storage");
  return out;
}

ExpectedValues read_expected_values(const Node& node) {
  node.allow_keys({"dtype", "shape", "data", "fill", "at", "atol", "rtol"});
  ExpectedValues expected;
  expected.dtype = read_dtype(node.at("dtype"));
  expected.shape = read_shape(node.at("shape"));
  limit_bytes(node, element_count(expected.shape), expected.dtype);
  const auto size = static_cast<std::int64_t>(element_count(expected.shape));
  std::int64_t length = size;
  expected.values = read_sequence(node, expected.dtype, length, read_allowed);
  if (length > size) node.at("data").fail(concat("expected ", size, " values, found ", length));
  if (expected.values.cycle.empty()) expected.values.cycle.push_back({Element{}});
  expected.tolerance = {read_tolerance(node.find("atol"), expected.dtype),
                        read_tolerance(node.find("rtol"), expected.dtype)};
  return expected;
}

}  // namespace einloom::conformance
