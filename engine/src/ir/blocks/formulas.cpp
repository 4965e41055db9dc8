#include "ir/blocks/formulas.hpp"

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "ir/blocks/sections.hpp"
#include "ir/problem.hpp"

namespace einloom::detail {
namespace {

[[noreturn]] void refuse_option(std::string_view name) {
  fail(ErrorKind::argument, name, " is not for block tensors");
}

void check_arithmetic_of_blocks(Semiring semiring, bool strips_exponent) {
  if (semiring != Semiring::sum_product) refuse_option("another semiring");
  if (strips_exponent) refuse_option("strip_exponent");
}

std::vector<Layout> whole_layouts(std::span<const BlockTensor> tensors) {
  std::vector<Layout> layouts;
  for (const BlockTensor& tensor : tensors) layouts.emplace_back(tensor.dtype(), tensor.shape());
  return layouts;
}

void mark_conjugates(BlockFormulas& formulas, std::span<const BlockTensor> inputs) {
  for (BlockValue& value : formulas.values) {
    for (BlockTerm& term : value.terms) {
      for (Mention& factor : term.factors) {
        const int input = factor.value == all_ones ? -1 : formulas.values[factor.value].input;
        const bool flips = input >= 0 && inputs[input].conjugated();
        factor.conjugated = factor.conjugated != flips && is_complex(formulas.dtype);
      }
    }
  }
}

/// With the labels that it uses numbered from 0, since a statement's list is for all its terms.
BlockTerm term_of(const WrittenTerm& written, const WrittenValue& statement) {
  BlockTerm term{{1, 1}, {}, first_labels(statement.rank), {}};
  Labels used = term.output;
  Labels broadcast = term.output;
  for (const auto& [factor, spot] : written.factors) {
    for (Label& label : term.factors.emplace_back(factor).labels) {
      std::erase(broadcast, label);
      const auto place = std::ranges::find(used, label) - used.begin();
      if (place == std::ssize(used)) used.push_back(label);
      label = static_cast<Label>(place);
    }
  }
  if (!broadcast.empty() || term.factors.empty()) term.factors.push_back({all_ones, broadcast});
  for (const Label label : used) term.names.push_back(statement.label_names[label]);
  return term;
}

}  // namespace

Sections sections_of(const BlockValue& value) {
  Sections sections;
  for (const Label label : value.terms[0].output)
    sections.push_back(value.terms[0].sections[label]);
  return sections;
}

BlockFormulas bind_blocks(const Equation& equation, std::span<const BlockTensor> operands,
                          const Options& options) {
  check_arithmetic_of_blocks(options.semiring, options.strip_exponent);
  if (options.output) refuse_option("an output layout");
  if (options.order == Order::column_major) refuse_option("column-major order");
  const ParsedEquation parsed = parse(equation);
  if (std::ranges::any_of(parsed.inputs,
                          [](const Term& term) { return term.ellipsis.has_value(); }))
    fail(ErrorKind::equation, "an einsum of block tensors takes no ellipsis; name each axis");
  const std::vector<Layout> layouts = whole_layouts(operands);
  if (parsed.inputs.size() != operands.size()) bind_problem(equation, layouts, options);

  BlockFormulas formulas{{}, {static_cast<int>(operands.size())}, {}};
  BlockTerm term{{1, 1}, {}, parsed.output.labels, parsed.names};
  std::vector<Dims> shapes;
  for (int input = 0; input < std::ssize(operands); ++input) {
    formulas.values.push_back({concat("operand ", input), layouts[input].rank(), input});
    term.factors.push_back({input, parsed.inputs[input].labels});
    shapes.push_back(layouts[input].shape());
  }
  formulas.values.push_back({"the result", term.output.size(), -1, {std::move(term)}});
  SectionFinder finder(formulas, operands);
  const Problem problem = bind_problem(equation, layouts, options);
  shapes.push_back(problem.result.shape());
  finder.finish(shapes);
  formulas.dtype = problem.compute_dtype;
  mark_conjugates(formulas, operands);
  return formulas;
}

BlockFormulas bind_blocks(const ParsedProgram& parsed, std::span<const BlockTensor> inputs,
                          const ProgramOptions& options) {
  check_arithmetic_of_blocks(options.semiring, options.strip_exponent);
  if (const auto& spot = parsed.first_formula ? parsed.first_formula : parsed.first_subscript) {
    fail_at(
        ErrorKind::equation, *spot,
        "a program on block tensors has only sums of products, with plain labels and real numbers; "
        "give a complex number or a reciprocal as a scalar input");
  }
  BlockFormulas formulas{};
  for (const WrittenValue& written : parsed.values) {
    BlockValue& value =
        formulas.values.emplace_back(BlockValue{concat("'", written.name, "'"), written.rank});
    for (const WrittenTerm& term : written.terms) value.terms.push_back(term_of(term, written));
  }
  for (int input = 0; input < std::ssize(parsed.inputs); ++input)
    formulas.values[parsed.inputs[input]].input = input;
  SectionFinder finder(formulas, inputs);
  const Formulas bound = bind_program(parsed, whole_layouts(inputs), options);
  std::vector<Dims> shapes;
  for (BlockValue& value : formulas.values) {
    const Value& dense = bound.values[shapes.size()];
    shapes.push_back(dense.shape);
    for (std::size_t term = 0; term < value.terms.size(); ++term) {
      if (dense.terms[term].exponent != 0)
        fail(ErrorKind::range, "the numbers of a term of ", value.name, " multiply out of range");
      value.terms[term].coefficient = dense.terms[term].coefficient;
    }
  }
  finder.finish(shapes);
  formulas.outputs = bound.outputs;
  formulas.dtype = bound.dtype;
  mark_conjugates(formulas, inputs);
  return formulas;
}

void check_block_run(const RunOptions& options) {
  if (value_of(options.alpha).number != 1.0 || value_of(options.beta).number != 0.0)
    fail(ErrorKind::argument,
         "block tensors take no alpha or beta: write the numbers in a program");
  if (!options.workspace.empty()) refuse_option("a workspace");
  if (options.exponent != nullptr) refuse_option("strip_exponent");
}

void check_block_integers(std::string_view name, const BlockTensor& input, DType dtype) {
  for (std::size_t block = 0; !is_inexact(input.dtype()) && block < input.block_count(); ++block)
    check_integers(name, input.block(block), dtype);
}

}  // namespace einloom::detail
