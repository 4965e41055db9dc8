#include "ir/subscripts/checks.hpp"

#include <ranges>

#include "core/numbers.hpp"

namespace einloom::detail {
namespace {

std::uint64_t bits_at(const View& array, const Labels& labels,
                      std::span<const std::int64_t> places) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < labels.size(); ++axis)
    offset += places[labels[axis]] * array.layout().strides()[axis];
  return visit_dtype(array.dtype(), [&]<class T>(T) {
    return convert<std::uint64_t>(static_cast<const T*>(array.data())[offset]);
  });
}

[[noreturn]] void refuse(const IndexCheck& check, const View& array,
                         std::span<const std::int64_t> places, std::int64_t reached) {
  const Tie& tie = check.lookups.ties.back();
  const Labels& labels = check.lookups.factors[tie.index].labels;
  std::string place;
  for (const Label label : labels) place += concat(place.empty() ? "" : ", ", places[label]);
  const std::uint64_t bits = bits_at(array, labels, places);
  const bool is_shifted = tie.shift.constant != 0 || !tie.shift.multiples.empty();
  const bool is_negative = array.dtype() != DType::uint64 && static_cast<std::int64_t>(bits) < 0;
  const std::int64_t size = check.lookups.sizes[tie.label];
  fail_at(ErrorKind::index, check.spot, check.array, "[", place, "] is ",
          array.dtype() == DType::uint64 ? concat(bits) : concat(static_cast<std::int64_t>(bits)),
          is_shifted ? concat(", so the subscript ", check.subscript, " reaches ", reached) : "",
          ", but axis ", check.axis, " of '", check.tensor, "' has size ", size,
          reached < 0 ? ", and nothing wraps" : "",
          is_negative       ? "; replace padding by a real place with weight 0"
          : is_shifted      ? "; indices count from 0, so check the shift"
          : reached == size ? concat("; indices count from 0, so write ", check.subscript,
                                     " - 1 if these count from 1")
                            : "; indices count from 0, and must stay below that size");
}

}  // namespace

std::int64_t index_at(const View& array, const Labels& labels,
                      std::span<const std::int64_t> places) {
  const auto index = static_cast<std::int64_t>(bits_at(array, labels, places));
  return array.dtype() == DType::uint64 && index < 0 ? INT64_MAX : index;
}

std::int64_t value_at(const Affine& shift, std::span<const std::int64_t> places) {
  std::int64_t sum = shift.constant;
  for (const auto [label, times] : shift.multiples) sum = saturated(sum, places[label], times);
  return sum;
}

void check_each_index(const IndexCheck& check, std::span<const View> inputs) {
  const Product& term = check.lookups;
  const Tie& last = term.ties.back();
  const Mention& array = term.factors[last.index];
  Labels looped = term.free_labels(array.labels);

  // The labels that the array does not depend on count only at their ends.
  Affine within{last.shift.constant};
  Affine beyond;
  for (const auto [label, times] : last.shift.multiples)
    (std::ranges::binary_search(looped, label) ? within : beyond).add(label, times);
  const auto [below, above] = beyond.reach(term.sizes);

  // Along a broadcast axis one element stands for all.
  std::erase_if(looped, [&](Label label) {
    const auto is_shifted = [&](const Tie& tie) { return tie.shift.times(label) != 0; };
    const auto varies = [&](const Mention& read) {
      for (std::size_t axis = 0; axis < read.labels.size(); ++axis) {
        if (read.labels[axis] == label && inputs[read.value].layout().strides()[axis] != 0)
          return true;
      }
      return false;
    };
    return std::ranges::none_of(term.ties, is_shifted) &&
           std::ranges::none_of(term.factors, varies);
  });

  std::vector<std::int64_t> places(term.sizes.size());
  const auto advance = [&] {
    return std::ranges::any_of(std::views::reverse(looped), [&](Label label) {
      if (++places[label] == term.sizes[label]) places[label] = 0;
      return places[label] != 0;
    });
  };
  do {
    for (const Tie& tie : std::span(term.ties).first(term.ties.size() - 1)) {
      std::int64_t place = value_at(tie.shift, places);
      if (tie.index >= 0) {
        const Mention& read = term.factors[tie.index];
        place = saturated(place, index_at(inputs[read.value], read.labels, places));
      }
      // An earlier check has passed, but another thread may have changed that array since.
      places[tie.label] = std::clamp<std::int64_t>(place, 0, term.sizes[tie.label] - 1);
    }
    const std::int64_t place =
        saturated(value_at(within, places), index_at(inputs[array.value], array.labels, places));
    if (saturated(place, below) < 0)
      refuse(check, inputs[array.value], places, saturated(place, below));
    if (saturated(place, above) >= term.sizes[last.label])
      refuse(check, inputs[array.value], places, saturated(place, above));
  } while (advance());
}

}  // namespace einloom::detail
