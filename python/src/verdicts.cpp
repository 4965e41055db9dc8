#include "verdicts.hpp"

#include <unordered_map>

#include "evaluate.hpp"
#include "results.hpp"

namespace einloom::python {
namespace {

// As docs/api.md states.
constexpr std::size_t max_verdicts = 8192;
constexpr std::size_t max_bytes = std::size_t{32} << 20;

struct Table {
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::shared_ptr<const Verdict>, Hash, std::equal_to<>> verdicts;
  std::size_t bytes = 0;
};

/// The GIL guards it. Never destroyed, since Python may be gone by then.
Table& table() {
  static Table& instance = *new Table;
  return instance;
}

}  // namespace

std::shared_ptr<const Verdict> find_verdict(const Signature& signature) {
  const auto found = table().verdicts.find(signature.bytes());
  return found != table().verdicts.end() ? found->second : nullptr;
}

std::shared_ptr<const Verdict> keep_verdict(const Signature& signature, Verdict verdict) {
  const std::size_t bytes = sizeof verdict + signature.bytes().size() +
                            (verdict.plan ? binding::memory_bytes(*verdict.plan) : 0);
  auto kept = std::make_shared<const Verdict>(std::move(verdict));
  if (bytes > max_bytes) return kept;
  if (table().verdicts.size() == max_verdicts || table().bytes + bytes > max_bytes)
    forget_verdicts();
  if (table().verdicts.emplace(signature.bytes(), kept).second) table().bytes += bytes;
  return kept;
}

void forget_verdicts() { table() = {}; }

nb::object carry_out(const Verdict& verdict, const Signature& signature, int threads) {
  RunOptions options = verdict.options;
  if (threads > 0) options.threads = threads;
  const Plan& plan = verdict.plan.value();
  const binding::PlanFacts facts = binding::facts_of(plan);
  const std::span<PyArrayObject* const> arrays = signature.arrays();
  if (!verdict.has_out && facts.cycles < cycles_worth_releasing_gil) {
    ShortVector<const void*, 16> addresses;
    for (PyArrayObject* array : arrays) {
      const void* data = PyArray_DATA(array);
      addresses.append(&data, 1);
    }
    nb::object result = new_result(plan.output_layout());
    binding::run_plainly(plan, addresses.span().data(), PyArray_DATA(as_array(result)), options);
    return result;
  }
  // Held, since another thread may take them out of a list while the GIL is released.
  std::vector<nb::object> held;
  std::vector<View> operands;
  held.reserve(arrays.size());
  operands.reserve(arrays.size());
  for (PyArrayObject* array : arrays)
    held.push_back(nb::borrow(reinterpret_cast<PyObject*>(array)));
  for (const Layout& layout : facts.operands)
    operands.emplace_back(PyArray_DATA(arrays[operands.size()]), layout);
  nb::object result = verdict.has_out ? held[operands.size()] : new_result(plan.output_layout());
  run_plan(plan, operands, PyArray_DATA(as_array(result)), verdict.has_out, options);
  return result;
}

}  // namespace einloom::python
