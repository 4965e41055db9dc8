#include "run/staged_constants.hpp"

#include <cstring>

#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

/// For each axis that the plan knows of, with its strides in the constant and in its copy.
std::vector<Walk::Loop> loops_of(const Layout& layout,
                                 const PlannedSubtree::StagedConstant& staged) {
  std::vector<Walk::Loop> loops;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (varies_along(layout, axis))
      loops.push_back(
          {layout.shape()[axis], {layout.strides()[axis], staged.strides[loops.size()]}});
  }
  return loops;
}

Walk in_order_of_copy(std::vector<Walk::Loop> loops) {
  std::ranges::sort(loops, {}, [](const Walk::Loop& loop) { return loop.stride[1]; });
  Walk walk;
  for (const Walk::Loop& loop : loops) walk.add(loop);
  return walk;
}

std::shared_ptr<const Tensor> copy_of(const Tensor& constant,
                                      const PlannedSubtree::StagedConstant& staged,
                                      const PlannedSubtree::Loop& loop) {
  const auto bytes = static_cast<std::int64_t>(size_of(constant.dtype()));
  const auto copy =
      std::make_shared<Tensor>(Layout(constant.dtype(), {loop.count * staged.piece_elements}));
  auto* to = static_cast<std::byte*>(copy->data());
  std::memset(to, 0, copy->size() * bytes);
  std::vector<Walk::Loop> loops = loops_of(constant.layout(), staged);
  Walk::Loop& sliced = loops[staged.axis];
  for (std::int64_t first = 0; first < loop.slice.size; first += loop.slice.chunk) {
    sliced.extent = std::min(loop.slice.chunk, loop.slice.size - first);
    const Walk walk = in_order_of_copy(loops);
    const auto* const from =
        static_cast<const std::byte*>(constant.data()) + first * sliced.stride[0] * bytes;
    const Offsets stride = walk.loops[0].stride;
    walk.for_each_run(0, walk.elements, [&](const Offsets& at, std::int64_t count) {
      for (std::int64_t place = 0; place < count; ++place) {
        std::memcpy(to + (at[1] + place * stride[1]) * bytes,
                    from + (at[0] + place * stride[0]) * bytes, bytes);
      }
    });
    to += staged.piece_elements * bytes;
  }
  return copy;
}

}  // namespace

std::size_t add_constant(std::shared_ptr<const Tensor> tensor, PlannedEinsum& plan,
                         KeptOperands& constants) {
  plan.operands.push_back(tensor->layout());
  plan.operand_extents.push_back(extent_of(tensor->layout()));
  plan.is_updated_in_place.push_back(false);
  constants.push_back(std::move(tensor));
  return constants.size() - 1;
}

void stage_constants(PlannedSubtree& subtree, PlannedEinsum& plan, KeptOperands& constants) {
  for (const PlannedSubtree::StagedConstant& staged : subtree.staged) {
    const std::size_t copy = add_constant(
        copy_of(*constants[staged.operand], staged, subtree.loops[staged.loop]), plan, constants);
    const auto redirect = [&](Place& place) {
      if (place.kind == Place::Kind::operand && place.at == staged.operand) place.at = copy;
    };
    for (std::vector<PlacedStep>* steps : {&subtree.steps, &subtree.edge_steps}) {
      for (PlacedStep& placed : *steps) {
        std::ranges::for_each(placed.places, redirect);
        std::ranges::for_each(placed.inputs, redirect, &PlacedInput::place);
      }
    }
  }
}

}  // namespace einloom::detail
