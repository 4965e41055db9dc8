#include "choose/forms.hpp"

#include "choose/decision.hpp"
#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

std::optional<Nest> if_quicker(Nest form, const Nest& nest, const Target& target) {
  normalise(form);
  const std::uint32_t seed = target.overrides.seed;
  const bool is_quicker =
      seed != 0 ? seed % 3 != 0 : estimate_cycles(form, target) < estimate_cycles(nest, target);
  return is_quicker ? std::optional(form) : std::nullopt;
}

}  // namespace

std::optional<Nest> narrow_form(const Nest& nest, const Target& target) {
  // The operands and the result convert through the compute dtype. Temporaries may be wider.
  DType compute = nest.descriptors[side_c].via;
  for (const Side side : {side_a, side_b}) {
    if (nest.elements[side] > 0 && size_of(nest.descriptors[side].via) < size_of(compute))
      compute = nest.descriptors[side].via;
  }
  if (is_inexact(compute) || size_of(compute) > 2) return std::nullopt;
  const std::optional<Strategy> forced = nest.has_a ? target.overrides.strategy : std::nullopt;
  if (forced && forced != Strategy::dot && forced != Strategy::sweep) return std::nullopt;
  Nest form = nest;
  form.arithmetic = compute == DType::boolean ? compute
                    : size_of(compute) == 1   ? DType::int8
                                              : DType::int16;
  return if_quicker(form, nest, target);
}

std::optional<Nest> real_form(const Nest& nest, const Target& target) {
  if (!is_complex(nest.arithmetic) || !nest.has_a || nest.axes.size() == max_step_axes)
    return std::nullopt;
  PerSide<std::int64_t> parts{};
  for (const Side side : all_sides) {
    const Descriptor& descriptor = nest.descriptors[side];
    parts[side] = is_complex(descriptor.stored) ? 1 : 0;
    if (parts[side] == 1 && descriptor.conjugated) return std::nullopt;
  }
  if (parts[side_a] == parts[side_b] || parts[side_c] == 0) return std::nullopt;

  Nest form = nest;
  form.arithmetic = real_of(nest.arithmetic);
  for (const Side side : all_sides) {
    Descriptor& descriptor = form.descriptors[side];
    descriptor = {real_of(descriptor.stored), real_of(descriptor.via), false,
                  descriptor.bytes_since_use, descriptor.is_constant};
    form.origin[side] *= 1 + parts[side];
    for (Axis& axis : form.axes) axis.stride[side] *= 1 + parts[side];
  }
  form.axes.push_back({2, parts, {}});
  return if_quicker(form, nest, target);
}

}  // namespace einloom::detail
