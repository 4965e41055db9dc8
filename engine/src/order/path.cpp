#include "order/path.hpp"

#include <algorithm>
#include <bit>

#include "core/text.hpp"

namespace einloom::detail {
namespace {

/// The list that a path's positions refer to, as a Fenwick tree. Tensors are numbered as they join
/// it, so one's position is its number less those before it that have left.
class Positions {
 public:
  explicit Positions(std::size_t most_tensors) : gone_(std::bit_ceil(most_tensors + 1)) {}

  std::size_t position_of(std::size_t number) const {
    std::size_t position = number;
    for (std::size_t end = number; end > 0; end &= end - 1) position -= gone_[end];
    return position;
  }

  std::size_t number_at(std::size_t position) const {
    std::size_t number = 0;
    for (std::size_t step = gone_.size() / 2; step > 0; step /= 2) {
      const std::size_t present = step - gone_[number + step];
      if (present > position) continue;
      position -= present;
      number += step;
    }
    return number;
  }

  void remove(std::size_t number) {
    for (std::size_t end = number + 1; end < gone_.size(); end += end & -end) ++gone_[end];
  }

 private:
  std::vector<std::uint32_t> gone_;
};

/// Follows a path, keeping the list of tensors not yet used and their labels.
class Follower {
 public:
  Follower(const Network& network, std::size_t steps)
      : network_(network),
        holders_(network.sizes.size()),
        local_(network.sizes.size(), -1),
        positions_(network.inputs.size() + steps) {
    for (const Labels& input : network.inputs) append(static_cast<int>(live_count_), input);
    for (const Label label : network.output) ++holders_[label];
  }

  std::size_t live_count() const { return live_count_; }
  const Tree& tree() const { return tree_; }

  /// `positions` are distinct, valid and descending.
  void contract(const std::vector<std::size_t>& positions, const SearchRequest& request,
                const SearchHost& host) {
    std::vector<int> tensors;
    std::vector<Labels> inputs;
    for (const std::size_t position : positions) {
      const std::size_t number = positions_.number_at(position);
      tensors.push_back(listed_[number].tensor);
      inputs.push_back(std::move(listed_[number].labels));
      positions_.remove(number);
      --live_count_;
    }
    Labels all;
    for (const Labels& input : inputs) all.insert(all.end(), input.begin(), input.end());
    for (const Label label : all) --holders_[label];
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());

    for (const auto [left, right] : search_order(part_of(std::move(inputs), all), request, host)) {
      tree_.push_back({tensors[left], tensors[right]});
      tensors.push_back(static_cast<int>(network_.inputs.size() + tree_.size()) - 1);
    }
    std::erase_if(all, [&](Label label) { return holders_[label] == 0; });
    append(tensors.back(), std::move(all));
  }

 private:
  struct Listed {
    int tensor;
    Labels labels;
  };

  void append(int tensor, Labels labels) {
    for (const Label label : labels) ++holders_[label];
    listed_.push_back({tensor, std::move(labels)});
    ++live_count_;
  }

  /// One step as a network of its own, with `all` its labels numbered afresh.
  Network part_of(std::vector<Labels> inputs, const Labels& all) {
    Network part{std::move(inputs), {}, {}};
    for (const Label label : all) {
      local_[label] = static_cast<Label>(part.sizes.size());
      part.sizes.push_back(network_.sizes[label]);
      if (holders_[label] != 0) part.output.push_back(local_[label]);
    }
    for (Labels& input : part.inputs) {
      for (Label& label : input) label = local_[label];
    }
    return part;
  }

  const Network& network_;
  std::vector<int> holders_;
  Labels local_;
  Positions positions_;
  std::vector<Listed> listed_;
  std::size_t live_count_ = 0;
  Tree tree_;
};

}  // namespace

Path path_of(const Tree& tree) {
  if (tree.empty()) return {{0}};
  Positions positions(2 * tree.size() + 1);
  Path path;
  for (const auto [left, right] : tree) {
    path.push_back({positions.position_of(std::min(left, right)),
                    positions.position_of(std::max(left, right))});
    positions.remove(left);
    positions.remove(right);
  }
  return path;
}

Tree tree_of(const Path& path, const Network& network, SearchRequest request,
             const SearchHost& host) {
  // A step of too many operands for an exact search is no error: the caller did choose the path.
  if (request.search == Search::optimal) request.search = Search::automatic;
  const auto searched =
      std::ranges::count_if(path, [](const auto& step) { return step.size() > 2; });
  if (request.seconds)
    *request.seconds /= static_cast<double>(std::max<std::ptrdiff_t>(searched, 1));
  Follower follower(network, path.size());
  for (std::size_t step = 0; step < path.size(); ++step) {
    std::vector<std::size_t> positions = path[step];
    std::ranges::sort(positions, std::greater());
    if (positions.empty()) fail(ErrorKind::argument, "step ", step, " of the path is empty");
    if (positions.front() >= follower.live_count()) {
      fail(ErrorKind::argument, "step ", step, " of the path names position ", positions.front(),
           ", but only ", counted(follower.live_count(), "operand is", "operands are"), " left");
    }
    if (const auto twice = std::ranges::adjacent_find(positions); twice != positions.end()) {
      fail(ErrorKind::argument, "step ", step, " of the path names position ", *twice, " twice");
    }
    host.poll();
    follower.contract(positions, request, host);
  }
  if (follower.live_count() != 1) {
    fail(ErrorKind::argument, "the path leaves ", follower.live_count(), " operands, not 1");
  }
  return follower.tree();
}

}  // namespace einloom::detail
