#include "schedule/arrange.hpp"

#include "choose/decision.hpp"
#include "choose/indexed/scheme.hpp"
#include "choose/maps/tiling.hpp"

namespace einloom::detail {
namespace {

// Fitted on Zen 5. With less work at stake, thinking about orders takes longer than it saves.
constexpr double cycles_worth_comparing = 20'000;
constexpr double cycles_worth_reordering = 500;
constexpr double clear_gain = 0.98;  // A later order must cost less than this share of the best.

constexpr double mirrored_share =
    0.65;  // Fitted on Zen 5: of a product, if one triangle is computed.

// By design.
constexpr std::size_t max_users_asked = 4;  // The costliest of them.
constexpr std::size_t max_labels_led_with = 3;

Labels order_of(const Tensors& tensors, int tensor) {
  if (tensor == no_tensor) return {};
  return tensors[tensor].is_laid_out ? tensors.memory_order(tensor)
                                     : tensors.graph().labels[tensor];
}

/// Builds an order for one tensor out of parts of other orders.
class OrderBuilder {
 public:
  explicit OrderBuilder(const Labels& labels) : labels_(labels) { order_.reserve(labels.size()); }

  template <class Test>
  OrderBuilder& then(const Labels& source, const Test& wanted) {
    for (const Label label : source) {
      if (holds(labels_, label) && wanted(label) &&
          std::ranges::find(order_, label) == order_.end()) {
        order_.push_back(label);
      }
    }
    return *this;
  }

  OrderBuilder& then(const Labels& source) {
    return then(source, [](Label) { return true; });
  }

  Labels finish() { return std::move(then(labels_).order_); }

