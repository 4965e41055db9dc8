#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "einloom/detail/program_views.hpp"
#include "einloom/options.hpp"
#include "einloom/tensor.hpp"

namespace einloom {
namespace detail {
class ProgramPlans;
}

/// Choices that shape a program.
struct ProgramOptions {
  /// Assigned names. By default, those whose last value is never read, in order of assignment.
  std::vector<std::string> outputs = {};

  /// The dtype of all arithmetic, and of new outputs; by default that of all inputs, promoted.
  std::optional<DType> compute_dtype = {};

  /// The most bytes that a run uses for temporaries and packing buffers together.
  std::optional<std::size_t> memory_limit = {};

  /// For terms of more than eight tensors. Shorter ones always get an exact search.
  Search search = Search::automatic;

  Casting casting = Casting::safe;

  /// What `*` and `+` are. In all but the first a program has no numbers, and does not subtract.
  Semiring semiring = Semiring::sum_product;

  /// Whether each output is a mantissa. `RunOptions::exponent` then points to one double for each.
  bool strip_exponent = false;

  /// How long the searches for all long terms take together.
  std::optional<double> search_seconds = {};

  /// For the labels that no axis gives a size, such as the window of a pooling.
  std::map<std::string, std::int64_t> sizes = {};
};

/// For parameters: `{a, b}` or a vector, in the order of `inputs()` or `outputs()`; or else
/// `{{"a", a}, {"b", b}}` or a map.
using ProgramInputs = detail::ProgramViews<View>;
using ProgramOutputs = detail::ProgramViews<MutableView>;

/// Statements such as "r[i,a] += 2 * t[k,c] * g[k,c,i,a]", planned as one for fixed layouts.
/// Immutable, cheap to copy and safe to share by threads.
class Program {
 public:
  Program(std::string_view text, const std::map<std::string, Layout>& inputs,
          const ProgramOptions& options = {});

  /// What a run needs, in the order first read, and what it gives.
  const std::vector<std::string>& inputs() const;
  const std::vector<std::string>& outputs() const;

  /// Row-major, one for each output.
  std::vector<Layout> output_layouts() const;

  /// Computes new tensors, in the order of `outputs()`. The inputs must have the planned layouts.
  /// alpha and beta must be left as they are: a program has its own numbers.
  std::vector<Tensor> run(const ProgramInputs& inputs, const RunOptions& options = {}) const;

  /// Writes each output to its view, which may have any strides and may overlap the inputs.
  void run(const ProgramInputs& inputs, const ProgramOutputs& out,
           const RunOptions& options = {}) const;

  /// A program in which these inputs, which need names, are constants. It copies them, and computes
  /// now whatever depends on constants alone.
  Program bind(const ProgramInputs& constants) const;

  /// The vector-Jacobian product of `output`, with an output "d_NAME" for each input in `wrt`.
  /// Unless `output` is a scalar, there is one more input, "d_OUTPUT", which is row-major.
  Program gradient(std::string_view output, const std::vector<std::string>& wrt) const;

  /// The bytes that a run into row-major outputs needs for temporaries.
  std::size_t workspace_bytes() const;

  /// The plan in words, for people: its wording may change.
  std::string explain() const;

 private:
  struct State;
  Program(std::shared_ptr<const detail::ProgramPlans> plans,
          const std::map<std::string, Layout>& inputs);
  std::map<std::string, Layout> input_layouts() const;

  std::shared_ptr<const State> state_;
};

}  // namespace einloom
