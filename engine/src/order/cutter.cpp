#include "order/cutter.hpp"

#include <cmath>

namespace einloom::detail {
namespace {

// Tuned on public networks, with `./dev probe slices`.
constexpr double cut_noise = 0.3;
constexpr double least_repetition = 0.02;  // Lets the relief decide among cuts that are free.

double elements(const Labels& labels, const Extents& chunks) {
  return std::min(elements_with(labels, chunks), largest_size);
}

}  // namespace

Cutter::Cutter(const Network& network, const Tree& tree, double room, Objective objective,
               const Poll& poll)
    : network_(network), objective_(objective), poll_(poll), labels_(labels_along(network, tree)) {
  const auto inputs = static_cast<int>(network.inputs.size());
  const auto is_large = [&](int tensor) {
    return tensor >= inputs && tensor + 1 < std::ssize(labels_) &&
           network.size_of(labels_[tensor]) > whole_share * room;
  };
  for (int made = inputs; const auto [left, right] : tree) {
    Step step{{left, right, made++}, united(labels_[left], labels_[right])};
    std::ranges::copy_if(step.tensors, std::back_inserter(step.held), is_large);
    if (step.held.empty()) {
      unsliced_cost_ += cost_of(step, network.sizes);
    } else {
      steps_.push_back(std::move(step));
    }
  }
}

double Cutter::peak(const Extents& chunks) const {
  double most = 0;
  for (const Step& step : steps_) most = std::max(most, footprint(step, chunks));
  return most;
}

double Cutter::cost(const Extents& chunks) const {
  double pieces = 1;
  for (std::size_t label = 0; label < chunks.size(); ++label)
    pieces *= static_cast<double>(network_.sizes[label]) / static_cast<double>(chunks[label]);
  double sum = 0;
  for (const Step& step : steps_) sum += cost_of(step, chunks);
  return unsliced_cost_ + std::min(pieces, largest_size) * sum;
}

void Cutter::fit(Extents& chunks, double room, Random* random) const {
  while (halve_one(chunks, room, random)) poll_();
  for (Label label = 0; label < std::ssize(chunks); ++label) {
    while (chunks[label] < network_.sizes[label]) {
      poll_();
      const std::int64_t before = chunks[label];
      widen(chunks, label);
      if (peak(chunks) <= room) continue;
      chunks[label] = before;
      break;
    }
  }
}

void Cutter::widen(Extents& chunks, Label label) const {
  chunks[label] = std::min(2 * chunks[label], network_.sizes[label]);
}

double Cutter::cost_of(const Step& step, const Extents& chunks) const {
  const auto [left, right, made] = step.tensors;
  return step_cost(objective_, elements(step.labels, chunks), elements(labels_[left], chunks),
                   elements(labels_[right], chunks), elements(labels_[made], chunks));
}

double Cutter::footprint(const Step& step, const Extents& chunks) const {
  double sum = 0;
  for (const int tensor : step.held) sum += elements(labels_[tensor], chunks);
  return sum;
}

/// The label that takes most off the steps that are too large, for the work that it repeats.
bool Cutter::halve_one(Extents& chunks, double room, Random* random) const {
  std::vector<double> spared(chunks.size());
  std::vector<double> relief(chunks.size());
  double total = 0;
  for (const Step& step : steps_) {
    const double cost = cost_of(step, chunks);
    total += cost;
    for (const Label label : step.labels) spared[label] += cost;
    const double held = footprint(step, chunks);
    for (const int tensor : held > room ? step.held : std::vector<int>()) {
      const double share = elements(labels_[tensor], chunks) / held * (1 + std::log2(held / room));
      for (const Label label : labels_[tensor]) relief[label] += share;
    }
  }
  Label best = -1;
  double least = 0;
  for (Label label = 0; label < std::ssize(chunks); ++label) {
    if (relief[label] == 0 || chunks[label] == 1) continue;
    const double price = (std::log2(2 - spared[label] / total) + least_repetition) / relief[label] *
                         (random != nullptr ? 1 + cut_noise * random->fraction() : 1);
    if (best >= 0 && price >= least) continue;
    best = label;
    least = price;
  }
  if (best >= 0) chunks[best] = (chunks[best] + 1) / 2;
  return best >= 0;
}

}  // namespace einloom::detail
