#include "ir/problem.hpp"

#include <algorithm>

#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/semirings.hpp"
#include "core/text.hpp"

namespace einloom::detail {
namespace {

/// ": batch row". With words for labels, a missing blank or comma shows in the list.
std::string listed_names(const Term& term, const std::vector<std::string>& names) {
  std::string text;
  for (const Label label : term.labels) text += (text.empty() ? ": " : " ") + names[label];
  return text;
}

/// The most axes any operand's ellipsis stands for.
std::size_t checked_ellipsis_rank(const ParsedEquation& parsed, std::span<const Layout> operands) {
  if (parsed.inputs.size() != operands.size()) {
    fail(ErrorKind::shape, "the equation names ",
         counted(parsed.inputs.size(), "operand", "operands"), ", but ",
         counted(operands.size(), "was", "were"),
         " given; write one term for each operand, with commas between them");
  }
  std::size_t ellipsis_rank = 0;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Term& term = parsed.inputs[index];
    const std::size_t rank = operands[index].rank();
    if (term.labels.size() > max_rank) {
      fail(ErrorKind::limit, "the term of operand ", index, " has ", term.labels.size(),
           " labels, past the limit of ", max_rank);
    }
    if (term.ellipsis ? rank < term.labels.size() : rank != term.labels.size()) {
      fail(ErrorKind::shape, "operand ", index, " has ", counted(rank, "axis", "axes"), ", shape ",
           to_text(operands[index].shape()), ", but its term has ",
           counted(term.labels.size(), "label", "labels"), listed_names(term, parsed.names),
           rank > term.labels.size() ? "; give each axis a label, or write ... for the others"
                                     : "; remove a label, or check the order of the operands");
    }
    ellipsis_rank = std::max(ellipsis_rank, rank - term.labels.size());
  }
  return ellipsis_rank;
}

/// Ellipses align from the right, so one of `count` axes takes the last `count` labels.
Labels expand(Term term, std::size_t count, std::size_t label_count) {
  if (term.ellipsis) {
    const auto place = term.labels.begin() + static_cast<std::ptrdiff_t>(*term.ellipsis);
    auto inserted = term.labels.insert(place, count, 0);
    for (std::size_t label = label_count - count; label < label_count; ++label) {
      *inserted++ = static_cast<Label>(label);
    }
  }
  return std::move(term.labels);
}

std::string label_text(const std::string& name) {
  return name.starts_with("...") ? "ellipsis axis " + name.substr(3) : "label '" + name + "'";
}

std::vector<std::int64_t> bind_sizes(const std::vector<Labels>& inputs,
                                     std::span<const Layout> operands,
                                     const std::vector<std::string>& names) {
  struct Sighting {
    std::size_t sized_by = 0;
    std::size_t last_operand = SIZE_MAX;
    std::int64_t last_size = 0;
  };
  std::vector<std::int64_t> sizes(names.size(), 1);
  std::vector<Sighting> sightings(names.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    for (std::size_t axis = 0; axis < inputs[index].size(); ++axis) {
      const Label label = inputs[index][axis];
      const std::int64_t size = operands[index].shape()[axis];
      Sighting& seen = sightings[label];
      if (seen.last_operand == index && seen.last_size != size) {
        fail(ErrorKind::shape, label_text(names[label]), " is repeated in operand ", index,
             " with sizes ", seen.last_size, " and ", size,
             "; a diagonal needs equal sizes, so slice the operand or use two labels");
      }
      seen.last_operand = index;
      seen.last_size = size;
      if (size == 1 || size == sizes[label]) continue;
      if (sizes[label] != 1) {
        fail(ErrorKind::shape, label_text(names[label]), " has size ", sizes[label], " in operand ",
             seen.sized_by, " but size ", size, " in operand ", index,
             "; check the order of the labels against the shapes ",
             to_text(operands[seen.sized_by].shape()), " and ", to_text(operands[index].shape()));
      }
      sizes[label] = size;
      seen.sized_by = index;
    }
  }
  return sizes;
}

DType compute_dtype_of(std::span<const Layout> operands, const Options& options) {
  if (options.compute_dtype) return *options.compute_dtype;
  std::vector<DType> dtypes;
  dtypes.reserve(operands.size() + 1);
  for (const Layout& operand : operands) dtypes.push_back(operand.dtype());
  if (options.output) dtypes.push_back(options.output->dtype());
  if (options.semiring != Semiring::sum_product) dtypes.push_back(DType::float32);
  return promote(dtypes);
}

Layout result_layout(const Dims& shape, DType dtype, const Options& options) {
  if (shape.size() > max_rank) {
    fail(ErrorKind::limit, "the result has rank ", shape.size(), ", past the limit of ", max_rank);
  }
  if (!options.output) {
    return options.order == Order::column_major ? column_major(dtype, shape) : Layout(dtype, shape);
  }
  const Layout& out = *options.output;
  if (out.shape() != shape) {
    fail(ErrorKind::output, "out has shape ", to_text(out.shape()), ", but the result has shape ",
         to_text(shape), "; give out that shape, or change the labels after '->'");
  }
  if (may_overlap_itself(out)) fail(ErrorKind::output, "out overlaps itself: ", to_text(out));
  if (out.conjugated()) {
    fail(ErrorKind::output, "out cannot be a conjugated view; conjugate the operands instead");
  }
  check_store("out", dtype, out.dtype(), options.casting);
  return out;
}

Problem bind_parsed(ParsedEquation parsed, std::span<const Layout> operands,
                    const Options& options) {
  const std::size_t ellipsis_rank = checked_ellipsis_rank(parsed, operands);
  std::vector<std::string> names = std::move(parsed.names);
  for (std::size_t axis = 0; axis < ellipsis_rank; ++axis) {
    names.push_back("..." + std::to_string(axis));
  }
  std::vector<Labels> inputs;
  inputs.reserve(operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const std::size_t count = operands[index].rank() - parsed.inputs[index].labels.size();
    inputs.push_back(expand(std::move(parsed.inputs[index]), count, names.size()));
  }
  Labels output = expand(std::move(parsed.output), ellipsis_rank, names.size());
  std::vector<std::int64_t> sizes = bind_sizes(inputs, operands, names);

  Dims shape;
  for (const Label label : output) shape.push_back(sizes[label]);
  const DType dtype = compute_dtype_of(operands, options);
  size_of(dtype);  // Refuses a value outside the enumeration.
  check_casting(options.casting);
  check_arithmetic(options, dtype, operands);
  return {std::move(inputs),
          std::move(output),
          std::move(sizes),
          std::move(names),
          dtype,
          result_layout(shape, dtype, options)};
}

}  // namespace

