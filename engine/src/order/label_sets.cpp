#include "order/label_sets.hpp"

namespace einloom::detail {

LabelBits::LabelBits(const Network& network) : bits_(network.sizes.size(), -1) {
  Labels used;
  const auto use = [&](const Labels& labels) {
    for (const Label label : labels) {
      if (bits_[label] < 0) used.push_back(label);
      bits_[label] = 0;
    }
  };
  for (const Labels& input : network.inputs) use(input);
  use(network.output);
  // Ties stay in order of appearance, which tends to keep a tensor's labels in few words.
  std::ranges::stable_sort(used, {}, [&](Label label) { return network.sizes[label]; });
  for (const Label label : used) {
    bits_[label] = static_cast<int>(sizes_.size());
    sizes_.push_back(static_cast<double>(network.sizes[label]));
  }
  for (std::size_t first = 0; first < sizes_.size(); first += 64) {
    std::array<double, 65>& powers = powers_.emplace_back();
    const std::size_t count = std::min<std::size_t>(64, sizes_.size() - first);
    if (sizes_[first] != sizes_[first + count - 1]) continue;
    powers[0] = 1;
    for (std::size_t power = 1; power <= count; ++power)
      powers[power] = powers[power - 1] * sizes_[first];
  }
}

}  // namespace einloom::detail
