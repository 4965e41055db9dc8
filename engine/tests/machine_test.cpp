// The profiles, and that the machine which is passed in is the one that is planned for.

#include <set>

#include "api/host.hpp"
#include "catch.hpp"
#include "choose/bucketing.hpp"
#include "choose/candidates.hpp"
#include "machines.hpp"
#include "plan/planner.hpp"
#include "plan/program_planner.hpp"

namespace einloom::detail {
namespace {

const KernelSet& avx2 = testing::kernel_outlines[1];

Machine named_profile(std::string_view name) {
  Machine machine = *std::ranges::find(profiles(), name, &Machine::name);
  machine.kernels = &avx2;
  return machine;
}

std::shared_ptr<const PlannedEinsum> plan_for(const Target& target, const char* equation,
                                              const std::vector<Dims>& shapes) {
  std::vector<Layout> layouts;
  layouts.reserve(shapes.size());
  for (const Dims& shape : shapes) layouts.emplace_back(DType::float32, shape);
  return plan_einsum(equation, layouts, {}, target);
}

const Step& only_step(const PlannedEinsum& plan) {
  return plan.waves[0].subtrees[0].steps[0].contraction()->step;
}

TEST_CASE("each kind of CPU gets its profile", "[machine]") {
  using enum Cpu::Maker;
  std::set<std::string> reached;
  const auto name_for = [&](const Cpu& cpu) {
    return *reached.insert(machine_for(cpu, avx2).name).first;
  };
  CHECK(name_for({amd, 0x15, 0x02, false}) == "generic");
  CHECK(name_for({amd, 0x17, 0x31, false}) == "zen3");
  CHECK(name_for({amd, 0x19, 0x01, false}) == "zen3");
  CHECK(name_for({amd, 0x19, 0x11, true}) == "zen4");
  CHECK(name_for({amd, 0x1a, 0x02, true}) == "zen5");
  CHECK(name_for({intel, 6, 0x6a, true}) == "intel-server");
  CHECK(name_for({intel, 6, 0x8f, true}) == "sapphire-rapids");
  CHECK(name_for({intel, 6, 0xcf, true}) == "sapphire-rapids");
  CHECK(name_for({intel, 6, 0x8c, true}) == "intel-client");
  CHECK(name_for({intel, 6, 0x97, false}) == "intel-client");
  CHECK(name_for({arm}) == "arm");
  CHECK(name_for({}) == "generic");
  CHECK(reached.size() == profiles().size());
}

TEST_CASE("a CPU's own caches replace the profile's, unless they are absent or absurd",
          "[machine]") {
  const Machine shared =
      machine_for({.caches = {{{64 << 10, 1}, {4 << 20, 4}, {24 << 20, 8}}}}, avx2);
  CHECK(shared.bytes(Level::l1) == 64 << 10);
  CHECK(shared.bytes(Level::l2) == 1 << 20);
  CHECK(shared.bytes(Level::l3) == 24 << 20);
  const Machine odd = machine_for({.caches = {{{1, 1}, {}, {1e12, 2}}}}, avx2);
  CHECK(odd.bytes(Level::l1) == 16 << 10);
  CHECK(odd.bytes(Level::l2) == named_profile("generic").bytes(Level::l2));
  CHECK(odd.bytes(Level::l3) == 64 << 20);
  CHECK(host_machine().bytes(Level::l1) < host_machine().bytes(Level::l3));
}

TEST_CASE("caches, prices and each policy reach the plan", "[machine]") {
  const Machine plain = named_profile("generic");
  Machine other = plain;
  const auto plans = [&](const char* equation, const std::vector<Dims>& shapes) {
    return std::pair(plan_for({plain}, equation, shapes), plan_for({other}, equation, shapes));
  };
  SECTION("caches") {
    other.caches[1].bytes *= 4;
    const auto [before, after] = plans("ik,kj", {{3000, 3000}, {3000, 3000}});
    CHECK(only_step(*before).scratch_bytes < only_step(*after).scratch_bytes);
  }
  SECTION("the multiply-add") {
    other.prices.datapath_bytes /= 2;
    const auto [before, after] = plans("ik,kj", {{3000, 3000}, {3000, 3000}});
    CHECK(after->cycles > 1.5 * before->cycles);
  }
  SECTION("threads") {
    other.prices.joining *= 1000;
    const auto [before, after] = plans("ik,kj", {{300, 300}, {300, 300}});
    CHECK(only_step(*before).parallel);
    CHECK_FALSE(only_step(*after).parallel);
  }
  SECTION("prefetching") {
    other.policies.prefetch_level = Level::l1;
    const auto [before, after] = plans("ij,ji->ij", {{4096, 4096}, {4096, 4096}});
    CHECK(only_step(*before).looks_ahead);
    CHECK(only_step(*before).prefetch_level == Level::l2);
    CHECK(only_step(*after).prefetch_level == Level::l1);
  }
  SECTION("reading ahead") {
    other.policies.read_ahead_bytes = 1024;
    const auto [before, after] = plans("ij->", {{4096, 4096}});
    const auto distance = [](const PlannedEinsum& plan) {
      return plan.waves[0]
          .subtrees[0]
          .steps[0]
          .contraction()
          ->step.shapes[0]
          .calls[0]
          .tables.run_order.read_ahead_bytes;
    };
    CHECK(distance(*before) == 0);
    CHECK(distance(*after) == 1024);
  }
  SECTION("streaming") {
    other.policies.stream_from = endless;
    const auto [before, after] = plans("ij->ji", {{4096, 4096}});
    CHECK(only_step(*before).stream_kernel != nullptr);
    CHECK(only_step(*after).stream_kernel == nullptr);
  }
}

TEST_CASE("the lower bound on a scheme seldom drops the cheapest", "[machine]") {
  const std::vector<std::pair<const char*, std::vector<Dims>>> steps{
      {"ik,kj->ij", {{40, 50}, {50, 60}}},
      {"ki,jk->ji", {{300, 200}, {100, 300}}},
      {"bij,bjk->bik", {{999, 3, 3}, {999, 3, 3}}},
      {"abk,kc->acb", {{500, 130, 7}, {7, 5}}},
      {"ij,ji->ij", {{4000, 3000}, {3000, 4000}}},
      {"i,j->ij", {{4096}, {4096}}},
      {"abc->cb", {{30, 20, 50}}},
      {"ij,j->i", {{100'000, 9}, {9}}}};
  const std::function<void(const Nest&, const Target&, Decision&)> compare =
      [](const Nest& nest, const Target& target, Decision&) {
        const auto least = [&](double slack) {
          return candidates_for(nest, swapped(nest), target, slack)[0].cycles;
        };
        CHECK(least(1) <= 1.02 * least(1e9));
      };
  for (const Machine& machine : testing::every_machine()) {
    for (const auto& [equation, shapes] : steps) {
      INFO(equation << " on " << machine.name << " with " << machine.kernels->name);
      plan_for({machine, {.revise = &compare}}, equation, shapes);
    }
  }
}

TEST_CASE("remembered decisions change no plan", "[machine]") {
  for (const Machine& machine : testing::every_machine()) {
    const auto memo = std::make_unique<DecisionMemo>();
    for (std::int64_t keys = 250; keys < 300; keys += 7) {
      const std::vector<Dims> shapes{{3, keys}, {3, keys, 20}};
      CHECK(explain(*plan_for({machine, {}, memo.get()}, "hk,hkd->hd", shapes)) ==
            explain(*plan_for({machine}, "hk,hkd->hd", shapes)));
    }
  }
}

TEST_CASE("a few rows read a narrow matrix where it lies", "[machine]") {
  for (const Machine& machine : testing::every_machine()) {
    // The baseline kernels do not widen, and no Arm core runs those of x86.
    const std::string_view profile = machine.name;
    const std::string_view kernels = machine.kernels->name;
    if (kernels == "baseline" || (profile == "arm" && kernels != "neon")) continue;
    for (const DType dtype : {DType::bfloat16, DType::float16, DType::int8, DType::uint8}) {
      for (const char* equation : {"mk,kn", "mk,nk"}) {
        // Rows a power of two apart crowd the cache, which can make a copy worthwhile.
        const std::vector<Layout> layouts{{DType::float32, {2, 2000}}, {dtype, {2000, 2000}}};
        const auto plan = plan_einsum(equation, layouts, {}, {machine});
        CAPTURE(machine.name, explain(*plan));
        CHECK(widening_of(only_step(*plan).format) * size_of(dtype) == 4);
        CHECK(!only_step(*plan).packing[side_b].used);
      }
    }
  }
}

TEST_CASE("a bound int8 matrix is kept in fours", "[machine]") {
  const auto [text, rows] = GENERATE(
      table<const char*, int>({{"y[m,n] = x[m,k] * w[n,k]", 48}, {"y[m,n] = x[m,k] * w[k,n]", 1}}));
  const ProgramSource source(parse_program(text), {.compute_dtype = DType::int32});
  const ProgramCall call{{{DType::int8, {rows, 1024}}, {DType::int8, {1024, 1024}}},
                         {false, true},
                         {std::nullopt},
                         {-1}};
  for (const Machine& machine : testing::every_machine()) {
    const PlannedProgram planned = plan_program(source, call, {machine});
    const Step& step = only_step(planned.main);
    CAPTURE(machine.name, explain(planned.main));
    CHECK(step.format == InputFormat::int8_fours);
    const std::int64_t kept = step.constant_bytes(step.swaps ? side_a : side_b);
    CHECK((kept >= 1024 * 1024 && kept < 2 * 1024 * 1024));
  }
}

#if defined(EINLOOM_CHECK_INVARIANTS)
TEST_CASE("a decision that breaks an invariant is caught", "[machine]") {
  const std::function<void(const Nest&, const Target&, Decision&)> overreach =
      [](const Nest& nest, const Target&, Decision& decision) {
        decision.tiling.chunks[0] = nest.axes[0].extent + 1;
      };
  const Machine machine = named_profile("generic");
  CHECK_THROWS_WITH(plan_for({machine, {.revise = &overreach}}, "ik,kj", {{5, 6}, {6, 7}}),
                    ContainsSubstring("broken invariant"));
}
#endif

}  // namespace
}  // namespace einloom::detail
