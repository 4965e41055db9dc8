// Two views are apart if their bytes are, either as they lie or modulo some period: the columns of
// a matrix are apart modulo its row stride. Each such test cuts a whole group of views into smaller
// ones, and only those that nothing cuts are compared in pairs.

#include "core/overlap.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/geometry.hpp"

namespace einloom::detail {
namespace {

/// By design: up to here comparing all pairs is quicker than cutting.
constexpr std::size_t few_views = 4;

constexpr std::int64_t no_period = 0;

struct Member {
  std::size_t place;
  Extent bytes = {};  ///< Under the period that the group was last sorted for.
};

using Members = std::span<Member>;

std::int64_t byte_stride(const View& view, std::size_t axis) {
  if (view.shape()[axis] == 1) return 0;
  return view.strides()[axis] * static_cast<std::int64_t>(size_of(view.dtype()));
}

/// Where a view's bytes lie, with all multiples of `period` taken off its start and its strides.
Extent residues(const View& view, std::int64_t period) {
  const auto reduced = [&](std::int64_t bytes) {
    return period == no_period ? bytes : bytes % period;
  };
  auto begin = static_cast<std::int64_t>(reinterpret_cast<std::intptr_t>(view.data()));
  auto length = static_cast<std::int64_t>(size_of(view.dtype()));
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    const std::int64_t reach = (view.shape()[axis] - 1) * reduced(byte_stride(view, axis));
    begin += std::min<std::int64_t>(reach, 0);
    length += std::abs(reach);
  }
  begin = reduced(begin);
  if (begin < 0) begin += period;
  return {begin, begin + length};
}

bool are_apart(const View& first, const View& second, std::int64_t period) {
  if (period == no_period) return false;
  const Extent one = residues(first, period);
  const Extent other = residues(second, period);
  const std::int64_t gap = (other.begin - one.begin + period) % period;
  return gap >= one.end - one.begin && gap + other.end - other.begin <= period;
}

/// Tries each stride of either as the period, and the common divisor of one from each.
bool interleave(const View& first, const View& second) {
  const auto stride = [](const View& view, std::size_t axis) {
    return axis < view.rank() ? byte_stride(view, axis) : 0;
  };
  for (std::size_t one = 0; one <= first.rank(); ++one) {
    for (std::size_t other = 0; other <= second.rank(); ++other) {
      if (are_apart(first, second, std::gcd(stride(first, one), stride(second, other))))
        return true;
    }
  }
  return false;
}

class OverlapSearch {
 public:
  explicit OverlapSearch(std::span<const MutableView> views) : views_(views) {}

  std::optional<std::pair<std::size_t, std::size_t>> find() {
    std::vector<Member> all;
    for (std::size_t place = 0; place < views_.size(); ++place) {
      if (views_[place].size() > 0) all.push_back({place});
    }
    groups_ = {Members(all)};
    while (!groups_.empty()) {
      const Members group = groups_.back();
      groups_.pop_back();
      const auto cuts = [&](std::int64_t period) { return cut(group, period); };
      if (group.size() > few_views &&
          (cuts(no_period) || std::ranges::any_of(periods_of(group), cuts)))
        continue;
      if (const auto pair = in_pairs(group)) return pair;
    }
    return std::nullopt;
  }

 private:
  /// The common divisors of the largest strides, of ever more of them. Each is at most half the
  /// last, so there are few.
  std::vector<std::int64_t> periods_of(Members group) const {
    std::vector<std::int64_t> periods;
    for (const Member& member : group) {
      const View view = views_[member.place];
      for (std::size_t axis = 0; axis < view.rank(); ++axis)
        periods.push_back(std::abs(byte_stride(view, axis)));
    }
    std::ranges::sort(periods, std::greater());
    std::partial_sum(periods.begin(), periods.end(), periods.begin(),
                     [](std::int64_t x, std::int64_t y) { return std::gcd(x, y); });
    periods.erase(std::unique(periods.begin(), periods.end()), periods.end());
    return periods;
  }

  void sort(Members group, std::int64_t period) const {
    for (Member& member : group) member.bytes = residues(views_[member.place], period);
    std::ranges::sort(group, {}, [](const Member& member) { return member.bytes.begin; });
  }

  /// Queues the parts of the group that lie apart modulo `period`, if there are several.
  bool cut(Members group, std::int64_t period) {
    sort(group, period);
    std::int64_t end = INT64_MIN;
    for (const Member& member : group) {
      if (period != no_period) end = std::max(end, member.bytes.end - period);
    }
    std::vector<std::size_t> starts;
    for (std::size_t index = 0; index < group.size(); ++index) {
      if (group[index].bytes.begin >= end) starts.push_back(index);
      end = std::max(end, group[index].bytes.end);
    }
    if (starts.size() < 2) return false;
    // Those before the first gap meet the last ones, which reach round the period's end.
    std::rotate(group.begin(), group.begin() + static_cast<std::ptrdiff_t>(starts[0]), group.end());
    starts.push_back(starts[0] + group.size());
    for (std::size_t part = 1; part < starts.size(); ++part) {
      const std::size_t size = starts[part] - starts[part - 1];
      if (size > 1) groups_.push_back(group.subspan(starts[part - 1] - starts[0], size));
    }
    return true;
  }

  std::optional<std::pair<std::size_t, std::size_t>> in_pairs(Members group) const {
    sort(group, no_period);
    for (auto one = group.begin(); one != group.end(); ++one) {
      for (auto other = one + 1; other != group.end() && other->bytes.begin < one->bytes.end;
           ++other) {
        const auto [first, second] = std::minmax(one->place, other->place);
        if (!interleave(views_[first], views_[second])) return std::pair(first, second);
      }
    }
    return std::nullopt;
  }

  std::span<const MutableView> views_;
  std::vector<Members> groups_;
};

}  // namespace

std::optional<std::pair<std::size_t, std::size_t>> find_overlap(
    std::span<const MutableView> views) {
  return views.size() < 2 ? std::nullopt : OverlapSearch(views).find();
}

}  // namespace einloom::detail
