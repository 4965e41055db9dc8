#include "loops.hpp"

#include <algorithm>
#include <string_view>

#include "core/text.hpp"

namespace einloom::cli {
namespace {

using detail::concat;
using detail::Label;
using detail::Labels;

class LoopWriter {
 public:
  LoopWriter(const detail::Problem& problem, std::span<const Layout> operands)
      : problem_(problem), operands_(operands) {}

  std::string program() && {
    line("#include <cstdio>\n#include <vector>\n");
    write_einsum();
    line(R"(
// Small numbers to try it on.
std::vector<double> sample(long count, long first) {
  std::vector<double> values(count);
  for (long n = 0; n < count; ++n) values[n] = (first + n) % 7;
  return values;
}
)");
    write_main();
    return std::move(text_);
  }

 private:
  void line(std::string_view text) {
    // The cap keeps the text's length linear in the number of labels.
    text_.append(2 * std::min<std::size_t>(depth_, 40), ' ').append(text).push_back('\n');
  }

  void open(const std::string& heading) {
    line(heading + " {");
    ++depth_;
  }

  void close(std::size_t blocks) {
    for (; blocks > 0; --blocks) {
      --depth_;
      line("}");
    }
  }

  /// A word gets an underscore, so that it is neither a keyword nor another of our names.
  std::string variable(Label label) const {
    const std::string& name = problem_.names[label];
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    const auto is_plain = [&](char c) {
      return is_letter(c) || (c >= '0' && c <= '9') || c == '_';
    };
    if (!is_letter(name[0]) || !std::all_of(name.begin(), name.end(), is_plain)) {
      return concat("axis", label);
    }
    return name.size() == 1 ? name : name + "_";
  }

  std::string element(const std::string& array, const Labels& labels, const Layout& layout) const {
    const Dims strides = Layout(layout.dtype(), layout.shape()).strides();
    std::string offset;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (layout.shape()[axis] != problem_.sizes[labels[axis]]) continue;  // It is broadcast.
      offset += concat(offset.empty() ? "" : " + ", variable(labels[axis]),
                       strides[axis] == 1 ? "" : concat(" * ", strides[axis]));
    }
    return concat(array, "[", offset.empty() ? "0" : offset, "]");
  }

  void open_loops(const Labels& labels) {
    for (const Label label : labels) {
      const std::string name = variable(label);
      open(concat("for (long ", name, " = 0; ", name, " < ", problem_.sizes[label], "; ++", name,
                  ")"));
    }
  }

  void write_einsum() {
    std::string parameters;
    std::string product;
    line("// Every array is row-major.");
    for (std::size_t index = 0; index < operands_.size(); ++index) {
      const std::string array = concat("in", index);
      line(concat("// ", array, " has shape ", detail::to_text(operands_[index].shape()), "."));
      parameters += concat("const double* ", array, ", ");
      product += index == 0 ? "" : " * ";
      product += element(array, problem_.inputs[index], operands_[index]);
    }
    line(concat("// out has shape ", detail::to_text(problem_.result.shape()), "."));
    open(concat("void einsum(", parameters, "double* out)"));
    const Labels summed = summed_labels(problem_);
    open_loops(problem_.output);
    if (!summed.empty()) {
      line("double sum = 0;");
      open_loops(summed);
      line(concat("sum += ", product, ";"));
      close(summed.size());
    }
    line(concat(element("out", problem_.output, problem_.result), " = ",
                summed.empty() ? product : "sum", ";"));
    close(problem_.output.size() + 1);
  }

  void write_main() {
    open("int main()");
    std::string arguments;
    for (std::size_t index = 0; index < operands_.size(); ++index) {
      line(concat("const std::vector<double> in", index, " = sample(", operands_[index].size(),
                  ", ", index + 1, ");"));
      arguments += concat("in", index, ".data(), ");
    }
    line(concat("std::vector<double> out(", problem_.result.size(), ");"));
    line(concat("einsum(", arguments, "out.data());"));
    line(R"(for (const double value : out) std::printf("%.17g\n", value);)");
    close(1);
  }

  const detail::Problem& problem_;
  std::span<const Layout> operands_;
  std::size_t depth_ = 0;
  std::string text_;
};

}  // namespace

std::string loop_program(const detail::Problem& problem, std::span<const Layout> operands) {
  return LoopWriter(problem, operands).program();
}

Labels summed_labels(const detail::Problem& problem) {
  Labels summed;
  for (Label label = 0; label < std::ssize(problem.sizes); ++label) {
    if (std::count(problem.output.begin(), problem.output.end(), label) == 0)
      summed.push_back(label);
  }
  return summed;
}

}  // namespace einloom::cli
