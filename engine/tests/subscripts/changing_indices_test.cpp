// An index array that changes during a run may spoil the result, but nothing outside the tensors.

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <list>
#include <thread>

#include "calls.hpp"

using namespace einloom;
using namespace testing;

namespace {

/// A copy of a dense tensor that starts or ends at a page's edge, with no memory near it.
class Guarded {
 public:
  Guarded(const Tensor& tensor, bool ends_at_edge) : layout_(tensor.layout()) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t bytes = tensor.size() * size_of(tensor.dtype());
    const std::size_t usable = (bytes + page - 1) / page * page;
    mapped_ = usable + 2 * guard_bytes;
    mapping_ = mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mapping_ != MAP_FAILED);
    std::byte* const start = static_cast<std::byte*>(mapping_) + guard_bytes;
    REQUIRE(mprotect(start, usable, PROT_READ | PROT_WRITE) == 0);
    data_ = start + (ends_at_edge ? usable - bytes : 0);
    std::memcpy(data_, tensor.data(), bytes);
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { munmap(mapping_, mapped_); }

  MutableView view() const { return {data_, layout_}; }

 private:
  static constexpr std::size_t guard_bytes = std::size_t{64} << 20;

  Layout layout_;
  std::size_t mapped_;
  void* mapping_;
  std::byte* data_;
};

class GuardedCall {
 public:
  GuardedCall(const IndexedCall& call, bool ends_at_edge)
      : program_(call.program()),
        original_(elements<std::int32_t>(call.tensors.at("k"))),
        expected_(std::move(program_.run(call.views())[0])),
        out_(expected_, ends_at_edge) {
    for (const auto& [name, tensor] : call.tensors) {
      const MutableView copy = copies_.emplace_back(tensor, ends_at_edge).view();
      inputs_.emplace(name, copy);
      if (name == "k") indices_ = static_cast<std::int32_t*>(copy.data());
    }
    last_ = std::ranges::max(original_);
  }

  std::size_t entries() const { return original_.size(); }

  /// Some are in range, and upset only what a run has found out about the array's order.
  void spoil(std::size_t entry, std::size_t lot) {
    const std::array values{-1, last_ + 1, last_ + 40, INT32_MAX, INT32_MIN, 1 << 20, 0, last_};
    std::atomic_ref(indices_[entry]).store(values[lot % values.size()], std::memory_order_relaxed);
  }

  void restore(std::size_t entry) {
    std::atomic_ref(indices_[entry]).store(original_[entry], std::memory_order_relaxed);
  }

  /// Returns false if an index was refused.
  bool run() const {
    try {
      program_.run(inputs_, {{"y", out_.view()}});
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::index) throw;
      return false;
    }
  }

  bool is_right() const {
    return std::memcmp(out_.view().data(), expected_.data(), expected_.size() * sizeof(float)) == 0;
  }

 private:
  Program program_;
  std::vector<std::int32_t> original_;
  Tensor expected_;
  Guarded out_;
  std::list<Guarded> copies_;
  std::map<std::string, View> inputs_;
  std::int32_t* indices_ = nullptr;
  std::int32_t last_ = 0;
};

}  // namespace

TEST_CASE("indices that change between the stages of a run stay in bounds", "[changing]") {
  const int number = GENERATE(range(0, indexed_call_count));
  const Spread spread = GENERATE(Spread::sorted, Spread::banded, Spread::uniform);
  const IndexedCall call = indexed_call(number, spread);
  CAPTURE(call.text, spread);
  for (const bool ends_at_edge : {false, true}) {
    GuardedCall guarded(call, ends_at_edge);
    SerialExecutor executor(3);
    const UseExecutor use(executor);
    int regions = 0;
    int spoilt_runs = 0;
    for (int moment = 0; moment == 0 || moment < regions; ++moment) {
      regions = 0;
      executor.before_region = [&] {
        if (regions++ != moment) return;
        for (std::size_t entry = 0; entry < guarded.entries(); entry += 7)
          guarded.spoil(entry, entry + moment);
      };
      if (!guarded.run()) regions = moment + 2;
      if (moment < regions) ++spoilt_runs;
      for (std::size_t entry = 0; entry < guarded.entries(); entry += 7) guarded.restore(entry);
    }
    CHECK(spoilt_runs > 0);
    executor.before_region = [] {};
    CHECK(guarded.run());
    CHECK(guarded.is_right());
  }
}

TEST_CASE("indices that another thread rewrites stay in bounds", "[racing]") {
  const int number = GENERATE(range(0, indexed_call_count));
  const Spread spread = GENERATE(Spread::sorted, Spread::uniform);
  const IndexedCall call = indexed_call(number, spread);
  CAPTURE(call.text, spread);
  GuardedCall guarded(call, spread == Spread::uniform);
  {
    // With one wild element at a time, many runs pass their check and meet one later.
    std::atomic<std::size_t> changes = 0;
    const std::jthread writer([&](const std::stop_token& stop) {
      for (std::minstd_rand random; !stop.stop_requested(); ++changes) {
        const std::size_t entry = random() % guarded.entries();
        guarded.spoil(entry, changes);
        guarded.restore(entry);
      }
    });
    for (int raced = 0; raced < 20;) {
      const std::size_t before = changes;
      if (guarded.run() && changes != before) ++raced;
    }
  }
  CHECK(guarded.run());
  CHECK(guarded.is_right());
}

TEST_CASE("a bound index array is copied", "[changing]") {
  IndexedCall call = indexed_call(GENERATE(range(0, indexed_call_count)), Spread::banded);
  CAPTURE(call.text);
  std::map<std::string, View> inputs = call.views();
  Tensor& array = call.tensors.at("k");
  const Program bound = call.program().bind({{"k", array}});
  inputs.erase("k");
  const std::vector<float> before = elements<float>(bound.run(inputs)[0]);
  std::fill_n(array.data<std::int32_t>(), array.size(), -1);
  CHECK((elements<float>(bound.run(inputs)[0]) == before));
  CHECK_REFUSED(index, "is -1", call.program().bind({{"k", array}}).run(inputs));
}
