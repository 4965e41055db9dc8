"""Contractions that PyTorch computes, where its own operators must see them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from einloom._torch_contraction import Contraction
from einloom._torch_equations import spell

_PYTORCHS_LABELS = 52


def contract_by_pytorch(
    contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype
) -> Tensor:
    operands = [tensor if tensor.dtype == dtype else tensor.to(dtype) for tensor in tensors]
    if len(set().union(*contraction.inputs)) <= _PYTORCHS_LABELS:
        result = _einsum(contraction, operands)
    else:
        for step, pair in contraction.pairs([operand.shape for operand in operands]):
            operands.append(_einsum(pair, step.take(operands)))
        result = operands[0]
    return result.to(
        dtype, memory_format=torch.contiguous_format, copy=len(tensors) == 1
    ).contiguous()


def _einsum(contraction: Contraction, operands: list[Tensor]) -> Tensor:
    labels = sorted(set().union(*contraction.inputs))
    *inputs, output = (
        tuple(map(labels.index, x)) for x in (*contraction.inputs, contraction.output)
    )
    return torch.einsum(spell(inputs, output), *operands)
