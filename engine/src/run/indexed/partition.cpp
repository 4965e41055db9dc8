#include "run/indexed/partition.hpp"

#include <cstring>

#include "core/text.hpp"
#include "run/pieces.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr std::int64_t stretch_bytes = 1 << 15;  // Of a target, for one task.
constexpr std::int64_t ample_blocks = 64;
constexpr double cycles_per_byte = 0.1;
constexpr double reading_share = 0.05;  // Of a scatter's time, for one pass over its indices.

constexpr Interval no_bytes{INT64_MAX, INT64_MIN};

Interval hull(Interval first, Interval second) {
  return {std::min(first.least, second.least), std::max(first.most, second.most)};
}

int target_of(const PlacedStep& placed) {
  return placed.indexed() != nullptr ? placed.indexed()->target : -1;
}

/// Whether each index array that leads to the result is an operand, and one that is `wanted`. Any
/// other may be computed as late as the piece itself.
template <class Wanted>
bool follows_operands(const PlacedStep& placed, const Wanted& wanted) {
  const IndexedStep& step = placed.indexed()->step;
  const auto is_known = [&](const EntryLevel::Position& position) {
    const Place& place = placed.inputs[position.array].place;
    return !position.leads_to_result || (place.kind == Place::Kind::operand && wanted(place.at));
  };
  return std::ranges::all_of(step.inner.positions, is_known) &&
         std::ranges::all_of(step.outer.positions, is_known);
}

/// Widens `spans`, which is by target, by what one piece writes.
void note_piece(const PlannedSubtree& subtree, Piece piece, const Addresses& address,
                std::byte* scratch, Interval* spans) {
  const PerAxis<std::int64_t> indices = indices_of(subtree, piece);
  for (const PlacedStep& placed : steps_at(subtree, indices)) {
    const int target = target_of(placed);
    if (target < 0) continue;
    Interval own{0, subtree.scatters->targets[target].bytes - 1};
    if (follows_operands(placed, [](std::size_t) { return true; })) {
      const SmallVector<std::byte*, 16> tensors = index_arrays_of(placed, indices, address);
      const std::int64_t start = placed.places[side_c].offset + offsets_of(placed, indices)[side_c];
      const auto [least, most] = written_bytes(placed.indexed()->step, tensors, scratch);
      own = {start + least, start + most};
    }
    spans[target] = hull(spans[target], own);
  }
}

/// `spans` is by partial result, and then by target. `rows` is the longest row of each target.
Partition in_blocks(std::int64_t partials_in_a_block, std::span<const Interval> spans,
                    std::span<const std::int64_t> rows) {
  Partition partition{partials_in_a_block};
  const std::size_t targets = rows.size();
  std::vector earlier(targets, no_bytes);
  for (std::size_t first = 0; first < spans.size(); first += partials_in_a_block * targets) {
    const std::size_t end =
        std::min<std::size_t>(first + partials_in_a_block * targets, spans.size());
    for (std::size_t target = 0; target < targets; ++target) {
      Interval own = no_bytes;
      for (std::size_t at = first + target; at < end; at += targets) own = hull(own, spans[at]);
      Partition::Copy copy{0, 0, partition.bytes};
      const Interval before = std::exchange(earlier[target], hull(earlier[target], own));
      if (before.least <= own.most && own.least <= before.most) {
        // A row that only reaches into the earlier blocks' bytes goes to the copy whole.
        copy.begin = std::max(own.least, before.least - rows[target]);
        copy.end = std::min(own.most, before.most + rows[target]) + 1;
      }
      partition.bytes += round_up(copy.end - copy.begin, line_bytes);
      partition.copies.push_back(copy);
    }
  }
  return partition;
}

}  // namespace

SmallVector<std::byte*, 16> index_arrays_of(const PlacedStep& placed,
                                            const PerAxis<std::int64_t>& indices,
                                            const Addresses& address) {
  SmallVector<std::byte*, 16> tensors;
  for (const PlacedInput& input : placed.inputs) {
    tensors.push_back(input.place.is_temporary()
                          ? nullptr
                          : offset_by(address(input.place), offset_of(input, indices)));
  }
  tensors.push_back(nullptr);
  return tensors;
}

bool has_constant_places(const PlannedSubtree& subtree, const std::vector<bool>& is_constant) {
  return std::ranges::all_of(subtree.steps, [&](const PlacedStep& placed) {
    return target_of(placed) < 0 ||
           follows_operands(placed, [&](std::size_t x) -> bool { return is_constant[x]; });
  });
}

