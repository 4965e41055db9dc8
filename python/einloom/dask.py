"""einsum for Dask arrays, with einloom's order and einloom on each chunk."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike, NDArray

from einloom import _engine
from einloom._network import Labels, Network, bind, interleaved
from einloom._types import Optimize

__all__ = ["einsum"]

# The scheduler spends about a millisecond on a task.
_LEAST_TASK_CYCLES = 1e7
_MOST_TASKS = 4096


def einsum(
    *operands: Any,
    dtype: DTypeLike | None = None,
    optimize: Optimize = "auto",
    split_every: int | None = None,
    memory_limit: float | None = None,
    threads: int | None = 1,
) -> da.Array:
    """Build the lazy einsum of Dask or NumPy arrays, as dask.array.einsum does.

    dtype, optimize
        As in `einloom.einsum`.
    split_every
        How many partial results one task adds up; 4 by default.
    memory_limit
        The most bytes for one task's temporaries. With it, a task contracts a slice of the whole
        network; without, a chunk of one pair of operands.
    threads
        The most threads for one task. Dask already runs a task on each core.
    """
    given, network = bind(operands, _shape_of)
    arrays = [da.asarray(operand) for operand in given]
    # The engine promotes, and refuses bad keywords now rather than on a worker.
    samples = [np.zeros(1, array.dtype) for array in arrays]
    sample_call = interleaved(samples, [(0,)] * len(arrays), (0,))
    result_dtype = _engine.einsum(*sample_call, dtype=dtype, threads=threads).dtype
    # 16-bit floats are rounded once, at the end.
    is_half = result_dtype.name in ("float16", "bfloat16")
    dtype = np.dtype(np.float32) if is_half else result_dtype
    if split_every is not None and split_every < 2:
        raise ValueError(f"split_every is {split_every}, but must be at least 2")
    contract = partial(_contract, dtype=dtype, split_every=split_every or 4, threads=threads)

    path = _engine.plan(
        *network.plan_arguments(), dtype=dtype, optimize=optimize, memory_limit=memory_limit
    ).path
    if memory_limit is None:
        for step in network.steps(path):
            arrays.append(contract(step.take(arrays), step.inputs, step.output))
        return arrays[0].astype(result_dtype)

    chunks = _task_chunks(network, dtype, path, memory_limit)
    arrays = [
        array.rechunk(tuple(chunks.get(label, -1) for label in labels))
        for array, labels in zip(arrays, network.inputs, strict=True)
    ]
    result = contract(
        arrays, network.inputs, network.output, optimize=path, memory_limit=memory_limit
    )
    return result.astype(result_dtype)


def _shape_of(operand: Any) -> tuple[int, ...]:
    shape = operand.shape if hasattr(operand, "shape") else np.shape(operand)
    if any(map(math.isnan, shape)):
        raise ValueError(f"an operand has the shape {shape}: call compute_chunk_sizes() on it")
    return tuple(shape)


def _task_chunks(
    network: Network, dtype: DTypeLike, path: Optimize, memory_limit: float
) -> dict[int, int]:
    """How much of each sliced label a task takes. The engine slices that further as it must."""
    slices, cycles, other_cycles = _engine._main_slices(
        network.plan_arguments(), dtype, path, memory_limit
    )
    # Every task repeats the work that lies outside the slices.
    tasks = int(min(_MOST_TASKS, cycles / max(_LEAST_TASK_CYCLES, 4 * other_cycles)))
    chunks = {}
    for label, chunk in slices:
        pieces = math.ceil(network.sizes[label] / chunk)
        parts = max(1, min(pieces, tasks))
        chunks[label] = chunk * math.ceil(pieces / parts)
        tasks //= parts
    return chunks


def _contract(
    arrays: Sequence[da.Array],
    inputs: Sequence[Labels],
    output: Labels,
    *,
    dtype: np.dtype[Any],
    split_every: int,
    **keywords: Any,
) -> da.Array:
    """A task for each combination of chunks, and a tree of sums over their results."""
    chunks, arrays = da.unify_chunks(*interleaved(arrays, inputs, output)[:-1], warn=False)
    split = tuple(x for x in sorted(chunks) if len(chunks[x]) > 1 and x not in output)
    partials = da.blockwise(
        partial(_contract_chunks, inputs, output, len(split), dtype=dtype, **keywords),
        split + output,
        *interleaved(arrays, inputs, output)[:-1],
        adjust_chunks=dict.fromkeys(split, 1),
        align_arrays=False,
        token="einloom",
        meta=np.empty((0,) * len(split + output), dtype),
    )
    if not split:
        return partials
    # The chunks are added as they lie: Array.sum would first copy each and then join them.
    return da.reduction(
        partials,
        _as_it_is,
        partial(_add_chunks, len(split)),
        axis=tuple(range(len(split))),
        dtype=dtype,
        split_every=split_every,
        concatenate=False,
        name="einloom-sum",
        meta=np.empty((0,) * len(output), dtype),
    )


def _leaves(nested: Any) -> list[Any]:
    """Dask wraps chunks in a list for each axis that a task's result lacks."""
    if not isinstance(nested, list):
        return [nested]
    return [leaf for item in nested for leaf in _leaves(item)]


def _contract_chunks(
    inputs: Sequence[Labels], output: Labels, split_axes: int, *chunks: Any, **keywords: Any
) -> NDArray[Any]:
    result = _engine.einsum(*interleaved(_leaves(list(chunks)), inputs, output), **keywords)
    return np.asarray(result)[(None,) * split_axes + (...,)]


def _as_it_is(chunk: Any, **_: Any) -> Any:
    return chunk


def _add_chunks(split_axes: int, chunks: Any, keepdims: bool, **_: Any) -> Any:
    first, *rest = _leaves(chunks)
    total = first + rest.pop(0) if rest else first
    for chunk in rest:
        total += chunk
    return total if keepdims else total[(0,) * split_axes]
