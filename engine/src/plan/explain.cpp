#include <iomanip>
#include <map>
#include <set>
#include <sstream>

#include "choose/formats.hpp"
#include "core/dtypes.hpp"
#include "core/program/spelling.hpp"
#include "core/semirings.hpp"
#include "core/text.hpp"
#include "plan/planned.hpp"

namespace einloom::detail {
namespace {

std::string figure(double value) {
  return value < 1e9 ? concat(static_cast<std::int64_t>(value)) : large_number_text(value);
}

class Explanation {
 public:
  /// Operands from `first_constant` on are what a prologue has computed.
  explicit Explanation(const PlannedEinsum& plan, int first_constant = INT32_MAX)
      : plan_(plan),
        first_constant_(first_constant),
        flops_per_product_(is_complex(plan.compute_dtype) ? 8 : 2) {
    for (const Operation& operation : plan.graph.operations) note_readers_words(operation);
  }

  std::string steps() {
    for (const PlannedWave& wave : plan_.waves) {
      if (wave.subtrees.size() > 1)
        text_ += concat("side by side, ", wave.subtrees.size(), " branches:\n");
      for (const PlannedSubtree& subtree : wave.subtrees) add_subtree(subtree, wave);
    }
    if (plan_.unplanned_bytes > 0) add_bare_order();
    text_ += concat("workspace: ", bytes_text(static_cast<double>(plan_.workspace_bytes)), ", and ",
                    bytes_text(static_cast<double>(plan_.scratch_bytes)), " a thread\n",
                    "flops: ", figure(flops_));
    if (first_constant_ == INT32_MAX) add_naive_flops();
    return text_ + "\n";
  }

 private:
  void add_naive_flops() {
    const auto factors = static_cast<double>(plan_.operands.size());
    const double naive = plan_.naive_products * flops_per_product_ * factors / 2;
    text_ += concat(", where the naive loop needs ", figure(naive));
    if (flops_ > 0 && std::max(naive, flops_) < endless)
      text_ += concat(" (", std::setprecision(3), naive / flops_, " times as many)");
  }

  std::string tensor_name(int tensor) const {
    const Graph& graph = plan_.graph;
    const int stored = graph.stored(tensor);
    if (stored < std::ssize(plan_.tensor_names) && !plan_.tensor_names[stored].empty())
      return plan_.tensor_names[stored];
    if (first_constant_ == INT32_MAX) {
      return graph.is_result(stored)
                 ? "result"
                 : concat(stored < graph.operand_count ? "operand" : "t", stored);
    }
    if (stored < graph.operand_count) return concat("constant#", stored - first_constant_);
    return graph.is_result(stored) ? concat("constant#", stored - graph.first_result)
                                   : concat("t#", stored);
  }

  std::string subscript_text(Affine subscript) {
    std::string text;
    for (const auto [label, times] : subscript.multiples) {
      if (const auto found = shifts_.find(label); found != shifts_.end())
        subscript.constant += times * found->second;
      text += concat(times < 0      ? "-"
                     : text.empty() ? ""
                                    : "+",
                     std::abs(times) == 1 ? "" : concat(std::abs(times), "*"), names_[label]);
    }
    if (text.empty()) return concat(subscript.constant);
    return subscript.constant == 0 ? text : concat(text, std::showpos, subscript.constant);
  }

  /// A position is named by its index array.
  void name_positions(const IndexedOperation& operation) {
    for (const auto [position, array, counter, shift, last] : operation.lookups) {
      std::string text = tensor_text(operation.inputs[array]);
      if (counter >= 0) {
        const int tensor = operation.inputs[counter];
        const Alias& alias = plan_.graph.alias(tensor);
        text += concat(
            "+", alias.is_tied(0) ? subscript_text(alias.subscripts[0]) : names_[alias.axes[0]]);
      }
      names_[position] = std::move(text);
      shifts_[position] = shift;
    }
  }

  std::string tensor_text(int tensor) {
    const Graph& graph = plan_.graph;
    std::string labels;
    const Alias& alias = graph.alias(tensor);
    for (std::size_t axis = 0; axis < graph.axes_of(tensor).size(); ++axis) {
      labels += concat(axis == 0                ? ""
                       : graph.has_ties(tensor) ? ", "
                                                : " ",
                       alias.is_tied(axis) ? subscript_text(alias.subscripts[axis])
                                           : names_[graph.axes_of(tensor)[axis]]);
    }
    if (graph.is_counter(graph.stored(tensor))) return concat("index(", labels, ")");
    const std::string text = concat(tensor_name(tensor), "[", labels, "]");
    return graph.alias(tensor).conjugated ? concat("conj(", text, ")") : text;
  }

