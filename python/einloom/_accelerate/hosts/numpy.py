"""`numpy.einsum` and `numpy.tensordot`, and the allocator of NumPy's arrays."""

import functools
import operator
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import numpy as np

from einloom._accelerate.miniature import miniature_of, small_sizes
from einloom._accelerate.patches import Patches
from einloom._accelerate.recipe import Array, Left, Recipe, recipe_for, route, scaled
from einloom._accelerate.replacement import Replacement
from einloom._engine import _cache_arrays, _numpy_axis_order
from einloom._numpy.axes import tensordot_equation
from einloom._numpy.calls import operands_of, with_operands


def adapt(numpy: ModuleType, patches: Patches) -> None:
    planned = route(_tensordot)

    def tensordot(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        result = planned(arguments, keywords)
        if type(result) is not str or result == "small, and new":
            return result
        try:
            return planned(_with_plain_axes(*arguments, **keywords), {})
        except (TypeError, ValueError):
            return result

    einsum = route(functools.partial(_einsum, numpy.einsum))
    for replacement, relevant in [
        (patches.replace("numpy.einsum", numpy.einsum, "operands out optimize", einsum), "out"),
        (patches.replace("numpy.tensordot", numpy.tensordot, "a b axes", tensordot), "a b"),
    ]:
        replacement.leave = functools.partial(_leave, replacement, relevant.split())


def cache_arrays(_: ModuleType, patches: Patches) -> None:
    _cache_arrays(True)
    patches.on_undo(lambda: _cache_arrays(False))


def _leave(function: Replacement, relevant: list[str], /, *arguments: Any, **keywords: Any) -> Any:
    """Other libraries' arrays get the function that `numpy` now names, for their `func is ...`."""
    positional = arguments if relevant == ["out"] else arguments[:2]
    arrays = _overriders([*positional, *map(keywords.get, relevant)] if keywords else positional)
    if not arrays:
        return function.__wrapped__(*arguments, **keywords)
    types = tuple(map(type, arrays))
    for array in arrays:
        result = type(array).__array_function__(array, function, types, arguments, keywords)
        if result is not NotImplemented:
            return result
    return function.__wrapped__(*arguments, **keywords)


def _overriders(values: Iterable[Any]) -> list[Any]:
    """In the order of NumPy's protocol: one of each type, and subclasses first. Or else none."""
    arrays: list[Any] = []
    for value in values:
        kind = type(value)
        if hasattr(kind, "__array_function__") and kind not in map(type, arrays):
            bases = [place for place, x in enumerate(arrays) if issubclass(kind, type(x))]
            arrays.insert(bases[0] if bases else len(arrays), value)
    plain = np.ndarray.__array_function__
    return arrays if any(type(x).__array_function__ is not plain for x in arrays) else []


def _einsum(
    original: Callable[..., Any],
    *call: Any,
    out: Any = None,
    optimize: Any = False,
    dtype: Any = None,
    order: str = "K",
    casting: str = "safe",
) -> Recipe:
    if order not in ("K", "C", "F") or casting not in ("safe", "same_kind", "unsafe"):
        raise Left(f"order={order!r} with casting={casting!r}")
    operands = operands_of(call)
    is_one_loop = optimize is False
    recipe = scaled(recipe_for(call, dtype, is_one_loop), out)
    if is_one_loop:
        # NumPy refuses some equations that einloom takes.
        corner = original(
            *with_operands(call, [x[(slice(1),) * x.ndim + (...,)] for x in operands])
        )
        if np.may_share_memory(corner, operands[0]) or operands[0].ndim == 0 == len(operands) - 1:
            raise Left("the result is a view")
        if order == "K":
            return recipe._replace(axes=_numpy_axis_order(call))
        return recipe._replace(axes=recipe.axes[:: -1 if order == "F" else 1])

    if len(operands) == 1 or (dtype is not None and {x.dtype for x in operands} != {recipe.dtype}):
        raise Left("optimize with one operand, or with a cast")
    if type(optimize) in (list, tuple) and optimize[0] == "einsum_path":
        recipe = recipe._replace(optimize=optimize)
    # NumPy's own order decides the layout, and whether a 0-d result is a scalar.
    path = np.einsum_path(*call, optimize=optimize)[0]
    sizes = small_sizes(x.shape for x in operands)
    miniatures = [_miniature(x, sizes) for x in operands]
    model = original(*with_operands(call, miniatures), optimize=path, order=order)
    if np.shape(model) != tuple(sizes[size] for size in recipe.shape):
        raise Left("an order for a scalar")
    axes = sorted(recipe.axes, key=lambda axis: -abs(model.strides[axis]))
    return recipe._replace(axes=tuple(axes), keeps_0d_array=isinstance(model, np.ndarray))


def _miniature(array: Array, sizes: dict[int, int]) -> Array:
    given = [stride // array.itemsize for stride in array.strides]
    shape, strides, count = miniature_of(array.shape, given, sizes)
    memory = np.zeros(count, array.dtype)
    small = np.ndarray(shape, array.dtype, memory, strides=[x * array.itemsize for x in strides])
    turned: tuple[Any, ...] = (*(slice(None, None, -1 if x < 0 else 1) for x in given), ...)
    return np.asarray(small[turned])


def _tensordot(a: Array, b: Array, axes: Any = 2) -> Recipe:
    call = tensordot_equation(a.shape, b.shape, axes), a, b
    return recipe_for(call)._replace(keeps_0d_array=True)


def _with_plain_axes(a: Any, b: Any, axes: Any = 2) -> tuple[Any, ...]:
    """A signature holds Python's integers, but not what is in an array or a range."""

    def plain(given: Any) -> Any:
        if type(given) is np.ndarray:
            if given.dtype.kind not in "iu":
                raise TypeError("the axes are no integers")
            return given.tolist()
        return (
            [*map(plain, given)] if type(given) in (list, tuple, range) else operator.index(given)
        )

    return a, b, plain(axes)
