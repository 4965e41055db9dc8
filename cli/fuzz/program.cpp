// Parses the input as a program, binds what parses to shapes, and rewrites it as steps. A
// comment such as #r=2 gives a label its size.

#include <array>
#include <charconv>
#include <cstdint>

#include "indices.hpp"
#include "machine/profiles.hpp"
#include "require.hpp"
#include "rewrite/gradient.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/rewrite.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/subscripts/passes.hpp"
#include "schedule/programs/program_graph.hpp"

namespace {

using namespace einloom;
using namespace einloom::detail;

void check_graph(const Graph& graph) {
  std::vector<bool> is_written(graph.labels.size());
  std::vector<bool> is_read(graph.labels.size());
  for (const Operation& operation : graph.operations) {
    for (const int needed : graph.needs_of(operation)) {
      // A sum of floats needs its earlier terms, of which the first has none.
      const bool may_be_first = needed == graph.stored(operation.c) &&
                                !graph.is_diagonal(operation.c) && !graph.has_ties(operation.c);
      require(needed < graph.operand_count || is_written[needed] || may_be_first,
              "a tensor is written before it is needed");
    }
    for (const int input : graph.inputs_of(operation)) is_read[graph.stored(input)] = true;
    require(!is_read[graph.stored(operation.c)], "a tensor is not written once it has been read");
    is_written[graph.stored(operation.c)] = true;
  }
  for (int result = graph.first_result; result < graph.first_result + graph.result_count; ++result)
    require(is_written[result] || graph.size_of(graph.labels[result]) == 0,
            "every output is written");
}

const Machine& machine_without_kernels() {
  static const KernelSet kernels = [] {
    KernelSet set{};
    set.name = "fuzz";
    set.vector_bytes = 32;
    set.vector_registers = 16;
    return set;
  }();
  static const Machine machine = [] {
    Machine own = profiles()[0];
    own.kernels = &kernels;
    return own;
  }();
  return machine;
}

constexpr SearchRequest request{1, Search::greedy};

void check_maps(const Formulas& formulas) {
  for (const int value : needed_values(formulas, formulas.outputs)) {
    for (const Product& term : formulas.values[value].terms) {
      if (!term.map) continue;
      require(term.map->reduction < Reduction::argmin, "no kernel has to find a place");
      int index = 0;
      for (const MapNode& node : term.map->nodes) {
        require(node.factor < std::ssize(term.factors), "a map reads its own tensors");
        for (const int input : node.inputs()) {
          require(0 <= input && input < index, "a node comes after its arguments");
          require(node.op == Op::convert || term.map->nodes[input].type == node.type,
                  "only a conversion changes the type");
        }
        ++index;
      }
    }
  }
}

void check_steps(Formulas formulas, std::span<const Layout> inputs, std::size_t lot) {
  const auto count = static_cast<int>(inputs.size());
  check_maps(formulas);
  if (formulas.has_ties) fuse_gathers(formulas, inputs);
  rewrite_as_steps(formulas, {machine_without_kernels(), request, {}});
  const Formulas constants = split_off_constants(formulas, count);
  check_graph(
      graph_of(constants, count, std::vector(constants.outputs.size(), Destination{true})).graph);
  check_graph(graph_of(formulas, count + static_cast<int>(constants.outputs.size()),
                       std::vector(formulas.outputs.size(), Destination{lot % 3 == 0}))
                  .graph);
}

GivenSizes sizes_in(std::string_view text) {
  GivenSizes sizes;
  for (std::size_t mark = 0; mark + 3 < text.size(); ++mark) {
    if (text[mark] == '#' && text[mark + 2] == '=')
      std::from_chars(&text[mark + 3], text.data() + text.size(), sizes[{text[mark + 1]}]);
  }
  return sizes;
}

/// The `lot` chooses the dtype, the size of the axes, the constants, and whether to differentiate.
void check_accepted(const ParsedProgram& parsed, const GivenSizes& given, std::size_t lot) {
  constexpr std::array dtypes{DType::complex64, DType::float32, DType::int8, DType::float64,
                              DType::boolean};
  constexpr std::array index_dtypes{DType::int64, DType::uint64, DType::int32, DType::int8,
                                    DType::uint16};
  constexpr std::array<std::int64_t, 7> sizes{2, 2, 2, 1, 2, 0, 300};
  std::vector<Layout> inputs;
  inputs.reserve(parsed.inputs.size());
  for (const int input : parsed.inputs) {
    const WrittenValue& read = parsed.values[input];
    // A shift needs room, so the axes of some inputs are longer.
    const bool is_longer = parsed.first_subscript && !read.is_index && read.name >= "x";
    inputs.emplace_back(read.is_index ? index_dtypes[(lot / 5 + input) % index_dtypes.size()]
                                      : dtypes[lot % dtypes.size()],
                        std::vector(read.rank, sizes[lot % sizes.size()] + (is_longer ? 3 : 0)));
  }
  Formulas formulas = bind_program(parsed, inputs, {.sizes = given});
  fuzz::check_indices(formulas, inputs, lot);
  for (const int input : parsed.inputs)
    formulas.values[input].is_constant = (lot >> input % 8 & 2) != 0;
  std::vector<int> wrt = parsed.inputs;
  std::erase_if(wrt, [&](int input) { return parsed.values[input].is_index; });
  if (lot % 2 == 1 && !wrt.empty() && is_inexact(formulas.output_dtypes[0])) {
    const int output = formulas.outputs[0];
    const Dims shape = formulas.values[output].shape;
    differentiate(formulas, output, wrt, static_cast<int>(inputs.size()), request, {});
    formulas.output_dtypes.assign(formulas.outputs.size(), formulas.dtype);
    inputs.emplace_back(formulas.dtype, shape);
  }
  if (formulas.has_maps) expand_maps(formulas);
  drop_idle_axes(formulas, inputs);
  if (formulas.has_maps) {
    share_equal_values(formulas);
    join_maps(formulas, lot % 11 == 0, [] {});
    hoist_from_maps(formulas);
    cut_long_maps(formulas);
    share_equal_values(formulas);
  }
  if (formulas.has_ties) contract_before_gathering(formulas);
  if (formulas.has_maps) {
    for (const SharedBy shared_by : {SharedBy::phase, SharedBy::reader}) {
      if (auto revised = with_recomputation(formulas, 2, shared_by))
        check_steps(*std::move(revised), inputs, lot);
    }
  }
  check_steps(std::move(formulas), inputs, lot);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  std::optional<ParsedProgram> parsed;
  const GivenSizes sizes = sizes_in(text);
  try {
    parsed = parse_program(text, sizes);
    check_accepted(*parsed, sizes, size);
  } catch (const Error& error) {
    // A size may be negative, or name no label.
    if (error.kind() == ErrorKind::argument && !parsed && !sizes.empty()) return 0;
    // A dtype may not hold a number, an empty label has no least element, and a subscript or a
    // given size may not fit its axis.
    const bool is_about_data =
        error.kind() == ErrorKind::dtype ||
        (error.kind() == ErrorKind::shape && parsed &&
         (parsed->first_formula || parsed->first_subscript || !sizes.empty()));
    require(!parsed || error.kind() == ErrorKind::limit || is_about_data,
            "nothing else stops shapes that fit");
    require(error.kind() == ErrorKind::limit || error.position(), "a fault has a position");
    require(error.position().value_or(0) <= size, "the position is in the text");
  }
  return 0;
}
