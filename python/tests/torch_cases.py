"""What several of the PyTorch test files use."""

from functools import partial

import pytest
import torch

from einloom._torch.dispatch import HAS_RULES
from einloom.torch import einsum

# One for each thing that an equation can do.
_CASES = [
    ("ij,jk->ik", [(2, 3), (3, 4)]),
    ("ij->ji", [(2, 3)]),
    ("ii", [(3, 3)]),
    ("iji,jk->k", [(2, 3, 2), (3, 4)]),
    ("...ij,...j", [(2, 1, 2, 3), (4, 3)]),
    ("ab,c,->a", [(2, 3), (4,), ()]),
    ("bi,ij,bj->b", [(4, 2), (2, 3), (4, 3)]),
]
needs_rules = pytest.mark.skipif(
    not HAS_RULES, reason="before 2.5, PyTorch computes gradients itself"
)
each_kind = pytest.mark.parametrize(("equation", "shapes"), _CASES, ids=[c[0] for c in _CASES])


def samples(shapes, dtype=torch.float64, seed=0, **keywords):
    torch.manual_seed(seed)
    return [torch.randn(shape, dtype=dtype, **keywords) for shape in shapes]


def product(x, y):
    return einsum("ij,jk->ik", x, y)


def assert_as_pytorch(use, equation):
    """`use` takes a function of the operands, and must give the same with either einsum."""
    ours, theirs = (use(partial(function, equation)) for function in (einsum, torch.einsum))
    torch.testing.assert_close(ours, theirs)


def with_gradients(function, operands):
    leaves = [operand.detach().requires_grad_() for operand in operands]
    result = function(*leaves)
    return result, torch.autograd.grad(result.abs().square().sum(), leaves)
