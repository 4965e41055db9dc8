"""Keeps an order that einloom chose from costing the answer, where tasks take one pair each.

No task sees the later factors, so a chunk of an intermediate that leaves the range is computed
again in a wider dtype, and the tasks that read it follow.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from einloom._engine import _take_float_flags


def in_range(
    compute: Callable[[np.dtype[Any]], Any], chunks: Sequence[Any], dtype: np.dtype[Any]
) -> Any:
    """The result of `compute` in `dtype`, or in the first wider one that holds it."""
    _take_float_flags()
    result = compute(dtype)
    if not _take_float_flags() or not all(isinstance(x, np.ndarray | np.generic) for x in chunks):
        return result
    with np.errstate(all="ignore"):
        if not _has_overflowed(result, chunks) and not _has_underflowed(result, chunks):
            return result
    return in_range(compute, chunks, wider_than(dtype))


def wider_than(dtype: np.dtype[Any]) -> np.dtype[Any]:
    widths = (np.promote_types(dtype, real) for real in (np.float64, np.longdouble))
    wider = next((x for x in widths if np.finfo(x).maxexp > np.finfo(dtype).maxexp), None)
    if wider is None:
        raise OverflowError(f"a product of some operands is out of the range of {dtype}")
    return wider


def widest(dtype: np.dtype[Any], chunks: Sequence[Any]) -> np.dtype[Any]:
    own = [x.dtype for x in chunks if isinstance(x, np.ndarray | np.generic)]
    return np.result_type(dtype, *(x for x in own if x.kind in "fc" and dtype.kind in "fc"))


def _has_overflowed(result: Any, chunks: Sequence[Any]) -> bool:
    """An inf or a NaN in the chunks may account for one in the result, but not for all."""
    if np.isfinite(result).all():
        return False
    largest = [_magnitudes(x).max(where=np.isfinite(x), initial=1) for x in chunks]
    exponent = sum(np.frexp(x)[1] + 1 for x in largest) + sum(x.size.bit_length() for x in chunks)
    return bool(exponent >= np.finfo(result.dtype).maxexp)


def _has_underflowed(result: Any, chunks: Sequence[Any]) -> bool:
    """What is lost beside larger terms is within their rounding."""
    limits = np.finfo(result.dtype)
    if not (np.abs(result) < limits.tiny / limits.eps).any():
        return False
    least = [x.min(where=x > 0, initial=1) for x in map(_magnitudes, chunks)]
    return bool(sum(np.frexp(x)[1] - 1 for x in least) < limits.minexp)


def _magnitudes(chunk: Any) -> Any:
    values = np.asarray(chunk, np.result_type(chunk.dtype, np.float32))
    return np.asarray(np.maximum(abs(values.real), abs(values.imag)))
