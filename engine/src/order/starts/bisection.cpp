#include "order/starts/bisection.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <queue>

namespace einloom::detail {
namespace {

// Tuned on public networks, with `./dev probe orders`.
constexpr std::size_t coarsest_vertices = 48;
constexpr double least_shrinking = 0.95;
constexpr double max_cluster_share = 0.05;
constexpr std::size_t max_rated_pins = 64;
constexpr int first_cuts = 4;
constexpr int max_passes = 6;
constexpr int fruitless_moves = 100;

using Incidence = std::vector<std::vector<int>>;

Incidence nets_by_vertex(const Hypergraph& graph) {
  Incidence nets(graph.weights.size());
  for (int net = 0; net < std::ssize(graph.nets); ++net) {
    for (const int pin : graph.nets[net].pins) nets[pin].push_back(net);
  }
  return nets;
}

double total_weight(const Hypergraph& graph) {
  return std::accumulate(graph.weights.begin(), graph.weights.end(), 0.0);
}

/// For each vertex, its number once each has been paired with the neighbour that it shares most
/// with.
std::vector<int> matching(const Hypergraph& graph, const Incidence& nets, Random& random) {
  const auto count = static_cast<int>(graph.weights.size());
  std::vector<int> order(count);
  for (int vertex = 0; vertex < count; ++vertex) {
    const int place = random.below(vertex + 1);
    order[vertex] = order[place];
    order[place] = vertex;
  }
  const double heaviest = max_cluster_share * total_weight(graph);
  std::vector<int> clusters(count, -1);
  std::vector<double> shared(count);
  std::vector<int> neighbours;
  int next = 0;
  for (const int vertex : order) {
    if (clusters[vertex] >= 0) continue;
    clusters[vertex] = next++;
    for (const int net : nets[vertex]) {
      const auto& [weight, pins] = graph.nets[net];
      if (pins.size() > max_rated_pins) continue;
      for (const int pin : pins) {
        if (clusters[pin] >= 0 || graph.weights[pin] + graph.weights[vertex] > heaviest) continue;
        if (shared[pin] == 0) neighbours.push_back(pin);
        shared[pin] += weight / static_cast<double>(pins.size() - 1) / graph.weights[pin];
      }
    }
    if (!neighbours.empty())
      clusters[std::ranges::max(neighbours, {}, [&](int pin) { return shared[pin]; })] =
          clusters[vertex];
    for (const int pin : neighbours) shared[pin] = 0;
    neighbours.clear();
  }
  return clusters;
}

Hypergraph contracted(const Hypergraph& graph, const std::vector<int>& clusters) {
  Hypergraph coarse{std::vector<double>(std::ranges::max(clusters) + 1), {}};
  for (std::size_t vertex = 0; vertex < clusters.size(); ++vertex)
    coarse.weights[clusters[vertex]] += graph.weights[vertex];
  std::map<std::vector<int>, double> nets;
  for (auto [weight, pins] : graph.nets) {
    for (int& pin : pins) pin = clusters[pin];
    pins = distinct(std::move(pins));
    if (pins.size() > 1) nets[std::move(pins)] += weight;
  }
  for (const auto& [pins, weight] : nets) coarse.nets.push_back({weight, pins});
  return coarse;
}

/// Moves vertices from side to side, the one that gains most first, after Fiduccia and Mattheyses.
class Refiner {
 public:
  Refiner(const Hypergraph& graph, const Incidence& nets, double least_share,
          std::vector<char> start)
      : sides(std::move(start)),
        graph_(graph),
        nets_(nets),
        least_(least_share * total_weight(graph)),
        pins_(graph.nets.size()) {
    for (std::size_t vertex = 0; vertex < sides.size(); ++vertex) {
      weights_[sides[vertex]] += graph.weights[vertex];
      for (const int net : nets[vertex]) ++pins_[net][sides[vertex]];
    }
    for (std::size_t net = 0; net < pins_.size(); ++net)
      cut_ += pins_[net][0] > 0 && pins_[net][1] > 0 ? graph.nets[net].weight : 0;
    for (int pass = 0; pass < max_passes && improve();) ++pass;
  }

  /// What the lighter side lacks comes first.
  std::pair<double, double> score() const {
    return {std::max(0.0, least_ - std::min(weights_[0], weights_[1])), cut_};
  }