Partition partition_of(const PlannedSubtree& subtree, const Addresses& address, Team& team) {
  const PlannedScatters& scatters = *subtree.scatters;
  const auto targets = std::ssize(scatters.targets);
  std::vector<std::int64_t> rows(targets);
  double cycles = 0;
  for (const std::vector<PlacedStep>* steps : {&subtree.steps, &subtree.edge_steps}) {
    for (const PlacedStep& placed : *steps) {
      if (target_of(placed) < 0) continue;
      const IndexedStep& step = placed.indexed()->step;
      rows[target_of(placed)] =
          std::max(rows[target_of(placed)], step.row_reach.most - step.row_reach.least + 1);
      if (steps == &subtree.steps) cycles += reading_share * step.cycles * subtree.pieces();
    }
  }
  std::vector spans(subtree.partials * targets, no_bytes);
  // Whole copies of small targets cost less than a look at the indices.
  for (std::size_t at = 0; at < spans.size(); ++at)
    spans[at] = {0, scatters.targets[at % targets].bytes - 1};
  if (Partition whole = in_blocks(divide_up(subtree.partials, ample_blocks), spans, rows);
      whole.bytes <= scatters.cheap_bytes)
    return whole;
  std::ranges::fill(spans, no_bytes);
  team.share_tasks(
      {cycles, true}, subtree.partials, team.caller(), [&](std::int64_t partial, const Worker& by) {
        for (std::int64_t summed = first_piece_of(subtree, partial);
             summed < first_piece_of(subtree, partial + 1); ++summed) {
          for (std::int64_t kept = 0; kept < subtree.output_pieces; ++kept)
            note_piece(subtree, {kept, summed}, address, by.scratch, &spans[partial * targets]);
        }
      });
  if (team.is_stopped()) fail(ErrorKind::cancelled, "the einsum was cancelled");

  for (std::int64_t blocks = subtree.partials; blocks > 1; blocks = divide_up(blocks, 2)) {
    Partition partition = in_blocks(divide_up(subtree.partials, blocks), spans, rows);
    const bool is_dear = blocks == 2 && subtree.output_pieces == 1;
    if (partition.bytes <= (is_dear ? scatters.room_bytes : scatters.cheap_bytes)) return partition;
  }
  return in_blocks(subtree.partials, spans, rows);
}

ScatterCopies::ScatterCopies(const PlannedSubtree& subtree, const Addresses& address, Team& team)
    : subtree_(subtree),
      team_(team),
      partition_(subtree.scatters->known ? *subtree.scatters->known
                                         : own_.emplace(partition_of(subtree, address, team))),
      copies_(address(subtree.scatters->copies)) {
  for (const ScatterTarget& target : subtree.scatters->targets)
    targets_.push_back(address(target.place));
  for_each_stretch([&](int target, std::byte* /*place*/, std::byte* copy, std::int64_t bytes) {
    const auto identity = step_of(target).adding.value_or(Adding{}).identity;
    for (std::int64_t at = 0; at + 16 <= bytes; at += 16)
      std::memcpy(copy + at, identity.data(), 16);
    std::memcpy(copy + bytes / 16 * 16, identity.data(), bytes % 16);
  });
}

const IndexedStep& ScatterCopies::step_of(int target) const {
  return std::ranges::find(subtree_.steps, target, target_of)->indexed()->step;
}

/// Calls `work(target, place, copy, bytes)` for each part of a copy. One thread has all the copies
/// of a place, in their order.
template <class Work>
void ScatterCopies::for_each_stretch(const Work& work) const {
  const double cycles = cycles_per_byte * static_cast<double>(partition_.bytes);
  for (int target = 0; target < targets_.size() && partition_.bytes > 0; ++target) {
    Interval all = no_bytes;
    const auto for_each_copy = [&](const auto& visit) {
      for (std::size_t at = target; at < partition_.copies.size(); at += targets_.size()) {
        if (const Partition::Copy& copy = partition_.copies[at]; copy.begin < copy.end) visit(copy);
      }
    };
    for_each_copy([&](const Partition::Copy& copy) { all = hull(all, {copy.begin, copy.end}); });
    if (all.least > all.most) continue;
    const std::int64_t tasks =
        divide_up(std::min(all.most - all.least, partition_.bytes), stretch_bytes);
    const std::int64_t length = round_up(divide_up(all.most - all.least, tasks), line_bytes);
    team_.share_tasks({cycles, true}, tasks, team_.caller(), [&](std::int64_t task, const Worker&) {
      for_each_copy([&](const Partition::Copy& copy) {
        const std::int64_t begin = std::max(copy.begin, all.least + task * length);
        const std::int64_t end = std::min(copy.end, all.least + (task + 1) * length);
        if (begin < end)
          work(target, targets_[target] + begin, copies_ + copy.at + begin - copy.begin,
               end - begin);
      });
    });
  }
}

Redirection ScatterCopies::redirection(std::int64_t partial, int target) const {
  const auto [begin, end, at] =
      partition_.copies[partial / partition_.partials_in_a_block * targets_.size() + target];
  if (begin == end) return {};
  return {targets_[target] + begin, targets_[target] + end, copies_ + at};
}

void ScatterCopies::add_to_targets() const {
  static constexpr std::array<std::int64_t, 1 + entries_ahead> offsets{};
  const KeptFlags kept;
  for_each_stretch([&](int target, std::byte* place, std::byte* copy, std::int64_t bytes) {
    const IndexedStep& step = step_of(target);
    if (step.adding)
      step.adding->kernel({1, bytes, {place, offsets.data()}, {{copy, offsets.data()}}, step.ones});
  });
}

}  // namespace einloom::detail