  void note_readers_words(const Operation& operation) {
    const Graph& graph = plan_.graph;
    for (const int tensor : graph.inputs_of(operation)) {
      const Labels& axes = graph.axes_of(tensor);
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (axes[axis] < std::ssize(words_) && !words_[axes[axis]].empty())
          readers_words_.emplace(graph.labels[graph.stored(tensor)][axis], words_[axes[axis]]);
      }
    }
  }

  /// The word for a label, or for an axis that it runs along. A copy that the planner made has the
  /// words of its first reader.
  std::string word_for(Label label, const Operation& operation) const {
    const Graph& graph = plan_.graph;
    if (label < std::ssize(words_) && !words_[label].empty()) return words_[label];
    std::string fallback;
    for (const int tensor : graph.tensors_of(operation)) {
      const Labels& axes = graph.axes_of(tensor);
      const auto axis = std::ranges::find(axes, label) - axes.begin();
      if (axis == std::ssize(axes)) continue;
      const Label own = graph.labels[graph.stored(tensor)][axis];
      if (own < std::ssize(words_) && !words_[own].empty()) return words_[own];
      if (tensor == operation.c && readers_words_.contains(own)) fallback = readers_words_.at(own);
    }
    return fallback;
  }

  /// Names a step's labels, each differently. A temporary's axes keep the words of its writer.
  void name_labels(const Operation& operation) {
    const Graph& graph = plan_.graph;
    names_.clear();
    std::set<std::string> taken;
    for (const Label label : graph.labels_of(operation)) {
      std::string word = subtree_ != nullptr && label == subtree_->partial_label
                             ? "part"
                             : word_for(label, operation);
      for (std::size_t number = 0; word.empty(); ++number) {
        if (!taken.contains(letter('a', number))) word = letter('a', number);
      }
      while (!taken.insert(word).second) word += "'";
      names_[label] = word;
    }
    if (operation.indexed >= 0) name_positions(graph.indexed[operation.indexed]);
    words_.resize(graph.sizes.size());
    const Labels& axes = graph.axes_of(operation.c);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      std::string& word = words_[graph.labels[graph.stored(operation.c)][axis]];
      if (word.empty() && !graph.alias(operation.c).is_tied(axis)) word = names_[axes[axis]];
    }
  }

  /// By all the words that its steps have for it.
  std::string name_of_slice(const Slice& slice) {
    std::vector<std::string> words;
    for (const PlacedStep& placed : subtree_->steps) {
      if (!placed.operation) continue;
      name_labels(*placed.operation);
      for (const auto& [label, word] : names_) {
        if (std::ranges::count(slice.labels, label) > 0 && std::ranges::count(words, word) == 0)
          words.push_back(word);
      }
    }
    std::string text;
    for (const std::string& word : words) text += concat(text.empty() ? "" : " = ", word);
    return text;
  }

  static std::string letter(char first, std::size_t number) {
    constexpr std::size_t letters = 26;
    return concat(static_cast<char>(first + number % letters),
                  number < letters ? "" : concat(number / letters));
  }

  static std::string sizes_text(const PerGroup<double>& sizes) {
    return concat("batch ", figure(sizes[batch_group]), ", m ", figure(sizes[row_group]), ", n ",
                  figure(sizes[column_group]), ", k ", figure(sizes[summand_group]));
  }

  void add_bare_order() {
    const Graph& graph = plan_.graph;
    text_ +=
        concat("too large to run: a temporary takes ", bytes_text(plan_.unplanned_bytes), "\n");
    for (const Operation& operation : graph.operations) {
      const double flops = graph.size_of(graph.labels_of(operation)) * flops_per_product_;
      flops_ += flops;
      text_ += concat(heading(operation), "  ", figure(flops), " flops\n");
    }
  }

  std::string map_text(const Operation& operation) {
    const Graph& graph = plan_.graph;
    const MapOperation& own = graph.maps[operation.map];
    std::vector<std::string> factors;
    factors.reserve(own.inputs.size());
    for (const int input : own.inputs) factors.push_back(tensor_text(input));
    std::string reduced;
    for (const Label label : graph.labels_of(operation)) {
      if (!holds(graph.labels[operation.c], label))
        reduced += concat(reduced.empty() ? "" : " ", names_[label]);
    }
    const std::string text = to_text(*own.map, factors);
    return reduced.empty() ? text
                           : concat(name_of(own.map->reduction), "[", reduced, "](", text, ")");
  }

