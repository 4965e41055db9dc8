#include "run/team.hpp"

#include "run/mirror.hpp"
#include "run/shared_tiles.hpp"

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
  SharedTiles shared(step, threads, plan_.machine.l3s);
  const bool shares_b = shared.holds(side_b) || pass.shared[side_b] != nullptr;
  for (; pass.first_k_block < step.sum_tiles && !is_stopped();
       pass.first_k_block = pass.end_k_block) {
    if (!shared.is_empty()) {
      pass.end_k_block = std::min(pass.first_k_block + step.k_blocks_per_round, step.sum_tiles);
      share(threads, shared.begin_round(pass), {}, [&](const Worker& worker, TaskQueue::Seat) {
        shared.pack(pass, worker.scratch, worker.pace);
      });
    }
    share(threads, step.tasks(), grouping_of(step, pass.halves, shares_b),
          [&](const Worker& worker, TaskQueue::Seat seat) {
            const Pass own = shared.for_this_thread(pass);
            TileRunner runner(step, own, worker.scratch, worker.pace);
            take_all(seat, [&](TaskQueue::Range range) { runner.run(range); });
          });
  }
  if (!pass.halves) return;
  share(threads, mirror_tasks(*step.triangle), {}, [&](const Worker&, TaskQueue::Seat seat) {
    take_all(seat, [&](TaskQueue::Range range) { mirror(*step.triangle, pass.operands.c, range); });
  });
}

}  // namespace einloom::detail
