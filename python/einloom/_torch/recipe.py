"""From a call of `einsum` to a view, or to a contraction with PyTorch's result dtype."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import chain, product
from typing import Any

import torch
from torch import Tensor

from einloom._network import Network, bind
from einloom._torch.autograd import Contract
from einloom._torch.contraction import Contraction
from einloom._torch.memory import DTYPES
from einloom._torch.sizes import example_shapes, is_symbolic

# A mode would see `promote_types`, and only when a recipe is new.
_PROMOTED = {}
for _pair in product(DTYPES, repeat=2):
    with contextlib.suppress(RuntimeError):
        _PROMOTED[_pair] = torch.promote_types(*_pair)


class Recipe:
    """All that depends only on a call's equation, shapes and dtypes."""

    def __init__(self, subscripts: Any, *operands: Any) -> None:
        """From an equation or a tuple of sublists, and then each operand's dtype and shape."""
        dtypes, shapes = operands[::2], operands[1::2]
        _check_dtypes(dtypes)
        call = (subscripts, *shapes)
        if isinstance(subscripts, tuple):
            call = (*chain(*zip(shapes, subscripts, strict=False)), *subscripts[len(shapes) :])
        _, network = bind(call, tuple)
        self.dtype = _result_dtype(network, dtypes)
        self.contraction = Contraction(network.inputs, network.output)
        labels = list(dict.fromkeys(network.inputs[0]))
        is_view = len(dtypes) == 1 and len(labels) == len(network.output)
        self.permutation = tuple(map(labels.index, network.output)) if is_view else None

    def run(self, tensors: Sequence[Tensor], contract: Contract) -> Tensor:
        if self.permutation is None:
            return contract(self.contraction, tensors, self.dtype)
        if self.contraction.has_diagonals:
            tensors = self.contraction.take_diagonals(tensors)
        return tensors[0].permute(self.permutation)


cached_recipe = lru_cache(maxsize=1024)(Recipe)


def recipe_for(equation: Any, tensors: Sequence[Tensor]) -> Recipe:
    """For tensors of any kind, whose sizes may be symbolic."""
    shapes = [tuple(tensor.shape) for tensor in tensors]
    if is_symbolic(shapes):
        # Sizes of 1 fit any equation, so these give the labels alone.
        _, network = bind((equation, *[(1,) * len(shape) for shape in shapes]), tuple)
        shapes = example_shapes(network.inputs, shapes)
    return cached_recipe(equation, *chain(*zip([t.dtype for t in tensors], shapes, strict=True)))


def _check_dtypes(dtypes: Sequence[torch.dtype]) -> None:
    for index, dtype in enumerate(dtypes):
        if dtype not in DTYPES:
            raise TypeError(f"operand {index} has the dtype {dtype}, which einloom lacks")


def _result_dtype(network: Network, dtypes: Sequence[torch.dtype]) -> torch.dtype:
    """PyTorch sums a label that only one operand has with Tensor.sum, which widens integers."""
    dtype = reduce(lambda *pair: _PROMOTED.get(pair) or torch.promote_types(*pair), dtypes)
    if dtype.is_floating_point or dtype.is_complex:
        return dtype
    holders = Counter(label for labels in network.inputs for label in set(labels))
    widens = any(
        count == 1 and (len(dtypes) == 1 or network.sizes[label] != 1)
        for label, count in holders.items()
        if label not in network.output
    )
    return torch.int64 if widens else dtype
