#include "subscripts/sizing.hpp"

#include <algorithm>

namespace einloom::differential {
namespace {

class Sizing {
 public:
  Sizing(std::span<const AxisUse> uses, const std::string& kept, const SizeTable& sizes)
      : uses_(uses), kept_(kept), sizes_(sizes) {}

  bool is_fixed(char label, int term) const {
    return std::ranges::any_of(uses_, [&](const AxisUse& use) {
      return has(use, label, term) && gives_size(use) && use.extent == sizes_.at(label);
    });
  }

  /// Whether one more would not fit, and no other open label has a say in that.
  bool is_largest(char label, int term) const {
    SizeTable more = sizes_;
    if (more[label]++ == 0) return false;
    bool is_full = false;
    for (const AxisUse& use : uses_) {
      if (!has(use, label, term)) continue;
      for (const auto& [other, times] : use.multiples) {
        if (other != label && !is_fixed(other, use.term)) return false;
      }
      const auto [least, most] = use.reach(more);
      is_full = is_full || least < 0 || most >= use.extent;
    }
    return is_full;
  }

  bool agrees(const AxisUse& use) const {
    if (!use.is_bare) return true;
    const char label = use.multiples.begin()->first;
    if (!gives_size(use)) return use.extent >= sizes_.at(label);
    // A diagonal is not broadcast.
    const auto is_unequal = [&](const AxisUse& other) {
      return other.is_bare && other.tensor == use.tensor && has(other, label, use.term) &&
             other.extent != use.extent;
    };
    return use.extent == sizes_.at(label) || (use.extent == 1 && is_fixed(label, use.term) &&
                                              std::ranges::none_of(uses_, is_unequal));
  }

 private:
  bool has(const AxisUse& use, char label, int term) const {
    return use.multiples.contains(label) &&
           (use.term == term || kept_.find(label) != std::string::npos);
  }

  bool gives_size(const AxisUse& use) const {
    return use.is_bare && std::ranges::none_of(uses_, [&](const AxisUse& other) {
             return !other.is_bare && other.tensor == use.tensor && other.axis == use.axis &&
                    has(other, use.multiples.begin()->first, use.term);
           });
  }

  std::span<const AxisUse> uses_;
  const std::string& kept_;
  const SizeTable& sizes_;
};

}  // namespace

std::pair<std::int64_t, std::int64_t> AxisUse::reach(const SizeTable& sizes) const {
  std::pair ends{constant, constant};
  for (const auto& [label, times] : multiples)
    (times < 0 ? ends.first : ends.second) +=
        times * std::max<std::int64_t>(sizes.at(label) - 1, 0);
  return ends;
}

std::optional<std::string> labels_to_give(std::span<const AxisUse> uses,
                                          std::span<const std::string> labels,
                                          const std::string& kept, const SizeTable& sizes) {
  const Sizing sizing(uses, kept, sizes);
  if (!std::ranges::all_of(uses, [&](const AxisUse& use) { return sizing.agrees(use); }))
    return std::nullopt;
  std::string open;
  for (int term = 0; term < std::ssize(labels); ++term) {
    for (const char label : labels[term] + kept) {
      if (!sizing.is_fixed(label, term) && !sizing.is_largest(label, term)) open += label;
    }
  }
  return open;
}

}  // namespace einloom::differential
