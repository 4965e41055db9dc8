"""einloom.torch against torch.einsum, in one process, as a training loop would run them."""

import statistics
import time
import timeit
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from race.cases.case import Case
from race.cases.operands import make_operands

from einloom.torch import einsum

ROUNDS = 5
SECONDS_A_CASE = 2
TINY: list[tuple[str, list[tuple[int, ...]]]] = [
    ("ij,jk->ik", [(3, 3)] * 2),
    ("bi,ij,bj->b", [(3, 3)] * 3),
    ("ij,ij->ij", [(3, 3)] * 2),
    ("i,i->", [(3,)] * 2),
    ("ij->i", [(4, 4)]),
    ("ij->ji", [(4, 4)]),
]


def _step(function: Any, case: Case, leaves: Sequence[Any], upstream: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(case.equation, *leaves)
    gradients = torch.autograd.grad(result, leaves, upstream)
    return time.perf_counter() - start, (result.detach(), *gradients)


def _race(case: Case) -> tuple[float, float, bool]:
    """The least seconds of einloom and of PyTorch, and whether they agree."""
    leaves = [torch.from_numpy(array).requires_grad_() for array in make_operands(case)]
    upstream = torch.randn(case.shape_of(case.output), dtype=leaves[0].dtype)
    steps = [
        partial(_step, function, case, leaves, upstream) for function in (einsum, torch.einsum)
    ]
    pairs = zip(steps[0]()[1], steps[1]()[1], strict=True)
    agree = all(bool((x - y).abs().max() <= 1e-2 * y.abs().max()) for x, y in pairs)
    turns: list[list[float]] = []
    while len(turns) < 2 or (len(turns) < ROUNDS and sum(map(sum, turns)) < SECONDS_A_CASE):
        turns.append([min(step()[0] for _ in range(2)) for step in steps])
    ours, theirs = map(min, zip(*turns, strict=True))
    return ours, theirs, agree


def compare(cases: Sequence[Case]) -> bool:
    """False if any results differ."""
    print(f"{'forward and backward':32}{'einloom ms':>12}{'PyTorch ms':>12}{'ratio':>8}")
    ratios = []
    all_right = True
    for case in cases:
        ours, theirs, agree = _race(case)
        ratios.append(theirs / ours)
        all_right &= agree
        figures = f"{1e3 * ours:12.2f}{1e3 * theirs:12.2f}{ratios[-1]:8.2f}"
        print(f"{case.name:32}{figures}{'' if agree else '  RESULTS DIFFER'}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
    return all_right


def _tiny_seconds(equation: str, operands: Sequence[Any]) -> tuple[float, float]:
    """The least of einloom and of PyTorch, in turns."""
    calls = [partial(function, equation, *operands) for function in (einsum, torch.einsum)]
    turns = [[timeit.timeit(call, number=100) / 100 for call in calls] for _ in range(50)]
    ours, theirs = map(min, zip(*turns, strict=True))
    return ours, theirs


def tiny_calls() -> None:
    print(f"\n{'tiny call':32}{'einloom us':>12}{'PyTorch us':>12}{'ratio':>8}")
    for requires_grad in (False, True):
        for equation, shapes in TINY:
            operands = [torch.ones(shape, requires_grad=requires_grad) for shape in shapes]
            ours, theirs = _tiny_seconds(equation, operands)
            name = f"{equation}, for backward" if requires_grad else equation
            print(f"{name:32}{1e6 * ours:12.2f}{1e6 * theirs:12.2f}{theirs / ours:8.2f}")
