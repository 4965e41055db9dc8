#include "blocks/matching.hpp"

namespace einloom::detail::blocks {
namespace {

/// Partition refinement: two elements stay in one class while each set has both or neither.
class Refinement {
 public:
  explicit Refinement(int elements) : class_of_(elements) {}

  /// The set is `element_of[item]` for these items, with no repeats. -1 stands for none.
  void split(std::span<const int> items, const std::vector<int>& element_of) {
    const auto first_new = static_cast<int>(successors_.size());
    for (const int item : items) {
      if (element_of[item] < 0) continue;
      int& own = class_of_[element_of[item]];
      if (successors_[own] < first_new) {
        successors_[own] = static_cast<int>(successors_.size());
        successors_.push_back(0);
      }
      own = successors_[own];
    }
  }

  void split(const Groups& sets, const std::vector<int>& element_of) {
    for (int set = 0; set < sets.size(); ++set) split(sets[set], element_of);
  }

  /// The members of each class, with the classes numbered as they first come.
  Groups finish() {
    std::ranges::fill(successors_, -1);
    int count = 0;
    for (int& own : class_of_)
      own = successors_[own] < 0 ? successors_[own] = count++ : successors_[own];
    return grouped(class_of_, count);
  }

  std::vector<int>& class_of() { return class_of_; }

