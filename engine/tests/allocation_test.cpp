// A planned small call allocates nothing. This is a program of its own because it replaces malloc.

#include <cstdio>
#include <einloom/einloom.hpp>

namespace {

thread_local int allocations = 0;

}  // namespace

// Both `new` and einloom's own allocator end here.
extern "C" void* __libc_malloc(std::size_t bytes);
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

namespace {

bool runs_without_allocating(const char* equation, std::size_t operand_count) {
  const std::vector<float> values(64, 1);
  const einloom::View a(values.data(), {8, 8});
  const std::vector operands(operand_count, a);
  const einloom::Plan plan(equation, std::vector(operand_count, a.layout()));

  // The first run may set up the thread's scratch memory. Its result shows that counting works.
  allocations = 0;
  einloom::Tensor out = plan.run(operands);
  const int first = allocations;

  allocations = 0;
  plan.run(operands, out);
  plan.run(operands, out, {.alpha = 2, .beta = 1});
  const int later = allocations;
  std::printf("%s: %d allocations at first, %d later\n", equation, first, later);
  return first > 0 && later == 0;
}

}  // namespace

int main() {
  bool passed = runs_without_allocating("ij->ji", 1);
  passed &= runs_without_allocating("ij,ij->", 2);
  passed &= runs_without_allocating("ik,kj->ij", 2);
  passed &= runs_without_allocating("ab,bc,cd->ad", 3);
  return passed ? 0 : 1;
}
