#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "einloom/layout.hpp"
#include "einloom/scalar.hpp"
#include "einloom/tensor.hpp"

namespace einloom {

/// The memory order of a result that einloom lays out.
enum class Order : std::uint8_t {
  row_major,
  column_major,
  fastest,  ///< Whichever dense layout is quickest to produce.
};

/// A contraction order in opt_einsum's form. Each step lists positions in the current list of
/// operands; those are removed and their product is appended.
using Path = std::vector<std::vector<std::size_t>>;

/// How the contraction order of three or more operands is found.
enum class Search : std::uint8_t {
  automatic,  ///< With effort in proportion to what the contraction will cost.
  greedy,
  optimal,  ///< Exact, for at most 20 operands.
  anneal,   ///< With much more effort, for a plan that will run many times.
};

/// What an order search minimises.
enum class Objective : std::uint8_t {
  time,  ///< Arithmetic and memory traffic together.
  flops,
  size,  ///< The largest temporary, and then flops.
};

/// What a product and a sum are. In all but the first, a product is a sum.
enum class Semiring : std::uint8_t {
  sum_product,
  max_plus,  ///< A sum is the maximum.
  min_plus,
  log,  ///< A sum is the logarithm of the sum of exponentials.
};

/// Which stores into `out` may lose the value. Rounding, as from float64 to float32, always may.
enum class Casting : std::uint8_t {
  safe,       ///< None.
  same_kind,  ///< Integers into narrower ones, where they wrap; but no signed into unsigned ones.
  unsafe,     ///< Any.
};

/// Choices that shape a plan.
struct Options {
  /// The exact layout of the result. Its dtype takes part in promotion.
  std::optional<Layout> output = {};

  /// The result's order, when `output` is not given.
  Order order = Order::row_major;

  /// The dtype all operands convert to before any arithmetic; by default their promoted dtype.
  std::optional<DType> compute_dtype = {};

  /// The most bytes to use for temporaries and packing buffers together.
  std::optional<std::size_t> memory_limit = {};

  /// The contraction order to follow, in place of a search.
  std::optional<Path> path = {};

  Search search = Search::automatic;
  Objective minimize = Objective::time;

  /// How long `automatic` or `anneal` searches. With this the order may differ from call to call.
  std::optional<double> search_seconds = {};

  Semiring semiring = Semiring::sum_product;

  /// Whether the result is a mantissa near 1, to be taken times 10 to `RunOptions::exponent`.
  bool strip_exponent = false;

  Casting casting = Casting::safe;

  /// Whether `path` is only an order that einloom found before. The result is then kept in range
  /// as it is after a search. Otherwise the path is followed even where it underflows.
  bool path_is_hint = false;
};

/// Choices that may differ between runs of one plan.
struct RunOptions {
  /// out = alpha * einsum + beta * out. With beta 0, `out` is not read.
  Scalar alpha = 1;
  Scalar beta = 0;

  /// The most threads to use. 0 means EINLOOM_THREADS, or else what the process's limits allow.
  int threads = 0;

  /// Memory for temporaries, at least `Plan::workspace_bytes()`. If empty, einloom supplies it.
  std::span<std::byte> workspace = {};

  /// Called now and then during long runs, on the calling thread, with the share of work done.
  /// Returning false cancels the run, which then throws `ErrorKind::cancelled`.
  std::function<bool(double)> progress = {};

  /// Where the exponent goes. It must be given if, and only if, the options strip it.
  double* exponent = nullptr;
};

/// A borrowed list of operands, as a parameter only: `{a, b}`, or a vector, array or span of views.
class Operands : public std::span<const View> {
 public:
  Operands(std::initializer_list<View> views) : std::span<const View>(views.begin(), views.end()) {}

  /// For a list with a temporary among it. The caller's default argument lasts as long as that.
  template <class = void>
  Operands(std::initializer_list<detail::Argument> views, std::vector<View>&& room = {})
      : std::span<const View>(room = {views.begin(), views.end()}) {}

  template <class Range>
    requires std::convertible_to<const Range&, std::span<const View>>
  Operands(const Range& views) : std::span<const View>(views) {}
};

}  // namespace einloom
