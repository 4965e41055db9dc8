"""Tiny placeholders for operands, on which a host itself shows what it would return and keep."""

from collections.abc import Iterable, Mapping, Sequence


def small_sizes(shapes: Iterable[Sequence[int]]) -> dict[int, int]:
    """For each size, the least that keeps their order, since NumPy sorts axes by it."""
    sizes = sorted({1}.union(*shapes))
    return {size: place for place, size in enumerate(sizes, 1)}


def miniature_of(
    shape: Sequence[int], strides: Sequence[int], sizes: Mapping[int, int]
) -> tuple[list[int], list[int], int]:
    """A shape, strides without signs, and the elements that they span.

    The strides keep their order, and two axes can be merged just where the given ones can.
    """
    small = [0] * len(shape)
    end, small_end = 1, 1  # Of the last long axis.
    for axis in sorted(range(len(shape)), key=lambda axis: (abs(strides[axis]), shape[axis])):
        stride = abs(strides[axis])
        small[axis] = stride and small_end + (stride != end)
        if stride and shape[axis] > 1:
            end, small_end = stride * shape[axis], small[axis] * sizes[shape[axis]]
    return [sizes[size] for size in shape], small, small_end
