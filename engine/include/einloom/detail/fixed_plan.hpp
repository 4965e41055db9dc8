#pragma once

// Orders a fixed-size einsum at compile time, and gives each step its loops.

#include <bit>

#include "einloom/detail/fixed_binding.hpp"

namespace einloom::detail::fixed {

inline constexpr std::size_t no_tensor = SIZE_MAX;

/// More could never run, since each has two turns at least.
inline constexpr std::size_t max_loops = 48;

struct Loop {
  std::int64_t count = 1;
  std::int64_t a = 0;
  std::int64_t b = 0;
  std::int64_t c = 0;
};

/// c = the sum of a * b, or of a alone. Tensors are numbered: the operands, then each step's c.
struct Step {
  std::size_t a = no_tensor;
  std::size_t b = no_tensor;
  std::int64_t size = 1;  ///< Of c.
  std::int64_t summands = 1;

  /// c's innermost loop, and another of its loops along which a kernel can reuse what it loads.
  Loop lanes = {};
  Loop rows = {};

  /// c's other loops, and then the summed ones. Each kind has its innermost first.
  Loop loops[max_loops] = {};
  std::size_t outer_loops = 0;
  std::size_t all_loops = 0;
};

class Planner {
 public:
  constexpr explicit Planner(const Binding& bound)
      : sizes_(bound.sizes.data()), output_(bound.output), tensors_(bound.operands) {
    for (const std::size_t label : output_) kept_ |= sizes_[label] > 1 ? LabelSet{1} << label : 0;
  }

  /// The last makes the result.
  constexpr std::vector<Step> steps() && {
    const std::size_t count = tensors_.size();
    steps_.reserve(count);
    tensors_.reserve(2 * count);
    for (std::size_t operand = 0; operand < count; ++operand) live_.push_back(operand);
    // A label that only one operand has is summed first.
    for (std::size_t place = 0; place < count && count > 1; ++place) {
      const LabelSet wanted = wanted_beyond(place, place);
      if ((labels_at(place) & ~wanted) != 0) live_[place] = add_step(place, no_tensor, wanted);
    }
    while (live_.size() > max_exact_operands) join_cheapest_pair();
    if (live_.size() > 2) {
      join_in_best_order();
    } else {
      add_step(live_[0], count > 1 ? live_[1] : no_tensor, kept_, true);
    }
    return std::move(steps_);
  }

 private:
  // By design. Each further operand triples the time of an exact search.
  static constexpr std::size_t max_exact_operands = 6;
  static constexpr std::int64_t reuses_worth_packing = 12;

  static constexpr std::size_t lowest(LabelSet labels) {
    return static_cast<std::size_t>(std::countr_zero(labels));
  }

  constexpr double volume(LabelSet labels) const {
    double product = 1;
    for (; labels != 0; labels &= labels - 1)
      product *= static_cast<double>(sizes_[lowest(labels)]);
    return product;
  }

  constexpr LabelSet labels_at(std::size_t place) const { return tensors_[live_[place]].labels; }

  /// By the output, and by the live tensors at other places.
  constexpr LabelSet wanted_beyond(std::size_t first, std::size_t second) const {
    LabelSet wanted = kept_;
    for (std::size_t place = 0; place < live_.size(); ++place)
      wanted |= place != first && place != second ? labels_at(place) : 0;
    return wanted;
  }

  /// Among pairs with a common label, if there are any.
  constexpr void join_cheapest_pair() {
    std::pair<std::size_t, std::size_t> best;
    std::pair<int, double> least{2, 0};
    for (std::size_t second = 1; second < live_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const LabelSet left = labels_at(first);
        const LabelSet right = labels_at(second);
        const bool is_outer = (left & right) == 0 && left != 0 && right != 0;
        const std::pair cost{is_outer ? 1 : 0, volume(left | right)};
        if (cost >= least) continue;
        least = cost;
        best = {first, second};
      }
    }
    const auto [first, second] = best;
    live_[first] = add_step(live_[first], live_[second], wanted_beyond(first, second));
    live_.erase(live_.begin() + static_cast<std::ptrdiff_t>(second));
  }

