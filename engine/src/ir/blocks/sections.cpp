#include "ir/blocks/sections.hpp"

#include <numeric>

namespace einloom::detail {

SectionFinder::SectionFinder(BlockFormulas& formulas, std::span<const BlockTensor> inputs)
    : formulas_(formulas), inputs_(inputs) {
  for (int index = 0; index < std::ssize(formulas.values); ++index) {
    const BlockValue& value = formulas.values[index];
    const int first = first_axes_.emplace_back(add_members(value.rank));
    if (value.input >= 0 && !is_dense(index)) {
      const Sections& given = inputs[value.input].sections();
      for (int axis = 0; given.size() == value.rank && axis < std::ssize(given); ++axis)
        members_[first + axis] = {first + axis, given[axis], index};
    }
    for (const BlockTerm& term : value.terms) {
      const int labels = first_labels_.emplace_back(add_members(term.names.size()));
      const auto join_axes = [&](const Labels& own, int holder) {
        if (is_dense(holder) || own.size() != formulas.values[holder].rank) return;
        for (int axis = 0; axis < std::ssize(own); ++axis)
          join(labels + own[axis], first_axes_[holder] + axis, term.names[own[axis]]);
      };
      join_axes(term.output, index);
      for (const Mention& factor : term.factors) join_axes(factor.labels, factor.value);
    }
  }
}

void SectionFinder::finish(std::span<const Dims> shapes) {
  // A size other than 1 wins, since a dense input's axis of size 1 is broadcast.
  const auto offer = [&](int label, std::int64_t size) {
    Member& root = members_[root_of(label)];
    if (root.origin < 0 && (root.sections.empty() || size != 1)) root.sections = {size};
  };
  const auto for_each_axis = [&](const auto& visit) {
    auto labels = first_labels_.begin();
    for (int index = 0; index < std::ssize(formulas_.values); ++index) {
      for (BlockTerm& term : formulas_.values[index].terms) {
        const auto visit_axes = [&](const Labels& own, int holder) {
          for (std::size_t axis = 0; holder != all_ones && axis < own.size(); ++axis)
            visit(term, *labels, own[axis], holder, shapes[holder][axis]);
        };
        visit_axes(term.output, index);
        for (const Mention& factor : term.factors) visit_axes(factor.labels, factor.value);
        ++labels;
      }
    }
  };
  for_each_axis([&](BlockTerm&, int first, Label label, int, std::int64_t size) {
    offer(first + label, size);
  });
  for_each_axis([&](BlockTerm& term, int first, Label label, int holder, std::int64_t size) {
    term.sections.resize(term.names.size());
    const auto& sections = term.sections[label] = members_[root_of(first + label)].sections;
    if (std::reduce(sections.begin(), sections.end()) == size || (size == 1 && is_dense(holder)))
      return;
    fail(ErrorKind::shape, "label '", term.names[label], "' has the sections ", to_text(sections),
         ", but size ", size, " in ", formulas_.values[holder].name);
  });
}

int SectionFinder::add_members(std::size_t count) {
  const auto first = static_cast<int>(members_.size());
  for (std::size_t added = 0; added < count; ++added)
    members_.push_back({static_cast<int>(members_.size())});
  return first;
}

int SectionFinder::root_of(int member) {
  while (members_[member].parent != member)
    member = members_[member].parent = members_[members_[member].parent].parent;
  return member;
}

void SectionFinder::join(int label, int axis, const std::string& name) {
  Member& first = members_[root_of(label)];
  Member& second = members_[root_of(axis)];
  if (first.origin >= 0 && second.origin >= 0 && first.sections != second.sections) {
    fail(ErrorKind::shape, "label '", name, "' has the sections ", to_text(first.sections), " in ",
         formulas_.values[first.origin].name, ", but ", to_text(second.sections), " in ",
         formulas_.values[second.origin].name);
  }
  if (first.origin >= 0) {
    second.parent = first.parent;
  } else {
    first.parent = second.parent;
  }
}

bool SectionFinder::is_dense(int value) const {
  if (value == all_ones) return true;
  const int input = formulas_.values[value].input;
  return input >= 0 && data_of(inputs_[input]).structure->is_dense;
}

}  // namespace einloom::detail
