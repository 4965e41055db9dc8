"""einsum for Dask arrays, with einloom's order and einloom on each chunk."""

import math
import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.utils import parse_bytes
from numpy.typing import DTypeLike

import einloom
from einloom import _engine
from einloom._dask.chunks import Bound, common_chunks, cut, multiplications, narrowed, slice_widths
from einloom._dask.graph import contract, result_meta
from einloom._dask.unknown import bind_arrays, unknown_labels
from einloom._network import Labels, Network, interleaved
from einloom._numpy.path import OwnPath, given_steps
from einloom._types import Casting, Optimize, Order

__all__ = ["einsum"]

# How many times its work a network may take for being run whole on small chunks.
_MOST_REPETITION = 2


def einsum(
    *operands: Any,
    out: None = None,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Casting = "safe",
    optimize: Optimize = "auto",
    split_every: int | Mapping[int, int] | None = None,
    memory_limit: float | None = None,
    threads: int | None = 1,
) -> da.Array:
    """Build the lazy einsum of Dask or NumPy arrays, as dask.array.einsum does.

    The chunks of the result and of intermediates follow Dask's setting `array.chunk-size`.

    out
        Must be None.
    dtype, casting, optimize
        As in `einloom.einsum`.
    order
        The layout of each chunk of the result.
    split_every
        The most partial results that one task adds up; by default Dask's setting, or 4.
    memory_limit
        The most bytes for one task's temporaries. With it, a task contracts a slice of the whole
        network; without, a chunk of one pair of operands.
    threads
        The most threads for one task. Dask already runs a task on each core.
    """
    if out is not None:
        raise TypeError("a lazy result cannot be written to out: use dask.array.store")
    arrays, network = bind_arrays(operands, _as_dask)
    result_dtype = _result_dtype(
        arrays, network, dtype=dtype, order=order, casting=casting, threads=threads
    )
    # Those casts are allowed. With the lossy ones made here, no task needs `casting`.
    arrays = [x if np.can_cast(x.dtype, result_dtype) else x.astype(result_dtype) for x in arrays]
    # 16-bit floats are rounded once, at the end.
    is_half = result_dtype.name in ("float16", "bfloat16")
    dtype = np.dtype(np.float32) if is_half else result_dtype

    builder = _Builder(dtype, _fan_in(split_every), memory_limit, threads)
    # Other libraries need not know the keyword unless it is used.
    layout = {} if order in ("K", "k", None) else {"order": order}
    return builder.build(arrays, network, optimize, layout).astype(result_dtype)


def _as_dask(operand: Any) -> da.Array:
    # Dask cannot choose chunks for objects, whose size it does not know.
    holds_objects = getattr(getattr(operand, "dtype", None), "hasobject", False)
    return da.asarray(operand, chunks=-1 if holds_objects else "auto")


def _result_dtype(arrays: Sequence[da.Array], network: Network, **keywords: Any) -> np.dtype[Any]:
    """A tiny call promotes, and refuses bad keywords now rather than on a worker."""
    samples = [np.zeros((1, 2), array.dtype) for array in arrays]
    # A mere view keeps any dtype, even one that cannot be summed.
    sums = any(label not in network.output for labels in network.inputs for label in labels)
    call = interleaved(samples, [(0, 1)] * len(arrays), (0,) if sums else (0, 1))
    dtype: np.dtype[Any] = einloom.einsum(*call, **keywords).dtype
    return dtype


def _fan_in(split_every: int | Mapping[int, int] | None) -> int:
    if split_every is None:
        split_every = dask.config.get("split_every", None) or 4
    # Dask's form with a count for each axis. All summed axes share one tree here.
    counts = split_every.values() if isinstance(split_every, Mapping) else [split_every]
    try:
        least = min(map(operator.index, counts), default=2)
    except TypeError:
        raise TypeError(f"split_every is {split_every!r}, but must be an integer") from None
    if least < 2:
        raise ValueError(f"split_every is {split_every}, but must be at least 2")
    return least


def _chunk_elements(array: da.Array) -> int:
    return math.prod(int(length) for length in array.chunksize if not math.isnan(length))


def _axis_to_keep(arrays: Sequence[da.Array], inputs: Sequence[Labels]) -> Labels:
    """The labels of an intermediate that needs none: sparse cannot multiply by its 0-d arrays."""
    if all(isinstance(array._meta, np.ndarray) for array in arrays):
        return ()
    axes = [
        (count, label)
        for array, labels in zip(arrays, inputs, strict=True)
        for count, label in zip(array.numblocks, labels, strict=True)
    ]
    return (min(axes)[1],) if axes else ()


