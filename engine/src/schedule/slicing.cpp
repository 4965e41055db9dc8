#include "schedule/slicing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "choose/per_axis.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr double max_pieces = 0x1p50;      // Counts stay exact in a double.
constexpr std::int64_t widest_lanes = 16;  // Chunks are whole vectors, in case the lanes run there,
constexpr std::int64_t least_rounded_chunk = 25;  // unless that would be far from half.
constexpr std::int64_t max_divisor_sought = 4096;
constexpr double unsliced_share = 0.999;  // Allows for rounding, as cuts are tried and taken back.

// By design, for `cut_for_threads`: the pieces that it wants, and what it pays for them.
constexpr double least_thread_pieces = 4;
constexpr double most_thread_pieces = 256;
constexpr double few_pieces_slowdown = 1.6;
constexpr double many_pieces_slowdown = 1.08;
constexpr double summing_slowdown = 1.02;

constexpr double clear_trade = 0.995;
constexpr double outcome_work_cycles = 150;  // What pricing one operation takes.

// Fitted on Zen 5.
constexpr double least_share_worth_cutting = 0.25;  // Of the largest temporary.
constexpr double cut_penalty = 0.1;  // Lets room decide among cuts that cost nothing, or save time,
constexpr double time_weight = 1e-3;  // and this time, among those that save more still.

}  // namespace

Slicer::Slicer(const Graph& graph, const std::vector<Operation>& operations, const Setting& setting,
               SlicingFor room)
    : graph_(graph), setting_(setting), room_(room) {
  for (LabelClass& found : classes_of(graph, operations, add_touches(operations))) {
    for (const Label label : found.labels) cut_numbers_.emplace_back(label, cuts_.size());
    const std::int64_t size = graph.sizes[found.labels[0]];
    cuts_.push_back({{std::move(found), size, size}});
  }
  std::ranges::sort(cut_numbers_);
  const auto cut = [&](Label label) -> Cut& { return cuts_[&cut_of(label) - cuts_.data()]; };
  for (int index = 0; index < std::ssize(works_); ++index) {
    setting.poll();
    const Labels all = graph.labels_of(operations[index]);
    works_[index].products = graph.products_per_element(operations[index]) * graph.size_of(all);
    for (const Label label : all) cut(label).works.push_back(index);
  }
  for (int index = 0; index < std::ssize(touches_); ++index) {
    for (const Label label : touches_[index].labels) cut(label).touches.push_back(index);
  }
  now_ = outcome();
}

/// Returns the stored tensors that leave.
std::vector<int> Slicer::add_touches(const std::vector<Operation>& operations) {
  struct Seen {
    int last = -1;
    int count = 0;
    bool is_written = false;
  };
  std::map<int, Seen> seen;
  const auto touch = [&](int tensor, bool writes, bool is_shared = false) {
    Seen& stored = seen[graph_.stored(tensor)];
    const Labels& labels = is_shared ? graph_.axes_of(tensor) : graph_.labels[tensor];
    const double size = graph_.size_of(labels);
    touches_.push_back(
        {tensor, labels, size, size, size * setting_.element_bytes, false, stored.last});
    stored = {static_cast<int>(touches_.size()) - 1, stored.count + 1, stored.is_written || writes};
    return stored.last;
  };
  for (const Operation& operation : operations) {
    setting_.poll();
    const auto first = static_cast<int>(touches_.size());
    // A GEMM reads each matrix once, however many entries have it.
    const int matrix = operation.indexed < 0 ? -1 : graph_.indexed[operation.indexed].matrix;
    for (const int input : graph_.inputs_of(operation))
      touch(input, false, std::ssize(touches_) - first == matrix);
    has_indexed_ = has_indexed_ || operation.indexed >= 0;
    works_.push_back({first, touch(operation.c, true), 0, operation.indexed >= 0});
  }
  std::vector<int> leaving;
  for (const auto& [tensor, uses] : seen) {
    const bool is_local = graph_.is_temporary(tensor) && uses.count == setting_.touches[tensor];
    if (uses.is_written && !is_local) leaving.push_back(tensor);
    for (int index = uses.last; index >= 0; index = touches_[index].earlier)
      touches_[index].is_local = is_local;
  }
  return leaving;
}

const Slicer::Cut& Slicer::cut_of(Label label) const {
  return cuts_[std::ranges::lower_bound(cut_numbers_, std::pair(label, 0))->second];
}