  std::vector<char> sides;

 private:
  double gain_of(int vertex) const {
    double gain = 0;
    for (const int net : nets_[vertex]) {
      if (pins_[net][sides[vertex]] == 1) gain += graph_.nets[net].weight;
      if (pins_[net][1 - sides[vertex]] == 0) gain -= graph_.nets[net].weight;
    }
    return gain;
  }

  void move(int vertex) {
    const int from = sides[vertex];
    cut_ -= gain_of(vertex);
    sides[vertex] = static_cast<char>(1 - from);
    weights_[from] -= graph_.weights[vertex];
    weights_[1 - from] += graph_.weights[vertex];
    for (const int net : nets_[vertex]) {
      --pins_[net][from];
      ++pins_[net][1 - from];
    }
  }

  /// Each vertex moves once at most, and the moves after the best cut are taken back.
  bool improve() {
    // Of equal gains the latest comes first, so that a side grows in one place.
    std::array<std::priority_queue<std::tuple<double, int, int>>, 2> offers;
    std::vector<int> latest(sides.size());
    int clock = 0;
    const auto offer = [&](int vertex) {
      if (latest[vertex] >= 0)
        offers[sides[vertex]].emplace(gain_of(vertex), latest[vertex] = ++clock, vertex);
    };
    for (int vertex = 0; vertex < std::ssize(sides); ++vertex) offer(vertex);
    const auto may_give = [&](int side) {
      auto& queue = offers[side];
      while (!queue.empty() && std::get<1>(queue.top()) != latest[std::get<2>(queue.top())])
        queue.pop();
      return !queue.empty() && weights_[side] > least_;
    };
    const auto start = score();
    auto best = start;
    std::vector<int> undo;
    while (std::ssize(undo) < fruitless_moves) {
      const std::array gives{may_give(0), may_give(1)};
      if (!gives[0] && !gives[1]) break;
      const int from = gives[0] && (!gives[1] || offers[0].top() > offers[1].top()) ? 0 : 1;
      const int vertex = undo.emplace_back(std::get<2>(offers[from].top()));
      latest[vertex] = -1;
      move(vertex);
      for (const int net : nets_[vertex]) {
        if (pins_[net][from] <= 1 || pins_[net][1 - from] <= 2)
          std::ranges::for_each(graph_.nets[net].pins, offer);
      }
      if (score() >= best) continue;
      best = score();
      undo.clear();
    }
    for (const int vertex : undo) move(vertex);
    return best < start;
  }

  const Hypergraph& graph_;
  const Incidence& nets_;
  double least_;
  std::vector<std::array<int, 2>> pins_;  ///< For each net, how many are on each side.
  std::array<double, 2> weights_{};
  double cut_ = 0;
};

/// Each try grows a side from one vertex.
std::vector<char> first_cut(const Hypergraph& graph, const Incidence& nets, double least_share,
                            Random& random) {
  std::vector<char> best;
  std::pair<double, double> least;
  for (int attempt = 0; attempt < first_cuts; ++attempt) {
    std::vector<char> start(graph.weights.size());
    start[random.below(static_cast<int>(start.size()))] = 1;
    Refiner refiner(graph, nets, least_share, std::move(start));
    if (attempt > 0 && refiner.score() >= least) continue;
    least = refiner.score();
    best = std::move(refiner.sides);
  }
  return best;
}

}  // namespace

std::vector<char> bisection(const Hypergraph& graph, double least_share, Random& random,
                            const Poll& poll) {
  poll();
  const Incidence nets = nets_by_vertex(graph);
  if (graph.weights.size() <= coarsest_vertices) return first_cut(graph, nets, least_share, random);
  const std::vector<int> clusters = matching(graph, nets, random);
  const Hypergraph coarse = contracted(graph, clusters);
  if (static_cast<double>(coarse.weights.size()) >
      least_shrinking * static_cast<double>(graph.weights.size()))
    return first_cut(graph, nets, least_share, random);
  const std::vector<char> coarse_sides = bisection(coarse, least_share, random, poll);
  std::vector<char> sides(clusters.size());
  std::ranges::transform(clusters, sides.begin(),
                         [&](int cluster) { return coarse_sides[cluster]; });
  return Refiner(graph, nets, least_share, std::move(sides)).sides;
}

}  // namespace einloom::detail
