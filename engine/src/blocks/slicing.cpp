#include "blocks/slicing.hpp"

#include "blocks/prices.hpp"

namespace einloom::detail::blocks {
namespace {

// By design.
constexpr double share_of_l3 = 0.4;
constexpr double least_cached_bytes = 8 << 20;
constexpr double least_pieces = 8;                // Enough for a few threads to take one each.
constexpr double most_cached_bytes = 32 << 20;    // A thread keeps so much from call to call.
constexpr double slowdown_worth_the_cache = 1.1;  // In the model, which knows of no cache.
constexpr double planned_block_cycles = 100;  // To pass over a block that a piece does not hold.
constexpr int max_pieces = 1 << 16;

class Slicer {
 public:
  Slicer(const TermSetting& setting, std::optional<std::int64_t> limit)
      : setting_(setting), limit_(limit) {}

  BlockSteps plan(Piece& whole) {
    whole.prune();
    BlockSteps steps = whole.plan();
    if (const auto count = pieces_for_cache(whole, steps); count > 1) {
      if (const auto label = best_label(whole, steps, count, true)) {
        BlockSteps sliced = cut(whole, *label, count);
        if (setting_.target.machine.threshold(sliced.cycles) <
            slowdown_worth_the_cache * steps.cycles)
          return sliced;
      }
    }
    return within_limit(whole, std::move(steps));
  }

 private:
  double pieces_for_cache(const Piece& whole, const BlockSteps& steps) const {
    const double room = std::clamp(share_of_l3 * setting_.target.machine.bytes(Level::l3),
                                   least_cached_bytes, most_cached_bytes);
    double blocks = 0;
    for (const PieceTensor& tensor : whole.tensors()) blocks += tensor.pattern.size();
    const auto bytes = static_cast<double>(steps.workspace_bytes);
    if (bytes <= setting_.target.machine.threshold(room)) return 1;
    return std::floor(std::min(
        std::max(least_pieces, std::ceil(bytes / room)),
        steps.cycles / (1 + setting_.target.machine.threshold(planned_block_cycles * blocks))));
  }

  BlockSteps within_limit(const Piece& piece, BlockSteps steps) {
    const std::int64_t needed = steps.workspace_bytes + steps.scratch_bytes;
    if (!limit_ || needed <= *limit_) return steps;
    const double count = std::clamp(
        std::ceil(static_cast<double>(needed) / (1 + static_cast<double>(*limit_))), 2.0, 8.0);
    const std::optional<Label> label = best_label(piece, steps, count, false);
    pieces_ += static_cast<int>(count);
    if (!label || pieces_ > max_pieces) {
      fail(ErrorKind::memory, "no slices meet the memory limit");
    }
    steps = {};
    return cut(piece, *label, count);
  }

  /// The one that shrinks the largest temporaries most, for the work that its pieces repeat.
  std::optional<Label> best_label(const Piece& piece, const BlockSteps& steps, double count,
                                  bool must_be_output) const {
    std::optional<Label> best;
    double best_score = 0;
    for (Label label = 0; label < std::ssize(piece.ranges()); ++label) {
      const auto [begin, end] = piece.ranges()[label];
      if (end - begin < 2 || (must_be_output && !has(setting_.term.output, label))) continue;
      const double shrunk = 1 - 1 / std::min(count, static_cast<double>(end - begin));
      double saved = 0;
      double repeated = has(setting_.term.output, label) ? 0 : piece.tensors().back().elements;
      for (std::size_t index = 0; index < steps.all.size(); ++index) {
        const std::vector<int>& inputs = setting_.steps[index].inputs;
        double unsliced = 0;
        bool is_sliced = false;
        for (const int input : inputs) {
          const PieceTensor& tensor = piece.tensors()[input];
          const bool is_largest = std::ranges::all_of(inputs, [&](int other) {
            return piece.tensors()[other].elements <= tensor.elements;
          });
          // A step's largest input is packed only a strip at a time.
          const double held =
              tensor.elements * (tensor.source != in_workspace && is_largest ? 0.1 : 1);
          const bool has_label = has(tensor.pattern.labels, label);
          saved += has_label ? shrunk * held * held : 0;
          unsliced += has_label ? 0 : moved_element_cycles * tensor.elements;
          is_sliced = is_sliced || has_label;
        }
        repeated += is_sliced ? unsliced : steps.all[index].cycles;
      }
      const double score = saved / (steps.cycles + (count - 1) * repeated);
      if (score > best_score) best = label, best_score = score;
    }
    return best;
  }

  /// Ranges of about equal weight, in which a section is cut only if it is too heavy alone.
  Ranges ranges_of(const Piece& piece, Label label, double count) const {
    const std::vector<std::int64_t>& sizes = piece.sizes()[label];
    std::vector<double> weights(sizes.size());
    for (const PieceTensor& tensor : piece.tensors()) {
      const int axis = axis_of(tensor.pattern.labels, label);
      for (int block = 0; axis >= 0 && block < tensor.pattern.size(); ++block) {
        if (!tensor.is_needed[block]) continue;
        weights[tensor.pattern.keys[block][axis]] +=
            static_cast<double>(tensor.pattern.elements(block, piece.sizes()));
      }
    }
    const double most = std::reduce(weights.begin(), weights.end()) / count;
    Ranges ranges;
    double held = endless;
    std::int64_t start = piece.ranges()[label].first;
    for (std::size_t section = 0; section < sizes.size(); start += sizes[section++]) {
      const std::int64_t size = sizes[section];
      if (weights[section] == 0) continue;
      if (held + weights[section] <= most) {
        held += weights[section];
        ranges.back().second = start + size;
        continue;
      }
      const auto parts =
          std::min(size, static_cast<std::int64_t>(std::ceil(weights[section] / most)));
      const std::int64_t length = divide_up(size, parts);
      for (std::int64_t done = 0; done < size; done += length)
        ranges.emplace_back(start + done, start + std::min(size, done + length));
      held = weights[section];
    }
    return ranges;
  }

  BlockSteps cut(const Piece& piece, Label label, double count) {
    BlockSteps all{.splits_sum = !has(setting_.term.output, label)};
    for (const auto& range : ranges_of(piece, label, count)) {
      Ranges ranges = piece.ranges();
      ranges[label] = range;
      Piece part(setting_, std::move(ranges));
      part.prune();
      all.append(within_limit(part, part.plan()));
    }
    return all;
  }

  const TermSetting& setting_;
  std::optional<std::int64_t> limit_;
  int pieces_ = 1;
};

}  // namespace

BlockSteps plan_pieces(const TermSetting& setting, Piece& whole,
                       std::optional<std::int64_t> limit) {
  return Slicer(setting, limit).plan(whole);
}

}  // namespace einloom::detail::blocks
