// Random cases are seldom long enough to be read as several streams.

#include <cmath>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>

#include "catch.hpp"
#include "kernels/dispatch.hpp"
#include "machine/profiles.hpp"
#include "oracle/elements.hpp"
#include "plan/planner.hpp"

namespace einloom::differential {
namespace {

struct LongCase {
  const char* equation;
  std::vector<Dims> shapes;
};

/// Views that begin `shift` elements into their tensors.
class ShiftedOperands {
 public:
  ShiftedOperands(const LongCase& item, DType dtype, std::int64_t shift, bool rounds) {
    for (const Dims& shape : item.shapes) {
      const Layout layout(dtype, shape);
      Tensor& tensor = tensors_.emplace_back(dtype, Dims{layout.size() + shift});
      for (std::int64_t index = 0; index < layout.size(); ++index) {
        const double wave = std::sin(static_cast<double>(index * std::ssize(tensors_)));
        oracle::store(tensor, shift + index, rounds ? wave : std::round(2 * wave + 0.3));
      }
      views.emplace_back(
          static_cast<const std::byte*>(View(tensor).data()) + shift * size_of(dtype), layout);
      layouts.push_back(layout);
    }
  }

  std::vector<View> views;
  std::vector<Layout> layouts;

 private:
  std::vector<Tensor> tensors_;
};

bool reads_in_streams(const Plan& plan) {
  return plan.explain().find(" streams") != std::string::npos;
}

TEST_CASE("runs that are read as several streams give the right result, at any address") {
  const LongCase item =
      GENERATE(LongCase{"i->", {{9001}}}, LongCase{"i,i->", {{9001}, {9001}}},
               LongCase{"i,i->i", {{9001}, {9001}}}, LongCase{"i,->i", {{9001}, {}}},
               LongCase{"bi,bi->b", {{2, 5003}, {2, 5003}}}, LongCase{"ki,k->i", {{2, 5003}, {2}}});
  const DType dtype = GENERATE(DType::float32, DType::float64, DType::complex64, DType::int32);
  const ShiftedOperands exact(item, dtype, 1, false);
  const Tensor expected = reference::einsum(item.equation, exact.views);
  for (const detail::KernelSet* kernels : detail::supported_kernel_sets()) {
    detail::Machine machine = detail::machine_for({}, *kernels);
    machine.policies = {.stream_from = detail::endless,
                        .read_ahead_bytes = 1024,
                        .memory_streams = 8,
                        .has_thresholds = false};
    machine.prices.joining = 0;
    detail::Target target{machine};
    target.is_parallel = false;
    const Plan plan(detail::plan_einsum(item.equation, exact.layouts, {}, target));
    CAPTURE(item.equation, name_of(dtype), kernels->name, plan.explain());
    CHECK(reads_in_streams(plan));
    const Tensor found = plan.run(exact.views);
    for (std::int64_t index = 0; index < found.size(); ++index) {
      if (oracle::load(found, index) != oracle::load(expected, index)) FAIL("element " << index);
    }
    CHECK(oracle::same_bits(plan.run(ShiftedOperands(item, dtype, 0, true).views),
                            plan.run(ShiftedOperands(item, dtype, 3, true).views)));
  }
}

}  // namespace
}  // namespace einloom::differential
