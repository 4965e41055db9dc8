#include "schedule/grouping.hpp"

#include <ranges>
#include <set>
#include <utility>

namespace einloom::detail {
namespace {

/// By design: how far back a group may be and still be joined, which keeps planning linear.
constexpr int max_groups_between = 256;

}  // namespace

std::vector<int> Grouper::neighbours(const Operation& operation,
                                     const std::function<bool(int)>& matters) {
  std::vector<int> found;
  if (graph_.is_diagonal(operation.c)) return found;
  for (const int tensor : graph_.tensors_of(operation)) {
    const int group = last_touches_[graph_.stored(tensor)];
    if (group >= 0 && matters(graph_.stored(tensor)) &&
        !graph_.is_diagonal(groups_[group].operations.back().c))
      found.push_back(group);
  }
  return distinct(std::move(found));
}

/// Whether nothing but the operation still touches what the members write.
bool Grouper::are_closed(std::span<const int> members, const Operation& operation) const {
  int open = 0;
  for (const int member : members) open += open_touches_[member];
  for (const int tensor : graph_.tensors_of(operation)) {
    if (std::ranges::count(members, writers_[graph_.stored(tensor)]) > 0) --open;
  }
  return open == 0;
}

bool Grouper::needs(std::span<const Operation> operations, const std::set<int>& made) const {
  return !made.empty() && std::ranges::any_of(operations, [&](const Operation& each) {
    return std::ranges::any_of(graph_.needs_of(each), [&](int x) { return made.contains(x); });
  });
}

std::vector<int> Grouper::with_between(std::vector<int> members, const Operation& operation) const {
  if ((graph_.maps.empty() && graph_.indexed.empty()) || members.empty() ||
      std::ssize(groups_) - members.front() > max_groups_between)
    return members;
  std::vector<int> later;
  std::set<int> made;
  for (int group = members.front(); group < std::ssize(groups_); ++group) {
    if (!holds(members, group) && !needs(groups_[group].operations, made)) continue;
    later.push_back(group);
    for (const Operation& each : groups_[group].operations) made.insert(graph_.stored(each.c));
  }
  std::vector<int> all;
  std::set<int> wanted;
  const auto want = [&](const Operation& each) {
    for (const int tensor : graph_.needs_of(each)) wanted.insert(tensor);
  };
  want(operation);
  for (const int group : std::views::reverse(later)) {
    const std::vector<Operation>& operations = groups_[group].operations;
    const auto is_wanted = [&](const Operation& x) { return wanted.contains(graph_.stored(x.c)); };
    if (!holds(members, group) && std::ranges::none_of(operations, is_wanted)) continue;
    if (graph_.is_diagonal(operations.back().c)) return members;
    all.push_back(group);
    std::ranges::for_each(operations, want);
  }
  return distinct(std::move(all));
}

/// The other groups that need what the members make, and so must move behind them.
std::optional<std::vector<int>> Grouper::followers(std::span<const int> members,
                                                   const Operation& operation) const {
  std::vector<int> found;
  if (are_closed(members, operation)) return found;
  if (std::ssize(groups_) - members.front() > max_groups_between) return std::nullopt;
  std::set<int> by_members;
  std::set<int> by_followers;
  for (int group = members.front(); group < std::ssize(groups_); ++group) {
    const std::vector<Operation>& operations = groups_[group].operations;
    const bool is_member = std::ranges::count(members, group) > 0;
    if (is_member && needs(operations, by_followers)) return std::nullopt;
    if (!is_member && !needs(operations, by_members) && !needs(operations, by_followers)) continue;
    if (!is_member) found.push_back(group);
    for (const Operation& each : operations)
      (is_member ? by_members : by_followers).insert(graph_.stored(each.c));
  }
  if (needs({&operation, 1}, by_followers)) return std::nullopt;
  return found;
}

std::vector<Operation> Grouper::joined(std::span<const int> members,
                                       const Operation& operation) const {
  std::vector<Operation> all;
  if (!followers(members, operation)) return all;
  for (const int member : members)
    std::ranges::copy(groups_[member].operations, std::back_inserter(all));
  all.push_back(operation);
  return all;
}

void Grouper::append(FusedGroup group) {
  const auto number = static_cast<int>(groups_.size());
  int& open = open_touches_.emplace_back();
  for (const Operation& operation : group.operations) {
    const int c = operation.c;
    if (std::exchange(writers_[graph_.stored(c)], number) != number)
      open += touches_[graph_.stored(c)];
    for (const int tensor : graph_.tensors_of(operation)) {
      last_touches_[graph_.stored(tensor)] = number;
      open -= writers_[graph_.stored(tensor)] == number ? 1 : 0;
    }
  }
  groups_.push_back(std::move(group));
}

void Grouper::add(FusedGroup group, std::span<const int> members) {
  const std::vector<int> behind =
      followers(members, group.operations.back()).value_or(std::vector<int>{});
  for (const int member : members) groups_[member] = {};
  append(std::move(group));
  for (const int follower : behind) append(std::exchange(groups_[follower], {}));
}

std::vector<FusedGroup> Grouper::finish() && {
  std::erase_if(groups_, [](const FusedGroup& group) { return group.operations.empty(); });
  return std::move(groups_);
}

}  // namespace einloom::detail
