"""A case's "views": `x`, followed by any of `.T`, `.mT` and `.conj()`."""

from typing import Any

PLAIN = "x"


def stored_axes(view: str, rank: int) -> list[int]:
    """For each axis of the view, the axis of the stored array that it is."""
    axes = list(range(rank))
    first, *steps = view.split(".")
    if first != PLAIN or not set(steps) <= {"T", "mT", "conj()"}:
        raise ValueError(f"the view {view!r} is not x followed by any of .T, .mT and .conj()")
    for step in steps:
        if step == "T":
            axes.reverse()
        elif step == "mT":
            if rank < 2:
                raise ValueError(f"the view {view!r} needs two axes")
            axes[-2:] = axes[-1], axes[-2]
    return axes


def apply(view: str, array: Any) -> Any:
    """For arrays of NumPy or JAX. NumPy has no conjugated views, so there that is a copy."""
    if view == PLAIN:
        return array
    array = array.transpose(stored_axes(view, array.ndim))
    return array.conj() if view.count("conj") % 2 else array
