#include <iomanip>
#include <sstream>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "plan/program.hpp"

namespace einloom::detail {
namespace {

std::string figure(double value) {
  return value < 1e9 ? concat(static_cast<std::int64_t>(value))
                     : concat(std::setprecision(3), value);
}

class Explanation {
 public:
  explicit Explanation(const Program& program)
      : program_(program), flops_per_product_(is_complex(program.compute_dtype) ? 8 : 2) {}

  std::string text() {
    text_ = concat(counted(program_.operands.size(), "operand", "operands"), " in ",
                   name_of(program_.compute_dtype), " on ", program_.kernels->name,
                   " kernels; the result is ", to_text(program_.result), "\n");
    for (const Phase& phase : program_.phases) {
      if (phase.routines.size() > 1)
        text_ += concat("side by side, ", phase.routines.size(), " branches:\n");
      for (const Routine& routine : phase.routines) add_routine(routine, phase);
    }
    if (program_.unplanned_bytes > 0) add_bare_order();
    const auto factors = static_cast<double>(program_.operands.size());
    const double naive = program_.naive_products * flops_per_product_ * factors / 2;
    text_ +=
        concat("workspace: ", bytes_text(static_cast<double>(program_.workspace_bytes)), ", and ",
               bytes_text(static_cast<double>(program_.scratch_bytes)), " a thread\n",
               "flops: ", figure(flops_), ", where the naive loop needs ", figure(naive));
    if (flops_ > 0) text_ += concat(" (", std::setprecision(3), naive / flops_, " times as many)");
    return text_ + "\n";
  }

 private:
  std::string tensor_text(int tensor) const {
    const Graph& graph = program_.graph;
    std::string labels;
    for (const Label label : graph.labels[tensor])
      labels += concat(labels.empty() ? "" : " ", name(label));
    if (tensor == graph.result) return concat("result[", labels, "]");
    return concat(tensor < graph.operand_count ? "operand" : "t", tensor, "[", labels, "]");
  }

  std::string name(Label label) const {
    return label < std::ssize(program_.names) ? program_.names[label] : "part";
  }

  static std::string sizes_text(const PerGroup<double>& sizes) {
    return concat("batch ", figure(sizes[batch_group]), ", m ", figure(sizes[row_group]), ", n ",
                  figure(sizes[column_group]), ", k ", figure(sizes[step_group]));
  }

  void add_bare_order() {
    const Graph& graph = program_.graph;
    text_ +=
        concat("too large to run: a temporary takes ", bytes_text(program_.unplanned_bytes), "\n");
    for (const Operation& operation : graph.operations) {
      const double flops = graph.size_of(graph.labels_of(operation)) * flops_per_product_;
      flops_ += flops;
      text_ += concat(heading(operation), "  ", figure(flops), " flops\n");
    }
  }

  std::string heading(const Operation& operation) {
    const auto [a, b, c] = operation;
    return concat("step ", ++steps_, ": ", tensor_text(c), " = ",
                  a == no_tensor ? "" : tensor_text(a) + " * ", tensor_text(b), "\n");
  }

  void add_routine(const Routine& routine, const Phase& phase) {
    double pieces = 1;
    for (const Routine::Loop& loop : routine.loops) {
      pieces *= static_cast<double>(program_.graph.sizes[loop.slice.label]) /
                static_cast<double>(loop.slice.chunk);
      text_ += concat("for ", name(loop.slice.label), " in ", loop.count, " slices of ",
                      loop.slice.chunk, phase.concurrent ? ", in parallel" : "", ":\n");
    }
    const char* indent = routine.loops.empty() && phase.routines.size() == 1 ? "" : "  ";
    for (const Call& call : routine.calls) {
      if (call.operation) add_call(call, pieces, indent);
    }
  }

  void add_call(const Call& call, double pieces, const char* indent) {
    const Step& step = call.step;
    const auto [a, b, c] = *call.operation;
    const double products =
        pieces * step.extent[0] * step.extent[1] * step.extent[2] * step.extent[3];
    const double flops = step.copies ? 0 : products * flops_per_product_ / (a == no_tensor ? 2 : 1);
    flops_ += flops;
    std::string packs;
    const PerSide<int> tensors{step.swaps ? b : a, step.swaps ? a : b, c};
    for (const Side side : all_sides) {
      if (!step.packing[side].used) continue;
      const std::string tensor = tensor_text(tensors[side]);
      packs += concat(packs.empty() ? "; packs " : ", ", tensor.substr(0, tensor.find('[')));
    }
    text_ +=
        concat(indent, heading(*call.operation), indent, "  ", name_of(step.strategy), ": ",
               sizes_text(step.extent), "; ", figure(flops), " flops, ",
               figure(pieces * step.bytes), " bytes\n", indent, "  tile: ", sizes_text(step.tile),
               packs, "; ", counted(step.tasks(), "task", "tasks"),
               step.splits > 1 ? concat(", the sum in ", step.splits, " parts") : "", "\n");
  }

  const Program& program_;
  double flops_per_product_;
  double flops_ = 0;
  int steps_ = 0;
  std::string text_;
};

}  // namespace

std::string explain(const Program& program) { return Explanation(program).text(); }

}  // namespace einloom::detail
