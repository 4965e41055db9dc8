#pragma once

// Chooses the labels to slice so that what some operations hold fits in a given room.

#include <vector>

#include "schedule/classes.hpp"

namespace einloom::detail {

/// It is summed if it has partial tensors, and all summed slices of a subtree have the same ones.
struct Slice : LabelClass {
  std::int64_t size;
  std::int64_t chunk;
};

/// What scheduling knows beyond labels and sizes.
struct Setting {
  const Machine& machine;
  const Poll& poll;
  DType arithmetic;

  /// Whether partial sums can be added up in the results themselves, with no rounding between.
  bool result_accumulates;

  /// For tests: fuse whatever can be, however small.
  bool fuses_all;

  /// Whether each operation needs a copy of its three tensors, as in the log semiring.
  bool copies_tensors = false;

  /// Whether a piece must be measured before it leaves, as when the exponent is stripped.
  bool measures_pieces = false;

  double element_bytes = static_cast<double>(size_of(arithmetic));

  /// For each tensor whose layout is fixed, its labels from the shortest stride up.
  std::vector<Labels> memory_orders = {};

  /// The graph's own, before scheduling adds to it.
  std::vector<int> touches = {};

  /// The operands that the plan may keep in a layout of its own. Sorted.
  std::vector<int> constants = {};
};

enum class SlicingFor : std::uint8_t {
  cache,   ///< It also holds the piece of any tensor that several operations touch.
  memory,  ///< Operations that no sliced label reaches are taken to run once.
};

/// Follows the time and memory of some operations, in the order they run, while their labels are
/// cut into ever smaller chunks.
class Slicer {
 public:
  Slicer(const Graph& graph, const std::vector<Operation>& operations, const Setting& setting,
         SlicingFor room);

  /// Slices until what is held fits, each time where that gains most room for the least time.
  /// False if it cannot in `max_cycles`. Unless `may_sum`, no summed label is cut.
  bool fit(double bytes, bool may_sum, double max_cycles = endless);

  /// After a fit: takes back one cut at a time and fits without it, while that saves time and
  /// `effort`, in cycles, lasts.
  void trade_cuts(double bytes, bool may_sum, double effort);

  /// An indexed operation runs on one thread, so with one of those it slices on, until all threads
  /// can have pieces.
  void cut_for_threads(bool may_sum);
  bool has_indexed() const { return has_indexed_; }

  double cycles() const { return now_.cycles; }
  double peak_bytes() const { return now_.peak * setting_.element_bytes; }
  double pieces() const { return pieces_; }

  /// Any whose chunk does not divide its size is first.
  std::vector<Slice> slices() const;

 private:
  /// One use of a stored tensor by one operation.
  struct Touch {
    int tensor;
    std::span<const Label> labels;  ///< Those that its size depends on.
    double whole;
    double piece;
    double run_bytes;
    bool is_local;     ///< Whether no other operations touch it.
    int earlier = -1;  ///< The last touch of the same stored tensor.

    // `outcome` sets the rest.
    bool finds_held = false;
    bool leaves_held = false;
    double held = 0;      ///< More than `piece`, if a subscript picks a part of what is held.
    bool varies = false;  ///< Whether a sliced label is in it or in anything it is made from.
  };
  /// Its inputs are the touches from `first` up to `c`.
  struct Work {
    int first;
    int c;
    double products;
    bool is_indexed;
  };
  struct Cut : Slice {
    std::vector<int> touches = {};
    std::vector<int> works = {};
  };
  struct Outcome {
    double cycles = 0;
    double peak = 0;

    /// A smooth proxy for the peak, which one cut may leave as it is.
    double bulk = 0;
  };

  std::vector<int> add_touches(const std::vector<Operation>& operations);
  const Cut& cut_of(Label label) const;
  bool may_cut(const Cut& cut, bool may_sum) const;
  std::int64_t next_chunk(const Cut& cut) const;
  void set_chunk(Cut& cut, std::int64_t chunk);
  double run_bytes(const Touch& touch) const;
  bool are_one_piece(const Touch& first, const Touch& second) const;
  void find_held();
  Machine::Traffic traffic_of(int index) const;
  Outcome outcome();

  const Graph& graph_;
  const Setting& setting_;
  SlicingFor room_;
  std::vector<Touch> touches_;
  std::vector<Work> works_;
  std::vector<Cut> cuts_;
  std::vector<std::pair<Label, int>> cut_numbers_;  ///< Sorted.
  const Cut* barred_ = nullptr;
  bool has_indexed_ = false;
  double outcomes_ = 0;
  double pieces_ = 1;
  Outcome now_;
};

}  // namespace einloom::detail
