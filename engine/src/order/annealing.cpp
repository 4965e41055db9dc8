#include "order/annealing.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "order/exact.hpp"

namespace einloom::detail {
namespace {

// Tuned on public networks, with `./dev probe orders`.
constexpr double last_coldness = 16;
constexpr std::int64_t max_temperatures = 200;
constexpr std::int64_t rotations_per_temperature = 2048;
constexpr double excess_penalty = 8;  // On the cost of a step that just overflows the room.
constexpr int frozen_sweeps = 4;
constexpr std::uint64_t rotations_between_polls = 1024;

}  // namespace

Annealer::Annealer(const Network& network, const LabelBits& bits, Objective objective,
                   const Tree& tree, std::uint64_t seed, const Poll& poll, double room)
    : bits_(bits),
      poll_(poll),
      objective_(objective),
      room_(room),
      input_count_(static_cast<int>(network.inputs.size())),
      random_(seed),
      nodes_(network.inputs.size() + tree.size()),
      labels_(nodes_.size() + 1, bits.words()) {
  const std::vector<Labels> labels = labels_along(network, tree);
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    Node& node = nodes_[index];
    bits.insert(labels[index], labels_[index]);
    node.size = bits.size_of([&](int word) { return labels_[index][word]; });
    if (!is_product(index)) continue;
    const auto [left, right] = node.children = tree[index - input_count_];
    node.cost = cost(products(left, right), left, right, index, node.size);
  }
}

double Annealer::cost(double products, int left, int right, int node, double made) const {
  // A maximum gives local moves nothing to go by; a sum of squares is ruled by its largest terms.
  if (objective_ == Objective::size) return made * made + products;
  const double plain = step_cost(objective_, products, nodes_[left].size, nodes_[right].size, made);
  if (nodes_[left].size + nodes_[right].size + made <= room_) return plain;
  const auto held = [&](int tensor) { return is_product(tensor) ? nodes_[tensor].size : 0; };
  const double excess =
      (held(left) + held(right) + (node + 1 < std::ssize(nodes_) ? made : 0)) / room_;
  return excess <= 1
             ? plain
             : std::max(plain, room_) * std::min(excess_penalty * excess * excess, largest_size);
}

double Annealer::products(int left, int right) const {
  const Word* first = labels_[left];
  const Word* second = labels_[right];
  return bits_.size_of([&](int word) { return first[word] | second[word]; });
}

/// (kept * lifted) * lowered becomes (kept * lowered) * lifted.
void Annealer::rotate(int node, Word choice, double tolerance) {
  auto [inner, lowered] = nodes_[node].children;
  if (!is_product(inner) || (is_product(lowered) && (choice & 1) != 0)) std::swap(inner, lowered);
  if (!is_product(inner)) return;
  auto [kept, lifted] = nodes_[inner].children;
  if ((choice & 2) != 0) std::swap(kept, lifted);

  const double allowed = tolerance * (nodes_[node].cost + nodes_[inner].cost);
  const double inner_products = products(kept, lowered);
  if (inner_products > allowed) return;
  Word* const fresh = labels_[nodes_.size()];
  const std::array<const Word*, 4> sets{labels_[kept], labels_[lowered], labels_[lifted],
                                        labels_[node]};
  const double size = bits_.size_of([&](int word) {
    return fresh[word] = (sets[0][word] | sets[1][word]) & (sets[2][word] | sets[3][word]);
  });
  const double inner_cost = cost(inner_products, kept, lowered, inner, size);
  const double old_size = std::exchange(nodes_[inner].size, size);
  const double outer_cost = cost(products(static_cast<int>(nodes_.size()), lifted), inner, lifted,
                                 node, nodes_[node].size);
  if (inner_cost + outer_cost > allowed) {
    nodes_[inner].size = old_size;
    return;
  }
  std::copy_n(fresh, bits_.words(), labels_[inner]);
  nodes_[inner] = {{kept, lowered}, size, inner_cost};
  nodes_[node].children = {inner, lifted};
  nodes_[node].cost = outer_cost;
}