@dataclass(frozen=True)
class _Builder:
    """Divides a network into contractions, and chooses the chunks of each."""

    dtype: np.dtype[Any]
    split_every: int
    memory_limit: float | None
    threads: int | None

    def build(
        self, arrays: list[da.Array], network: Network, optimize: Optimize, layout: dict[str, Any]
    ) -> da.Array:
        inputs, output, sizes = network
        path = _engine.plan(
            *network.plan_arguments(),
            dtype=self._planned_dtype(),
            optimize=optimize,
            memory_limit=self.memory_limit,
        ).path

        is_own_order = given_steps(optimize) is None
        if is_own_order:
            path = OwnPath(path)
        may_widen = is_own_order and self.dtype.kind in "fc"

        unknown = unknown_labels(arrays, inputs)
        if 0 in sizes:
            # In steps, an empty sum's zero could meet an inf. Nothing summed needs to be read.
            whole = {*output, *unknown}
            arrays = [
                array[tuple(slice(None if label in whole else 0) for label in labels)]
                for array, labels in zip(arrays, inputs, strict=True)
            ]
            return self._contract(arrays, inputs, output, **layout)
        if self.dtype.hasobject and optimize in ("auto", False, None):
            # Objects need not commute, so their factors keep their order, as in NumPy.
            return self._contract(arrays, inputs, output, **layout)
        if self.memory_limit is not None and not unknown:
            sliced = self._in_slices(arrays, network, path, self.memory_limit, layout)
            if sliced is not None:
                return sliced

        terms = list(inputs)
        for step in network.steps(path):
            taken, labels = self._summed_alone(
                step.take(arrays), step.take(terms), step.output, may_widen
            )
            is_last = not arrays
            terms.append(output if is_last else step.output or _axis_to_keep(taken, labels))
            keywords = layout if is_last else {"may_widen": may_widen}
            arrays.append(self._contract(taken, labels, terms[-1], **keywords))
        return arrays[0]

    def _planned_dtype(self) -> str:
        """The order for a dtype that the engine lacks is that of float64."""
        is_known = self.dtype.kind in "biufc" and self.dtype.char not in "gG"
        return self.dtype.name if is_known else "float64"

    def _bound(self, arrays: Sequence[da.Array], output: Labels, meta: Any) -> Bound:
        elements = parse_bytes(dask.config.get("array.chunk-size")) // max(1, self.dtype.itemsize)
        if not isinstance(meta, np.ndarray):
            # A sparse chunk is far smaller than its shape says, so trust the operands' shapes.
            elements = max(elements, *map(_chunk_elements, arrays))
        return Bound(output, elements)

    def _contract(
        self, arrays: Sequence[da.Array], inputs: Sequence[Labels], output: Labels, **keywords: Any
    ) -> da.Array:
        """Keeps the operands' chunks, but for cutting those that would give too large a result."""
        meta = result_meta(arrays, inputs, output, self.dtype)
        chunks = common_chunks(inputs, [array.chunks for array in arrays])
        # An empty axis counts as 1, lest the others be unbounded in what is built on the result.
        widths = {label: max(1, *lengths) for label, lengths in chunks.items()}
        known = tuple(label for label in output if label in chunks)
        widths = narrowed(widths, [self._bound(arrays, known, meta)])
        chunks = {label: cut(lengths, widths[label]) for label, lengths in chunks.items()}
        return contract(arrays, inputs, output, chunks=chunks, meta=meta, **self._shared(keywords))

    def _summed_alone(
        self, arrays: Sequence[da.Array], inputs: Sequence[Labels], output: Labels, may_widen: bool
    ) -> tuple[list[da.Array], list[Labels]]:
        """Sums chunked labels of one operand first, or each chunk would meet all the others'."""
        uses = Counter(label for labels in (*inputs, output) for label in set(labels))
        summed, terms = list(arrays), list(inputs)
        for index, (array, labels) in enumerate(zip(arrays, inputs, strict=True)):
            counts = zip(labels, array.numblocks, strict=True)
            if len(arrays) > 1 and any(uses[label] == 1 and count > 1 for label, count in counts):
                needed = tuple(label for label in dict.fromkeys(labels) if uses[label] > 1)
                terms[index] = needed or _axis_to_keep([array], [labels])
                summed[index] = self._contract([array], [labels], terms[index], may_widen=may_widen)
        return summed, terms

    def _in_slices(
        self,
        arrays: Sequence[da.Array],
        network: Network,
        path: list[tuple[int, ...]],
        memory_limit: float,
        layout: dict[str, Any],
    ) -> da.Array | None:
        """Each task runs the whole path. None if bounded chunks would repeat too much of it."""
        inputs, output, sizes = network
        slices = _engine._main_slices(
            network.plan_arguments(), self._planned_dtype(), path, memory_limit
        )
        wanted = slice_widths(sizes, *slices)

        meta = result_meta(arrays, inputs, output, self.dtype)
        bound = self._bound(arrays, output, meta)
        # An operand's chunks are joined only up to the bound, but larger ones are left whole.
        operand_bounds = [
            Bound(labels, max(bound.elements, _chunk_elements(array)))
            for array, labels in zip(arrays, inputs, strict=True)
        ]
        widths = narrowed(wanted, [bound, *operand_bounds])
        steps = network.steps(path)
        most_work = _MOST_REPETITION * multiplications(steps, sizes, wanted)
        if multiplications(steps, sizes, widths) > most_work:
            return None

        used = set().union(*inputs)
        chunks = {label: cut((sizes[label],), widths[label]) for label in used}
        keywords = self._shared({"optimize": path, **layout})
        return contract(arrays, inputs, output, chunks=chunks, meta=meta, **keywords)

    def _shared(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Adds the keywords that every contraction takes."""
        return keywords | {
            "dtype": self.dtype,
            "split_every": self.split_every,
            "memory_limit": self.memory_limit,
            "threads": self.threads,
        }
