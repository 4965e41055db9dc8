"""Contraction paths: finding the peers' own, following one, and counting its work."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from typing import TypeVar

import numpy as np

from race.cases.case import Case, ContractionPath
from race.cases.dtypes import size_of
from race.cases.labels import Labels, spell
from race.cases.program import Program

Tensor = TypeVar("Tensor")


@dataclass(frozen=True)
class Step:
    positions: tuple[int, ...]
    inputs: tuple[Labels, ...]
    output: Labels
    equation: str


def peers_path(case: Case) -> ContractionPath:
    """The stored path, or else the best that opt_einsum (failing that, NumPy) finds."""
    count = len(case.inputs)
    if case.stored_path:
        return case.stored_path
    if count <= 2:
        return (tuple(range(count)),)
    equation = spell(case.inputs, case.output)
    shapes = [case.shape_of(term) for term in case.inputs]
    try:
        opt_einsum = import_module("opt_einsum")
    except ImportError:
        blanks = [np.broadcast_to(0.0, shape) for shape in shapes]
        search = "optimal" if count <= 6 else "greedy"
        path = np.einsum_path(equation, *blanks, optimize=(search, 2**62))[0][1:]
    else:
        # Brute force takes seconds past 6 operands, and dynamic programming past about 16.
        search = "optimal" if count <= 6 else "dp" if count <= 16 else "auto-hq"
        path = opt_einsum.contract_path(equation, *shapes, shapes=True, optimize=search)[0]
    return tuple(tuple(map(int, step)) for step in path)


def walk(
    operands: Sequence[Labels], result: Labels, path: Sequence[Sequence[int]]
) -> Iterator[tuple[tuple[int, ...], tuple[Labels, ...], Labels]]:
    """Each step's positions, the labels of the tensors it takes, and those of the one it makes."""
    terms = list(operands)
    uses = Counter(chain(result, *terms))
    for number, step in enumerate(path, 1):
        positions = tuple(sorted(step))
        inputs = tuple(_take(terms, positions))
        uses.subtract(chain(*inputs))
        kept = tuple(label for label in dict.fromkeys(chain(*inputs)) if uses[label])
        output = result if number == len(path) else kept
        uses.update(output)
        terms.append(output)
        yield positions, inputs, output


def steps_of(case: Case, path: ContractionPath) -> list[Step]:
    return [
        Step(positions, inputs, output, spell(inputs, output))
        for positions, inputs, output in walk(case.inputs, case.output, path)
    ]


def follow(
    steps: Sequence[Step], operands: Sequence[Tensor], einsum: Callable[..., Tensor]
) -> list[Tensor]:
    """The tensors left after the steps, each of which is one call of `einsum`."""
    tensors = list(operands)
    for step in steps:
        tensors.append(einsum(step.equation, *_take(tensors, step.positions)))
    return tensors


def _take(items: list[Tensor], positions: Sequence[int]) -> list[Tensor]:
    return [items.pop(position) for position in reversed(positions)][::-1]


def count_flops(case: Case, steps: Sequence[Step]) -> float:
    """A label summed in one operand alone counts as summed first."""
    multiply, add = (6, 2) if case.result_dtype.startswith("complex") else (1, 1)
    flops = 0
    for step in steps:
        uses = Counter(chain(step.output, *map(set, step.inputs)))
        for term in step.inputs:
            if any(uses[label] == 1 for label in term):
                flops += add * math.prod(case.sizes[label] for label in set(term))
        shared = [label for label in uses if uses[label] > 1]
        each = multiply * (len(step.inputs) - 1) + add * (len(shared) > len(step.output))
        flops += each * math.prod(case.sizes[label] for label in shared)
    return float(flops)


def count_bytes(case: Case | Program) -> float:
    if isinstance(case, Program):
        return float(sum(map(math.prod, (*case.shapes, *case.output_shapes))) * size_of(case.dtype))
    if case.is_view:
        return 0.0
    # An array that is passed twice need be read only once.
    read: Counter[int] = Counter()
    for (array, _), term in zip(case.operand_sources, case.inputs, strict=True):
        read[array] = max(read[array], math.prod(case.sizes[label] for label in set(term)))
    written = math.prod(case.shape_of(case.output))
    return float(read.total() * size_of(case.dtype) + written * size_of(case.result_dtype))
