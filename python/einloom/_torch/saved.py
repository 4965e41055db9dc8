"""Which operands are copied for the backward pass.

Where `torch.einsum` keeps a copy or a product, a program may go on to change the operand. Autograd
notices that and raises, but not under hooks on saved tensors, or if the change is made from NumPy.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from einloom._torch.contraction import Contraction


def protected(contraction: Contraction, tensors: Sequence[Tensor]) -> list[Tensor]:
    needs = sum(tensor.requires_grad for tensor in tensors)
    # Constants may have been multiplied together, and then neither is kept.
    has_constant_pair = len(tensors) - needs >= 2

    def is_exposed(index: int, tensor: Tensor) -> bool:
        if needs == tensor.requires_grad or type(tensor) not in (Tensor, torch.nn.Parameter):
            return False
        if has_constant_pair and not tensor.requires_grad:
            return True
        if len(tensors) > 2:
            return not tensor.is_contiguous() or not tensor.untyped_storage().resizable()
        return not _is_stack_of_matrices(contraction, index, tensor)

    return [x.clone() if is_exposed(index, x) else x for index, x in enumerate(tensors)]


def _is_stack_of_matrices(contraction: Contraction, index: int, tensor: Tensor) -> bool:
    """Whether PyTorch can multiply one of two operands, and keep it, as it lies."""
    own, other, output = (
        contraction.inputs[index],
        contraction.inputs[1 - index],
        contraction.output,
    )
    axes = {x: axis for axis, x in enumerate(own) if tensor.shape[axis] != 1}
    summed = [x for x in axes if x not in output]
    if any(x not in other for x in summed):
        return False
    groups = [[axes[x] for x in output if x in axes and (x in other) == y] for y in (True, False)]
    # PyTorch takes the summed axes in the order of their letters, which are not known here.
    groups += [[axes[x] for x in labels if x in summed] for labels in (own, other)]
    return all(
        tensor.stride(outer) == tensor.stride(inner) * tensor.shape[inner]
        for group in groups
        for outer, inner in pairwise(group)
    )
