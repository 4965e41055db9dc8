#include "run/team.hpp"

#include "run/mirror.hpp"

namespace einloom::detail {

int Team::threads_for(double cycles, std::int64_t tasks, const Burst& burst) const {
  const Machine& machine = plan_.machine;
  if (cycles < machine.threshold(machine.prices.waking) && !burst.follows_closely()) return 1;
  const double most =
      std::min(static_cast<double>(std::min<std::int64_t>(cap_, tasks)),
               std::max(2.0, cycles / (1 + machine.threshold(machine.prices.joining))));
  return available_threads(static_cast<int>(most));
}

void Team::run_in_parallel(const Step& step, Pass pass) {
  const Burst burst;
  const int threads = threads_for(step.cycles, step.tasks(), burst);
  std::array<std::int64_t, 2> shared_bytes{};
  for (const Side side : {side_a, side_b}) {
    const Packing& packing = step.packing[side];
    if (threads >= packing.shared_from_threads)
      shared_bytes[side] = step.k_blocks_per_round * packing.tiles_per_k_block * packing.tile_bytes;
  }
  std::optional<Lease> shared;
  try {
    shared.emplace(Lease::Use::shared_packing, shared_bytes[side_a] + shared_bytes[side_b], false);
  } catch (const std::exception&) {
    shared_bytes = {};  // A result may be half written by now, and threads can pack for themselves.
  }
  if (shared_bytes[side_a] > 0) pass.shared[side_a] = shared->data();
  if (shared_bytes[side_b] > 0) pass.shared[side_b] = shared->data() + shared_bytes[side_a];

  const bool has_rounds = shared_bytes[side_a] + shared_bytes[side_b] > 0;
  for (; pass.first_k_block < step.sum_tiles; pass.first_k_block = pass.end_k_block) {
    if (has_rounds)
      pass.end_k_block = std::min(pass.first_k_block + step.k_blocks_per_round, step.sum_tiles);
    for (const Side side : {side_a, side_b}) {
      if (shared_bytes[side] == 0) continue;
      share_tiles(
          threads, (pass.end_k_block - pass.first_k_block) * step.packing[side].tiles_per_k_block,
          {}, step, pass, [&](TileRunner& runner, auto range) { runner.pack_shared(side, range); });
    }
    share_tiles(threads, step.tasks(),
                grouping_of(step, pass.halves, pass.shared[side_b] != nullptr), step, pass,
                [](TileRunner& runner, auto range) { runner.run(range); });
  }
  if (!pass.halves) return;
  share_tiles(threads, mirror_tasks(*step.triangle), {}, step, pass,
              [&](TileRunner&, auto range) { mirror(*step.triangle, pass.operands.c, range); });
}

}  // namespace einloom::detail
