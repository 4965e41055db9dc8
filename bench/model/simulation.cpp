#include "model/simulation.hpp"

#include <bit>
#include <deque>
#include <map>
#include <numeric>
#include <semaphore>
#include <thread>

#include "core/geometry.hpp"
#include "core/memory.hpp"
#include "einloom/executor.hpp"
#include "plan/planner.hpp"

namespace einloom::bench {
namespace {

using namespace detail;

/// Passing the turn takes microseconds of real time, so a turn lasts this share of its region
/// so far.
constexpr double turn_share = 0.08;

/// Cores that run one at a time: always the one whose clock is furthest behind.
class Cores : public Executor {
 public:
  Cores(int count, int l3s, const Machine& machine, double product_cycles, double byte_cycles)
      : cores_(count), l3s_(l3s), machine_(machine), prices_{product_cycles, byte_cycles} {
    current = this;
  }
  ~Cores() override { current = nullptr; }
  Cores(const Cores&) = delete;
  Cores& operator=(const Cores&) = delete;

  /// Kernels are plain function pointers, so they find their cores here.
  static inline Cores* current = nullptr;

  enum Work : std::uint8_t { products, bytes };

  void spend(Work work, double amount) {
    totals_[work] += amount;
    Core& core = cores_[running_];
    core.clock += amount * prices_[work];
    core.busy += amount * prices_[work];
    if (core.clock < turn_end_) return;
    if (pass_turn()) core.turn.acquire();
    turn_end_ = core.clock + turn_share * (core.clock - region_start_);
  }

  int threads() const override { return static_cast<int>(cores_.size()); }

  void run(int count, const std::function<void(int)>& work) override {
    // Work that is just worth sharing saves half of its time.
    const double start = cores_[0].clock + machine_.prices.joining / 2;
    const auto finish = [&] {
      if (running_ < count) work(static_cast<int>(running_));
      cores_[running_].is_active = false;
      pass_turn();
    };
    turn_end_ = region_start_ = start;
    std::vector<std::jthread> threads;
    for (Core& core : cores_) {
      core.clock = start;
      core.is_active = true;
      if (&core != &cores_[0]) threads.emplace_back([&] { core.turn.acquire(), finish(); });
    }
    finish();
    threads.clear();
    running_ = 0;
    cores_[0].is_active = true;
    cores_[0].clock = std::ranges::max_element(cores_, {}, &Core::clock)->clock;
  }

  int l3s() const { return l3s_; }
  int current_l3() const { return static_cast<int>(running_ % l3s_); }
  void watch(std::span<const std::byte> result) { result_ = result; }

  void note_write(const std::byte* to) {
    if (to < result_.data() || to >= result_.data() + result_.size()) {
      packers_[to] = current_l3();
      return;
    }
    const auto page = (to - result_.data()) / static_cast<std::ptrdiff_t>(huge_page_bytes);
    ++writes_;
    if (first_writers_.emplace(page, current_l3()).first->second != current_l3())
      ++counts_.foreign_write_share;
  }

  void note_read(const std::byte* from) {
    const auto packer = packers_.find(from);
    if (packer == packers_.end()) return;
    ++counts_.packed_reads;
    if (packer->second != current_l3()) ++counts_.foreign_packed_reads;
  }

  double total(Work work) const { return totals_[work]; }
  int vector_bytes() const { return machine_.kernels->vector_bytes; }

  SimulatedRun outcome() const {
    const double all = totals_[products] * prices_[products] + totals_[bytes] * prices_[bytes];
    const double most = std::ranges::max_element(cores_, {}, &Core::busy)->busy;
    return {totals_[bytes],
            cores_[0].clock,
            all > 0 ? most * static_cast<double>(cores_.size()) / all : 1,
            counts_.packed_reads,
            counts_.foreign_packed_reads,
            counts_.foreign_write_share / std::max(1.0, writes_)};
  }

 private:
  struct Core {
    std::binary_semaphore turn{0};
    double clock = 0;
    double busy = 0;
    bool is_active = false;
  };

  /// False if no other core is further behind.
  bool pass_turn() {
    const auto next = std::ranges::min_element(
        cores_, {}, [](const Core& core) { return core.is_active ? core.clock : endless; });
    if (!next->is_active || &*next == &cores_[running_]) return false;
    running_ = next - cores_.begin();
    next->turn.release();
    return true;
  }

  std::deque<Core> cores_;
  int l3s_;
  const Machine& machine_;
  std::array<double, 2> prices_;
  std::array<double, 2> totals_{};
  std::ptrdiff_t running_ = 0;
  double region_start_ = 0;
  double turn_end_ = 0;