 private:
  const Labels& labels_;
  Labels order_;
};

/// Orders of one of a map's tensors: that of its largest other one, and then with each of its
/// longest labels innermost.
std::vector<Labels> map_orders(const Tensors& tensors, int tensor, const Usage& usage,
                               const Labels& native) {
  const Graph& graph = tensors.graph();
  TensorList others = graph.tensors_of(usage.operation);
  others.sort_by([&](int other) { return -elements_with(graph.labels[other], *usage.extents); });
  OrderBuilder following(graph.labels[tensor]);
  for (const int other : others) {
    if (other != tensor && tensors[other].is_laid_out) following.then(tensors.memory_order(other));
    following.then(native);
  }
  std::vector<Labels> orders{following.finish()};
  Labels longest = orders[0];
  std::ranges::stable_sort(longest, std::greater(),
                           [&](Label label) { return (*usage.extents)[label]; });
  longest.resize(std::min(longest.size(), max_labels_led_with));
  for (const Label label : longest)
    orders.push_back(OrderBuilder(graph.labels[tensor]).then({label}).then(orders[0]).finish());
  return orders;
}

/// Orders that suit the producer, the likeliest first: each group of its labels innermost.
std::vector<Labels> producer_orders(const Tensors& tensors, const Usage& usage,
                                    bool only_likeliest) {
  if (!usage.operation.is_contraction()) return map_orders(tensors, usage.operation.c, usage, {});
  const Graph& graph = tensors.graph();
  int small = usage.operation.a;
  int large = usage.operation.b;
  const int made = usage.operation.c;
  if (small != no_tensor && elements_with(graph.labels[small], *usage.extents) >
                                elements_with(graph.labels[large], *usage.extents)) {
    std::swap(small, large);
  }
  const Labels large_order = order_of(tensors, large);
  const Labels small_order = order_of(tensors, small);
  const auto shared = [&](Label label) {
    return small != no_tensor && holds(graph.labels[small], label) &&
           holds(graph.labels[large], label);
  };
  const auto own = [&](Label label) { return !shared(label); };
  const auto order = [&] { return OrderBuilder(graph.labels[made]); };

  const Labels by_large =
      order().then(large_order, own).then(small_order, own).then(large_order).finish();
  const Labels by_small = order().then(small_order, own).then(by_large).finish();
  const Labels by_batch = order().then(large_order, shared).then(by_large).finish();

  // Vectors can run along a group in place only if it holds an input's shortest stride.
  const auto leads = [&](const Labels& input) {
    return !input.empty() && holds(graph.labels[made], input.front());
  };
  Labels likeliest = by_large;
  if (leads(large_order)) {
    if (shared(large_order.front())) likeliest = by_batch;
  } else if (leads(small_order) && own(small_order.front())) {
    likeliest = by_small;
  }
  if (only_likeliest) return {likeliest};
  return {likeliest,
          by_large,
          by_small,
          by_batch,
          order().then(large_order).then(small_order).finish(),
          order().then(small_order, own).then(large_order).finish()};
}

/// The tensor under which an operation touches a stored one.
int role_in(const Graph& graph, const Operation& operation, int stored) {
  if (graph.stored(operation.c) == stored) return operation.c;
  const TensorList inputs = graph.inputs_of(operation);
  return *std::ranges::find(inputs, stored, [&](int input) { return graph.stored(input); });
}

/// An order of one alias's labels, as one of another's of the same stored tensor.
Labels translated(const Graph& graph, const Labels& order, int from, int to) {
  if (from == to) return order;
  Labels same;
  for (const Label label : order) {
    for (std::size_t axis = 0; axis < graph.axes_of(from).size(); ++axis) {
      if (graph.axes_of(from)[axis] == label) same.push_back(graph.axes_of(to)[axis]);
    }
  }
  return OrderBuilder(graph.labels[to]).then(same).finish();
}

/// Orders that suit a consumer: its summed, kept or batch labels innermost.
std::vector<Labels> consumer_orders(const Tensors& tensors, int tensor, const Usage& usage,
                                    const Labels& native) {
  const Operation& consumer = usage.operation;
  if (!consumer.is_contraction()) return map_orders(tensors, tensor, usage, native);
  const Graph& graph = tensors.graph();
  const int partner = consumer.a == tensor ? consumer.b : consumer.a;
  const auto known_or_native = [&](int other) {
    return other != no_tensor && tensors[other].is_laid_out ? tensors.memory_order(other) : native;
  };
  const Labels partner_order = known_or_native(partner);
  const Labels output_order = known_or_native(consumer.c);
  const auto summed = [&](Label label) { return !holds(graph.labels[consumer.c], label); };
  const auto batch = [&](Label label) {
    return !summed(label) && partner != no_tensor && holds(graph.labels[partner], label);
  };
  const auto kept = [&](Label label) { return !summed(label) && !batch(label); };
  const auto order = [&] { return OrderBuilder(graph.labels[tensor]); };
  return {order()
              .then(partner_order, summed)
              .then(native, summed)
              .then(output_order, kept)
              .then(native)
              .finish(),
          order().then(output_order, kept).then(partner_order, summed).then(native).finish(),
          order().then(partner_order, batch).then(native).finish()};
}

double step_cycles(const Tensors& tensors, const Operation& operation, const Extents& extents,
                   const Target& target) {
  if (operation.map >= 0)
    return choose_tile(tensors.map_nest_of(operation, extents), target).cycles;
  if (operation.indexed >= 0)
    return choose_scheme(tensors.indexed_nest_of(operation, extents), target).cycles;
  const Nest nest = tensors.nest_of(operation, extents);
  const auto is_one_axis = [&](Group group) {
    return std::ranges::count(nest.axes, group, &Axis::group) == 1;
  };
  const bool is_mirrored =
      tensors.graph().stored(operation.a) == tensors.graph().stored(operation.b) &&
      nest.may_be_symmetric && is_one_axis(row_group) && is_one_axis(column_group);
  return estimate_cycles(nest, target) * (is_mirrored ? mirrored_share : 1);
}

/// A user's cost, guessing the order of those of its tensors that have none yet.
double user_cycles(Tensors& tensors, int stored, const Usage& user, const Target& target) {
  const Operation& operation = user.operation;
  std::vector<int> guessed;
  for (const int input : tensors.graph().inputs_of(operation)) {
    if (tensors[input].is_laid_out) continue;
    const Labels known = tensors.memory_order(role_in(tensors.graph(), operation, stored));
    tensors.lay_out(input, OrderBuilder(tensors.graph().labels[input]).then(known).finish(),
                    *user.extents);
    guessed.push_back(input);
  }
  if (!tensors[operation.c].is_laid_out) {
    tensors.lay_out(operation.c, producer_orders(tensors, user, true).front(), *user.extents);
    guessed.push_back(operation.c);
  }
  const double cycles = step_cycles(tensors, operation, *user.extents, target);
  for (const int guess : guessed) tensors[guess].is_laid_out = false;
  return cycles * user.repetitions;
}

double rough_cycles(const Tensors& tensors, const Usage& usage, const Target& target) {
  return usage.repetitions * tensors.graph().cycles_of(usage.operation, *usage.extents,
                                                       tensors.arithmetic(), target.machine);
}

/// Adds what suits the `users` to the `orders`, and takes the best. The `producer` may be null.
std::size_t lay_out_best(Tensors& tensors, int tensor, std::vector<Labels> orders,
                         const Usage* producer, std::span<const Usage> all_users,
                         const Extents& extents, const Target& target) {
  const Graph& graph = tensors.graph();
  const int stored = graph.stored(tensor);
  std::vector<Usage> users(all_users.begin(), all_users.end());
  if (users.size() > max_users_asked) {
    std::ranges::stable_sort(users, std::greater(), [&](const Usage& user) {
      return rough_cycles(tensors, user, target);
    });
    users.resize(max_users_asked);
  }
  for (const Usage& user : users) {
    const int role = role_in(graph, user.operation, stored);
    const Labels native = translated(graph, orders.front(), tensor, role);
    for (const Labels& order : role == user.operation.c
                                   ? producer_orders(tensors, user, true)
                                   : consumer_orders(tensors, role, user, native))
      orders.push_back(translated(graph, order, role, tensor));
  }
  // With no producer to suit, the users' own orders win a tie.
  if (producer == nullptr) std::rotate(orders.begin(), orders.begin() + 1, orders.end());
  if (std::ranges::count(orders, orders.front()) == std::ssize(orders))
    return tensors.lay_out(tensor, orders.front(), extents);
  auto best = orders.begin();
  double least = endless;
  for (auto order = orders.begin(); order != orders.end(); ++order) {
    if (std::find(orders.begin(), order, *order) != order) continue;
    tensors.lay_out(tensor, *order, extents);
    double cycles = producer != nullptr ? user_cycles(tensors, stored, *producer, target) : 0;
    for (const Usage& user : users)
      cycles += cycles < least ? user_cycles(tensors, stored, user, target) : 0;
    if (cycles >= clear_gain * least) continue;
    least = cycles;
    best = order;
  }
  return tensors.lay_out(tensor, *best, extents);
}

/// `extents` is what the tensor holds of each label. `preferred` may be null.
std::size_t arrange(Tensors& tensors, const Usage& producer, std::span<const Usage> others,
                    const Extents& extents, const Labels* preferred, const Target& target) {
  const int tensor = producer.operation.c;
  double at_stake = rough_cycles(tensors, producer, target);
  for (const Usage& other : others) at_stake += rough_cycles(tensors, other, target);
  const bool compares = tensors.graph().labels[tensor].size() > 1 &&
                        (at_stake >= cycles_worth_comparing || target.overrides.seed != 0);
  if (!compares) {
    const bool keeps = preferred && (at_stake < cycles_worth_reordering || preferred->size() < 2);
    return tensors.lay_out(
        tensor, keeps ? *preferred : producer_orders(tensors, producer, true).front(), extents);
  }
  std::vector<Labels> orders = producer_orders(tensors, producer, false);
  if (preferred) orders.insert(orders.begin(), *preferred);
  return lay_out_best(tensors, tensor, std::move(orders), &producer, others, extents, target);
}

Labels row_major_order(const Graph& graph, int tensor) {
  return {graph.axes_of(tensor).rbegin(), graph.axes_of(tensor).rend()};
}

}  // namespace

std::size_t arrange_staged(Tensors& tensors, const Subtree& subtree, int tensor,
                           const Extents& extents) {
  const Graph& graph = tensors.graph();
  // Other labels of the batch come early, and so join the lanes.
  OrderBuilder order(graph.labels[tensor]);
  order.then(subtree.slices[subtree.innermost_slice].labels).then(graph.axes_of(tensor));
  return tensors.lay_out(tensor, order.finish(), extents);
}

std::size_t arrange_temporary(Tensors& tensors, const Subtree& subtree, const Usage& producer,
                              std::span<const Usage> others, bool is_local, const Target& target) {
  const Graph& graph = tensors.graph();
  const int made = producer.operation.c;
  if (is_local && subtree.innermost_slice >= 0)
    return arrange_staged(tensors, subtree, made, *producer.extents);
  Descriptor& descriptor = tensors[made].descriptor;
  if (!is_local && !subtree.slices.empty()) {
    descriptor.bytes_since_use =
        graph.size_of(graph.labels[made]) * static_cast<double>(size_of(descriptor.stored));
  }
  const std::size_t bytes = arrange(tensors, producer, others,
                                    is_local ? *producer.extents : graph.sizes, nullptr, target);
  if (is_local || subtree.partial_label < 0) return bytes;
  // Threads write different partial results, which must not share cache lines.
  Labels order = tensors.memory_order(made);
  std::ranges::stable_partition(order, [&](Label label) { return label != subtree.partial_label; });
  return tensors.lay_out(made, order, graph.sizes);
}

void arrange_constant(Tensors& tensors, int constant, std::span<const Usage> users,
                      const Target& target) {
  const Graph& graph = tensors.graph();
  lay_out_best(tensors, constant, {row_major_order(graph, constant)}, nullptr, users, graph.sizes,
               target);
}

void arrange_result(Tensors& tensors, const Usage& producer, const Labels& preferred,
                    const Target& target) {
  arrange(tensors, producer, {}, tensors.graph().sizes, &preferred, target);
}

}  // namespace einloom::detail