void Annealer::anneal(std::int64_t sweeps, double first_coldness,
                      const std::function<bool()>& has_time) {
  const std::int64_t temperatures = std::clamp<std::int64_t>(
      sweeps * input_count_ / rotations_per_temperature, 1, std::min(sweeps, max_temperatures));
  std::array<double, 128> tolerances{};
  std::uint64_t rotations = 0;
  for (std::int64_t stage = 1; stage <= temperatures && has_time(); ++stage) {
    const double share = static_cast<double>(stage) / static_cast<double>(temperatures + 1);
    const double coldness = first_coldness * std::pow(last_coldness / first_coldness, share);
    for (double& tolerance : tolerances)
      tolerance = std::exp2(-std::log(random_.fraction()) / coldness);
    for (std::int64_t sweep = 0; sweep < sweeps / temperatures; ++sweep) {
      for (int node = static_cast<int>(nodes_.size()) - 1; is_product(node); --node) {
        const Word choice = random_.next();
        if (++rotations % rotations_between_polls == 0) poll_();
        rotate(node, choice, tolerances[choice >> 57]);
      }
    }
  }
  for (int sweep = 0; sweep < frozen_sweeps; ++sweep) {
    poll_();
    for (int node = input_count_; node < std::ssize(nodes_); ++node)
      rotate(node, random_.next(), 1);
  }
}

void Annealer::reconfigure_below(int node, int leaves) {
  std::vector<int> opened{node};
  std::vector<int> tensors{nodes_[node].children.left, nodes_[node].children.right};
  while (std::ssize(tensors) < leaves) {
    const auto dearest =
        std::ranges::max_element(tensors, {}, [&](int tensor) { return nodes_[tensor].cost; });
    if (!is_product(*dearest)) break;
    const auto [left, right] = nodes_[opened.emplace_back(*dearest)].children;
    *dearest = left;
    tensors.push_back(right);
  }
  std::vector<const Word*> inputs;
  inputs.reserve(tensors.size());
  for (const int tensor : tensors) inputs.push_back(labels_[tensor]);

  // The opened nodes are used again, `node` last. `below` is a mask of the inputs under each.
  std::vector<std::uint32_t> below;
  below.reserve(2 * inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) below.push_back(1U << index);
  for (const Pair pair : exact_order(bits_, inputs, labels_[node], objective_, poll_)) {
    const int made = opened.back();
    opened.pop_back();
    const int left = tensors[pair.left];
    const int right = tensors[pair.right];
    below.push_back(below[pair.left] | below[pair.right]);
    tensors.push_back(made);
    const double size = bits_.size_of([&](int word) {
      Word needed = labels_[node][word];
      for (std::size_t index = 0; index < inputs.size(); ++index) {
        if ((below.back() >> index & 1) == 0) needed |= inputs[index][word];
      }
      return labels_[made][word] = (labels_[left][word] | labels_[right][word]) & needed;
    });
    nodes_[made] = {{left, right}, size, cost(products(left, right), left, right, made, size)};
  }
}

void Annealer::reconfigure(int leaves, int most_steps, const std::function<bool()>& has_time) {
  std::vector<int> dearest(nodes_.size() - input_count_);
  std::iota(dearest.begin(), dearest.end(), input_count_);
  std::ranges::stable_sort(dearest, std::greater(), [&](int node) { return nodes_[node].cost; });
  dearest.resize(std::min<std::size_t>(dearest.size(), most_steps));
  for (auto node = dearest.begin(); node != dearest.end() && has_time(); ++node)
    reconfigure_below(*node, leaves);
}

Tree Annealer::tree() const {
  // Parents come before their children here, so the reverse is an order to contract in.
  std::vector<int> products{static_cast<int>(nodes_.size()) - 1};
  for (std::size_t next = 0; next < products.size(); ++next) {
    const auto [left, right] = nodes_[products[next]].children;
    if (is_product(left)) products.push_back(left);
    if (is_product(right)) products.push_back(right);
  }
  std::vector<int> numbers(nodes_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Tree tree;
  for (auto node = products.rbegin(); node != products.rend(); ++node) {
    const auto [left, right] = nodes_[*node].children;
    numbers[*node] = input_count_ + static_cast<int>(tree.size());
    tree.push_back({numbers[left], numbers[right]});
  }
  return tree;
}

}  // namespace einloom::detail
