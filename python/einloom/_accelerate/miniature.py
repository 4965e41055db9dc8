"""Tiny stand-ins for operands, on which a host itself shows what it would return and keep."""

from collections.abc import Sequence


def miniature_of(shape: Sequence[int], strides: Sequence[int]) -> tuple[list[int], list[int], int]:
    """A shape with extents of at most 2, strides without signs, and the elements that they span.

    The strides keep their order, and two axes can be merged just where the given ones can.
    """
    small = [0] * len(shape)
    inner: tuple[int, int] | None = None  # Where the last long axis ends: given, and here.
    for axis in sorted(range(len(shape)), key=lambda axis: (abs(strides[axis]), shape[axis])):
        stride = abs(strides[axis])
        end, small_end = inner or (1, 1)
        small[axis] = stride and small_end + (stride != end)
        if stride and shape[axis] > 1:
            inner = stride * shape[axis], 2 * small[axis]
    return [min(size, 2) for size in shape], small, inner[1] if inner else 1
