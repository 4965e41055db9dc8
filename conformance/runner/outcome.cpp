#include "runner/outcome.hpp"

#include <cmath>
#include <cstring>

#include "core/text.hpp"
#include "oracle/elements.hpp"

namespace einloom::conformance {
namespace {

Equation equation_of(const Spelling& spelling) {
  if (const auto* text = std::get_if<std::string>(&spelling)) return *text;
  if (std::holds_alternative<ProgramSpec>(spelling)) return "";
  const auto& lists = std::get<LabelLists>(spelling);
  return lists.output ? Equation::from_labels(lists.inputs, *lists.output)
                      : Equation::from_labels(lists.inputs);
}

MutableView view_of(const TensorSpec& tensor, const Storage& storage) {
  return {storage.at(tensor.offset),
          Layout(tensor.dtype, tensor.shape, tensor.strides, tensor.conjugated)};
}

/// Calls `visit` with each element's offset, in row-major order.
template <class Visit>
void for_each_offset(const Layout& layout, const Visit& visit, std::size_t axis = 0,
                     std::int64_t offset = 0) {
  if (axis == layout.rank()) return visit(offset);
  for (std::int64_t index = 0; index < layout.shape()[axis] && layout.size() > 0; ++index) {
    for_each_offset(layout, visit, axis + 1, offset + index * layout.strides()[axis]);
  }
}

Values copy_of(const View& view) {
  const auto bytes = static_cast<std::int64_t>(size_of(view.dtype()));
  Values values{view.layout(), std::vector<std::byte>(view.size() * bytes)};
  std::byte* next = values.bytes.data();
  for_each_offset(view.layout(), [&](std::int64_t offset) {
    std::memcpy(next, static_cast<const std::byte*>(view.data()) + offset * bytes, bytes);
    next += bytes;
  });
  return values;
}

/// Checks that the values are a mantissa, and scales them to the `wanted` exponent.
void restate(Values& values, double exponent, double wanted) {
  const MutableView view(values.bytes.data(), values.layout.dtype(), values.layout.shape());
  double largest = 0;
  for (std::int64_t position = 0; position < view.size(); ++position) {
    const oracle::Number value = oracle::load(view, position);
    if (std::isfinite(std::abs(value))) largest = std::max(largest, std::abs(value));
    oracle::store(view, position, value * std::pow(10.0, exponent - wanted));
  }
  if (largest == 0 ? exponent != 0 : largest < 0.1 || largest > 10)
    throw std::runtime_error(
        detail::concat("the mantissa reaches ", largest, ", with exponent ", exponent));
}

/// Sparse storage may span gigabytes, so only its listed positions are compared.
std::optional<std::string> first_change(const TensorSpec& tensor, const Storage& now,
                                        const Storage& before) {
  const auto change_at = [&](std::int64_t position) -> std::optional<std::string> {
    const Element found = load_element(now.at(position), tensor.dtype);
    const Element original = load_element(before.at(position), tensor.dtype);
    if (found == original) return std::nullopt;
    return detail::concat("position ", position, " of out's storage changed from ",
                          to_text(original, tensor.dtype), " to ", to_text(found, tensor.dtype));
  };
  for (const auto& listed : tensor.contents.at) {
    if (auto change = change_at(listed.first)) return change;
  }
  if (tensor.contents.cycle.empty()) return std::nullopt;
  for (std::int64_t position = 0; position < tensor.length; ++position) {
    if (auto change = change_at(position)) return change;
  }
  return std::nullopt;
}

}  // namespace

Outcome observe(const Case& test, const Spelling& spelling, const Route& route, Guard guard) {
  const std::size_t count = test.operands.size();
  const std::size_t written = test.out ? test.out->shares.value_or(count) : count;
  std::vector<Storage> storages;
  storages.reserve(count + 1);
  for (const TensorSpec& operand : test.operands) {
    storages.emplace_back(operand, guard, storages.size() == written);
  }
  if (test.out && written == count) storages.emplace_back(*test.out, guard, true);

  const auto result = [&]() -> std::variant<Values, Error> {
    try {
      Call call{equation_of(spelling),
                {},
                {},
                test.options,
                test.run_options,
                std::get_if<ProgramSpec>(&spelling)};
      for (std::size_t index = 0; index < count; ++index) {
        const TensorSpec& operand = test.operands[index];
        call.operands.resize(call.operands.size() + operand.copies,
                             view_of(operand, storages[index]));
        if (!test.has_blocks) continue;
        const View& dense = call.operands.back();
        call.blocks.resize(call.operands.size(),
                           operand.sections
                               ? BlockTensor::from_dense(dense, *operand.sections, operand.keys)
                               : BlockTensor(dense));
      }
      call.result_keys = test.result_keys;
      if (test.out) call.out = view_of(*test.out, storages[written]);
      double exponent = std::numeric_limits<double>::quiet_NaN();
      if (test.options.strip_exponent) call.run_options.exponent = &exponent;
      const std::optional<Tensor> tensor = route.evaluate(call);
      Values values = copy_of(tensor ? View(*tensor) : View(call.out.value()));
      if (test.options.strip_exponent) restate(values, exponent, test.exponent);
      return values;
    } catch (const Error& error) {
      return error;
    }
  };
  Outcome outcome{result(), {}};
  if (!test.out) return outcome;

  // With the result put back as it was, the whole storage must equal a fresh one.
  const TensorSpec& owner = written == count ? *test.out : test.operands[written];
  const Storage before(owner, guard, false);
  if (const auto* values = std::get_if<Values>(&outcome.result)) {
    for_each_offset(values->layout, [&](std::int64_t offset) {
      const std::int64_t position = test.out->offset + offset;
      std::memcpy(storages[written].at(position), before.at(position), size_of(owner.dtype));
    });
  }
  outcome.stray_write = first_change(owner, storages[written], before);
  return outcome;
}

}  // namespace einloom::conformance