bool Slicer::may_cut(const Cut& cut, bool may_sum) const {
  if (cut.chunk == 1 || !cut.may_slice || &cut == barred_) return false;
  if (cut.partial.empty()) return true;
  return may_sum && (std::ranges::all_of(cuts_, [&](const Cut& other) {
           return other.chunk == other.size || other.partial.empty() ||
                  other.partial == cut.partial;
         }));
}

/// About half. Pieces at an edge need plans of their own, so only one label may have them.
std::int64_t Slicer::next_chunk(const Cut& cut) const {
  const std::int64_t half = (cut.chunk + 1) / 2;
  const bool may_be_ragged = std::ranges::all_of(
      cuts_, [&](const Cut& other) { return &other == &cut || other.size % other.chunk == 0; });
  if (may_be_ragged && half >= least_rounded_chunk) return round_up(half, widest_lanes);
  for (std::int64_t chunk = std::min<std::int64_t>(half, max_divisor_sought);; --chunk) {
    if (may_be_ragged && 2 * chunk < half) return half;
    if (cut.size % chunk == 0) return chunk;
  }
}

double Slicer::run_bytes(const Touch& touch) const {
  const Labels& order = setting_.memory_orders[touch.tensor];
  double bytes = setting_.element_bytes;
  for (const Label label : order) {
    const Cut& cut = cut_of(label);
    bytes *= static_cast<double>(cut.chunk);
    if (cut.chunk < cut.size) break;
  }
  return order.empty() ? touch.piece * setting_.element_bytes : bytes;
}

void Slicer::set_chunk(Cut& cut, std::int64_t chunk) {
  const double factor = static_cast<double>(chunk) / static_cast<double>(cut.chunk);
  cut.chunk = chunk;
  pieces_ /= factor;
  for (const int work : cut.works) works_[work].products *= factor;
  for (const int index : cut.touches) {
    Touch& touch = touches_[index];
    touch.piece *= factor;
    if (!touch.is_local) touch.run_bytes = run_bytes(touch);
  }
}

bool Slicer::are_one_piece(const Touch& first, const Touch& second) const {
  return std::ranges::equal(
      graph_.axes_of(first.tensor), graph_.axes_of(second.tensor), [&](Label mine, Label theirs) {
        const Cut& one = cut_of(mine);
        const Cut& other = cut_of(theirs);
        return &one == &other || (one.chunk == one.size && other.chunk == other.size);
      });
}

void Slicer::find_held() {
  for (Touch& touch : touches_) {
    touch.varies = touch.piece < unsliced_share * touch.whole;
    touch.leaves_held = false;
    touch.held = touch.piece;
    if (touch.earlier < 0) continue;
    Touch& earlier = touches_[touch.earlier];
    touch.finds_held =
        touch.is_local || (room_ == SlicingFor::cache && are_one_piece(earlier, touch));
    earlier.leaves_held = touch.finds_held;
    if (touch.finds_held && (graph_.has_ties(touch.tensor) || earlier.held != earlier.piece))
      touch.held = earlier.held;
  }
}

Machine::Traffic Slicer::traffic_of(int index) const {
  const Touch& touch = touches_[index];
  if (touch.is_local || touch.finds_held) return {touch.piece, touch.piece, touch.whole};
  return {touch.piece, touch.whole, touch.run_bytes / setting_.element_bytes};
}

Slicer::Outcome Slicer::outcome() {
  Outcome outcome;
  ++outcomes_;
  double live = 0;
  const bool hoists = room_ == SlicingFor::memory;
  find_held();
  for (const Work& work : works_) {
    Touch& made = touches_[work.c];
    const Machine& machine = setting_.machine;
    double cycles =
        machine.rough_cycles(setting_.arithmetic, work.products, {}, {}, traffic_of(work.c));
    for (int index = work.first; index < work.c; ++index) {
      Touch& input = touches_[index];
      cycles += machine.traffic_cycles(setting_.arithmetic, traffic_of(index), false);
      if (input.is_local) input.varies = touches_[input.earlier].varies;
      made.varies = made.varies || input.varies;
    }
    outcome.cycles += (made.varies || !hoists ? pieces_ : 1) * cycles;
    double released = 0;
    for (int index = work.first; index <= work.c; ++index) {
      const Touch& touch = touches_[index];
      const double copy = setting_.copies_tensors ? touch.piece : 0;
      const double taken = copy + (touch.leaves_held && !touch.finds_held ? touch.piece : 0);
      released += copy + (touch.finds_held && !touch.leaves_held ? touch.held : 0);
      live += taken;
      outcome.bulk += taken * taken;
    }
    outcome.peak = std::max(outcome.peak, live);
    live -= released;
  }
  return outcome;
}

