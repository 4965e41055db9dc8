"""NumPy's functions that name axes by number. opt_einsum and cotengra call them on a backend."""

import functools
import operator
import string
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy import tensordot as numpy_tensordot
from numpy import transpose as numpy_transpose
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from einloom._engine import _library_of, _take_float_flags, einsum
from einloom._numpy.calls import shape_of
from einloom._numpy.float_errors import report_float_errors

_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

# Enough for two operands of rank 64.
_LABELS = string.ascii_letters + "".join(map(chr, range(0x100, 0x100 + 76)))

# With bfloat16, the engine's dtypes. Those of other packages may reuse NumPy's codes and kinds.
_ENGINES_TYPES = frozenset(np.dtype(code).type for code in "?bhilqBHILQefdFD")


def tensordot(a: ArrayLike, b: ArrayLike, axes: SupportsIndex | Sequence[_Axes] = 2) -> Any:
    """Sum products over pairs of axes, as numpy.tensordot does.

    `axes` is a count, for the last axes of `a` and the first of `b`, or the axes of each.
    """
    summed_a, summed_b = summed_axes(axes)
    if library := _library_of(a, b):
        return _tensordot_elsewhere(library, a, b, summed_a, summed_b)
    a, b = np.asarray(a), np.asarray(b)
    if not (_is_engines(a.dtype) and _is_engines(b.dtype)):
        return numpy_tensordot(a, b, (summed_a, summed_b))
    result = np.asarray(einsum(_equation(a.shape, b.shape, summed_a, summed_b), a, b, order="C"))
    # Some kernels round to 16 bits without raising a flag.
    if _take_float_flags() or result.itemsize == 2:
        report_float_errors(a, b, summed_a, summed_b, result)
    return result


def tensordot_equation(shape_a: tuple[int, ...], shape_b: tuple[int, ...], axes: Any) -> str:
    return _equation(shape_a, shape_b, *summed_axes(axes))


def transpose(a: Any, axes: Sequence[SupportsIndex] | None = None) -> Any:
    """A view with the axes permuted, or reversed by default, as numpy.transpose gives."""
    if _library_of(a) == "torch":
        return a.permute(tuple(reversed(range(a.ndim))) if axes is None else _as_tuple(axes))
    return numpy_transpose(a, axes)


def _is_engines(dtype: np.dtype[Any]) -> bool:
    return dtype.type in _ENGINES_TYPES or dtype.type.__name__ == "bfloat16"


def _tensordot_elsewhere(
    library: str, a: Any, b: Any, summed_a: tuple[int, ...], summed_b: tuple[int, ...]
) -> Any:
    if library != "numpy":
        return einsum(_equation(shape_of(a), shape_of(b), summed_a, summed_b), a, b, order="C")
    a, b = (array if _library_of(array) else np.asarray(array) for array in (a, b))
    axes = _from_the_left(summed_a, a), _from_the_left(summed_b, b)
    if hasattr(a, "shape") and hasattr(b, "shape"):
        # Dask would broadcast a size of 1, and find other mismatches only when it computes.
        _check_sizes(a.shape, b.shape, *axes)
    # Pint takes the axes only by keyword.
    keywords = {"axes": axes}
    if _is_lazy(b) and not _is_lazy(a):
        # NumPy would ask `a` first, and sparse raises where it should give way to Dask.
        result = b.__array_function__(numpy_tensordot, (type(a), type(b)), (a, b), keywords)
        if result is not NotImplemented:
            return result
    return numpy_tensordot(a, b, axes=axes)


def _is_lazy(array: Any) -> bool:
    return hasattr(array, "__dask_graph__") and array.__dask_graph__() is not None


def _check_sizes(
    shape_a: Sequence[Any], shape_b: Sequence[Any], summed_a: Sequence[int], summed_b: Sequence[int]
) -> None:
    """Unlike einsum, tensordot does not broadcast a size of 1. A size may be unknown."""
    sizes_a = tuple(shape_a[axis] for axis in summed_a)
    sizes_b = tuple(shape_b[axis] for axis in summed_b)
    if len(sizes_a) != len(sizes_b) or any(
        x != y and isinstance(x, Integral) and isinstance(y, Integral)
        for x, y in zip(sizes_a, sizes_b, strict=True)
    ):
        raise ValueError(f"shape-mismatch for sum: sizes {sizes_a} in a, but {sizes_b} in b")


def _from_the_left(axes: tuple[int, ...], array: Any) -> tuple[int, ...]:
    """Not every library counts negative axes rightly."""
    return normalize_axis_tuple(axes, len(array.shape), "axes") if hasattr(array, "shape") else axes


def summed_axes(axes: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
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
    _check_sizes(shape_a, shape_b, summed_a, summed_b)

    term_a = _LABELS[: len(shape_a)]
    term_b = list(_LABELS[len(shape_a) :][: len(shape_b)])
    for axis_a, axis_b in zip(summed_a, summed_b, strict=True):
        term_b[axis_b] = term_a[axis_a]
    labels = term_a + "".join(term_b)
    output = "".join(label for label in labels if labels.count(label) == 1)
    return f"{term_a},{''.join(term_b)}->{output}"
