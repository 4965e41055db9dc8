"""torch.einsum for CPU tensors, on einloom's engine."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache, reduce
from typing import Any

import torch
from torch import Tensor
from torch.overrides import handle_torch_function, has_torch_function

from einloom._engine import plan
from einloom._network import Labels, Network, Step, bind
from einloom._torch_contraction import DTYPE_NUMBERS, Contraction, is_differentiated

__all__ = ["einsum"]

# torch.func's tensors have no memory to read, and a trace would keep our result as a constant.
_is_transformed = torch._C._are_functorch_transforms_active
_is_traced = getattr(torch.jit, "is_tracing", lambda: False)


def einsum(*args: Any) -> Tensor:
    """Evaluate an einsum of CPU tensors, with gradients, as torch.einsum does.

    Takes `einsum("ij,jk->ik", a, b)`, `einsum("ij,jk->ik", [a, b])` or
    `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
    """
    if len(args) < 2:
        raise ValueError("an einsum needs an equation and an operand, or an operand and its labels")
    has_sublists = isinstance(args[0], Tensor)
    if has_sublists:
        tensors = args[0:-1:2]
    else:
        is_listed = len(args) == 2 and isinstance(args[1], list | tuple)
        tensors = tuple(args[1]) if is_listed else args[1:]
    if has_torch_function(tensors):
        flat = args if has_sublists else (args[0], *tensors)
        return handle_torch_function(einsum, tensors, *flat)
    for index, tensor in enumerate(tensors):
        if not (isinstance(tensor, Tensor) and tensor.is_cpu and tensor.layout is torch.strided):
            raise _refusal(index, tensor)
    if _is_transformed() or _is_traced():
        return torch.einsum(*args)

    if has_sublists:
        call = [arg.shape if isinstance(arg, Tensor) else tuple(arg) for arg in args]
    else:
        call = [args[0], *[tensor.shape for tensor in tensors]]
    return _recipe(tuple([tensor.dtype for tensor in tensors]), *call).run(tensors)


def _refusal(index: int, operand: Any) -> Exception:
    if not isinstance(operand, Tensor):
        return TypeError(f"operand {index} must be a Tensor, not {type(operand).__name__}")
    if not operand.is_cpu:
        return ValueError(
            f"operand {index} is on the device '{operand.device}', but einloom runs only on the "
            "CPU: move it with .cpu(), or use torch.einsum"
        )
    return TypeError(f"operand {index} has the layout {operand.layout}, but must be dense")


class _Recipe:
    """All that depends only on a call's equation, shapes and dtypes."""

    def __init__(self, dtypes: Sequence[torch.dtype], *call: Any) -> None:
        for index, dtype in enumerate(dtypes):
            if dtype not in DTYPE_NUMBERS:
                raise TypeError(f"operand {index} has the dtype {dtype}, which einloom lacks")
        _, network = bind(call, tuple)
        self.dtype = _result_dtype(network, dtypes)
        self.whole = Contraction(network.inputs, network.output)
        # With diagonals taken.
        self.network = network._replace(inputs=tuple(map(_distinct, network.inputs)))
        self.has_diagonals = self.network != network
        self.is_view = len(dtypes) == 1 and len(self.network.inputs[0]) == len(network.output)

    def run(self, tensors: Sequence[Tensor]) -> Tensor:
        if not self.is_view and not is_differentiated(tensors):
            return self.whole.evaluate(tensors, self.dtype, True)
        operands = list(tensors)
        if self.has_diagonals:
            operands = list(map(_diagonal, operands, self.whole.inputs))
        if self.is_view:
            return operands[0].permute([*map(self.network.inputs[0].index, self.network.output)])
        if len(operands) <= 2:
            return self.steps[0][1](operands, self.dtype, True)
        # Autograd keeps each pair's result, so that no gradient has to compute it again.
        dtype = torch.float32 if self.dtype in (torch.float16, torch.bfloat16) else self.dtype
        for step, contraction in self.steps:
            pair = step.take(operands)
            operands.append(contraction(pair, dtype, not operands))
        return operands[0].to(self.dtype)

    @cached_property
    def steps(self) -> list[tuple[Step, Contraction]]:
        count = len(self.network.inputs)
        path = [tuple(range(count))]
        if count > 2:
            path = plan(*self.network.plan_arguments(), dtype="float32").path
        return [(step, Contraction(step.inputs, step.output)) for step in self.network.steps(path)]


_recipe = lru_cache(maxsize=1024, typed=True)(_Recipe)


def _result_dtype(network: Network, dtypes: Sequence[torch.dtype]) -> torch.dtype:
    """PyTorch sums a label that only one operand has with Tensor.sum, which widens integers."""
    dtype = reduce(torch.promote_types, dtypes)
    if dtype.is_floating_point or dtype.is_complex:
        return dtype
    holders = Counter(label for labels in network.inputs for label in set(labels))
    widens = any(
        count == 1 and (len(dtypes) == 1 or network.sizes[label] != 1)
        for label, count in holders.items()
        if label not in network.output
    )
    return torch.int64 if widens else dtype


def _distinct(labels: Labels) -> Labels:
    return tuple(dict.fromkeys(labels))


def _diagonal(tensor: Tensor, labels: Labels) -> Tensor:
    """A view with an axis for each of `_distinct(labels)`."""
    for axis in reversed(range(len(labels))):
        first = labels.index(labels[axis])
        if first != axis:
            tensor = tensor.diagonal(0, first, axis).movedim(-1, first)
    return tensor
