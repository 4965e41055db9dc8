"""NumPy's functions that name axes by number. opt_einsum and cotengra call them on a backend."""

import functools
import operator
import string
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy import tensordot as numpy_tensordot
from numpy import transpose as numpy_transpose
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, NDArray

from einloom._engine import einsum

_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

# Enough for two operands of rank 64.
_LABELS = string.ascii_letters + "".join(map(chr, range(0x100, 0x100 + 76)))


def tensordot(
    a: ArrayLike, b: ArrayLike, axes: SupportsIndex | Sequence[_Axes] = 2
) -> NDArray[Any]:
    """Sum products over pairs of axes, as numpy.tensordot does.

    `axes` is a count, for the last axes of `a` and the first of `b`, or the axes of each.
    """
    a, b = np.asarray(a), np.asarray(b)
    summed_a, summed_b = _summed_axes(axes)
    if a.dtype.hasobject or b.dtype.hasobject:
        return numpy_tensordot(a, b, (summed_a, summed_b))
    return np.asarray(einsum(_equation(a.shape, b.shape, summed_a, summed_b), a, b, order="C"))


def transpose(a: ArrayLike, axes: Sequence[SupportsIndex] | None = None) -> NDArray[Any]:
    """A view with the axes permuted, or reversed by default, as numpy.transpose gives."""
    return numpy_transpose(a, axes)


def _summed_axes(axes: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if not _is_list(axes):
        count = operator.index(axes)
        return tuple(range(-count, 0)), tuple(range(count))
    of_a, of_b = axes
    return _as_tuple(of_a), _as_tuple(of_b)


def _as_tuple(axes: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, axes)) if _is_list(axes) else (operator.index(axes),)


def _is_list(axes: Any) -> bool:
    return isinstance(axes, tuple | list) or (
        isinstance(axes, Iterable) and getattr(axes, "ndim", 1) > 0
    )


@functools.lru_cache(maxsize=1024)
def _equation(
    shape_a: tuple[int, ...],
    shape_b: tuple[int, ...],
    summed_a: tuple[int, ...],
    summed_b: tuple[int, ...],
) -> str:
    summed_a = normalize_axis_tuple(summed_a, len(shape_a), "axes")
    summed_b = normalize_axis_tuple(summed_b, len(shape_b), "axes")
    # Unlike einsum, tensordot does not broadcast a size of 1.
    sizes_a = tuple(shape_a[axis] for axis in summed_a)
    sizes_b = tuple(shape_b[axis] for axis in summed_b)
    if sizes_a != sizes_b:
        raise ValueError(f"shape-mismatch for sum: sizes {sizes_a} in a, but {sizes_b} in b")

    term_a = _LABELS[: len(shape_a)]
    term_b = list(_LABELS[len(shape_a) :][: len(shape_b)])
    for axis_a, axis_b in zip(summed_a, summed_b, strict=True):
        term_b[axis_b] = term_a[axis_a]
    labels = term_a + "".join(term_b)
    output = "".join(label for label in labels if labels.count(label) == 1)
    return f"{term_a},{''.join(term_b)}->{output}"
