"""Checks results on a grid of sampled elements."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from race.cases.case import Case, ContractionPath
from race.cases.dtypes import BFLOAT16, epsilon_of, kind_of, numpy_dtype
from race.cases.kernel import Kernel
from race.cases.labels import Shape
from race.cases.operands import Array, make_inputs, make_operands, squeezed
from race.cases.program import Program
from race.cases.steps import Step, follow, peers_path, steps_of
from race.cases.term_by_term import term_by_term

MOST_SAMPLES = 1024
MOST_INDICES_PER_AXIS = 8

Grid = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Expectation:
    shape: Shape
    grid: Grid
    values: Array
    tolerance: Array


def expect_outputs(program: Program) -> list[Expectation]:
    """Runs the whole program in double precision."""
    kind = kind_of(program.dtype)
    wide = {"f": "float64", "c": "complex128"}.get(kind, program.dtype)
    run = term_by_term(
        program, lambda x: partial(np.einsum, x.equation, optimize=["einsum_path", *peers_path(x)])
    )
    outputs = run({name: x.astype(wide) for name, x in make_inputs(program).items()})
    return [_expect_output(x, program.dtype, MOST_INDICES_PER_AXIS) for x in outputs]


def expect_kernel(kernel: Kernel) -> list[Expectation]:
    """Runs the plain NumPy code in double precision."""
    inputs = {
        name: x.astype(np.result_type(x, np.float64)) if x.dtype.kind in "fc" else x
        for name, x in kernel.make_inputs().items()
    }
    outputs = _as_tuple(kernel.recipe.plain(np, **inputs))
    # Most outputs have one axis, which may then take all the samples.
    return [_expect_output(np.asarray(x), kernel.dtype, MOST_SAMPLES) for x in outputs]


def _expect_output(output: Array, dtype: str, most_per_axis: int) -> Expectation:
    grid = _choose_grid(output.shape, most_per_axis)
    values = np.asarray(output[np.ix_(*grid)])
    relative = math.sqrt(epsilon_of(dtype)) if kind_of(dtype) in "fc" else 0
    scale = np.abs(values) + np.abs(values).mean()
    return Expectation(output.shape, grid, values, relative * scale)


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return tuple(results) if isinstance(results, tuple | list) else (results,)


def find_output_fault(
    program: Program | Kernel, expectations: list[Expectation], results: Any
) -> str | None:
    outputs = zip(program.outputs, expectations, _as_tuple(results), strict=True)
    for name, expectation, result in outputs:
        array = _as_array(result)
        if array.shape != expectation.shape:
            return f"the shape of {name} is {array.shape}, not {expectation.shape}"
        if fault := _wrong_element(expectation, array):
            return f"in {name}, {fault}"
    return None


def expect(case: Case, path: ContractionPath) -> Expectation:
    """Contracts, in double precision, only the parts of the operands that the grid needs."""
    shape = case.shape_of(case.output)
    grid = _choose_grid(shape)
    indices = dict(zip(case.output, grid, strict=True))
    kind = kind_of(case.result_dtype)
    wide = {"f": "float64", "c": "complex128"}.get(kind, case.result_dtype)
    parts = []
    for part, term in zip(squeezed(case, make_operands(case)), case.inputs, strict=True):
        for axis, label in enumerate(term):
            if label in indices and len(indices[label]) < case.sizes[label]:
                part = part.take(indices[label], axis)
        parts.append(part.astype(wide, copy=False))

    def einsum(equation: str, *operands: Array) -> Array:
        return np.asarray(np.einsum(equation, *operands, optimize=kind in "fc"))

    steps = steps_of(case, path)
    factors = follow(steps[:-1], parts, einsum)
    values = einsum(steps[-1].equation, *factors)
    if kind not in "fc":
        return Expectation(shape, grid, values, np.zeros(values.shape))
    # The size an element would have without cancellation by chance.
    typical = np.sqrt(einsum(steps[-1].equation, *(np.abs(factor) ** 2 for factor in factors)))
    scale = np.abs(values) + typical + typical.mean()
    return Expectation(shape, grid, values, _relative_tolerance(case, steps) * scale)


def find_fault(case: Case, expectation: Expectation, result: Any) -> str | None:
    array, dtype = _as_array(result), numpy_dtype(case.result_dtype)
    inexact = kind_of(case.result_dtype) in "fc"
    if array.shape != case.shape_of(case.output):
        return f"the shape is {array.shape}, not {case.shape_of(case.output)}"
    # PyTorch and JAX widen sums of integers.
    if array.dtype != dtype and (inexact or case.asked_dtype):
        return f"the dtype is {array.dtype}"
    if case.row_major_result and not array.flags.c_contiguous:
        return "the result is not row-major"
    return _wrong_element(expectation, array)


def _wrong_element(expectation: Expectation, array: Array) -> str | None:
    found = np.asarray(array[np.ix_(*expectation.grid)]).astype(expectation.values.dtype)
    if found.dtype.kind in "fc":
        right = np.abs(found - expectation.values) <= expectation.tolerance
    else:
        right = found == expectation.values
    if np.all(right):
        return None
    at = np.unravel_index(np.argmin(right), found.shape)
    element = [axis[index] for axis, index in zip(expectation.grid, at, strict=True)]
    return f"element {element} is {found[at]}, not {expectation.values[at]}"


def _as_array(result: Any) -> Array:
    """Undoes what keeps PyTorch from handing a tensor to NumPy."""
    if not hasattr(result, "resolve_conj"):
        return np.asarray(result)
    if str(result.dtype) == f"torch.{BFLOAT16}":
        return np.asarray(result.float()).astype(numpy_dtype(BFLOAT16))
    return np.asarray(result.resolve_conj())


def _choose_grid(shape: Shape, most_per_axis: int = MOST_INDICES_PER_AXIS) -> Grid:
    """On each axis the last index, the first, then random ones, as far as the samples last."""
    random = np.random.default_rng(0)
    counts = [1] * len(shape)
    for _ in range(most_per_axis - 1):
        for axis in random.permutation(len(shape)):
            grown = math.prod(counts) // counts[axis] * (counts[axis] + 1)
            if counts[axis] < shape[axis] and grown <= MOST_SAMPLES:
                counts[axis] += 1
    grid = []
    for extent, count in zip(shape, counts, strict=True):
        others = random.choice(extent, count, replace=False).tolist()
        grid.append(tuple(sorted(list(dict.fromkeys([extent - 1, 0, *others]))[:count])))
    return tuple(grid)


def _relative_tolerance(case: Case, steps: list[Step]) -> float:
    epsilon = epsilon_of(case.result_dtype)
    sum_epsilon = min(epsilon, epsilon_of("float32"))
    tolerance = 0.0
    for step in steps:
        summed = {label for term in step.inputs for label in term} - set(step.output)
        terms = math.prod(case.sizes[label] for label in summed)
        tolerance += 8 * sum_epsilon * math.sqrt(terms) + 2 * epsilon
    # Another path cancels in other places, which the last step's sizes do not show.
    return max(tolerance, math.sqrt(epsilon)) if len(case.inputs) > 2 else tolerance
