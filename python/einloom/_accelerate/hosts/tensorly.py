"""TensorLy's products of a tensor with matrices, which it computes by unfolding and copying."""

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from einloom._accelerate.patches import Patches, require_version
from einloom._accelerate.recipe import Array, Recipe, recipe_for, route


def adapt(package: ModuleType, patches: Patches) -> None:
    def attempt(
        function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        if package.get_backend() != "numpy":
            return f"the backend {package.get_backend()}"
        try:
            call = function(*arguments, **keywords)
        except (AttributeError, LookupError, TypeError, ValueError):
            return "its arguments"
        return _attempt(call, {})

    require_version(package, "0.9", "0.10")
    core = sys.modules["tensorly.tenalg.core_tenalg"]
    products: list[tuple[str, str, Callable[..., Any]]] = [
        ("mode_dot", "tensor matrix_or_vector mode transpose", _mode_dot),
        ("multi_mode_dot", "tensor matrix_or_vec_list modes skip transpose", _multi_mode_dot),
        ("unfolding_dot_khatri_rao", "tensor cp_tensor mode", _unfolding_dot_khatri_rao),
    ]
    for name, parameters, function in products:
        original = getattr(core, name)
        replacement = patches.replace(
            f"tensorly.tenalg.{name}", original, parameters, functools.partial(attempt, function)
        )
        core.CoreTenalgBackend.register_method(name, replacement)
        patches.on_undo(functools.partial(core.CoreTenalgBackend.register_method, name, original))


def _mode_dot(
    tensor: Array, matrix_or_vector: Array, mode: int, transpose: bool = False
) -> tuple[Any, ...]:
    is_transposed = transpose and matrix_or_vector.ndim == 2
    return _multi_mode_dot(tensor, [matrix_or_vector], [mode], None, is_transposed)


def _multi_mode_dot(
    tensor: Array,
    matrix_or_vec_list: Sequence[Array],
    modes: Sequence[int] | None = None,
    skip: int | None = None,
    transpose: bool = False,
) -> tuple[Any, ...]:
    """The label that is outermost in the result, and the positionals of an einsum."""
    modes = range(len(matrix_or_vec_list)) if modes is None else modes
    if (
        len(set(modes)) != len(matrix_or_vec_list)
        or len(modes) != len(set(modes))
        or min(modes) < 0
    ):
        raise ValueError("each mode needs one factor")
    output = {mode: mode for mode in range(tensor.ndim)}
    call: list[Any] = [tensor, [*output]]
    for place, mode in enumerate(sorted(modes)):
        if place == skip:
            continue
        factor = matrix_or_vec_list[modes.index(mode)]
        labels = [mode] if factor.ndim == 1 else [tensor.ndim + mode, mode]
        call += (_conjugate(factor), labels[::-1]) if transpose else (factor, labels)
        output[mode] = outermost = labels[0]
        if factor.ndim == 1:
            del output[mode]
    if len(call) == 2:
        raise ValueError("there is no factor")
    return outermost, *call, [*output.values()]


def _unfolding_dot_khatri_rao(
    tensor: Array, cp_tensor: Iterable[Any], mode: int
) -> tuple[Any, ...]:
    weights, factors = cp_tensor
    rank = tensor.ndim
    if len(factors) != rank or rank < 3:
        raise ValueError("each of three or more modes needs one factor")
    call: list[Any] = [tensor, [*range(rank)]]
    for other, factor in enumerate(factors):
        call += (_conjugate(factor), [other, rank]) if other != mode else ()
    call += (_conjugate(weights), [rank]) if weights is not None else ()
    return mode, *call, [mode, rank]


def _conjugate(array: Array) -> Array:
    return np.conj(array) if array.dtype.kind == "c" else array


def _decide(outermost: int, *call: Any) -> Recipe:
    recipe = recipe_for(call)
    return recipe._replace(
        axes=tuple(sorted(recipe.axes, key=lambda axis: call[-1][axis] != outermost)),
        keeps_0d_array=True,
    )


_attempt = route(_decide)
