"""Contractions that PyTorch computes, where its own operators must see them."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from einloom._torch.contraction import Contraction, left_to_right
from einloom._torch.equations import spell
from einloom._torch.sizes import example_shapes

# From left to right, products stay in range. That order is kept if it takes at most so many times
# the work of the best, or so little. Another order runs in a wider dtype, where there is one.
_MOST_SLOWDOWN = 8
_SMALL_TERMS = 1 << 20
_WIDER = dict.fromkeys([torch.float16, torch.bfloat16, torch.float32], torch.float64)
_WIDER[torch.complex64] = torch.complex128


def contract_by_pytorch(
    contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype
) -> Tensor:
    shapes = example_shapes(contraction.inputs, [tensor.shape for tensor in tensors])
    steps, wide = contraction.pairs(shapes), dtype
    if len(tensors) > 2:
        sizes = contraction.sizes(shapes)
        plain = Contraction(contraction.inputs, contraction.output, left_to_right(len(tensors)))
        best, own = (
            sum(math.prod(sizes[x] for x in set().union(*step.inputs)) for step, _ in order)
            for order in (steps, plain.pairs(shapes))
        )
        if own <= max(_MOST_SLOWDOWN * best, _SMALL_TERMS):
            steps = plain.pairs(shapes)
        else:
            wide = _WIDER.get(dtype, dtype)
    operands = [tensor if tensor.dtype == wide else tensor.to(wide) for tensor in tensors]
    for step, pair in steps:
        operands.append(_einsum(pair, step.take(operands)))
    return operands[0].to(dtype, copy=len(tensors) == 1).contiguous()


def _einsum(contraction: Contraction, operands: list[Tensor]) -> Tensor:
    labels = sorted(set().union(*contraction.inputs))
    *inputs, output = (
        tuple(map(labels.index, x)) for x in (*contraction.inputs, contraction.output)
    )
    return torch.einsum(spell(inputs, output), *operands)
