#include "subscripts/tensors.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace einloom::differential {

using detail::concat;

Dims TensorWriter::shape_of(const std::string& labels) const {
  Dims shape;
  for (const char label : labels) shape.push_back(sizes.at(label));
  return shape;
}

void TensorWriter::assign(const std::string& name, const Dims& shape,
                          std::optional<IndexRange> range) {
  known_[name] = {program.assigned[name] = shape, range};
  if (!range) latest = name;
}

std::int64_t TensorWriter::least_extent(const AxisPattern& axis) const {
  std::int64_t extent = 1;
  for (const char label : axis.shifted) extent += std::max<std::int64_t>(sizes.at(label) - 1, 0);
  return extent;
}

bool TensorWriter::fits(const TensorPattern& pattern, const Dims& shape) const {
  return std::ranges::equal(pattern, shape, [&](const AxisPattern& axis, std::int64_t extent) {
    return axis.is_bare ? extent == sizes.at(axis.shifted[0]) : extent >= least_extent(axis);
  });
}

std::int64_t TensorWriter::random_extent(const AxisPattern& axis, bool may_broadcast) {
  if (axis.is_bare) return may_broadcast && random_->chance(0.03) ? 1 : sizes.at(axis.shifted[0]);
  const std::int64_t least = least_extent(axis);
  if (axis.has_array)
    return std::max<std::int64_t>(sizes.at(random_->one_of({'p', 'p', 'q'})), 1) + least - 1;
  if (axis.shifted.empty()) return random_->between(1, 3);
  return least * random_->one_of({1, 1, 1, 2, 3}) + random_->one_of({0, 0, 1, 2, 2});
}

std::string TensorWriter::add_input(const TensorPattern& pattern, std::optional<IndexRange> range) {
  // The axes of a diagonal must be equal.
  std::string bare;
  for (const AxisPattern& axis : pattern) bare += axis.is_bare ? axis.shifted : "";
  Dims shape;
  for (const AxisPattern& axis : pattern) {
    const bool is_single = axis.is_bare && std::ranges::count(bare, axis.shifted[0]) == 1;
    shape.push_back(random_extent(axis, is_single && term >= 0));
  }
  const std::string name = concat(range ? "k" : "t", known_.size());
  known_[name] = {program.inputs[name] = shape, range};
  if (range) program.index_ranges[name] = *range;
  return name;
}

std::string TensorWriter::name_for(const TensorPattern& pattern, double old_share) {
  std::vector<std::string> fitting;
  for (const auto& [name, known] : known_) {
    // Now and then an index array is read as numbers too.
    const bool serves =
        !known.range || (term >= 0 && program.index_ranges.contains(name) && random_->chance(0.1));
    if (serves && fits(pattern, known.shape)) fitting.push_back(name);
  }
  if (fitting.empty() || !random_->chance(old_share)) return add_input(pattern, {});
  if (std::ranges::count(fitting, latest) > 0 && random_->chance(0.6)) return latest;
  return fitting[random_->between(0, std::ssize(fitting) - 1)];
}

TensorPattern TensorWriter::pattern_for(const std::string& name) {
  TensorPattern pattern;
  for (const std::int64_t extent : known_.at(name).shape) {
    std::vector<AxisPattern> choices;
    for (const auto& [label, size] : sizes) {
      if (labels_of(pattern).find(label) != std::string::npos && size > 0) continue;
      if (size == extent) choices.insert(choices.end(), 4, bare_axis(label));
      if (0 < size && size <= extent && size > extent / 4) choices.push_back({.shifted = {label}});
    }
    if (extent > 0) {
      choices.insert(choices.end(), 2, {.has_array = true, .indexed = "e"});
      choices.push_back({.has_array = true, .indexed = random_->one_of({"ea", "a", "x"})});
      choices.push_back({.shifted = least_extent({.shifted = "xr"}) <= extent ? "xr" : ""});
    }
    pattern.push_back(choices[random_->between(0, std::ssize(choices) - 1)]);
  }
  return pattern;
}

/// Adds to `constant`, so that the two together lie from 0 to `room`.
std::string TensorWriter::index_array(const std::string& labels, std::int64_t room,
                                      std::int64_t& constant) {
  TensorPattern pattern;
  for (const char label : labels) pattern.push_back(bare_axis(label));
  if (depth_ < 3 && random_->chance(0.15)) {
    pattern = random_tensor(labels, *random_);
  } else if (random_->chance(0.08)) {
    pattern.insert(random_->chance(0.5) ? pattern.begin() : pattern.end(), AxisPattern{});
  }
  std::string name;
  for (const auto& [old, known] : known_) {
    if (!known.range || known.range->most - known.range->least > room) continue;
    const bool is_computed = program.assigned.contains(old);
    if (fits(pattern, known.shape) && random_->chance(is_computed ? 0.8 : 0.3)) name = old;
  }
  if (name.empty()) {
    const std::int64_t least = random_->chance(0.85) ? 0 : random_->one_of({1, 1, -2, 100});
    name = add_input(pattern, IndexRange{least, least + room});
  }
  const auto [least, most] = *known_.at(name).range;
  constant += (random_->chance(0.7) ? 0 : random_->between(0, room - (most - least))) - least;
  ++depth_;
  std::string text = read(name, pattern);
  --depth_;
  return text;
}

std::string TensorWriter::subscript(const AxisPattern& axis, AxisUse use) {
  std::int64_t room = use.extent - least_extent(axis);
  for (const char label : axis.shifted) {
    const std::int64_t last = std::max<std::int64_t>(sizes.at(label) - 1, 0);
    std::int64_t times = axis.is_bare ? 1 : random_->one_of({1, 1, 2, 2, 3});
    if ((times - 1) * last > room) times = 1;
    room -= (times - 1) * last;
    const bool is_reversed = !axis.is_bare && random_->chance(0.12);
    use.multiples[label] = is_reversed ? -times : times;
    if (is_reversed) use.constant += times * last;
  }
  std::string text;
  if (axis.has_array) {
    text = index_array(axis.indexed, room, use.constant);
  } else if (!axis.is_bare) {
    use.constant += random_->one_of<std::int64_t>({0, room, random_->between(0, room)});
  }
  const auto add = [&](std::int64_t sign, const std::string& part) {
    text += concat(sign < 0 ? " - " : text.empty() ? "" : " + ", part);
  };
  for (const auto& [label, times] : use.multiples)
    add(times, std::abs(times) == 1 ? concat(label) : concat(std::abs(times), "*", label));
  // A label alone would claim the whole axis, unless a stencil also shifts it there.
  const bool is_alone = !axis.has_array && use.constant == 0 && text.size() == 1;
  use.is_bare = axis.is_bare || (is_alone && random_->chance(0.5));
  if (use.constant != 0 || text.empty() || (is_alone && !use.is_bare))
    add(use.constant, concat(std::abs(use.constant)));
  if (!axis.has_array) uses.push_back(std::move(use));
  return text;
}

std::string TensorWriter::read(const std::string& name, const TensorPattern& pattern) {
  const Dims shape = known_.at(name).shape;
  std::string text = name + "[";
  for (std::size_t axis = 0; axis < pattern.size(); ++axis)
    text += (axis == 0 ? "" : ", ") + subscript(pattern[axis], {term, name, axis, shape[axis]});
  return text + "]";
}

std::string TensorWriter::read(const TensorPattern& pattern) {
  return read(name_for(pattern, 0.6), pattern);
}

}  // namespace einloom::differential
