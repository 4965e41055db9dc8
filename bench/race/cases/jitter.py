"""Moves a case's extents, so that figures come from sizes that nothing was tuned on."""

import hashlib
from dataclasses import replace

from race.cases.case import Case
from race.cases.kernel import Kernel
from race.cases.program import Program
from race.cases.views import stored_axes
from race.files import InputError

MOST_PERCENT = 30


def jittered(case: Case | Program | Kernel, seed: int) -> Case | Program:
    if isinstance(case, Kernel):
        raise InputError(f"{case.workload} has its own sizes, so it takes no --jitter")
    return _jittered_program(case, seed) if isinstance(case, Program) else _jittered(case, seed)


def _moved(size: int, seed: int, number: int, name: str) -> int:
    reach = size * MOST_PERCENT // 100
    # A hash, since no random generator promises the same numbers in every version.
    digest = hashlib.sha256(f"{seed} {number} {name!a}".encode()).digest()
    return size - reach + int.from_bytes(digest) % (2 * reach + 1)


def _jittered_program(program: Program, seed: int) -> Program:
    """Equal extents move together, so that all the statements still fit."""
    tensors = {
        name: tuple(_moved(size, seed, size, program.name) for size in shape)
        for name, shape in program.tensors.items()
    }
    return replace(program, tensors=tensors)


def _jittered(case: Case, seed: int) -> Case:
    sizes: dict[int, int] = {}
    for number, group in enumerate(_tied_labels(case)):
        sizes |= dict.fromkeys(group, _moved(case.sizes[group[0]], seed, number, case.name))
    shapes = tuple(
        tuple(1 if extent == 1 else sizes[label] for label, extent in zip(term, shape, strict=True))
        for term, shape in zip(case.labels, case.shapes, strict=True)
    )
    return replace(case, shapes=shapes)


def _tied_labels(case: Case) -> list[list[int]]:
    """Groups the labels that lie on one axis of a stored array, as i and j do in a Gram matrix."""
    groups = {label: [label] for label in case.sizes}
    first_on_axis: dict[tuple[int, int], int] = {}
    for (array, view), term, shape in zip(
        case.operand_sources, case.labels, case.shapes, strict=True
    ):
        for axis, label, extent in zip(stored_axes(view, len(shape)), term, shape, strict=True):
            first = first_on_axis.setdefault((array, axis), label)
            if extent > 1 and label not in groups[first]:
                joined = groups[first] + groups[label]
                groups |= dict.fromkeys(joined, joined)
    return [group for label, group in groups.items() if label == group[0]]
