"""What an adapter decides, once for each signature: a call's arguments but for arrays' data."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from einloom._accelerate.replacement import Attempt
from einloom._engine import _bind, _Route

Array: TypeAlias = NDArray[Any]


class Left(Exception):
    """The call is left to the original, for this reason. So it is after any other exception."""


class Recipe(NamedTuple):
    """The operands and then any `out` must be all the arrays among the call's arguments."""

    call: tuple[Any, ...]  # The positionals of `einloom.einsum`.
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    axes: tuple[int, ...]  # Of the result, from the outermost in memory.
    optimize: Any = "auto"
    out: Array | None = None
    alpha: Any = 1
    beta: Any = 0
    keeps_0d_array: bool = False  # Or else a 0-d result becomes a scalar.
    regroups: bool = False  # Whether einloom may sum before it multiplies.


def route(decide: Callable[..., Recipe], host_threads: Callable[[], int] | None = None) -> Attempt:
    """`decide` takes the original's arguments. It is asked only about plain arrays and values.

    `host_threads` gives the host's limit at each call. By default that of NumPy's BLAS holds.
    """
    if host_threads is None and (limit := _blas_threads()):
        return route(decide, lambda: limit)
    return _Route(decide, _doubt, host_threads).attempt


def _blas_threads() -> int:
    """The least of the limits that the libraries' own variables set, or 0."""
    names = [f"{library}_NUM_THREADS" for library in ("OPENBLAS", "GOTO", "MKL", "BLIS")]
    texts = [os.environ.get(name, "").strip() for name in [*names, "VECLIB_MAXIMUM_THREADS"]]
    return min((int(x) for x in texts if x.isdecimal() and 0 < int(x) < 2**31), default=0)


def recipe_for(call: Sequence[Any], dtype: Any = None, is_one_loop: bool = False) -> Recipe:
    """With a row-major result. One loop, as in `numpy.einsum`, broadcasts and converts first."""
    operands, inputs, output, sizes = _bind(tuple(call), _shape_of)
    if 0 in sizes:
        raise Left("an operand is empty")
    for operand, labels in zip(operands, inputs, strict=True):
        if not is_one_loop and operand.shape != tuple([sizes[label] for label in labels]):
            raise Left("a size of 1 meets another size")
    dtypes = {operand.dtype for operand in operands}
    if any(own.char in "qQ" for own in dtypes) and np.dtype("l").itemsize == 8:
        raise Left("the dtype longlong")
    uses = Counter(output)
    for operand, labels in zip(operands, inputs, strict=True):
        axes = zip(labels, operand.shape, operand.strides, strict=True)
        uses.update({label for label, size, stride in axes if size > 1 and stride != 0})
    is_summed_alone = any(count == 1 and label not in output for label, count in uses.items())
    regroups = len(operands) > 2 or (len(operands) == 2 and is_summed_alone)
    if dtype is None:
        dtype = np.result_type(*dtypes)
        # Hosts promote step by step, so that a pair of integers, or the sum of one, can wrap.
        if len(dtypes) > 1 and not is_one_loop and any(x.kind in "biu" for x in dtypes):
            mentions = [*output, *(label for term in inputs for label in set(term))]
            if len(operands) > 2 or 1 in Counter(mentions).values():
                raise Left("integers meet other dtypes")
    elif not all(np.can_cast(own, dtype) for own in dtypes):
        raise Left("an unsafe cast")
    if np.dtype(dtype).char not in "?bhilqBHILQfdFD" or not np.dtype(dtype).isnative:
        raise Left(f"the dtype {np.dtype(dtype)}")
    shape = tuple(sizes[label] for label in output)
    return Recipe(tuple(call), np.dtype(dtype), shape, tuple(range(len(shape))), regroups=regroups)


def scaled(recipe: Recipe, out: Any = None, alpha: Any = 1, beta: Any = 0) -> Recipe:
    """For `out = alpha * einsum + beta * out`, where nothing is promoted, cast or broadcast."""
    if any(
        x != same and np.result_type(recipe.dtype, x) != recipe.dtype
        for x, same in [(alpha, 1), (beta, 0)]
    ):
        raise Left("a factor promotes the dtype")
    if out is None:
        return recipe._replace(alpha=alpha)
    if beta != 0 and recipe.regroups:
        raise Left("beta, in a call that could not be run again")
    if out.dtype != recipe.dtype or out.shape != recipe.shape or not out.flags.writeable:
        raise Left("out is read-only, or has another dtype or shape")
    return recipe._replace(out=out, alpha=alpha, beta=beta)


def _shape_of(operand: Any) -> tuple[int, ...]:
    if type(operand) is not np.ndarray:
        raise Left(f"an operand of type {type(operand).__name__}")
    return tuple(operand.shape)


def _doubt(result: Array, operands: list[Array], underflowed: bool, has_added: bool) -> str | None:
    """After a floating-point flag or an infinity: a reason to have the original run the call again.

    That gives the original's warnings, and its values where the order of operations decides them.
    """
    if result.dtype.kind not in "fc" or has_added:
        return None
    if any(np.may_share_memory(result, operand) for operand in operands):
        return None
    if not np.isfinite(result).all():
        return "an overflow or an invalid value"
    if underflowed and np.geterr()["under"] != "ignore":
        return "an underflow"
    return None