  void add_map(const PlacedStep& placed, double pieces, const char* indent) {
    const PlacedMap& map = *placed.map();
    const MapStep& step = map.step;
    const Map& formula = *plan_.graph.maps[placed.operation->map].map;
    const auto computes = [](const MapNode& node) { return node.op > Op::convert; };
    const double flops = pieces * map.elements *
                         static_cast<double>(std::ranges::count_if(formula.nodes, computes) +
                                             (step.reduces() ? 1 : 0));
    flops_ += flops;
    const auto moves = [](const Instruction& x) { return x.moves != nullptr; };
    const auto moved = std::ranges::count_if(step.routines[placed.adds ? 1 : 0].body, moves);
    const auto side = [](const MapStep::Side& x, const char* one, const char* many) {
      return counted(x.whole, concat(x.is_reduced ? "reduced " : "", one),
                     concat(x.is_reduced ? "reduced " : "", many));
    };
    text_ += concat(indent, heading(*placed.operation, placed.adds), indent,
                    "  map: ", figure(map.elements), " elements; ", figure(flops), " flops\n",
                    indent, "  tile: ", side(step.rows, "row", "rows"), " of ",
                    side(step.lanes, "lane", "lanes"),
                    moved > 0 ? concat("; packs ", counted(moved, "tensor", "tensors")) : "", "; ",
                    counted(step.tasks(), "task", "tasks"),
                    step.splits > 1 ? concat(", reduced in ", step.splits, " parts") : "", "\n");
  }

  void add_indexed(const PlacedStep& placed, double pieces, const char* indent) {
    using Kind = IndexedScheme::Kind;
    const auto& [step, target, elements, kept] = *placed.indexed();
    const IndexedOperation& own = plan_.graph.indexed[placed.operation->indexed];
    const double flops = pieces * elements * (own.factors - (placed.adds ? 0 : 1));
    flops_ += flops;
    const bool scatters = plan_.graph.has_ties(placed.operation->c);
    const std::int64_t columns = step.row_bytes / step.element_bytes;
    text_ += concat(
        indent, heading(*placed.operation, placed.adds), indent,
        scatters ? "  scatter: " : "  gather: ", figure(elements), " elements; ", figure(flops),
        " flops\n", indent, "  tile: ", counted(step.inner.entries, "entry", "entries"), " of ",
        counted(step.lanes, step.kind == Kind::rows ? "lane" : "summed lane",
                step.kind == Kind::rows ? "lanes" : "summed lanes"),
        step.kind == Kind::gemm ? concat(", in a GEMM of ", columns, " columns for each matrix")
                                : "",
        step.packing && step.kind != Kind::gemm ? "; converts" : "",
        target >= 0 ? "; threads copy the places that they share" : "", "\n");
  }

  std::string heading(const Operation& operation, bool adds = false) {
    const auto [a, b, c, map, indexed] = operation;
    const Graph& graph = plan_.graph;
    name_labels(operation);
    std::string text = concat("step ", ++steps_, ": ", tensor_text(c), adds ? " += " : " = ");
    if (map >= 0) return text + map_text(operation) + "\n";
    if (graph.alias(c).coefficient.number != 1.0)
      text += concat(graph.alias(c).coefficient.number.real(), " * ");
    const TensorList inputs = graph.inputs_of(operation);
    const int factors = indexed < 0 ? inputs.size() : graph.indexed[indexed].factors;
    for (int place = 0; place < factors; ++place)
      text += tensor_text(inputs[place]) + (place + 1 < factors ? " * " : "\n");
    return text;
  }

  void add_subtree(const PlannedSubtree& subtree, const PlannedWave& wave) {
    subtree_ = &subtree;
    double pieces = 1;
    for (const auto& [slice, count, summed] : subtree.loops) {
      pieces *= static_cast<double>(slice.size) / static_cast<double>(slice.chunk);
      text_ += concat("for ", name_of_slice(slice), " in ", count, " slices of ", slice.chunk,
                      wave.concurrent ? ", in parallel" : "", ":\n");
    }
    const char* indent = subtree.loops.empty() && wave.subtrees.size() == 1 ? "" : "  ";
    for (const PlacedStep& placed : subtree.steps) {
      if (!placed.operation) continue;
      // The adding may be left to what follows: a split-K's reduction, or the last pass of `log`.
      const PlacedStep* const end = subtree.steps.data() + subtree.steps.size();
      const PlacedStep* const next = std::find_if(
          &placed + 1, end, [](const PlacedStep& x) { return x.operation.has_value(); });
      add_step(placed, std::any_of(&placed, next, std::mem_fn(&PlacedStep::adds)), pieces, indent);
    }
  }