void check_arithmetic(const Options& options, DType dtype, std::span<const Layout> operands) {
  const bool is_plain = options.semiring == Semiring::sum_product;
  if (options.semiring > Semiring::log)
    fail(ErrorKind::argument, "semiring is outside its enumeration");
  if (options.strip_exponent && !is_plain)
    fail(ErrorKind::argument, "strip_exponent is for the ordinary semiring, not ",
         name_of(options.semiring));
  for (const DType each : {dtype, options.output ? options.output->dtype() : dtype}) {
    if (options.strip_exponent && !is_inexact(each))
      fail(ErrorKind::dtype, "strip_exponent needs a floating dtype, not ", name_of(each));
  }
  if (is_plain) return;
  for (const Layout& operand : operands)
    dtype = is_complex(operand.dtype()) ? operand.dtype() : dtype;
  if (dtype != DType::float32 && dtype != DType::float64) {
    fail(ErrorKind::dtype, "the semiring ", name_of(options.semiring),
         " is for float32 and float64, not ", name_of(dtype));
  }
}

Problem bind_problem(const Equation& equation, std::span<const Layout> operands,
                     const Options& options) {
  try {
    return bind_parsed(parse(equation), operands, options);
  } catch (const Error& error) {
    throw with_advice(error, equation);
  }
}

std::vector<Layout> layouts_of(Operands operands) {
  std::vector<Layout> layouts;
  layouts.reserve(operands.size());
  for (const View& operand : operands) layouts.push_back(operand.layout());
  return layouts;
}

Options with_output(const Options& options, const Layout& out) {
  if (options.output && *options.output != out) {
    fail(ErrorKind::output, "out is ", to_text(out), ", but the options ask for ",
         to_text(*options.output));
  }
  Options result = options;
  result.output = out;
  return result;
}

}  // namespace einloom::detail
