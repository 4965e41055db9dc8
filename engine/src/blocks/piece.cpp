#include "blocks/piece.hpp"

#include "blocks/order.hpp"
#include "blocks/prices.hpp"
#include "core/dtypes.hpp"

namespace einloom::detail::blocks {
namespace {

/// So that a segment's place in a sum fits 32 bits.
constexpr double max_gemm_elements = 1 << 30;

Ranges whole_ranges(const Sections& sections) {
  Ranges ranges;
  for (const auto& sizes : sections)
    ranges.emplace_back(0, std::reduce(sizes.begin(), sizes.end()));
  return ranges;
}

/// First fit, among the temporaries that are in use.
class Arena {
 public:
  std::int64_t take(std::int64_t bytes) {
    std::int64_t offset = 0;
    bytes = round_up(std::max<std::int64_t>(bytes, 1), cache_line_bytes);
    for (const auto& [begin, end] : taken_) {
      if (begin - offset >= bytes) break;
      offset = end;
    }
    taken_[offset] = offset + bytes;
    size_ = std::max(size_, offset + bytes);
    return offset;
  }

  void release(std::int64_t offset) { taken_.erase(offset); }
  std::int64_t size() const { return size_; }

 private:
  std::map<std::int64_t, std::int64_t> taken_;
  std::int64_t size_ = 0;
};

}  // namespace

Piece::Piece(const TermSetting& setting)
    : Piece(setting, whole_ranges(setting.term.sections), true) {}

Piece::Piece(const TermSetting& setting, Ranges ranges)
    : Piece(setting, std::move(ranges), false) {}

Piece::Piece(const TermSetting& setting, Ranges ranges, bool keeps_empty)
    : setting_(setting),
      ranges_(std::move(ranges)),
      starts_(starts_of(setting.term.sections)),
      skipped_(setting.term.sections),
      sizes_(setting.term.sections) {
  for (std::size_t label = 0; label < sizes_.size(); ++label) {
    for (std::size_t section = 0; section < sizes_[label].size(); ++section) {
      const auto within = [&](std::int64_t index) {
        return std::clamp(index, starts_[label][section], starts_[label][section + 1]);
      };
      skipped_[label][section] = within(ranges_[label].first) - starts_[label][section];
      sizes_[label][section] = within(ranges_[label].second) - within(ranges_[label].first);
    }
  }
  for (int index = 0; index < std::ssize(setting.factors); ++index)
    tensors_.push_back(factor(index, keeps_empty));
  extend();
}

/// Appends the address and strides of the part of a stored block that lies at `key`.
void Piece::place(PieceTensor& tensor, const BlockStructure& structure, const Labels& axes,
                  int block, const int* key) const {
  const Labels& labels = tensor.pattern.labels;
  std::int64_t offset = 0;
  for (std::size_t own = 0; own < labels.size(); ++own) {
    std::int64_t stride = 0;
    for (std::size_t axis = 0; axis < structure.rank(); ++axis)
      stride += axes[axis] == labels[own] ? structure.strides[block * structure.rank() + axis] : 0;
    tensor.strides.push_back(sizes_[labels[own]][key[own]] > 1 ? stride : 0);
    offset += stride * (skipped_[labels[own]][key[own]] +
                        (structure.is_dense ? starts_[labels[own]][key[own]] : 0));
  }
  tensor.addresses.push_back({offset * static_cast<std::int64_t>(size_of(structure.dtype)), block});
}

PieceTensor Piece::factor(int index, bool keeps_empty) const {
  const Mention& mention = setting_.term.factors[index];
  const BlockStructure& structure = *setting_.factors[index];
  Labels labels;
  for (const Label label : mention.labels) {
    if (!has(labels, label)) labels.push_back(label);
  }
  PieceTensor tensor{Pattern(labels), structure.dtype, mention.value, mention.conjugated};
  BlockKey key(labels.size());
  const auto add = [&](int block) {
    for (std::size_t own = 0; !keeps_empty && own < labels.size(); ++own) {
      if (sizes_[labels[own]][key[own]] == 0) return;
    }
    tensor.pattern.keys.add(key.data());
    place(tensor, structure, mention.labels, block, key.data());
  };
  if (structure.is_dense) {
    Sections sections;
    for (const Label label : labels) sections.push_back(sizes_[label]);
    for (bool more = checked_key_count(sections) > 0; more; more = next_key(sections, key)) add(0);
    return tensor;
  }
  std::vector<int> owners;
  for (const Label label : mention.labels) owners.push_back(axis_of(labels, label));
  for (int block = 0; block < static_cast<int>(structure.count); ++block) {
    const std::span<const int> stored = structure.key(block);
    for (std::size_t axis = 0; axis < stored.size(); ++axis) key[owners[axis]] = stored[axis];
    // Under a repeated label, only a block on the diagonal counts.
    if (std::ranges::equal(stored, owners, {}, {}, [&](int own) { return key[own]; })) add(block);
  }
  return tensor;
}

std::vector<const Pattern*> Piece::patterns_of(const TermStep& step) const {
  std::vector<const Pattern*> patterns;
  patterns.reserve(step.inputs.size());
  for (const int input : step.inputs) patterns.push_back(&tensors_[input].pattern);
  return patterns;
}

void Piece::extend() {
  for (const TermStep& step : std::span(setting_.steps).subspan(matchings_.size())) {
    setting_.poll();
    const std::vector<const Pattern*> inputs = patterns_of(step);
    const auto is_matched = [&](int side) {
      return std::ranges::all_of(inputs[side]->labels, [&](Label label) {
        return has(step.labels, label) || has(inputs[1 - side]->labels, label);
      });
    };
    std::optional<Matching>& matching = matchings_.emplace_back();
    Pattern made(step.labels);
    if (inputs.size() == 2 && is_matched(0) && is_matched(1)) {
      made = matching.emplace(*inputs[0], *inputs[1], step.labels).product();
    } else if (!for_each_product(
                   inputs, step.labels, [&](auto, const int* key) { made.keys.add(key); },
                   setting_.most_products)) {
      fail(ErrorKind::range, "a temporary overflowed or underflowed in ", name_of(step.dtype),
           ", and there are too many products of blocks to redo them one by one; scale the "
           "operands to be nearer 1");
    }
    tensors_.push_back({std::move(made), step.dtype});
  }
}

void Piece::prune() {
  tensors_.back().is_needed.assign(tensors_.back().pattern.size(), true);
  for (std::size_t index = setting_.steps.size(); index-- > 0;) {
    const TermStep& step = setting_.steps[index];
    const PieceTensor& made = tensors_[setting_.factors.size() + index];
    const std::vector<const Pattern*> inputs = patterns_of(step);
    if (std::optional<Matching>& matching = matchings_[index]) {
      if (std::ranges::count(made.is_needed, false) > 0) {
        Pattern wanted(step.labels);
        for (int block = 0; block < made.pattern.size(); ++block) {
          if (made.is_needed[block]) wanted.keys.add(made.pattern.keys[block]);
        }
        matching.emplace(*inputs[0], *inputs[1], step.labels, &wanted);
      }
      for (const int side : {0, 1}) tensors_[step.inputs[side]].is_needed = matching->reads(side);
      continue;
    }
    for (const int input : step.inputs)
      tensors_[input].is_needed.resize(tensors_[input].pattern.size());
    for_each_product(inputs, step.labels, [&](std::span<const int> blocks, const int* key) {
      if (!made.is_needed[made.pattern.keys.find(key)]) return;
      for (std::size_t input = 0; input < blocks.size(); ++input)
        tensors_[step.inputs[input]].is_needed[blocks[input]] = true;
    });
  }
  for (PieceTensor& tensor : tensors_) {
    for (int block = 0; block < tensor.pattern.size(); ++block) {
      if (tensor.is_needed[block])
        tensor.elements += static_cast<double>(tensor.pattern.elements(block, sizes_));
    }
  }
}

bool Piece::runs_as_gemms(std::size_t index) const {
  const TermStep& step = setting_.steps[index];
  if (!matchings_[index] || step.dtype < DType::float32 || setting_.is_all_dense) return false;
  const PieceTensor& a = tensors_[step.inputs[0]];
  const PieceTensor& b = tensors_[step.inputs[1]];
  if (a.dtype != step.dtype || b.dtype != step.dtype ||
      std::max(a.elements, b.elements) >= max_gemm_elements)
    return false;
  for (const Label label : common(matchings_[index]->shared.labels, step.labels)) {
    if (std::ranges::any_of(sizes_[label], [](std::int64_t size) { return size > 1; }))
      return false;
  }
  // Packing gains nothing for the dots and matrix-vector products of large blocks.
  const double read = a.elements + b.elements;
  if (16 * tensors_[setting_.factors.size() + index].elements >= read) return true;
  const PairWork work = work_of(a.pattern, b.pattern, sizes_);
  return work.products > 2 * read || work.products < dense_call_cycles * work.pairs;
}

BlockSteps Piece::plan() {
  PieceTensor& result = tensors_.back();
  if (result.pattern.size() == 0) return {};
  result.source = setting_.value;
  for (int block = 0; block < result.pattern.size(); ++block) {
    const int* const key = result.pattern.keys[block];
    place(result, *setting_.result, setting_.term.output, setting_.result_keys->find(key), key);
  }

  BlockSteps steps{.written = result.elements,
                   .piece_ends = {static_cast<int>(setting_.steps.size())}};
  Arena arena;
  std::vector<std::int64_t> offsets(tensors_.size(), -1);
  for (std::size_t index = 0; index < setting_.steps.size(); ++index) {
    setting_.poll();
    const TermStep& step = setting_.steps[index];
    const std::size_t number = setting_.factors.size() + index;
    PieceTensor& made = tensors_[number];
    std::vector<const PieceTensor*> inputs;
    inputs.reserve(step.inputs.size());
    for (const int input : step.inputs) inputs.push_back(&tensors_[input]);
    std::int64_t bytes = 0;
    BlockStep planned =
        runs_as_gemms(index)
            ? plan_grid_step(*matchings_[index], {inputs[0], inputs[1]}, made, sizes_,
                             setting_.target.machine, bytes)
            : plan_dense_step(inputs, made, sizes_, step.compute_dtype, setting_, bytes);
    planned.target = made.source;
    if (made.source == in_workspace) {
      planned.target_offset = offsets[number] = arena.take(bytes);
      for (BlockAddress& address : made.addresses) address.offset += planned.target_offset;
    } else {
      planned.coefficient = setting_.term.coefficient;
    }
    if (auto* grids = std::get_if<GridStep>(&planned.work))
      arena.release(grids->shared_offset = arena.take(grids->shared_bytes));
    for (const int input : step.inputs) arena.release(offsets[input]);
    steps.cycles += planned.cycles;
    steps.scratch_bytes = std::max(steps.scratch_bytes, planned.scratch_bytes);
    steps.all.push_back(std::move(planned));
  }
  steps.workspace_bytes = arena.size();
  return steps;
}

}  // namespace einloom::detail::blocks
