#include "blocks/pattern.hpp"

namespace einloom::detail::blocks {
namespace {

/// A factor's blocks, by their sections on the labels that earlier factors have fixed.
struct Lookup {
  Pattern fixed;
  KeyBuilder key;
  Groups blocks = {};
  std::span<const int> left = {};  ///< Those yet to be tried.
};

}  // namespace

Labels common(const Labels& labels, const Labels& others) {
  Labels both = labels;
  std::erase_if(both, [&](Label label) { return !has(others, label); });
  return both;
}

KeyBuilder::KeyBuilder(const Labels& wanted, std::initializer_list<const Labels*> sources)
    : key_(wanted.size()) {
  for (const Labels* source : sources) {
    auto& copies = copies_.emplace_back();
    for (int to = 0; to < std::ssize(wanted); ++to) {
      if (const int from = axis_of(*source, wanted[to]); from >= 0) copies.emplace_back(from, to);
    }
  }
}

bool for_each_product(std::span<const Pattern* const> factors, const Labels& output,
                      const std::function<void(std::span<const int>, const int*)>& visit,
                      double effort) {
  Label last = -1;
  for (const Pattern* factor : factors) {
    for (const Label label : factor->labels) last = std::max(last, label);
  }
  const Labels all = first_labels(last + 1);
  std::vector<Lookup> lookups;
  Labels seen;
  for (const Pattern* factor : factors) {
    const Labels fixed = common(factor->labels, seen);
    Lookup& lookup = lookups.emplace_back(Lookup{Pattern(fixed), KeyBuilder(fixed, {&all})});
    KeyBuilder own(fixed, {&factor->labels});
    std::vector<int> group_of(factor->size());
    for (int block = 0; block < factor->size(); ++block)
      group_of[block] = lookup.fixed.keys.add(own.take(factor->keys[block]));
    lookup.blocks = grouped(group_of, lookup.fixed.size());
    seen.insert(seen.end(), factor->labels.begin(), factor->labels.end());
  }

  std::vector<int> sections(all.size());
  std::vector<int> blocks(factors.size());
  KeyBuilder key(output, {&all});
  const auto enter = [&](Lookup& lookup) {
    const int group = lookup.fixed.keys.find(lookup.key.take(sections.data()));
    lookup.left = group < 0 ? std::span<const int>() : lookup.blocks[group];
  };
  enter(lookups[0]);
  for (std::ptrdiff_t depth = 0; depth >= 0;) {
    std::span<const int>& left = lookups[depth].left;
    if (left.empty()) {
      --depth;
      continue;
    }
    if (--effort < 0) return false;
    const Pattern& factor = *factors[depth];
    blocks[depth] = left.front();
    left = left.subspan(1);
    for (std::size_t axis = 0; axis < factor.labels.size(); ++axis)
      sections[factor.labels[axis]] = factor.keys[blocks[depth]][axis];
    if (depth + 1 == std::ssize(factors)) {
      visit(blocks, key.take(sections.data()));
    } else {
      enter(lookups[++depth]);
    }
  }
  return true;
}

}  // namespace einloom::detail::blocks
