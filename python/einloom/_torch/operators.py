"""The operators in `torch.ops.einloom`, and their rules.

Exported programs hold these names and schemas, so they cannot change.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.flop_counter import register_flop_formula

from einloom._named import named
from einloom._torch.autograd import contract_by_operator, recorded
from einloom._torch.composite import contract_by_pytorch
from einloom._torch.contraction import Contraction, Shapes, read_contraction
from einloom._torch.dispatch import HAS_RULES, is_transformed, library
from einloom._torch.gradients import gradient_program
from einloom._torch.memory import evaluate, evaluate_program
from einloom._torch.recipe import recipe_for

for _schema in (
    # One `Contraction`. The result is always new, and row-major.
    "contract(str equation, Tensor[] operands, ScalarType dtype) -> Tensor",
    # What torch.compile sees, since it cannot trace the parser. It becomes a view or a `contract`.
    "einsum(str equation, Tensor[] operands, bool is_named) -> Tensor",
    # Of a `contract`, given its operands and then its result's gradient.
    "gradients(str equation, Tensor[] tensors, bool[] needs) -> Tensor[]",
    # A `contract` without a list, which autograd's own vmap can loop over.
    "pair(str equation, Tensor a, Tensor? b, ScalarType dtype) -> Tensor",
):
    library.define(_schema, tags=(torch.Tag.pt2_compliant_tag,))


def _einsum(equation: str, operands: list[Tensor], is_named: bool) -> Tensor:
    recipe = recipe_for(named(equation) if is_named else equation, operands)
    return recipe.run(operands, contract_by_operator)


def _readable(tensors: list[Tensor]) -> list[Tensor]:
    # Unlike `clone`, `as_strided` looks at the size of the storage.
    return [x.as_strided(x.shape, x.stride()).clone() if x.is_neg() else x for x in tensors]


def _on_cpu(equation: str, operands: list[Tensor], dtype: torch.dtype) -> Tensor:
    contraction = read_contraction(equation)
    # The engine would broadcast, which the other rules do not expect.
    contraction.sizes([operand.shape for operand in operands])
    return evaluate(contraction, _readable(operands), dtype)


def _by_pytorch(equation: str, operands: list[Tensor], dtype: torch.dtype) -> Tensor:
    return contract_by_pytorch(read_contraction(equation), operands, dtype)


def _fake(equation: str, operands: list[Tensor], dtype: torch.dtype) -> Tensor:
    if len({operand.device for operand in operands}) > 1:
        raise ValueError("the operands are on different devices")
    shape = read_contraction(equation).result_shape([operand.shape for operand in operands])
    return operands[0].new_empty(shape, dtype=dtype)


def _autograd(keys: Any, equation: str, operands: list[Tensor], dtype: torch.dtype) -> Tensor:
    """`register_autograd` would silently drop tangents, and does not work under torch.func."""
    below = keys.remove(keys.highestPriorityTypeId())

    def compute(contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
        return _contract.redispatch(below, contraction.equation, list(tensors), dtype)

    if not (dtype.is_floating_point or dtype.is_complex):
        return _contract.redispatch(below, equation, operands, dtype)
    # Only PyTorch's own operators can be differentiated at several levels at once.
    if any(map(is_transformed, operands)):
        return _by_pytorch(equation, operands, dtype)
    return recorded(compute, read_contraction(equation), operands, dtype)


def _vmap(
    _: Any, axes: Sequence[Any], equation: str, operands: list[Tensor], dtype: torch.dtype
) -> tuple[Tensor, int]:
    return contract_by_operator(read_contraction(equation).batched(axes[1]), operands, dtype), 0


def _autograd_vmap(equation: str, operands: list[Tensor], dtype: torch.dtype) -> Tensor:
    """`is_grads_batched` and vectorized Jacobians use an older vmap, which takes no rules."""
    for step, pair in read_contraction(equation).pairs([operand.shape for operand in operands]):
        a, b, *_ = *step.take(operands), None
        operands.append(torch.ops.einloom.pair(pair.equation, a, b, dtype))
    return operands[0]


def _pair(equation: str, a: Tensor, b: Tensor | None, dtype: torch.dtype) -> Tensor:
    return _contract(equation, [a] if b is None else [a, b], dtype)


def _gradients(equation: str, tensors: list[Tensor], needs: list[bool]) -> list[Tensor]:
    program = gradient_program(read_contraction(equation), tuple(needs))
    return evaluate_program(program, _readable(tensors))


def _fake_gradients(_: str, tensors: list[Tensor], needs: list[bool]) -> list[Tensor]:
    return [x.new_empty(x.shape) for x, need in zip(tensors, needs, strict=False) if need]


def _flops(equation: str, shapes: Shapes, *_: Any, **__: Any) -> Any:
    return sum(count for _, count in read_contraction(equation).flops(shapes))


def _flops_of_gradients(equation: str, shapes: Shapes, needs: list[bool], **_: Any) -> Any:
    varying, total = list(needs), 0
    for step, count in read_contraction(equation).flops(shapes[:-1]):
        varied = step.take(varying)
        varying.append(any(varied))
        total += sum(varied) * count
    return total


_contract = torch.ops.einloom.contract.default
library.impl("einsum", _einsum, "CompositeImplicitAutograd")
if HAS_RULES:
    library.impl("contract", _on_cpu, "CPU")
    library.impl("contract", _autograd, "Autograd", with_keyset=True)
    library.impl("contract", _autograd_vmap, "Batched")
    # The kernel reads such views itself. PyTorch would copy them, without a look at their storage.
    library.impl("contract", torch.library.fallthrough_kernel, "Conjugate")
    library.impl("contract", torch.library.fallthrough_kernel, "Negative")
    torch.library.register_fake("einloom::contract", _fake, lib=library)
    torch.library.register_vmap("einloom::contract", _vmap, lib=library)
    register_flop_formula(torch.ops.einloom.contract)(_flops)
    library.impl("pair", _pair, "CompositeImplicitAutograd")
    library.impl("gradients", _gradients, "CPU")
    torch.library.register_fake("einloom::gradients", _fake_gradients, lib=library)
    register_flop_formula(torch.ops.einloom.gradients)(_flops_of_gradients)
else:
    library.impl("contract", _by_pytorch, "CompositeImplicitAutograd")
