#include "order/sliced.hpp"

#include <cmath>

#include "order/annealing.hpp"
#include "order/chain.hpp"
#include "order/cutter.hpp"
#include "order/rounds.hpp"
#include "order/simplifying.hpp"

namespace einloom::detail {
namespace {

// Tuned on public networks, with `./dev probe slices`.
constexpr double sweeps_per_start = 3000;
constexpr int max_starts = 32;
constexpr double start_share = 0.2;  // Of a start's effort, before any slices.
constexpr double start_coldness = 4;
constexpr double sweeps_per_turn = 100;
constexpr double least_turns = 8;
constexpr double shrinking_share = 0.4;  // Of the turns.
constexpr double tolerated_loss = 1.3;   // Of the best cost, while it wanders.
constexpr double first_coldness = 2;
constexpr double last_coldness = 10;
constexpr double widening_chance = 0.5;
constexpr double refitting_chance = 0.5;

struct SlicedOrder {
  Tree tree = {};
  Extents chunks = {};
  double cost = std::numeric_limits<double>::infinity();
};

void keep_cheaper(SlicedOrder& best, const SlicedOrder& other) {
  if (other.cost < best.cost) best = other;
}

/// Trees that cost alike without slices can differ a millionfold with them, and annealing does not
/// lead from one kind to the other. So most of the effort goes to many fresh starts.
class SlicedSearch {
 public:
  SlicedSearch(const Network& network, const Tree& whole, const SearchRequest& request,
               const Poll& poll, const Deadline& deadline)
      : network_(network),
        room_(*request.room),
        objective_(request.objective == Objective::size ? Objective::flops : request.objective),
        poll_(poll),
        deadline_(deadline),
        core_(network, std::min(negligible_products(network, whole), whole_share * room_), poll),
        core_bits_(core_.network()),
        sweep_cycles_(sweep_cycles(network, LabelBits(network))) {}

  SlicedOrder fitted(Tree tree, Extents chunks, Random* random) const {
    const Cutter cutter(network_, tree, room_, objective_, poll_);
    cutter.fit(chunks, room_, random);
    const double cost = cutter.cost(chunks);
    return {std::move(tree), std::move(chunks), cost};
  }

  /// Each start begins with no slices, and gets them as the room shrinks bit by bit.
  SlicedOrder best_of_fresh_starts(double cycles, std::uint64_t seed) const {
    const auto starts = static_cast<int>(
        std::clamp<double>(cycles / sweep_cycles_ / sweeps_per_start, 1, max_starts));
    const double each = cycles / starts;
    SlicedOrder best;
    for (int start = 0; start < starts; ++start) {
      const Chain chain{
          core_.network(),          core_bits_, objective_, deadline_, poll_, start_share * each,
          seed * max_starts + start};
      const auto kind = static_cast<Start>((seed + start) % start_count);
      Tree tree = chain.fresh_start(kind, true);
      if (tree.empty()) break;
      tree = core_.whole_tree(chain.improved(tree, start_coldness));
      const double peak = Cutter(network_, tree, room_, objective_, poll_).peak(network_.sizes);
      keep_cheaper(best, annealed({std::move(tree), network_.sizes}, std::max(peak, room_),
                                  (1 - start_share) * each, chain.seed));
    }
    return best;
  }

  /// Takes turns at changing the slices for the tree and annealing the tree for the slices. The
  /// result is the best that it met within the room; it has no tree if time ran out before that.
  SlicedOrder annealed(SlicedOrder now, double first_room, double cycles,
                       std::uint64_t seed) const {
    const std::function<bool()> has_time = [&] { return deadline_.has_time(); };
    const double sweeps = cycles / sweep_cycles_;
    const double turns = std::max(least_turns, sweeps / sweeps_per_turn);
    Random random(seed);
    SlicedOrder best;
    Network piece = network_;
    for (int turn = 1; turn <= turns && has_time(); ++turn) {
      const double done = turn / turns;
      const double room =
          room_ * std::pow(first_room / room_, std::max(0.0, 1 - done / shrinking_share));
      change_slices(now, room, random);
      piece.sizes = now.chunks;
      const LabelBits bits(piece);
      Annealer annealer(piece, bits, objective_, now.tree, random.next(), poll_, room);
      annealer.anneal(static_cast<std::int64_t>(1 + sweeps / turns),
                      first_coldness * std::pow(last_coldness / first_coldness, done), has_time);
      now.tree = annealer.tree();
      if (room > room_) continue;
      now = fitted(std::move(now.tree), std::move(now.chunks), &random);
      keep_cheaper(best, now);
      if (now.cost > tolerated_loss * best.cost) now = best;
    }
    return best;
  }

 private:
  /// May leave it too large: the tree then gets a chance to do without a slice.
  void change_slices(SlicedOrder& order, double room, Random& random) const {
    const Cutter cutter(network_, order.tree, room_, objective_, poll_);
    cutter.fit(order.chunks, room, &random);
    Labels sliced;
    for (Label label = 0; label < std::ssize(order.chunks); ++label) {
      if (order.chunks[label] < network_.sizes[label]) sliced.push_back(label);
    }
    if (sliced.empty() || random.fraction() >= widening_chance) return;
    cutter.widen(order.chunks, sliced[random.below(static_cast<int>(sliced.size()))]);
    if (random.fraction() < refitting_chance) cutter.fit(order.chunks, room, &random);
  }

  const Network& network_;
  double room_;
  Objective objective_;
  const Poll& poll_;
  const Deadline& deadline_;
  Core core_;
  LabelBits core_bits_;
  double sweep_cycles_;
};

}  // namespace

bool needs_slices(const Network& network, const Tree& tree, double room) {
  const Poll never = [] {};
  return Cutter(network, tree, room, Objective::flops, never).peak(network.sizes) > room;
}

Tree sliced_order(const Network& network, const Tree& whole, const SearchRequest& request,
                  const SearchHost& host, const Deadline& deadline) {
  const SlicedSearch search(network, whole, request, host.poll, deadline);
  SlicedOrder best = search.fitted(whole, network.sizes, nullptr);
  const Rounds rounds(network, request, host, deadline);
  rounds.run([&](double cycles, int round) {
    std::array<SlicedOrder, chains> found;
    rounds.for_each_chain(cycles, [&](int index) {
      const std::uint64_t seed = round * chains + index;
      found[index] = index + 1 < chains ? search.best_of_fresh_starts(cycles, seed)
                                        : search.annealed(best, *request.room, cycles, seed);
    });
    for (const SlicedOrder& one : found) keep_cheaper(best, one);
    return best.cost;
  });
  return best.tree;
}

}  // namespace einloom::detail
