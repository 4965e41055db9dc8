"""The stored entries of a sparse array, read without changing it."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from einloom._network import Labels

_Array: TypeAlias = NDArray[Any]


class Entries(NamedTuple):
    values: _Array
    places: Callable[[int], _Array]  # Along an axis. A compressed one costs a pass, if it is asked.
    sorted_axis: int = 0  # Likely, and no promise.


class _Expanded(NamedTuple):
    owner: weakref.ref[_Array]
    starts: _Array
    places: _Array


# By the identity of an `indptr`, for as long as that lives: expanding one takes longer than a
# product with a vector.
_expanded: dict[int, _Expanded] = {}


def entries_of(operand: Any, labels: Labels) -> Entries:
    """Where a label is repeated, only those on that diagonal."""
    entries = _all_entries(operand)
    if len(set(labels)) == len(labels):
        return entries
    is_kept = np.ones(len(entries.values), bool)
    for axis, label in enumerate(labels):
        if (first := labels.index(label)) != axis:
            is_kept &= entries.places(axis) == entries.places(first)
    return entries._replace(
        values=entries.values[is_kept], places=lambda axis: entries.places(axis)[is_kept]
    )


def forget_places() -> None:
    _expanded.clear()


def _all_entries(operand: Any) -> Entries:
    if operand.format in ("csr", "csc"):
        return _of_compressed(operand)
    if operand.format == "dia":
        return _of_diagonals(operand)
    listed = operand.tocoo(copy=False)
    return Entries(listed.data, listed.coords.__getitem__)


def _of_compressed(operand: Any) -> Entries:
    count = operand.indptr[-1]
    listed_axis = operand.ndim - 1 if operand.format == "csr" else 0
    return Entries(
        operand.data[:count],
        lambda axis: operand.indices[:count] if axis == listed_axis else _expand(operand.indptr),
        sorted_axis=1 if operand.format == "csc" else 0,
    )


def _expand(starts: _Array) -> _Array:
    key = id(starts)
    known = _expanded.get(key)
    # The array may have been changed in place.
    if known is not None and np.array_equal(known.starts, starts):
        return known.places
    copy = starts.copy()
    lines = np.arange(len(copy) - 1, dtype=np.int32 if len(copy) < 2**31 else np.int64)
    places = lines.repeat(copy[1:] - copy[:-1])
    # Bound now, since the callback may run while the interpreter ends.
    forget = _expanded.pop
    _expanded[key] = _Expanded(weakref.ref(starts, lambda _: forget(key, None)), copy, places)
    return places


def _of_diagonals(operand: Any) -> Entries:
    """SciPy's own conversions drop stored zeros along with the padding."""
    height, width = operand.shape
    values = operand.data[:, :width]
    columns = np.broadcast_to(np.arange(values.shape[1]), values.shape)
    rows = columns - operand.offsets[:, None]
    is_inside = (rows >= 0) & (rows < height)
    return Entries(values[is_inside], lambda axis: (rows, columns)[axis][is_inside])