 private:
  std::vector<int> class_of_;
  std::vector<int> successors_{0};
};

}  // namespace

Matching::Matching(const Pattern& a, const Pattern& b, Labels kept_labels, const Pattern* wanted)
    : kept(std::move(kept_labels)),
      sides{MatchedSide{Pattern(common(a.labels, kept))},
            MatchedSide{Pattern(common(b.labels, kept))}},
      shared(common(a.labels, b.labels)) {
  const std::array tensors{&a, &b};
  KeyBuilder shared_key(shared.labels, {&a.labels, &b.labels});
  KeyTable<int> of_a(shared.labels.size());
  for (int block = 0; block < a.size(); ++block) of_a.add(shared_key.take(a.keys[block]));
  for (int block = 0; block < b.size(); ++block) {
    const int* const key = shared_key.take(b.keys[block], 1);
    sides[1].shared_of.push_back(of_a.find(key) < 0 ? -1 : shared.keys.add(key));
  }
  for (int block = 0; block < a.size(); ++block)
    sides[0].shared_of.push_back(shared.keys.find(shared_key.take(a.keys[block])));

  std::array<std::vector<int>, 2> free_of;
  for (const int index : {0, 1}) {
    MatchedSide& side = sides[index];
    const Pattern& tensor = *tensors[index];
    KeyBuilder free_key(side.free.labels, {&tensor.labels});
    for (int block = 0; block < tensor.size(); ++block) {
      free_of[index].push_back(
          side.shared_of[block] < 0 ? -1 : side.free.keys.add(free_key.take(tensor.keys[block])));
    }
    side.blocks = grouped(free_of[index], side.free.size());
  }
  classify_free_keys(free_of, wanted);
  classify_shared_keys();
  find_rectangles(wanted);
}

void Matching::classify_free_keys(const std::array<std::vector<int>, 2>& free_of,
                                  const Pattern* wanted) {
  std::array<std::vector<int>, 2> of_wanted;
  for (int index = 0; wanted != nullptr && index < 2; ++index) {
    KeyBuilder key(sides[index].free.labels, {&kept});
    for (int block = 0; block < wanted->size(); ++block)
      of_wanted[index].push_back(sides[index].free.keys.find(key.take(wanted->keys[block])));
  }
  for (const int index : {0, 1}) {
    MatchedSide& side = sides[index];
    Refinement classes(side.free.size());
    classes.split(grouped(side.shared_of, shared.size()), free_of[index]);
    // So that a rectangle is wanted whole, or not at all.
    if (wanted != nullptr)
      classes.split(grouped(of_wanted[1 - index], sides[1 - index].free.size()), of_wanted[index]);
    side.members = classes.finish();
  }
}

void Matching::classify_shared_keys() {
  Refinement classes(shared.size());
  for (const MatchedSide& side : sides) {
    for (int own = 0; own < side.members.size(); ++own)
      classes.split(side.blocks[side.members[own][0]], side.shared_of);
  }
  shared_members = classes.finish();
  shared_class_of = std::move(classes.class_of());
  for (MatchedSide& side : sides) {
    for (int own = 0; own < side.members.size(); ++own) {
      for (const int block : side.blocks[side.members[own][0]]) {
        const int key = side.shared_of[block];
        if (shared_members[shared_class_of[key]][0] == key)
          side.sums.items.push_back(shared_class_of[key]);
      }
      std::sort(side.sums.items.begin() + side.sums.starts.back(), side.sums.items.end());
      side.sums.close();
    }
    side.is_used.resize(side.sums.items.size());
  }
}

void Matching::find_rectangles(const Pattern* wanted) {
  auto& [a, b] = sides;
  const Groups partners = grouped(b.sums.items, shared_members.size());
  std::vector<int> class_of_entry;
  for (int own = 0; own < b.sums.size(); ++own) class_of_entry.resize(b.sums.starts[own + 1], own);
  std::size_t pairs = 0;
  for (const int sum : a.sums.items) pairs += partners[sum].size();
  if (pairs > 4 * max_blocks)
    fail(ErrorKind::limit, "a step multiplies over ", 4 * max_blocks, " pairs of blocks");
  entries_.reserve(pairs);  // The rectangles point into it.

  KeyBuilder key(kept, {&a.free.labels, &b.free.labels});
  std::vector<std::vector<std::array<int, 2>>> met(b.members.size());
  std::vector<int> others;
  for (int own = 0; own < a.members.size(); ++own) {
    for (int entry = a.sums.starts[own]; entry < a.sums.starts[own + 1]; ++entry) {
      for (const int partner : partners[a.sums.items[entry]]) {
        const int other = class_of_entry[partner];
        if (met[other].empty()) others.push_back(other);
        met[other].push_back({entry, partner});
      }
    }
    key.take(a.free.keys[a.members[own][0]]);
    for (const int other : others) {
      if (wanted == nullptr ||
          wanted->keys.find(key.take(b.free.keys[b.members[other][0]], 1)) >= 0) {
        const auto first = entries_.insert(entries_.end(), met[other].begin(), met[other].end());
        rectangles.push_back({{own, other}, {first, entries_.end()}});
        for (const auto& [entry, partner] : met[other])
          a.is_used[entry] = b.is_used[partner] = true;
      }
      met[other].clear();
    }
    others.clear();
  }
}

Pattern Matching::product() const {
  const auto& [a, b] = sides;
  std::size_t count = 0;
  for (const Rectangle& rectangle : rectangles)
    count += a.members[rectangle.classes[0]].size() * b.members[rectangle.classes[1]].size();
  if (count > max_blocks) fail(ErrorKind::limit, "a step makes over ", max_blocks, " blocks");
  Pattern made(kept);
  KeyBuilder key(kept, {&a.free.labels, &b.free.labels});
  for (const Rectangle& rectangle : rectangles) {
    for (const int row : a.members[rectangle.classes[0]]) {
      key.take(a.free.keys[row]);
      for (const int column : b.members[rectangle.classes[1]])
        made.keys.add(key.take(b.free.keys[column], 1));
    }
  }
  return made;
}

std::vector<bool> Matching::reads(int index) const {
  const MatchedSide& side = sides[index];
  std::vector<bool> is_read(side.shared_of.size());
  std::vector<int> last_reader(shared_members.size(), -1);
  for (int own = 0; own < side.members.size(); ++own) {
    for (int entry = side.sums.starts[own]; entry < side.sums.starts[own + 1]; ++entry) {
      if (side.is_used[entry]) last_reader[side.sums.items[entry]] = own;
    }
    for (const int member : side.members[own]) {
      for (const int block : side.blocks[member])
        is_read[block] = last_reader[shared_class_of[side.shared_of[block]]] == own;
    }
  }
  return is_read;
}

}  // namespace einloom::detail::blocks
