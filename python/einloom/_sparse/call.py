"""What `einsum` does with a sparse operand: its checks and its keywords."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from einloom._engine import _bind, _dtype_names, _library_of, einsum
from einloom._network import Network, network_of
from einloom._numpy.calls import operands_of, with_operands
from einloom._sparse.entries import Entries, entries_of, forget_places
from einloom._sparse.order import Pattern, cheapest, one_pass
from einloom._sparse.statements import Lowered, Options, lowered
from einloom._types import Casting, Order

_MOST_KEPT = 64
_MOST_DENSE_ELEMENTS = 2**62


def einsum_with_sparse(
    arguments: tuple[Any, ...],
    out: Any,
    alpha: Any,
    beta: Any,
    threads: int | None,
    memory_limit: float | None,
    semiring: str,
    dtype: Any = None,
    order: Order = "K",
    casting: Casting = "safe",
) -> Any:
    operands, sparse = _read_operands(arguments, out)
    network = _network_of(arguments, operands, sparse)
    shape = tuple([network.sizes[label] for label in network.output])
    if out is not None and out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    dtypes = tuple([operand.dtype for operand in operands])
    asked = None if dtype is None else np.dtype(dtype)
    dtype = _compute_dtype(dtypes, None if out is None else out.dtype, asked, casting, semiring)

    is_scaled = alpha != 1 or beta != 0
    working = dtype
    if is_scaled:
        zero = np.zeros((), dtype)
        einsum("", zero, out=zero, alpha=alpha, beta=beta, semiring=semiring)  # For its checks.
        if dtype.name in ("float16", "bfloat16"):
            # Such a sum may be in range only once it is scaled.
            working = np.dtype(np.float32)

    target = None if out is None else np.asarray(out)
    if target is None and (is_scaled or order in ("F", "f")):
        target = np.empty(shape, dtype, "F" if order in ("F", "f") else "C")
    entries = entries_of(operands[sparse], network.inputs[sparse])
    options = Options(working, memory_limit, semiring)
    result = _run(
        network, sparse, operands, entries, options, None if is_scaled else target, threads
    )
    if is_scaled:
        scales = {"alpha": alpha, "beta": beta}
        einsum(
            "...", result, out=target, dtype=working, casting="unsafe", threads=threads, **scales
        )
    if target is None:
        return result
    return out if out is not None else target if shape else target[()]


def release_memory() -> None:
    _lowered.cache_clear()
    forget_places()


def _read_operands(arguments: tuple[Any, ...], out: Any) -> tuple[list[Any], int]:
    """With the place of the sparse one."""
    if out is not None and (_library_of(out) or not isinstance(out, np.ndarray)):
        raise TypeError(f"the result is dense: out must be a NumPy array, not {type(out).__name__}")
    operands, places = list(operands_of(arguments)), []
    for place, operand in enumerate(operands):
        library = _library_of(operand)
        if library == "scipy":
            places.append(place)
        elif library is None:
            operands[place] = np.asarray(operand)
        else:
            raise TypeError(
                f"operand {place} is a {type(operand).__name__}, but beside a sparse operand the "
                "others must be NumPy arrays"
            )
    if len(places) > 1:
        raise TypeError(
            f"operands {places[0]} and {places[1]} are both sparse, but only one may be: multiply "
            "them with SciPy first, or make one dense with toarray()"
        )
    return operands, places[0]


def _network_of(arguments: tuple[Any, ...], operands: Sequence[Any], sparse: int) -> Network:
    shapes = tuple([operand.shape for operand in operands])
    if math.prod(shapes[sparse]) < _MOST_DENSE_ELEMENTS:
        _, inputs, output, sizes = _bind(with_operands(arguments, shapes), tuple)
        return _known_network(shapes, tuple(inputs), output, sizes)
    # The engine takes no shape this large, and binds labels by which sizes are 1 or equal.
    real = sorted({0, 1}.union(*shapes))
    small = [[real.index(size) for size in shape] for shape in shapes]
    try:
        _, inputs, output, sizes = _bind(with_operands(arguments, small), tuple)
    except ValueError:
        raise ValueError(f"the equation does not fit operands of the shapes {shapes}") from None
    return network_of(shapes, inputs, output, [real[size] for size in sizes])


_known_network = lru_cache(_MOST_KEPT)(network_of)


@lru_cache(_MOST_KEPT)
def _compute_dtype(
    dtypes: tuple[np.dtype[Any], ...],
    of_out: np.dtype[Any] | None,
    asked: np.dtype[Any] | None,
    casting: Casting,
    semiring: str,
) -> np.dtype[Any]:
    """By dense calls on scalars, so that the rules and the refusals are theirs."""
    for dtype in (*dtypes, of_out, asked):
        if dtype is not None and dtype.name not in _dtype_names:
            raise TypeError(f"einloom lacks the dtype {dtype}, so it cannot take a sparse operand")

    def rehearse(given: Sequence[np.dtype[Any]], **keywords: Any) -> Any:
        scalars = [np.zeros((), dtype) for dtype in given]
        return einsum("," * (len(given) - 1), *scalars, dtype=asked, semiring=semiring, **keywords)

    rehearse(dtypes, out=None if of_out is None else np.zeros((), of_out), casting=casting)
    promoted: np.generic = rehearse(
        dtypes if of_out is None else (*dtypes, of_out), casting="unsafe"
    )
    return promoted.dtype


def _run(
    network: Network,
    sparse: int,
    operands: Sequence[Any],
    entries: Entries,
    options: Options,
    out: NDArray[Any] | None,
    threads: int | None,
) -> Any:
    # Rounded, so that a count that changes a little finds the same order.
    pattern = Pattern(sparse, 1 << len(entries.values).bit_length() >> 1, entries.sorted_axis)
    chosen = _lowered(network, pattern, options.semiring == "sum_product", options)
    # A later product would multiply the zeros of the places that no entry reaches.
    if not all(np.isfinite(operands[place]).all() for place in chosen.deferred):
        chosen = _lowered(network, pattern, False, options)
    try:
        return chosen.run(operands, entries, out, threads)
    except IndexError as error:
        raise IndexError(
            f"operand {sparse} is malformed: it stores an entry outside its shape "
            f"{operands[sparse].shape}"
        ) from error
    except MemoryError:
        if options.memory_limit is None:
            raise
    smallest = _lowered(network, pattern._replace(entries=0), False, options)
    return smallest.run(operands, entries, out, threads)


@lru_cache(_MOST_KEPT)
def _lowered(network: Network, pattern: Pattern, may_defer: bool, options: Options) -> Lowered:
    """With no entries it takes the order with no temporary, in which an empty sum stays 0."""
    is_empty = pattern.entries == 0 or 0 in network.sizes
    order = one_pass(network, pattern.place) if is_empty else cheapest(network, pattern, may_defer)
    return lowered(network, pattern.place, order, options)
