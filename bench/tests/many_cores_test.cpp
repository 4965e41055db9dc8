// Real plans on more threads than a test machine has cores. Work is counted, and nothing is timed.

#include "catch.hpp"
#include "machine/profiles.hpp"
#include "model/simulation.hpp"

namespace einloom::bench {
namespace {

Layout floats(const Dims& shape) { return {DType::float32, shape}; }

struct Topology {
  int threads;
  int l3s = 1;
};

template <class Check>
void on_many_cores(const char* equation, const std::vector<Layout>& layouts, const Check& check,
                   const std::vector<Topology>& topologies = {{64}, {128}}) {
  for (detail::Machine machine : detail::profiles()) {
    detail::KernelSet kernels{};
    kernels.name = "counting";
    kernels.vector_bytes = static_cast<int>(machine.prices.datapath_bytes);
    kernels.vector_registers = kernels.vector_bytes == 32 ? 16 : 32;
    kernels.free_masks = kernels.vector_bytes == 64;
    machine.kernels = &kernels;
    const Simulation simulation(equation, layouts, {}, machine);
    for (const auto [threads, l3s] : topologies) {
      INFO(equation << " on " << threads << " threads of " << machine.name << ": "
                    << simulation.explain());
      check(simulation.run(threads, l3s));
    }
  }
}

TEST_CASE("many threads pack a large product's operands about once", "[many cores]") {
  const auto [equation, size] = GENERATE(
      table<const char*, int>({{"ik,kj->ij", 2048}, {"ki,jk->ij", 2048}, {"ik,kj->ij", 4096}}));
  const Layout square = floats({size, size});
  const auto matrix_bytes = static_cast<double>(square.size() * 4);
  on_many_cores(equation, {square, square}, [&](const SimulatedRun& run) {
    CHECK(run.moved_bytes >= matrix_bytes);
    CHECK(run.moved_bytes <= 4 * matrix_bytes);
    CHECK(run.busiest_share <= 1.4);
  });
}

TEST_CASE("a packed tile is shared within an L3, and never beyond it", "[many cores]") {
  const Layout square = floats({4096, 4096});
  const auto matrix_bytes = static_cast<double>(square.size() * 4);
  for (const Topology topology : {Topology{96, 12}, Topology{112, 2}}) {
    on_many_cores("ki,jk->ij", {square, square},
                  [&](const SimulatedRun& run) {
                    CHECK(run.packed_reads > 0);
                    CHECK(run.foreign_packed_reads == 0);
                    CHECK(run.moved_bytes <= (2 * topology.l3s + 2) * matrix_bytes);
                  },
                  {topology});
  }
}

TEST_CASE("the pages of a large result are first touched where they are written", "[many cores]") {
  const Layout wide = floats({32768, 16384});
  const auto writes_own_pages = [](const SimulatedRun& run) {
    CHECK(run.foreign_write_share <= 0.15);
  };
  on_many_cores("i,j->ij", {floats({32768}), floats({16384})}, writes_own_pages, {{96, 12}});
  on_many_cores("ij,ij->ij", {wide, wide}, writes_own_pages, {{96, 12}});
}

TEST_CASE("no thread of many gets much more than its share", "[many cores]") {
  const auto is_even = [](const SimulatedRun& run) {
    CHECK(run.cycles > 0);
    CHECK(run.busiest_share <= 1.4);
  };
  const Layout wide = floats({16384, 16384});
  const Layout rows = floats({4'000'000, 64});
  on_many_cores("ij->", {wide}, is_even);
  on_many_cores("ij->ji", {wide}, is_even);
  // Adding up 256 long parts is a short step of its own, with fewer tasks than threads.
  on_many_cores("i,ij->j", {floats({16384}), wide},
                [](const SimulatedRun& run) { CHECK(run.busiest_share <= 1.7); });
  on_many_cores("ki,kj->ij", {rows, rows}, is_even);
  on_many_cores("bi,ij,bj->", {rows, floats({64, 64}), rows}, is_even);
  on_many_cores("aebf,dfce->abcd", std::vector(2, floats({56, 56, 56, 56})), is_even);
}

}  // namespace
}  // namespace einloom::bench
