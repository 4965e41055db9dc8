"""Axes whose chunks have unknown lengths, as after indexing with a lazy mask.

Such an axis can be neither cut nor joined, so all the axes of its label meet chunk by chunk.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da

from einloom._engine import _bind
from einloom._network import Labels, Network, network_of

# For choosing an order. A mask is mostly applied to the long axis.
_GUESSED_CHUNK_LENGTH = 1000


def bind_arrays(
    arguments: tuple[Any, ...], as_dask: Callable[[Any], da.Array]
) -> tuple[list[da.Array], Network]:
    """The operands and their network. If one axis of a label is unknown, all become so."""

    def least_shape(operand: Any) -> list[int]:
        # numpy.shape would compute the Dask arrays in a list.
        shape = (operand if hasattr(operand, "shape") else as_dask(operand)).shape
        return [1 if math.isnan(size) else size for size in shape]

    given, bound, output, bound_sizes = _bind(arguments, least_shape)
    arrays = [as_dask(operand) for operand in given]
    sizes = list(bound_sizes)
    counts = unknown_labels(arrays, bound)
    for label, count in counts.items():
        if sizes[label] == 1:
            sizes[label] = count * _GUESSED_CHUNK_LENGTH
    shapes = [
        [
            sizes[x] if math.isnan(size) else size
            for x, size in zip(labels, array.shape, strict=True)
        ]
        for array, labels in zip(arrays, bound, strict=True)
    ]
    network = network_of(shapes, bound, output, sizes)
    return [
        _forgetting(array, index, labels, counts)
        for index, (array, labels) in enumerate(zip(arrays, network.inputs, strict=True))
    ], network


def unknown_labels(arrays: Sequence[da.Array], inputs: Sequence[Labels]) -> dict[int, int]:
    """With the number of chunks along each."""
    return {
        label: count
        for array, labels in zip(arrays, inputs, strict=True)
        for label, size, count in zip(labels, array.shape, array.numblocks, strict=True)
        if math.isnan(size)
    }


def check_lengths(chunks: Sequence[Any], inputs: Sequence[Labels], unknown: Labels) -> None:
    """Otherwise a chunk that happens to have one element would broadcast."""
    lengths: dict[int, int] = {}
    for chunk, labels in zip(chunks, inputs, strict=True):
        for axis, label in enumerate(labels):
            length = chunk.shape[axis]
            if label in unknown and lengths.setdefault(label, length) != length:
                raise ValueError(
                    f"chunks of the lengths {lengths[label]} and {length} meet along an axis of "
                    "unknown size: call compute_chunk_sizes() on the operands"
                )


def _forgetting(array: da.Array, index: int, labels: Labels, counts: dict[int, int]) -> da.Array:
    if counts.keys().isdisjoint(labels):
        return array
    chunks = list(array.chunks)
    for axis, label in enumerate(labels):
        if label not in counts:
            continue
        if len(chunks[axis]) != counts[label]:
            raise ValueError(
                f"axis {axis} of operand {index} has {len(chunks[axis])} chunks, but meets an axis "
                f"of unknown size that has {counts[label]}: call compute_chunk_sizes() on the "
                "operands of unknown size"
            )
        chunks[axis] = (math.nan,) * counts[label]
    return da.Array(array.dask, array.name, tuple(chunks), meta=array._meta)
