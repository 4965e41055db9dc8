"""The tasks of one contraction of Dask arrays: a product of chunks each, and sums of those.

A chunk may be any library's, so it is only ever given to `einloom.einsum` or added with `+`.
"""

import operator
import string
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import product
from typing import Any, Literal

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

import einloom
from einloom._dask.chunks import Lengths
from einloom._dask.range import in_range, wider_than, widest
from einloom._dask.unknown import check_lengths, unknown_labels
from einloom._network import Labels, interleaved


def result_meta(
    arrays: Sequence[da.Array], inputs: Sequence[Labels], output: Labels, dtype: np.dtype[Any]
) -> Any:
    """An empty array of the type that the result's chunks will have."""
    metas = [array._meta for array in arrays]
    plain = np.zeros((0,) * len(output), dtype)
    unusual = [meta for meta in metas if type(meta) is not np.ndarray]
    if not unusual:
        return plain
    try:
        # A 0-d meta holds an arbitrary value.
        with np.errstate(all="ignore"):
            meta = _contract_chunks(inputs, output, *metas, dtype=dtype)
    except Exception:
        # A library may fail on empty arrays alone. If not, the tasks will raise its error.
        return da.utils.meta_from_array(unusual[0], len(output), dtype)
    return meta if hasattr(meta, "shape") and not isinstance(meta, np.generic) else plain


def contract(
    arrays: Sequence[da.Array],
    inputs: Sequence[Labels],
    output: Labels,
    *,
    chunks: Mapping[int, Lengths],
    meta: Any,
    split_every: int,
    may_widen: bool = False,
    **keywords: Any,
) -> da.Array:
    """A task for each combination of the labels' chunks, and a tree of sums over their results.

    With `may_widen`, chunks of the result may have a wider dtype than the array declares.
    """
    unknown = unknown_labels(arrays, inputs)
    aligned = [
        _without_empty_chunks(array).rechunk(
            {axis: chunks[label] for axis, label in enumerate(labels) if label in chunks}
        )
        for array, labels in zip(arrays, inputs, strict=True)
    ]
    counts = {label: len(lengths) for label, lengths in chunks.items()} | unknown
    split = tuple(x for x in sorted(counts) if counts[x] > 1 and x not in output)
    # The split labels only number the parts: the chunks have no axes for them.
    parts = da.blockwise(
        partial(
            _contract_chunks,
            inputs,
            output,
            unknown=tuple(unknown),
            may_widen=may_widen,
            **keywords,
        ),
        output + split,
        *interleaved(aligned, inputs, output)[:-1],
        adjust_chunks=dict.fromkeys(split, 1),
        align_arrays=False,
        token="einloom",
        dtype=keywords["dtype"],
        meta=meta,
    )
    add = _add_in_range if may_widen else _add_chunks
    result = _sum_of(parts, len(output), split_every, meta, add) if split else parts
    if not output:
        # Dask indexes a meta, which turns a 0-d sparse array into a NumPy scalar.
        result._meta = meta
    return result


def _without_empty_chunks(array: da.Array) -> da.Array:
    """Leaves one chunk on an empty axis. `rechunk` would leave an empty array as it is."""
    for axis, lengths in enumerate(array.chunks):
        if 0 in lengths and len(lengths) > 1:
            kept = [index for index, length in enumerate(lengths) if length] or [0]
            array = array.blocks[(slice(None),) * axis + (kept,)]
    return array


def _sum_of(
    parts: da.Array, rank: int, split_every: int, meta: Any, add: Callable[..., Any]
) -> da.Array:
    """Sums over the axes after the first `rank`.

    Dask's own reductions add at least two chunks along every axis, 2**axes in one task.
    """
    token = tokenize(parts.name, split_every)
    name, inner_name = f"einloom-sum-{token}", f"einloom-partial-sum-{token}"
    places = list(product(*map(range, parts.numblocks[rank:])))
    tasks: dict[Any, tuple[Callable[..., Any], *tuple[Any, ...]]] = {}
    for block in product(*map(range, parts.numblocks[:rank])):
        keys = [(parts.name, *block, *place) for place in places]
        while len(keys) > split_every:
            groups = [keys[at : at + split_every] for at in range(0, len(keys), split_every)]
            keys = []
            for group in groups:
                if len(group) == 1:
                    keys += group
                else:
                    keys.append((inner_name, *block, len(tasks)))
                    tasks[keys[-1]] = (add, *group)
        tasks[name, *block] = (add, *keys)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[parts])
    return da.Array(graph, name, parts.chunks[:rank], dtype=parts.dtype, meta=meta)


def _leaves(nested: Any) -> list[Any]:
    """Dask wraps chunks in a list for each axis that a task's result lacks."""
    if not isinstance(nested, list):
        return [nested]
    return [leaf for item in nested for leaf in _leaves(item)]


def _contract_chunks(
    inputs: Sequence[Labels],
    output: Labels,
    *chunks: Any,
    dtype: np.dtype[Any],
    unknown: Labels = (),
    may_widen: bool = False,
    **keywords: Any,
) -> Any:
    operands = _leaves(list(chunks))
    if unknown:
        check_lengths(operands, inputs, unknown)
    call = _call_of(operands, inputs, output)
    wide = widest(dtype, operands)
    if may_widen:
        return in_range(lambda x: einloom.einsum(*call, dtype=x, **keywords), operands, wide)
    result = einloom.einsum(*call, dtype=wide, **keywords)
    with np.errstate(all="ignore"):
        return result if wide == dtype else result.astype(dtype)


def _call_of(operands: list[Any], inputs: Sequence[Labels], output: Labels) -> Sequence[Any]:
    labels = sorted(set().union(*inputs))
    if len(labels) > len(string.ascii_letters):
        return interleaved(operands, inputs, output)
    # Letters are the one form that every library reads: pint takes no lists of labels.
    letters = dict(zip(labels, string.ascii_letters, strict=False))
    *terms, result = ("".join(letters[label] for label in term) for term in [*inputs, output])
    return f"{','.join(terms)}->{result}", *operands


def _add_in_range(*chunks: Any) -> Any:
    if not all(isinstance(chunk, np.ndarray | np.generic) for chunk in chunks):
        return _add_chunks(*chunks)
    dtype = np.result_type(*chunks)
    while True:
        parts = [chunk.astype(dtype, copy=False) for chunk in chunks]
        try:
            return _add_chunks(*parts, overflow="raise")
        except FloatingPointError:
            dtype = wider_than(dtype)


def _add_chunks(*chunks: Any, overflow: Literal["ignore", "raise"] = "ignore") -> Any:
    """Changes no argument: it may be a view of an input, or be needed again after a failure."""
    # Only NumPy's `+` is known to give memory that nothing else holds.
    add = operator.iadd if all(type(chunk) is np.ndarray for chunk in chunks) else operator.add
    first, second, *rest = chunks
    # As inside a chunk, integers wrap and floats overflow without a warning.
    with np.errstate(all="ignore", over=overflow):
        return reduce(add, rest, first + second)