  /// Of the live tensors, which has a bit for each.
  struct Subset {
    LabelSet touched = 0;
    LabelSet left = 0;  ///< Once all that only it has is summed.
    double cost = 0;
    std::size_t first_part = 0;
  };

  /// By multiply-adds. Of equal orders it takes the one from left to right.
  constexpr void join_in_best_order() {
    Subset subsets[std::size_t{1} << max_exact_operands];
    const std::size_t all = (std::size_t{1} << live_.size()) - 1;
    for (std::size_t set = 1; set <= all; ++set)
      subsets[set].touched = subsets[set & (set - 1)].touched | labels_at(lowest(set));
    for (std::size_t set = 1; set <= all; ++set) {
      Subset& own = subsets[set];
      own.left = own.touched & (kept_ | subsets[all ^ set].touched);
      const std::size_t rest = set ^ std::bit_floor(set);
      for (std::size_t part = rest; part > 0; part = (part - 1) & rest) {
        const Subset& first = subsets[part];
        const Subset& second = subsets[set ^ part];
        double cost = first.cost + second.cost;
        if (own.first_part != 0 && cost >= own.cost) continue;
        cost += volume(first.left | second.left);
        if (own.first_part != 0 && cost >= own.cost) continue;
        own.cost = cost;
        own.first_part = part;
      }
    }
    join(subsets, all, true);
  }

  constexpr std::size_t join(const Subset* subsets, std::size_t set, bool is_last) {
    const Subset& own = subsets[set];
    if (own.first_part == 0) return live_[lowest(set)];
    const std::size_t first = join(subsets, own.first_part, false);
    const std::size_t second = join(subsets, set ^ own.first_part, false);
    return add_step(first, second, own.left, is_last);
  }

  /// Of some of its labels, the one with the least stride.
  static constexpr std::size_t innermost(const Strided& tensor, LabelSet labels) {
    std::size_t best = lowest(labels);
    for (; labels != 0; labels &= labels - 1) {
      if (tensor.strides[lowest(labels)] < tensor.strides[best]) best = lowest(labels);
    }
    return best;
  }

  /// Labels, innermost first.
  struct Order {
    std::size_t labels[max_labels] = {};
    std::size_t count = 0;
    LabelSet listed = 0;

    constexpr void add(std::size_t label) {
      labels[count++] = label;
      listed |= LabelSet{1} << label;
    }

    constexpr void follow(const Strided& tensor, LabelSet wanted) {
      while (const LabelSet left = tensor.labels & wanted & ~listed) add(innermost(tensor, left));
    }
  };

  /// How many adjacent elements of it can fill the lanes of a result.
  constexpr std::int64_t lanes_in(const Strided& tensor, LabelSet wanted) const {
    if ((tensor.labels & wanted) == 0) return 0;
    const std::size_t label = innermost(tensor, tensor.labels & wanted);
    return tensor.strides[label] == 1 ? sizes_[label] : 1;
  }

  /// Returns the tensor that it makes.
  constexpr std::size_t add_step(std::size_t a, std::size_t b, LabelSet wanted,
                                 bool is_last = false) {
    Order order;
    for (std::size_t axis = is_last ? output_.size() : 0; axis-- > 0;) {
      if (sizes_[output_[axis]] > 1) order.add(output_[axis]);
    }
    if (b != no_tensor && lanes_in(tensors_[b], wanted) >= lanes_in(tensors_[a], wanted))
      order.follow(tensors_[b], wanted);
    order.follow(tensors_[a], wanted);
    if (b == no_tensor) return add_loops(a, b, order);
    order.follow(tensors_[b], wanted);
    a = packed(a, order);
    return add_loops(a, packed(b, order), order);
  }

