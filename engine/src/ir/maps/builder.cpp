#include "ir/maps/builder.hpp"

#include <bit>
#include <cmath>
#include <set>
#include <unordered_map>

namespace einloom::detail {
namespace {

DType common_type(DType first, DType second) {
  if (!is_inexact(first)) return std::max(first, second);
  const bool is_double = real_of(first) == DType::float64 || real_of(second) == DType::float64;
  if (is_complex(first) || is_complex(second))
    return is_double ? DType::complex128 : DType::complex64;
  return is_double ? DType::float64 : DType::float32;
}

}  // namespace

Label MapBuilder::add_label(std::int64_t size) {
  sizes_.push_back(size);
  return static_cast<Label>(sizes_.size()) - 1;
}

double MapBuilder::elements_with(const Labels& labels) const {
  double elements = 1;
  for (const Label label : labels) elements *= static_cast<double>(sizes_[label]);
  return elements;
}

int MapBuilder::add(const MapNode& node) {
  const auto [first, second, third] = node.arguments;
  const std::array<std::int64_t, 8> key{
      static_cast<int>(node.op) << 16 | static_cast<int>(node.type) << 8 | int{node.is_guarded},
      first,
      second,
      third,
      node.factor,
      std::bit_cast<std::int64_t>(node.number.number.real()),
      std::bit_cast<std::int64_t>(node.number.number.imag()),
      static_cast<std::int64_t>(node.number.integer)};
  const auto [found, is_new] = node_numbers_.try_emplace(key, size());
  if (!is_new) return found->second;
  Labels all = node.factor >= 0 ? mentions_[node.factor].labels : Labels{};
  for (const int input : node.inputs())
    all.insert(all.end(), labels_[input].begin(), labels_[input].end());
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  labels_.push_back(std::move(all));
  nodes_.push_back(node);
  return found->second;
}

int MapBuilder::read(Mention mention, DType type, Op op) {
  const bool conjugates = std::exchange(mention.conjugated, false) && is_complex(type);
  const auto [found, is_new] = mention_numbers_.try_emplace({mention.value, mention.labels},
                                                            static_cast<int>(mentions_.size()));
  if (is_new) mentions_.push_back(std::move(mention));
  const int node = add({.op = op, .type = type, .factor = found->second});
  return conjugates ? apply(Op::conj, node) : node;
}

int MapBuilder::number(const Coefficient& value, DType type) {
  Coefficient held = value;
  if (!is_complex(type)) held.number.imag(0);
  if (real_of(type) == DType::float32) held.number = std::complex<float>(held.number);
  if (is_inexact(type)) held.integer = 0;
  return add({.op = Op::number, .type = type, .number = held});
}

int MapBuilder::number(double value, DType type) {
  const std::int64_t whole = std::abs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : 0;
  return number({value, static_cast<std::uint64_t>(whole)}, type);
}

int MapBuilder::convert(int node, DType type) {
  const MapNode from = nodes_[node];
  if (from.type == type) return node;
  if (from.op == Op::number && type == map_type_for(type)) return number(from.number, type);
  // A real number comes back from the complex ones as it was.
  if (from.op == Op::convert && nodes_[from.arguments[0]].type == type &&
      real_of(from.type) == type)
    return from.arguments[0];
  return add({Op::convert, type, {node, -1, -1}});
}

int MapBuilder::apply(Op op, int first, int second, int third) {
  MapNode node{op, type(first), {first, second, third}};
  for (const int input : node.inputs()) node.type = common_type(node.type, type(input));
  for (int& input : std::span(node.arguments).first(arity_of(op)))
    input = convert(input, node.type);
  const MapNode last = nodes_[node.inputs().back()];
  if (op == Op::conj && !is_complex(node.type)) return first;
  if ((op == Op::negate || op == Op::conj) && last.op == op) return last.arguments[0];
  if (op == Op::add && last.op == Op::negate) return apply(Op::subtract, first, last.arguments[0]);
  return add(node);
}

int MapBuilder::raised(int base, std::uint64_t exponent) {
  if (exponent < 2) return exponent == 1 ? base : number(1, type(base));
  const int half = raised(base, exponent / 2);
  const int square = apply(Op::multiply, half, half);
  return exponent % 2 == 0 ? square : apply(Op::multiply, square, base);
}

int MapBuilder::copy(MapNode node, const Product& term, const Labels& labels,
                     std::span<const int> made) {
  if (node.factor < 0) {
    for (int& input : std::span(node.arguments).first(arity_of(node.op))) input = made[input];
    return node.op == Op::convert ? convert(node.arguments[0], node.type) : add(node);
  }
  Mention mention = term.factors[node.factor];
  for (Label& label : mention.labels) label = labels.empty() ? label : labels[label];
  return read(std::move(mention), node.type, node.op);
}

/// A reduction along labels that the root does not vary along meets equal elements.
int MapBuilder::with_idle_labels(int root, const Labels& output, const Labels& looped,
                                 Reduction reduction) {
  double count = 1;
  for (const Label label : looped) {
    if (std::ranges::count(output, label) == 0 && !std::ranges::binary_search(labels_[root], label))
      count *= static_cast<double>(sizes_[label]);
  }
  if (count == 1) return root;
  if (reduction == Reduction::sum) return apply(Op::multiply, root, number(count, type(root)));
  if (reduction != Reduction::logsumexp) return root;
  return apply(Op::add, root, number(std::log(count), type(root)));
}

std::vector<int> MapBuilder::needed_by(int root) const {
  std::vector<int> needed;
  for (std::set<int, std::greater<>> waiting{root}; !waiting.empty();) {
    const std::span inputs = nodes_[needed.emplace_back(*waiting.begin())].inputs();
    waiting.erase(waiting.begin());
    waiting.insert(inputs.begin(), inputs.end());
  }
  std::ranges::reverse(needed);
  return needed;
}

Product MapBuilder::term(int root, const Labels& output, const Labels& looped,
                         Reduction reduction) {
  const bool is_empty = elements_with(looped) == 0;
  if (is_empty && reduction == Reduction::sum) {
    root = number(0, type(root));
  } else if (is_empty) {
    root = number((reduction == Reduction::min ? 1 : -1) * HUGE_VAL, type(root));
  } else {
    root = with_idle_labels(root, output, looped, reduction);
  }

  Product product{{1, 1}, {}, output, {}};
  product.statement = statement;
  Map map{{}, reduction};
  const std::vector<int> needed = needed_by(root);
  std::unordered_map<int, int> factors;
  for (const int old : needed) {
    MapNode& node = map.nodes.emplace_back(nodes_[old]);
    for (int& input : std::span(node.arguments).first(arity_of(node.op)))
      input = static_cast<int>(std::ranges::lower_bound(needed, input) - needed.begin());
    if (node.factor < 0) continue;
    const auto [found, is_new] = factors.try_emplace(node.factor, std::ssize(product.factors));
    if (is_new) product.factors.push_back(mentions_[node.factor]);
    node.factor = found->second;
  }
  product.map = std::make_shared<const Map>(std::move(map));
  return compacted(std::move(product), sizes_);
}

int MapBuilder::named(int root, Formulas& formulas, const Labels& reduced, Reduction reduction) {
  Labels kept = labels_[root];
  std::erase_if(kept, [&](Label label) { return std::ranges::count(reduced, label) > 0; });
  Value value{"", {}, {term(root, kept, reduced, reduction)}};
  for (const Label label : kept) value.shape.push_back(sizes_[label]);
  value.is_formed = true;
  value.storage = storage_for(type(root), formulas.dtype);
  return read({formulas.add(std::move(value)), kept}, type(root));
}

MapBuilder builder_for(const Product& term) {
  MapBuilder builder(term.sizes);
  builder.statement = term.statement;
  return builder;
}

}  // namespace einloom::detail
