// The one place that knows of symmetry.

#include <set>

#include "core/blocks/structure.hpp"
#include "core/geometry.hpp"
#include "core/text.hpp"

namespace einloom {
namespace {

using detail::fail;

constexpr std::int64_t max_charge = std::int64_t{1} << 52;  // So that no sum overflows.

class ChargeSearch {
 public:
  ChargeSearch(const std::vector<ChargedAxis>& axes, Charge moduli)
      : axes_(axes), moduli_(std::move(moduli)), reachable_(axes.size() + 1), key_(axes.size()) {
    reachable_.back().insert(Charge(moduli_.size()));
    std::size_t sums = 0;
    for (std::size_t axis = axes.size(); axis-- > 1;) {
      sums += axes[axis].charges.size() * reachable_[axis + 1].size();
      if (sums > detail::max_blocks) fail(ErrorKind::limit, "the charges have too many sums");
      for (const Charge& later : reachable_[axis + 1]) {
        for (const Charge& own : axes[axis].charges)
          reachable_[axis].insert(added(later, own, axes[axis].direction));
      }
    }
  }

  std::vector<BlockKey> keys_for(const Charge& total) && {
    descend(0, added(Charge(total.size()), total, 1));
    return std::move(keys_);
  }

 private:
  Charge added(Charge sum, const Charge& other, int sign) const {
    for (std::size_t part = 0; part < sum.size(); ++part) {
      sum[part] += sign * other[part];
      if (const std::int64_t n = moduli_[part]; n > 0) sum[part] = (sum[part] % n + n) % n;
    }
    return sum;
  }

  void descend(std::size_t axis, const Charge& missing) {
    if ((axis > 0 || axes_.empty()) && !reachable_[axis].contains(missing)) return;
    if (axis == axes_.size()) {
      if (keys_.size() == detail::max_blocks)
        fail(ErrorKind::limit, "the charges allow over ", detail::max_blocks, " blocks");
      return keys_.push_back(key_);
    }
    for (key_[axis] = 0; key_[axis] < std::ssize(axes_[axis].charges); ++key_[axis])
      descend(axis + 1, added(missing, axes_[axis].charges[key_[axis]], -axes_[axis].direction));
  }

  const std::vector<ChargedAxis>& axes_;
  Charge moduli_;
  std::vector<std::set<Charge>>
      reachable_;  ///< The sums of each axis but the first, and all later.
  BlockKey key_;
  std::vector<BlockKey> keys_;
};

void check_charge(const Charge& charge, std::size_t parts, const std::string& subject) {
  if (charge.size() != parts) {
    fail(ErrorKind::argument, subject, " ", detail::to_text(charge), ", but a charge has ",
         detail::counted(parts, "part", "parts"));
  }
  if (std::ranges::any_of(charge, [](auto x) { return x < -max_charge || x > max_charge; }))
    fail(ErrorKind::limit, subject, " ", detail::to_text(charge), ", which is past 2^52");
}

}  // namespace

std::vector<BlockKey> allowed_blocks(const std::vector<ChargedAxis>& axes, const Charge& moduli,
                                     const Charge& total) {
  if (axes.size() > detail::max_rank)
    fail(ErrorKind::limit, axes.size(), " axes are past the limit of ", detail::max_rank);
  std::size_t parts = std::max(moduli.size(), total.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const auto& [charges, direction] = axes[axis];
    if (direction != 1 && direction != -1)
      fail(ErrorKind::argument, "axis ", axis, " has the direction ", direction, ", not 1 or -1");
    if (parts == 0 && !charges.empty()) parts = charges[0].size();
    const std::string subject = detail::concat("axis ", axis, " has the charge");
    for (const Charge& charge : charges) check_charge(charge, parts, subject);
  }
  if (!moduli.empty()) check_charge(moduli, parts, "the moduli are");
  if (!total.empty()) check_charge(total, parts, "the total is");
  if (std::ranges::any_of(moduli, [](std::int64_t n) { return n < 0; }))
    fail(ErrorKind::argument, "the moduli are ", detail::to_text(moduli),
         ", but none may be negative");
  return ChargeSearch(axes, moduli.empty() ? Charge(parts) : moduli)
      .keys_for(total.empty() ? Charge(parts) : total);
}

}  // namespace einloom