  void add_step(const PlacedStep& placed, bool adds, double pieces, const char* indent) {
    if (placed.map() != nullptr) return add_map(placed, pieces, indent);
    if (placed.indexed() != nullptr) return add_indexed(placed, pieces, indent);
    if (placed.contraction() == nullptr) {
      const Graph& graph = plan_.graph;
      const double flops = graph.size_of(graph.labels_of(*placed.operation)) * flops_per_product_;
      flops_ += flops;
      text_ += concat(indent, heading(*placed.operation, adds), indent,
                      "  with an exponent for each number; ", figure(flops), " flops\n");
      return;
    }
    const Step& step = placed.contraction()->step;
    const auto [a, b, c, map, indexed] = *placed.operation;
    const double products =
        pieces * step.extent[0] * step.extent[1] * step.extent[2] * step.extent[3];
    const double flops = step.copies ? 0 : products * step.flops_per_product;
    flops_ += flops;
    std::string packs;
    const PerSide<int> tensors{step.swaps ? b : a, step.swaps ? a : b, c};
    for (const Side side : all_sides) {
      if (!step.packing[side].used) continue;
      packs += concat(packs.empty() ? "; packs " : ", ", tensor_name(tensors[side]),
                      step.packing[side].is_kept ? " once" : "");
    }
    if (step.format != InputFormat::plain)
      packs += concat("; ", name_of(step.format), step.on_matrix_unit ? " on the matrix unit" : "");
    if (const std::span calls = step.shapes[0].calls;
        !calls.empty() && calls[0].tables.run_order.streams > 1)
      packs += concat("; ", calls[0].tables.run_order.streams, " streams");
    text_ +=
        concat(indent, heading(*placed.operation, adds), indent, "  ", name_of(step.strategy), ": ",
               sizes_text(step.extent), "; ", figure(flops), " flops, ",
               figure(pieces * step.bytes), " bytes\n", indent, "  tile: ", sizes_text(step.tile),
               packs, "; ", counted(step.tasks(), "task", "tasks"),
               step.splits > 1 ? concat(", split-K in ", step.splits, " parts") : "",
               step.triangle ? "; half of it if both are one tensor" : "", "\n");
  }

  const PlannedEinsum& plan_;
  int first_constant_;
  double flops_per_product_;
  const PlannedSubtree* subtree_ = nullptr;
  std::vector<std::string> words_ = plan_.label_names;
  std::map<Label, std::string> readers_words_;  ///< By the label of a stored tensor's axis.
  std::map<Label, std::string> names_;          ///< Of the present step.
  std::map<Label, std::int64_t> shifts_;        ///< What each position adds to its index array.
  double flops_ = 0;
  int steps_ = 0;
  std::string text_;
};

}  // namespace

std::string explain(const PlannedEinsum& plan) {
  return concat(
      counted(plan.operands.size(), "operand", "operands"), " in ", name_of(plan.compute_dtype),
      plan.semiring == Semiring::sum_product ? "" : concat(" with ", name_of(plan.semiring)),
      " on ", plan.machine.kernels->name, " kernels; the result is ", to_text(plan.results[0]),
      "\n", Explanation(plan).steps());
}

std::string explain(const PlannedEinsum& main, const PlannedEinsum& prologue) {
  const std::size_t inputs = prologue.operands.size();
  std::string text =
      concat("a program of ", counted(inputs, "input", "inputs"), " and ",
             counted(main.results.size(), "output", "outputs"), " in ", name_of(main.compute_dtype),
             main.semiring == Semiring::sum_product ? "" : concat(" with ", name_of(main.semiring)),
             main.stripping ? " with stripped exponents" : "", " on ", main.machine.kernels->name,
             " kernels\n");
  if (!prologue.results.empty())
    text +=
        concat("once, from the constants:\n", Explanation(prologue, 0).steps(), "at each run:\n");
  return text + Explanation(main, static_cast<int>(inputs)).steps();
}

}  // namespace einloom::detail
