"""Contraction paths in NumPy's form."""

import operator
from typing import Any, Literal, overload

import numpy as np
from numpy import einsum_path as numpy_einsum_path

from einloom._engine import BlockTensor, _library_of, plan
from einloom._numpy.calls import in_letters, operands_of, shape_of, with_operands
from einloom._types import Optimize


class OwnPath(list[tuple[int, ...]]):
    """A path that einloom found itself. As `optimize`, it does not make the range the caller's."""

    is_hint = True


def given_steps(optimize: Any) -> list[tuple[int, ...]] | None:
    """The steps of a valid `optimize`, or None if it asks for a search."""
    if optimize is None or isinstance(optimize, bool | str):
        return None
    steps = list(optimize)
    if steps and isinstance(steps[0], str) and steps.pop(0) != "einsum_path":
        return None
    return [tuple(map(operator.index, step)) for step in steps]


def numpy_path(steps: list[tuple[int, ...]]) -> list[Any]:
    """Without a step, NumPy would return a lone operand as it is."""
    return ["einsum_path", *(steps or [(0,)])]


@overload
def einsum_path(
    *operands: Any, optimize: Optimize = "auto", einsum_call: Literal[False] = False
) -> tuple[list[Any], str]: ...
@overload
def einsum_path(
    *operands: Any, optimize: Optimize = "auto", einsum_call: Literal[True]
) -> tuple[list[Any], list[tuple[Any, ...]]]: ...
def einsum_path(
    *operands: Any, optimize: Optimize = "auto", einsum_call: bool = False
) -> tuple[list[Any], Any]:
    """Choose a contraction order from the operands' shapes, as numpy.einsum_path does.

    Returns the path, which `einsum` here and in NumPy takes as `optimize`, and a report for people.
    With `einsum_call`, returns the operands and a tuple for each step, in NumPy's form.
    """
    if any(isinstance(operand, BlockTensor) for operand in operands):
        raise TypeError("the order of block tensors follows their blocks: ask plan(...).path")
    arrays = operands_of(operands)
    shapes = [shape_of(array) for array in arrays]
    planned = plan(*with_operands(operands, shapes), optimize=optimize)
    path = numpy_path(given_steps(optimize) or planned.path)
    if not einsum_call:
        return path, str(planned)

    # The tuples' fields depend on NumPy's version, so it writes them itself.
    placeholders = [np.broadcast_to(False, shape) for shape in shapes]
    describe: Any = numpy_einsum_path
    _, steps = describe(in_letters(operands), *placeholders, optimize=path, einsum_call=True)
    return [array if _library_of(array) else np.asanyarray(array) for array in arrays], steps
