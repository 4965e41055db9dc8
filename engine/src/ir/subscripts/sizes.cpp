#include "ir/subscripts/sizes.hpp"

namespace einloom::detail {

std::optional<std::int64_t> SizeOption::take(const std::string& word) {
  const auto found = sizes_.find(word);
  if (found == sizes_.end()) return std::nullopt;
  taken_.insert(word);
  return found->second;
}

void SizeOption::compare(const std::string& word, std::int64_t size, const Spot& spot) {
  if (const auto found = sizes_.find(word); found != sizes_.end() && found->second != size)
    contradicted_.try_emplace(word, size, spot);
}

void SizeOption::refuse_contradictions() const {
  for (const auto& [word, seen] : contradicted_) {
    if (taken_.contains(word)) continue;
    fail_at(ErrorKind::shape, seen.second, "label '", word, "' has size ", seen.first,
            " here, but sizes gives it ", sizes_.at(word), "; to read a part of an axis, write ",
            word, "+0");
  }
}

WrittenAccess bare_access(const Mention& mention, const Spot& spot) {
  WrittenAccess access{mention.value, {}, spot};
  for (const Label label : mention.labels)
    access.subscripts.push_back({.shift = Affine::of(label), .is_bare = true, .spot = spot});
  return access;
}

LabelSizes::LabelSizes(const WrittenValue& written, const Formulas& formulas, SizeOption& option)
    : written_(written), formulas_(formulas), option_(option), sizes_(written.label_names.size()) {
  if (!written.accesses.empty())
    for_each_access(
        [&](int term, const WrittenAccess& access, bool) { note_shifts(term, access); });
  for_each_access([&](auto&&... all) { sight(all...); });
  for (const auto& [use, seen] : known_)
    option.compare(written.label_names[use.second], seen.size, seen.spot);
  size_the_rest();
  of_term(all_terms);
}

const std::vector<std::int64_t>& LabelSizes::of_term(int term) {
  for (auto next = known_.lower_bound({term, 0}); next != known_.end() && next->first.first == term;
       ++next)
    sizes_[next->first.second] = next->second.size;
  return sizes_;
}

Dims LabelSizes::of_target() const {
  Dims shape;
  for (std::size_t label = 0; label < written_.target_labels; ++label)
    shape.push_back(sizes_[label]);
  return shape;
}

LabelSizes::Use LabelSizes::use_of(int term, Label label) const {
  return {static_cast<std::size_t>(label) < written_.target_labels ? all_terms : term, label};
}

/// Calls `visit(term, access, is_target)`, for index arrays too.
template <class Visit>
void LabelSizes::for_each_access(const Visit& visit) const {
  const auto with_inner = [&](int term, int outer) {
    for (std::vector<int> waiting{outer}; !waiting.empty();) {
      const int next = waiting.back();
      waiting.pop_back();
      visit(term, written_.accesses[next], next == written_.scatter);
      for (const WrittenSubscript& subscript : written_.accesses[next].subscripts) {
        if (subscript.index >= 0) waiting.push_back(subscript.index);
      }
    }
  };
  if (written_.scatter >= 0) with_inner(all_terms, written_.scatter);
  for (int term = 0; term < std::ssize(written_.terms); ++term) {
    for (const auto& [factor, spot] : written_.terms[term].factors) {
      if (factor.access >= 0) with_inner(term, factor.access);
      if (factor.access < 0) visit(term, bare_access(factor, spot), false);
    }
  }
}

void LabelSizes::note_shifts(int term, const WrittenAccess& access) {
  for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
    const WrittenSubscript& subscript = access.subscripts[axis];
    if (subscript.is_bare || subscript.index >= 0) continue;
    for (const auto [label, times] : subscript.shift.multiples)
      shifted_.emplace(use_of(term, label), access.value, axis);
  }
}

void LabelSizes::sight(int term, const WrittenAccess& access, bool is_target) {
  const Value& read = formulas_.values[access.value];
  // `+=` keeps its target's shape.
  const bool is_kept = term == 0 && written_.is_update && written_.scatter < 0;
  std::map<Label, std::int64_t> alone;
  for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
    const WrittenSubscript& subscript = access.subscripts[axis];
    if (subscript.index >= 0) continue;
    const Label label = subscript.is_bare ? subscript.shift.multiples[0].label : -1;
    const bool gives_size =
        subscript.is_bare &&
        (is_kept || !shifted_.contains({use_of(term, label), access.value, axis}));
    if (!gives_size || is_target) {
      bounds_.push_back({term, subscript.shift, access.value, axis, subscript.spot,
                         subscript.is_bare ? written_.label_names[label] : subscript.text});
    }
    if (!gives_size) continue;
    const std::int64_t size = read.shape[axis];
    if (const std::int64_t first = alone.try_emplace(label, size).first->second; size != first) {
      fail_at(ErrorKind::shape, access.spot, "label '", written_.label_names[label],
              "' is repeated in '", read.name, "' with sizes ", first, " and ", size);
    }
    sight(use_of(term, label), access.value, size, access.spot);
  }
}

void LabelSizes::sight(Use use, int value, std::int64_t size, const Spot& spot) {
  Sighting& seen = known_.try_emplace(use, Sighting{size, value, spot}).first->second;
  if (size == 1 || size == seen.size) return;
  if (seen.size != 1) {
    fail_at(ErrorKind::shape, spot, "label '", written_.label_names[use.second], "' has size ",
            size, " in '", formulas_.values[value].name, "' but size ", seen.size, " in '",
            formulas_.values[seen.value].name, "' at ", to_text(seen.spot),
            "; check the order of their labels against their shapes, or use two labels");
  }
  seen = {size, value, spot};
}

