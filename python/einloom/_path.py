"""Contraction paths in NumPy's form."""

import operator
from typing import Any

import numpy as np

from einloom._engine import plan
from einloom._named import named
from einloom._types import Optimize


def given_steps(optimize: Any) -> list[tuple[int, ...]] | None:
    """The steps of a valid `optimize`, or None if it asks for a search."""
    if optimize is None or isinstance(optimize, bool | str):
        return None
    steps = list(optimize)
    if steps and isinstance(steps[0], str) and steps.pop(0) != "einsum_path":
        return None
    return [tuple(map(operator.index, step)) for step in steps]


def einsum_path(*operands: Any, optimize: Optimize = "auto") -> tuple[list[Any], str]:
    """Choose a contraction order from the operands' shapes, as numpy.einsum_path does.

    Returns the path, which `einsum` here and in NumPy takes as `optimize`, and a report for people.
    """
    arguments = list(operands)
    has_equation = bool(operands) and isinstance(operands[0], str | bytes | named)
    places = slice(1, None) if has_equation else slice(0, -1, 2)
    arguments[places] = [np.shape(operand) for operand in operands[places]]
    planned = plan(*arguments, optimize=optimize)
    return ["einsum_path", *(given_steps(optimize) or planned.path)], str(planned)