  /// A copy with adjacent lanes, if the step would otherwise gather them many times.
  constexpr std::size_t packed(std::size_t tensor, const Order& result) {
    const Strided& own = tensors_[tensor];
    if (result.count == 0 || own.strides[result.labels[0]] <= 1 ||
        volume(result.listed & ~own.labels) < reuses_worth_packing)
      return tensor;
    Order order;
    order.add(result.labels[0]);
    order.follow(own, own.labels);
    return add_loops(tensor, no_tensor, order);
  }

  constexpr std::size_t add_loops(std::size_t a, std::size_t b, Order order) {
    const Strided none;
    const Strided& left = tensors_[a];
    const Strided& right = b == no_tensor ? none : tensors_[b];
    Strided made{order.listed};
    Step& step = steps_.emplace_back(Step{a, b});
    const std::size_t free_labels = order.count;
    order.follow(left, left.labels);
    order.follow(right, right.labels);
    for (std::size_t place = 0; place < order.count; ++place) {
      const std::size_t label = order.labels[place];
      const bool is_free = place < free_labels;
      made.strides[label] = is_free ? step.size : 0;
      (is_free ? step.size : step.summands) *= sizes_[label];
      append({sizes_[label], left.strides[label], right.strides[label], made.strides[label]}, step);
      if (is_free) step.outer_loops = step.all_loops;
    }
    if (step.outer_loops > 0) step.lanes = take(0, step);
    std::size_t rows = 0;
    for (std::size_t loop = 1; loop < step.outer_loops; ++loop) {
      if (reuses(step.loops[loop], step.lanes) > reuses(step.loops[rows], step.lanes)) rows = loop;
    }
    if (step.outer_loops > 0) step.rows = take(rows, step);
    tensors_.push_back(made);
    return tensors_.size() - 1;
  }

  static constexpr std::int64_t reuses(const Loop& rows, const Loop& lanes) {
    return (lanes.a != 0 && rows.a == 0) || (lanes.b != 0 && rows.b == 0) ? rows.count : 1;
  }

  /// It joins the last loop, if it goes on from there in every tensor.
  static constexpr void append(const Loop& loop, Step& step) {
    if (step.all_loops > 0) {
      Loop& last = step.loops[step.all_loops - 1];
      if (loop.a == last.a * last.count && loop.b == last.b * last.count &&
          loop.c == last.c * last.count) {
        last.count *= loop.count;
        return;
      }
    }
    step.loops[step.all_loops++] = loop;
  }

  static constexpr Loop take(std::size_t outer, Step& step) {
    const Loop taken = step.loops[outer];
    --step.outer_loops;
    --step.all_loops;
    for (std::size_t loop = outer; loop < step.all_loops; ++loop)
      step.loops[loop] = step.loops[loop + 1];
    return taken;
  }

  const std::int64_t* sizes_;
  const std::vector<std::size_t>& output_;
  LabelSet kept_ = 0;
  std::vector<Strided> tensors_;
  std::vector<std::size_t> live_;
  std::vector<Step> steps_;
};

/// What outlasts planning, which no vector may.
template <std::size_t Operands>
struct Plan {
  Fault fault = {};
  std::size_t shape[max_labels] = {};
  std::size_t rank = 0;

  /// Each operand may be summed alone, and each tensor packed.
  Step steps[4 * Operands + 1] = {};
  std::size_t result = 0;
};

template <std::size_t Operands>
constexpr Plan<Operands> plan_of(std::string_view text,
                                 const std::array<Axes, Operands>& operands) {
  const Binding bound = Binder(text, operands).bind();
  Plan<Operands> plan{bound.fault};
  if (plan.fault) return plan;
  for (const std::size_t label : bound.output)
    plan.shape[plan.rank++] = static_cast<std::size_t>(bound.sizes[label]);
  plan.result = Operands - 1;
  for (const Step& step : Planner(bound).steps()) plan.steps[++plan.result - Operands] = step;
  return plan;
}

}  // namespace einloom::detail::fixed