  /// The L3 that last packed each buffer, and that first wrote each huge page of the result.
  std::map<const std::byte*, int> packers_;
  std::map<std::ptrdiff_t, int> first_writers_;
  std::span<const std::byte> result_;
  SimulatedRun counts_;
  double writes_ = 0;
};

void count_products(const BlockTables& tables, const BlockOperands& operands,
                    Lookahead& /*lookahead*/) {
  Cores::current->note_read(operands.a);
  Cores::current->note_read(operands.b);
  Cores::current->note_write(operands.c);
  const std::int64_t vectors =
      std::max<std::int64_t>(1, divide_up(tables.run_bytes, Cores::current->vector_bytes()));
  Cores::current->spend(
      Cores::products, static_cast<double>(tables.batches.count * tables.rows.count *
                                           tables.columns.count * tables.summands.count * vectors));
}

template <MoveKind Kind, int ElementBytes>
void count_bytes(const MoveTables& tables, const std::byte* /*from*/, std::byte* to,
                 Lookahead& /*lookahead*/) {
  Cores::current->note_write(to);
  std::int64_t bytes = tables.inner.count * tables.run_bytes;
  if (Kind == MoveKind::elements || Kind == MoveKind::strided)
    bytes = tables.inner.count * ElementBytes;
  if (Kind == MoveKind::transpose) bytes = tables.inner.count * tables.across.count * ElementBytes;
  if (Kind == MoveKind::interleave || Kind == MoveKind::zip || Kind == MoveKind::unzip)
    bytes *= tables.across.count;
  if (Kind == MoveKind::windows)
    bytes = tables.inner.count * tables.shuffle_count * Cores::current->vector_bytes();
  Cores::current->spend(Cores::bytes, static_cast<double>(tables.outer.count * bytes));
}

KernelSet counting_kernels(KernelSet set) {
  const BlockFinder counting = [](const BlockShape&) -> Microkernel { return count_products; };
  for (BlockFinder& finder : set.block_finders) {
    if (finder != nullptr) finder = counting;
  }
  set.finder(InputFormat::plain) = counting;
  set.matrix_unit = nullptr;
  // No result is ever written, so whatever lies there counts as being in range.
  set.widen_word_bounds = [](const void*, std::int64_t, WordBounds& bounds) {
    constexpr auto one = std::bit_cast<std::int32_t>(1.0F);
    bounds = {{one, one}, {one, one}};
  };
  set.move_kernel = [](const MoveShape& shape) {
    constexpr int sizes = 7;
    constexpr int kinds = static_cast<int>(MoveKind::windows) + 1;
    constexpr auto all = []<int... Index>(std::integer_sequence<int, Index...>) {
      return std::array<MoveKernel, sizeof...(Index)>{
          count_bytes<static_cast<MoveKind>(Index / sizes), 1 << Index % sizes>...};
    }(std::make_integer_sequence<int, kinds * sizes>{});
    return all.at(sizes * static_cast<int>(shape.kind) +
                  std::countr_zero<unsigned>(shape.element_bytes));
  };
  set.float16_to_float32 = set.float32_to_float16 = set.bfloat16_to_float32 =
      set.float32_to_bfloat16 =
          set.least_bfloat16_exponent = [](const void*, void*, std::int64_t) {};
  return set;
}

Machine with_kernels(Machine machine, const KernelSet& kernels) {
  machine.kernels = &kernels;
  machine.l3s = {[] { return Cores::current->l3s(); }, [] { return Cores::current->current_l3(); }};
  return machine;
}

void run_on_cores(const Plan& plan, const std::vector<Tensor>& operands, int threads) {
  const UseExecutor scope(*Cores::current);
  const std::vector<View> views(operands.begin(), operands.end());
  Tensor result(plan.output_layout());
  Cores::current->watch({static_cast<const std::byte*>(View(result).data()),
                         static_cast<std::size_t>(extent_of(result.layout()).end)});
  plan.run(views, result, {.threads = threads});
}

}  // namespace

Simulation::Simulation(const Equation& equation, const std::vector<Layout>& layouts,
                       const Options& options, const Machine& machine)
    : kernels_(counting_kernels(*machine.kernels)),
      plan_(plan_einsum(equation, layouts, options, {with_kernels(machine, kernels_)})) {
  for (const Layout& layout : layouts) operands_.emplace_back(layout);
  const PlannedEinsum& planned = planned_of(plan_);
  Cores one(1, 1, planned.machine, 0, 0);
  run_on_cores(plan_, operands_, 1);
  const double products = one.total(Cores::products);
  const double bytes = one.total(Cores::bytes);
  const double rough_products =
      products * planned.machine.multiply_add_cycles(planned.compute_dtype);
  const double rough_bytes = bytes * planned.machine.pass_cycles(endless, false);
  const double scale = planned.cycles / std::max(1.0, rough_products + rough_bytes);
  product_cycles_ = scale * rough_products / std::max(1.0, products);
  byte_cycles_ = scale * rough_bytes / std::max(1.0, bytes);
}

SimulatedRun Simulation::run(int threads, int l3s) const {
  Cores cores(threads, l3s, planned_of(plan_).machine, product_cycles_, byte_cycles_);
  run_on_cores(plan_, operands_, threads);
  return cores.outcome();
}

}  // namespace einloom::bench
