#include <iomanip>
#include <map>
#include <sstream>

#include "choose/formats.hpp"
#include "core/dtypes.hpp"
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
        flops_per_product_(is_complex(plan.compute_dtype) ? 8 : 2) {}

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

  std::string tensor_text(int tensor) {
    const Graph& graph = plan_.graph;
    std::string labels;
    for (const Label label : graph.axes_of(tensor))
      labels += concat(labels.empty() ? "" : " ", name(label));
    const std::string text = concat(tensor_name(tensor), "[", labels, "]");
    return graph.alias(tensor).conjugated ? concat("conj(", text, ")") : text;
  }

  /// Labels without a name are lettered afresh in each step, but for the sliced ones, which have
  /// capitals.
  std::string name(Label label) {
    if (label < std::ssize(plan_.label_names)) return plan_.label_names[label];
    if (subtree_ != nullptr && label == subtree_->partial_label) return "part";
    for (std::size_t loop = 0; subtree_ != nullptr && loop < subtree_->loops.size(); ++loop) {
      if (holds(subtree_->loops[loop].slice.labels, label)) return letter('A', loop);
    }
    return letter('a', letters_.try_emplace(label, letters_.size()).first->second);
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

  std::string heading(const Operation& operation, bool adds = false) {
    const auto [a, b, c] = operation;
    const Graph& graph = plan_.graph;
    letters_.clear();
    std::string text = concat("step ", ++steps_, ": ", tensor_text(c), adds ? " += " : " = ");
    if (graph.alias(c).coefficient.number != 1.0)
      text += concat(graph.alias(c).coefficient.number.real(), " * ");
    if (a != no_tensor) text += tensor_text(a) + " * ";
    return concat(text, tensor_text(b), "\n");
  }

  void add_subtree(const PlannedSubtree& subtree, const PlannedWave& wave) {
    subtree_ = &subtree;
    double pieces = 1;
    for (const auto& [slice, count, summed] : subtree.loops) {
      pieces *= static_cast<double>(slice.size) / static_cast<double>(slice.chunk);
      text_ += concat("for ", name(slice.labels[0]), " in ", count, " slices of ", slice.chunk,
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
    if (placed.contraction() == nullptr) {
      const Graph& graph = plan_.graph;
      const double flops = graph.size_of(graph.labels_of(*placed.operation)) * flops_per_product_;
      flops_ += flops;
      text_ += concat(indent, heading(*placed.operation, adds), indent,
                      "  with an exponent for each number; ", figure(flops), " flops\n");
      return;
    }
    const Step& step = placed.contraction()->step;
    const auto [a, b, c] = *placed.operation;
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
  std::map<Label, std::size_t> letters_;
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
