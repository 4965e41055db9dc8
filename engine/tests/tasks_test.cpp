// Large problems must split well for more threads than a test machine has, so plans are inspected.

#include <algorithm>
#include <cmath>

#include "catch.hpp"
#include "machines.hpp"
#include "plan/planner.hpp"

namespace einloom::detail {
namespace {

constexpr double threads = 64;
constexpr std::size_t mebibyte = std::size_t{1} << 20;

struct Family {
  const char* name;
  std::string equation;
  std::vector<Layout> operands;
};

Layout floats(const Dims& shape) { return {DType::float32, shape}; }

Family matmul(const char* name, DType left, DType right, std::int64_t size) {
  return {name, "ik,kj->ij", {{left, {size, size}}, {right, {size, size}}}};
}

/// Each has a gigabyte of data, or a hundred billion flops, or thereabouts.
std::vector<Family> families() {
  const std::int64_t many = 30'000'000;
  const Layout square = floats({4096, 4096});
  const Layout wide = floats({16384, 16384});
  const Layout state(DType::complex64, Dims(std::vector<std::int64_t>(26, 2)));
  const Layout gate(DType::complex64, {2, 2, 2, 2});
  return {
      {"matmul", "ik,kj->ij", {square, square}},
      {"transposed matmul", "ki,jk->ji", {square, square}},
      {"awkward output", "aebf,dfce->abcd", {floats({72, 72, 72, 72}), floats({72, 72, 72, 72})}},
      {"awkward input", "dbea,ec->abcd", {floats({96, 96, 96, 96}), floats({96, 24})}},
      {"tiny k", "ik,kj->ij", {floats({16000, 4}), floats({4, 16000})}},
      {"tensor times matrix", "abc,bd->adc", {floats({4000, 16, 4000}), floats({16, 16})}},
      {"matrix-vector", "ij,j->i", {wide, floats({16384})}},
      {"vector-matrix", "i,ij->j", {floats({16384}), wide}},
      {"decode scores", "hd,hkd->hk", {floats({32, 128}), floats({32, 65536, 128})}},
      {"decode values", "hk,hkd->hd", {floats({32, 65536}), floats({32, 65536, 128})}},
      {"huge k", "ki,kj->ij", {floats({many, 8}), floats({many, 8})}},
      {"dot", "i,i->", {floats({8 * many}), floats({8 * many})}},
      {"batch first", "bij,bjk->bik", {floats({many, 3, 3}), floats({many, 3, 3})}},
      {"batch last", "ijb,jkb->ikb", {floats({3, 3, many}), floats({3, 3, many})}},
      {"row dots of 2", "bi,bi->b", {floats({4 * many, 2}), floats({4 * many, 2})}},
      {"row dots of 3", "bi,bi->b", {floats({3 * many, 3}), floats({3 * many, 3})}},
      {"outer product", "i,j->ij", {floats({16000}), floats({16000})}},
      {"elementwise", "ij,ij->ij", {wide, wide}},
      {"state vector",
       "abcdefghijklmnopqrstuvwxyz,CYcy->abCdefghijklmnopqrstuvwxYz",
       {state, gate}},
      {"transpose", "ij->ji", {wide}},
      {"permutation", "abcde->ecadb", {floats({48, 48, 48, 48, 48})}},
      {"row sums", "ij->i", {wide}},
      {"column sums", "ij->j", {wide}},
      {"middle sums", "abc->b", {floats({4000, 16, 4000})}},
      {"whole sum", "ij->", {wide}},
      {"diagonal", "iij->ij", {floats({512, 512, 100'000})}},
      {"sliced", "ik,kj->ij", {{DType::float32, {4096, 4096}, {16384, 2}}, square}},
      {"reversed", "ik,kj->ij", {{DType::float32, {4096, 4096}, {-4096, -1}}, square}},
      {"column-major", "ik,kj->ij", {{DType::float32, {4000, 4096}, {1, 4000}}, square}},
      matmul("float64", DType::float64, DType::float64, 4000),
      matmul("complex", DType::complex128, DType::complex128, 3000),
      matmul("int32", DType::int32, DType::int32, 4000),
      matmul("int64", DType::int64, DType::int64, 4000),
      matmul("float16", DType::float16, DType::float16, 4000),
      matmul("bfloat16", DType::bfloat16, DType::bfloat16, 4000),
      matmul("real with complex", DType::float32, DType::complex64, 4000),
      matmul("converted, 100 times the size", DType::int8, DType::float64, 40'000),
  };
}

/// The share of the threads' time that is used if they take equal tasks in turn.
double balance(std::int64_t tasks) {
  const double each = static_cast<double>(tasks) / threads;
  return each / std::ceil(each);
}

/// As `balance`, for a step whose tiles at the edges are smaller than the rest.
double balance(const Step& step) {
  if (!step.parallel) return 1 / threads;
  double whole_tiles = 1;
  for (const Group group : {batch_group, row_group, column_group})
    whole_tiles *= step.extent[group] / step.tile[group];
  const double longest_part = std::ceil(static_cast<double>(step.sum_tiles) / step.splits);
  return balance(step.tasks()) * whole_tiles * static_cast<double>(step.sum_tiles) /
         (static_cast<double>(step.tasks()) * longest_part);
}

/// The modelled time on one thread over that on all, as a share of the best possible.
double balance(const PlannedEinsum& plan) {
  double serial = 0;
  double parallel = 0;
  for (const PlannedWave& wave : plan.waves) {
    serial += wave.cycles;
    const PlannedSubtree& subtree = wave.subtrees.front();
    if (wave.concurrent) {
      parallel += wave.cycles / balance(std::max(subtree.tasks(), std::ssize(wave.subtrees)));
      continue;
    }
    for (const PlacedStep& placed : subtree.steps)
      parallel += placed.load().cycles / balance(placed.contraction()->step);
  }
  return serial / parallel;
}

template <class Check>
void for_each_plan(const std::vector<Family>& all, const Check& check) {
  for (const Machine& machine : testing::every_machine()) {
    for (const Family& family : all) {
      const auto plan = plan_einsum(family.equation, family.operands, {}, {machine});
      INFO(family.name << " on " << machine.name << " with " << machine.bytes(Level::l2)
                       << " bytes of second cache: " << explain(*plan));
      check(*plan);
    }
  }
}

TEST_CASE("large problems of every family keep 64 threads busy", "[tasks]") {
  for_each_plan(families(), [](const PlannedEinsum& plan) { CHECK(balance(plan) >= 0.7); });
}

TEST_CASE("fused chains keep 64 threads busy", "[tasks]") {
  const Layout rows = floats({4'000'000, 64});
  const Layout weights = floats({64, 64});
  for_each_plan({{"kept batch", "bi,ij,bj->b", {rows, weights, rows}},
                 {"summed batch", "bi,ij,bj->", {rows, weights, rows}}},
                [](const PlannedEinsum& plan) { CHECK(balance(plan) >= 0.7); });
}

TEST_CASE("one or two operands need only buffers, whatever their size", "[tasks]") {
  for_each_plan(families(), [](const PlannedEinsum& plan) {
    CHECK(plan.workspace_bytes <= 32 * mebibyte);
    CHECK(plan.scratch_bytes <= 2 * mebibyte);
  });
}

TEST_CASE("a fused chain has no full-size temporary", "[tasks]") {
  const auto quadratic_form = [](const char* name, std::int64_t batch, std::int64_t width) {
    const Layout rows(DType::float64, {batch, width});
    return Family{name, "bi,ij,bj->b", {rows, {DType::float64, {width, width}}, rows}};
  };
  for_each_plan({quadratic_form("narrow", 200'003, 24), quadratic_form("long", 1'000'000, 32)},
                [](const PlannedEinsum& plan) {
                  CHECK(plan.waves.front().concurrent);
                  CHECK(plan.workspace_bytes == 0);
                });
}

TEST_CASE("a workspace that is cheap to slice stays within 256 MiB", "[tasks]") {
  std::vector<Family> all;
  for (const std::int64_t width : {200, 512, 1500, 8000}) {
    const Layout rows(DType::float64, {1'000'000, width});
    const Layout weights(DType::float64, {width, width});
    all.push_back({"kept batch", "bi,ij,bj->b", {rows, weights, rows}});
    all.push_back({"summed batch", "bi,ij,bj->", {rows, weights, rows}});
  }
  const Layout heads = floats({16, 12, 4096, 64});
  all.push_back({"scores", "bhqd,bhkd,qk,bhke->bhqe", {heads, heads, floats({4096, 4096}), heads}});
  all.push_back({"layers",
                 "bi,ij,bj,jk,bk->b",
                 {floats({400'000, 2048}), floats({2048, 2048}), floats({400'000, 2048}),
                  floats({2048, 2048}), floats({400'000, 2048})}});
  Family& factors =
      all.emplace_back(Family{"small factors", "", std::vector(16, floats({512, 25, 25, 2}))});
  for (const char label : std::string("ijklmnopqrstuvwx"))
    factors.equation += std::string("abc") + label + ",";
  factors.equation += "ijklmnopqrstuvwxz->abcz";
  factors.operands.push_back(floats(std::vector(17, 2)));
  for_each_plan(all, [](const PlannedEinsum& plan) {
    CHECK(plan.workspace_bytes <= 256 * mebibyte);
    CHECK(plan.scratch_bytes <= 8 * mebibyte);
  });
}

TEST_CASE("a plan is sliced further to fit the machine", "[tasks]") {
  const Layout part(DType::float64, {100, 100, 100});
  const Options options{.path = Path{{0, 1}, {0, 1}, {0, 1}}};
  for (Machine machine : testing::every_machine()) {
    const auto workspace = [&] {
      return plan_einsum("abx,xcd,efy,ydc->abef", std::vector(4, part), options, {machine})
          ->workspace_bytes;
    };
    const std::size_t unhindered = workspace();
    machine.memory_bytes = 100.0 * mebibyte;
    CHECK(workspace() <= 50 * mebibyte);
    CHECK(unhindered > 100 * mebibyte);
  }
}

TEST_CASE("memory limits are met", "[tasks]") {
  const auto check = [](const Machine& machine, const char* equation, int count, std::int64_t size,
                        std::size_t limit) {
    const auto plan =
        plan_einsum(equation, std::vector(count, Layout(DType::float64, {size, size})),
                    {.memory_limit = limit}, {machine});
    CHECK(plan->workspace_bytes + plan->max_threads * plan->scratch_bytes <= limit);
  };
  for (const Machine& machine : testing::every_machine()) {
    INFO(machine.name << " with " << machine.kernels->name);
    check(machine, "ab,ac,ad,bc,bd,cd->", 6, 83, 40'000);
    check(machine, "ab,ac,ad,bc,bd,cd->db", 6, 83, 40'000);
    check(machine, "ab,ac,ad,bc,bd,cd->", 6, 230, 8 * mebibyte);
    check(machine, "ab,bc,cd->ad", 3, 300, 600'000);
  }
}

}  // namespace
}  // namespace einloom::detail
