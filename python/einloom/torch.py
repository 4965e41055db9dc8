"""torch.einsum and programs for CPU tensors, on einloom's engine."""

from collections.abc import Callable, Sequence
from functools import reduce
from inspect import getattr_static
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function, has_torch_function

import einloom._torch.operators  # noqa: F401
from einloom._named import named
from einloom._numpy.axes import summed_axes
from einloom._numpy.calls import in_letters
from einloom._torch.autograd import contract_by_operator, contract_plain
from einloom._torch.composite import contract_by_pytorch
from einloom._torch.dispatch import HAS_RULES, are_plain, check_dense
from einloom._torch.equations import spell_sublists, spell_tensordot, spell_words
from einloom._torch.program import TensorProgram, program
from einloom._torch.recipe import cached_recipe, recipe_for

__all__ = ["TensorProgram", "einsum", "program", "tensordot", "transpose"]

# A function, with its arguments and keywords.
_Call: TypeAlias = tuple[Callable[..., Any], Sequence[Any], dict[str, Any]]

_EQUATION_TYPES = (str, named, bytes)
_is_traced = getattr(torch.jit, "is_tracing", lambda: False)


def einsum(*args: Any) -> Tensor:
    """Evaluate an einsum of CPU tensors, with gradients, as torch.einsum does.

    Takes `einsum("ij,jk->ik", a, b)`, `einsum("ij,jk->ik", [a, b])` or
    `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
    """
    if len(args) < 2:
        raise ValueError("an einsum needs an equation and an operand, or an operand and its labels")
    has_sublists = not isinstance(args[0], _EQUATION_TYPES)
    if has_sublists:
        tensors = args[0:-1:2]
    else:
        if len(args) == 2 and isinstance(args[1], (list, tuple)):
            args = (args[0], *args[1])
        tensors = args[1:]

    if is_dynamo_compiling():
        _check_operands(tensors)
        equation = _equation_of(args, has_sublists)
        is_named = isinstance(equation, named)
        text = equation.text if is_named else equation
        return torch.ops.einloom.einsum.default(text, list(tensors), is_named)
    if has_torch_function(tensors):
        return _by_handlers(einsum, tensors, args, lambda: _as_torch_einsum(args, tensors))
    if not are_plain(tensors):
        _check_operands(tensors)
        return _through_dispatcher(_equation_of(args, has_sublists), tensors)

    call = [_sublists_of(args) if has_sublists else args[0]]
    for tensor in tensors:
        call += tensor.dtype, tensor.shape
    return cached_recipe(*call).run(tensors, contract_plain)


def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    """Sum products over pairs of axes, as torch.tensordot does.

    `axes` is a count, for the last axes of `a` and the first of `b`, or the axes of each.
    """
    if not is_dynamo_compiling() and has_torch_function((a, b)):
        return _by_handlers(
            tensordot, (a, b), (a, b, axes), lambda: _as_torch_tensordot(a, b, axes)
        )
    _check_operands((a, b))
    return einsum(spell_tensordot(a.ndim, b.ndim, axes), a, b)


def transpose(a: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    """A view with the axes permuted, or reversed by default, as numpy.transpose gives."""
    return torch.permute(a, tuple(range(a.ndim - 1, -1, -1) if axes is None else axes))


def _by_handlers(
    own: Callable[..., Tensor],
    operands: Sequence[Any],
    args: Sequence[Any],
    pytorchs: Callable[[], _Call],
) -> Tensor:
    """An operand's own `__torch_function__` is written for PyTorch's functions, not for ours."""
    calls: list[Callable[[], _Call]] = [lambda: (own, args, {})]
    if any(map(_has_own_handler, operands)):
        # A handler that only passes the call on would have PyTorch refuse mixed dtypes.
        is_mixed = len({x.dtype for x in operands if isinstance(x, Tensor)}) > 1
        calls.insert(1 if is_mixed else 0, pytorchs)
    refusals = []
    for call in calls:
        try:
            function, arguments, keywords = call()
        except ValueError:
            continue  # PyTorch has no such call.
        try:
            return cast(Tensor, handle_torch_function(function, operands, *arguments, **keywords))
        except TypeError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _has_own_handler(operand: Any) -> bool:
    inherited = (
        getattr_static(base, "__torch_function__") for base in (Tensor, torch.nn.Parameter)
    )
    return getattr_static(type(operand), "__torch_function__", None) not in (None, *inherited)


def _as_torch_einsum(args: tuple[Any, ...], operands: Sequence[Any]) -> _Call:
    return torch.einsum, (in_letters(args), *operands), {}


def _as_torch_tensordot(a: Any, b: Any, axes: Any) -> _Call:
    dims = axes if isinstance(axes, int) else tuple(map(list, summed_axes(axes)))
    return torch.tensordot, (a, b), {"dims": dims, "out": None}


def _check_operands(operands: Sequence[Any]) -> None:
    for index, operand in enumerate(operands):
        check_dense(f"operand {index}", operand, "or use torch.einsum")


def _sublists_of(args: Sequence[Any]) -> tuple[tuple[Any, ...], ...]:
    """Those of the operands, and then that of the output, if it has one."""
    sublists = (*args[1::2], args[-1]) if len(args) % 2 else args[1::2]
    return tuple([tuple(sublist) for sublist in sublists])


def _equation_of(args: Sequence[Any], has_sublists: bool) -> Any:
    if has_sublists:
        return spell_sublists(_sublists_of(args), len(args) // 2)
    return args[0].decode() if isinstance(args[0], bytes) else args[0]


def _through_dispatcher(equation: Any, tensors: Sequence[Tensor]) -> Tensor:
    # A saved TorchScript trace has to load where there is no Python, and so no einloom.
    if _is_traced():
        return _by_pytorch(equation, tensors)
    return recipe_for(equation, tensors).run(
        tensors, contract_by_operator if HAS_RULES else contract_by_pytorch
    )


def _by_pytorch(equation: Any, tensors: Sequence[Tensor]) -> Tensor:
    if isinstance(equation, named):
        equation = spell_words(equation)
    dtype = reduce(torch.promote_types, [tensor.dtype for tensor in tensors])
    return torch.einsum(equation, *[t if t.dtype == dtype else t.to(dtype) for t in tensors])


# What cotengra asks of a backend besides contractions. None of it is einloom's interface.
_LENT = {
    "abs": torch.abs,
    "array": torch.as_tensor,
    "log10": torch.log10,
    "max": torch.max,
    "stack": torch.stack,
}

# Hidden from type checkers, which would otherwise accept any name on this module.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LENT:
            raise AttributeError(f"module 'einloom.torch' has no attribute {name!r}")
        return _LENT[name]
