"""`numpy.errstate` for `tensordot`.

The processor's flags are only a hint, since planning and the unused lanes of a vector raise them
too. An error is reported if the operands and the result bear it out.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from einloom._engine import _report_float_errors, _take_float_flags, einsum

_Array: TypeAlias = NDArray[Any]


def report_float_errors(
    a: _Array, b: _Array, summed_a: tuple[int, ...], summed_b: tuple[int, ...], result: _Array
) -> None:
    if result.dtype.kind in "biu" or a.size == 0 or b.size == 0:
        return
    is_watched = {kind: action != "ignore" for kind, action in np.geterr().items()}

    def arose(test: np.ufunc, holds: bool) -> bool:
        """Whether `test` gives `holds` for an entry, but for nothing that was summed into it."""
        found = test(result) == holds
        if not found.any():
            return False
        clean_a, clean_b = (test(a) != holds).all(summed_a), (test(b) != holds).all(summed_b)
        return bool((found & np.logical_and.outer(clean_a, clean_b)).any())

    with np.errstate(all="ignore"):
        over = is_watched["over"] and arose(np.isfinite, False)
        invalid = is_watched["invalid"] and arose(np.isnan, True)
        under = is_watched["under"] and _underflows(
            _as_matrix(a, summed_a), _as_matrix(b, summed_b), result
        )
    # These checks must not leave a hint for the next call.
    _take_float_flags()
    _report_float_errors(over=over, under=under, invalid=invalid)


def _as_matrix(array: _Array, summed: tuple[int, ...]) -> _Array:
    """With a row for each term of the sum."""
    moved = np.moveaxis(array, summed, range(len(summed)))
    return moved.reshape(np.prod(moved.shape[: len(summed)], dtype=int), -1)


def _underflows(a: _Array, b: _Array, result: _Array) -> bool:
    if result.dtype == np.float16:
        # Only the final rounding can underflow, since sums are in float32.
        wide = einsum("ki,kj->ij", a, b, dtype=np.float32).reshape(result.shape)
        return bool(((abs(wide) < np.finfo(np.float16).tiny) & (wide != result)).any())
    limits = np.finfo(np.float32 if result.itemsize == 2 else result.dtype)
    return bool((_least_of_rows(a) * _least_of_rows(b) < limits.tiny).any())


def _least_of_rows(matrix: _Array) -> _Array:
    """The least magnitude other than 0, among real and imaginary parts."""
    parts = abs(np.hstack([matrix.real, matrix.imag]).astype(np.float64))
    return np.asarray(parts.min(axis=1, where=parts > 0, initial=np.inf))
