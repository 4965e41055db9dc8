#pragma once

// Runs a real plan through the real executor on any number of threads, with kernels that count
// their work and do none. The threads take turns by simulated time, so the outcome is the same on
// every machine and at every run.

#include <vector>

#include "einloom/einloom.hpp"
#include "machine/machine.hpp"

namespace einloom::bench {

struct SimulatedRun {
  double moved_bytes = 0;  ///< By all threads: into packing buffers, out of them, or in a copy.
  double cycles = 0;       ///< From start to end, if memory keeps up with all threads.

  /// The busiest thread's work over an even share of all the work. At best 1.
  double busiest_share = 1;

  /// The kernel calls that read a packed tile, and those of them whose tile another L3 packed.
  std::int64_t packed_reads = 0;
  std::int64_t foreign_packed_reads = 0;

  /// The share of the result's writes that go to a huge page which another L3 first touched.
  double foreign_write_share = 0;
};

class Simulation {
 public:
  /// The layouts must be dense. Memory is reserved for them, and hardly touched.
  Simulation(const Equation& equation, const std::vector<Layout>& layouts, const Options& options,
             const detail::Machine& machine);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  /// The threads are spread evenly over the L3s.
  SimulatedRun run(int threads, int l3s = 1) const;
  std::string explain() const { return plan_.explain(); }

 private:
  detail::KernelSet kernels_;
  Plan plan_;
  std::vector<Tensor> operands_;

  /// Such that one thread takes as long as the cost model says.
  double product_cycles_ = 1;
  double byte_cycles_ = 0;
};

}  // namespace einloom::bench