/// Returns the labels that still have no size.
std::vector<LabelSizes::Use> LabelSizes::size_from_option() {
  std::set<Use> open;
  const auto note = [&](int term, const Labels& labels) {
    for (const Label label : labels) {
      const Use use = use_of(term, label);
      if (known_.contains(use)) continue;
      const std::optional<std::int64_t> size = option_.take(written_.label_names[label]);
      size ? void(known_[use].size = *size) : void(open.insert(use));
    }
  };
  note(all_terms, first_labels(written_.target_labels));
  for (int term = 0; term < std::ssize(written_.terms); ++term) {
    for (const Expression& part : written_.terms[term].formula) note(term, part.mention.labels);
  }
  return {open.begin(), open.end()};
}

/// Each label that is left gets the most that it could have if the others stayed at 0. Unless they
/// can all have that at once, no one choice is the largest.
void LabelSizes::size_the_rest() {
  std::map<Use, std::vector<const Bound*>> open;
  for (const Use& use : size_from_option()) open[use];
  for (const Bound& bound : bounds_) {
    for (const auto [label, times] : bound.shift.multiples) {
      if (const auto found = open.find(use_of(bound.term, label)); found != open.end())
        found->second.push_back(&bound);
    }
  }
  std::map<Use, Sighting> largest;
  for (const auto& [use, bounds] : open) {
    std::int64_t size = largest_size(use, bounds);
    if (size == INT64_MAX && use.first == all_terms && written_.scatter < 0 &&
        written_.earlier >= 0)
      size = formulas_.values[written_.earlier].shape[use.second];
    if (size == INT64_MAX) ask_for_size({&use, 1}, written_.spot);
    largest[use].size = size;
  }
  known_.merge(largest);
  for (const Bound& bound : bounds_) {
    const std::optional<std::int64_t> place = stray_place(bound);
    if (!place) continue;
    std::vector<Use> chosen;
    for (const auto [label, times] : bound.shift.multiples) {
      if (open.contains(use_of(bound.term, label))) chosen.push_back(use_of(bound.term, label));
    }
    if (!chosen.empty()) ask_for_size(chosen, bound.spot);
    refuse_stray(bound, *place);
  }
}

std::int64_t LabelSizes::largest_size(Use use, std::span<const Bound* const> bounds) const {
  std::int64_t size = INT64_MAX;
  for (const Bound* bound : bounds) {
    Affine rest{bound->shift.constant};
    std::vector<std::int64_t> sizes;
    for (const auto [label, times] : bound->shift.multiples) {
      const auto found = known_.find(use_of(bound->term, label));
      if (found == known_.end()) continue;
      rest.add(static_cast<Label>(sizes.size()), times);
      sizes.push_back(std::max<std::int64_t>(found->second.size, 1));
    }
    const auto [least, most] = rest.reach(sizes);
    const std::int64_t above = formulas_.values[bound->value].shape[bound->axis] - 1 - most;
    const std::int64_t times = bound->shift.times(use.second);
    if (least < 0) refuse_stray(*bound, least);
    size = std::min(size, above < 0 ? 0 : 1 + (times > 0 ? above : least) / std::abs(times));
  }
  return size;
}

std::optional<std::int64_t> LabelSizes::stray_place(const Bound& bound) const {
  Affine own{bound.shift.constant};
  std::vector<std::int64_t> sizes;
  for (const auto [label, times] : bound.shift.multiples) {
    own.add(static_cast<Label>(sizes.size()), times);
    if (sizes.emplace_back(known_.at(use_of(bound.term, label)).size) == 0) return std::nullopt;
  }
  const auto [least, most] = own.reach(sizes);
  if (least < 0) return least;
  if (most >= formulas_.values[bound.value].shape[bound.axis]) return most;
  return std::nullopt;
}

void LabelSizes::refuse_stray(const Bound& bound, std::int64_t place) const {
  std::string sources;
  for (const auto [label, times] : bound.shift.multiples) {
    const auto found = known_.find(use_of(bound.term, label));
    if (found == known_.end()) continue;
    const auto& [size, value, spot] = found->second;
    const std::string& word = written_.label_names[label];
    sources +=
        concat("; '", word, "' has size ", size,
               value < 0 ? ""
                         : concat(", since it stands alone in '", formulas_.values[value].name,
                                  "' (write ", word, "+0 there to let it be shorter)"));
  }
  const Value& read = formulas_.values[bound.value];
  fail_at(ErrorKind::shape, bound.spot, "the subscript ", bound.text,
          bound.shift.multiples.empty() ? " is past the end" : concat(" reaches ", place, ", but"),
          bound.shift.multiples.empty() ? ": axis " : " axis ", bound.axis, " of '", read.name,
          "' has size ", read.shape[bound.axis], sources);
}

void LabelSizes::ask_for_size(std::span<const Use> uses, const Spot& spot) const {
  std::vector<std::string> words;
  for (const Use& use : uses) words.push_back(written_.label_names[use.second]);
  // A window is more often summed than kept.
  const std::string& asked = written_.label_names[std::ranges::max(uses).second];
  fail_at(ErrorKind::shape, spot,
          words.size() > 1 ? concat("the sizes of ", quoted_names(words), " are not unique")
                           : concat("nothing gives label '", asked, "' a size"),
          "; give the option sizes={\"", asked, "\": ...}");
}

}  // namespace einloom::detail