bool Slicer::fit(double bytes, bool may_sum, double max_cycles) {
  while (peak_bytes() > bytes) {
    find_held();
    std::vector<double> held;
    held.reserve(touches_.size());
    for (const Touch& touch : touches_)
      held.push_back(touch.leaves_held || setting_.copies_tensors ? touch.piece : 0);
    const double least_piece = least_share_worth_cutting * std::ranges::max(held);
    Cut* best = nullptr;
    double least = 0;
    for (Cut& cut : cuts_) {
      const auto matters = [&](int touch) { return held[touch] >= least_piece; };
      if (std::ranges::none_of(cut.touches, matters) || !may_cut(cut, may_sum)) continue;
      setting_.poll();
      const std::int64_t before = cut.chunk;
      set_chunk(cut, next_chunk(cut));
      const Outcome trial = outcome();
      set_chunk(cut, before);
      if (trial.cycles > max_cycles || trial.bulk >= now_.bulk) continue;
      const double price = std::max(std::log(trial.cycles / now_.cycles) + cut_penalty, 0.0) /
                               std::log(now_.bulk / trial.bulk) +
                           time_weight * trial.cycles / now_.cycles;
      if (best != nullptr && price >= least) continue;
      best = &cut;
      least = price;
    }
    if (best == nullptr || pieces_ > max_pieces / static_cast<double>(best->chunk)) return false;
    set_chunk(*best, next_chunk(*best));
    now_ = outcome();
  }
  return true;
}

void Slicer::cut_for_threads(bool may_sum) {
  const double least_cycles = setting_.machine.threshold(setting_.machine.prices.joining);
  const double most_pieces = setting_.fuses_all ? least_thread_pieces : most_thread_pieces;
  const double unsliced = now_.cycles;
  while (has_indexed_ && pieces_ < most_pieces && now_.cycles > 2 * least_cycles * pieces_) {
    Cut* best = nullptr;
    double least = (pieces_ < least_thread_pieces ? few_pieces_slowdown : many_pieces_slowdown) *
                   (setting_.fuses_all ? endless : unsliced);
    for (Cut& cut : cuts_) {
      const auto is_indexed = [&](int work) { return works_[work].is_indexed; };
      if (!may_cut(cut, may_sum) || std::ranges::none_of(cut.works, is_indexed)) continue;
      const std::int64_t before = cut.chunk;
      set_chunk(cut, next_chunk(cut));
      // The rough model sees neither what short loops cost, nor what partial sums do.
      const double cycles = outcome().cycles * (1 + 1 / static_cast<double>(cut.chunk)) *
                            (cut.partial.empty() ? 1 : summing_slowdown);
      set_chunk(cut, before);
      if (cycles >= least) continue;
      best = &cut;
      least = cycles;
    }
    if (best == nullptr) return;
    set_chunk(*best, next_chunk(*best));
    now_ = outcome();
  }
}

void Slicer::trade_cuts(double bytes, bool may_sum, double effort) {
  const double most_outcomes =
      outcomes_ + effort / outcome_work_cycles / static_cast<double>(works_.size());
  for (bool gains = peak_bytes() <= bytes; std::exchange(gains, false);) {
    for (Cut& cut : cuts_) {
      if (cut.chunk == cut.size || outcomes_ > most_outcomes) continue;
      std::vector<std::int64_t> chunks(cuts_.size());
      std::ranges::transform(cuts_, chunks.begin(), &Cut::chunk);
      const Outcome before = now_;
      set_chunk(cut, cut.size);
      now_ = outcome();
      barred_ = &cut;
      const bool fits = fit(bytes, may_sum, before.cycles);
      barred_ = nullptr;
      if (fits && now_.cycles < clear_trade * before.cycles) {
        gains = true;
        continue;
      }
      for (std::size_t index = 0; index < cuts_.size(); ++index) {
        if (cuts_[index].chunk != chunks[index]) set_chunk(cuts_[index], chunks[index]);
      }
      now_ = before;
    }
  }
}

std::vector<Slice> Slicer::slices() const {
  std::vector<Slice> slices;
  for (const Cut& cut : cuts_) {
    if (cut.chunk == cut.size) continue;
    slices.insert(cut.size % cut.chunk != 0 ? slices.begin() : slices.end(), cut);
  }
  return slices;
}

}  // namespace einloom::detail
