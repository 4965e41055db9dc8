"""Calls of the NumPy interface on PyTorch's tensors, which stay tensors and keep their gradients.

Only a program that has imported PyTorch can get here.
"""

import functools
import importlib
import sys
from typing import Any

import numpy as np

from einloom._engine import _check_scale, _check_store, _refuse_cast
from einloom._numpy.calls import in_letters, operands_of, with_operands
from einloom._types import Casting, Order


def einsum(
    arguments: tuple[Any, ...],
    out: Any,
    alpha: Any,
    beta: Any,
    is_unchecked: bool,
    dtype: Any = None,
    order: Order = "K",
    casting: Casting = "safe",
) -> Any:
    torch = sys.modules["torch"]
    if out is not None and not isinstance(out, torch.Tensor):
        raise TypeError(f"out must be a tensor or a NumPy array, not {type(out).__name__}")
    given = _as_tensors(operands_of(arguments), out)
    if dtype is None:
        dtypes = [tensor.dtype for tensor in (*given, out) if tensor is not None]
        common = functools.reduce(torch.promote_types, dtypes)
    else:
        common = dtype if isinstance(dtype, torch.dtype) else _torch_dtype(np.dtype(dtype))
    if dtype is not None or casting in ("no", "equiv"):
        _check_casting(given, common, casting)
    if out is not None and not is_unchecked:
        _check_store(_name_of(common), _name_of(out.dtype), casting)

    tensors = [tensor.to(common) for tensor in given]
    if all(tensor.is_cpu and tensor.layout is torch.strided for tensor in tensors):
        on_engine = importlib.import_module("einloom.torch").einsum
        result = on_engine(*with_operands(arguments, tensors))
    else:
        result = torch.einsum(in_letters(arguments), *tensors)
    if dtype is not None or out is not None:
        result = result.to(common)
    if alpha != 1:
        result = result * _factor("alpha", alpha, result, is_unchecked)
    if out is None:
        return _laid_out(result, order, given)

    if out.shape != result.shape:
        raise ValueError(
            f"out has shape {tuple(out.shape)}, but the result has {tuple(result.shape)}"
        )
    if beta == 0:
        result = result.clone()  # It may be a view of `out`.
    else:
        old = out.to(torch.promote_types(out.dtype, result.dtype))
        result = result + old * _factor("beta", beta, result, is_unchecked)
    if not (out.is_complex() or out.dtype is torch.bool):
        result = result.real
        # PyTorch leaves a float past a narrow integer's range undefined.
        if result.is_floating_point() and not out.is_floating_point() and out.itemsize < 8:
            result = result.long()
    return out.copy_(result)


def apply(name: str, first: Any, *arguments: Any, **keywords: Any) -> Any:
    """PyTorch's counterpart of the NumPy function `name`."""
    torch = sys.modules["torch"]
    if name == "stack":
        first = _as_tensors(first, None)
    # torch.max gives positions too.
    return getattr(torch, "amax" if name == "max" else name)(first, *arguments, **keywords)


def _as_tensors(operands: Any, out: Any) -> list[Any]:
    torch = sys.modules["torch"]
    device = next(x.device for x in (*operands, out) if isinstance(x, torch.Tensor))

    def converted(operand: Any) -> Any:
        # PyTorch takes neither negative strides, nor swapped bytes, nor read-only memory.
        array = np.asarray(operand)
        copy = array.astype(array.dtype.newbyteorder("="), order="C")
        if copy.dtype.name == "bfloat16":
            return torch.from_numpy(copy.view(np.int16)).view(torch.bfloat16).to(device)
        return torch.from_numpy(copy).to(device)

    return [x if isinstance(x, torch.Tensor) else converted(x) for x in operands]


def _torch_dtype(dtype: np.dtype[Any]) -> Any:
    torch = sys.modules["torch"]
    counterpart = getattr(torch, dtype.name, None)
    if not isinstance(counterpart, torch.dtype):
        raise TypeError(f"a tensor cannot have the dtype {dtype}")
    return counterpart


def _name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _check_casting(tensors: list[Any], dtype: Any, casting: Casting) -> None:
    for index, tensor in enumerate(tensors):
        source, target = _name_of(tensor.dtype), _name_of(dtype)
        if source == target:
            continue
        # NumPy lacks bfloat16, which casts as float16 does, though never safely to or from it.
        as_source, as_target = (x.replace("bfloat16", "float16") for x in (source, target))
        is_lossy = as_source == as_target and casting not in ("same_kind", "unsafe")
        if is_lossy or not np.can_cast(as_source, as_target, casting):
            is_same_kind = np.can_cast(as_source, as_target, "same_kind")
            _refuse_cast(index, source, target, casting, is_same_kind)


def _factor(name: str, value: Any, result: Any, is_unchecked: bool) -> Any:
    """As a Python number that does not promote the result's dtype."""
    number = value.item() if hasattr(value, "item") else value
    if not is_unchecked:
        _check_scale(name, number, _name_of(result.dtype))
    if result.is_complex():
        return number
    if number.imag == 0 and result.is_floating_point():
        return number.real
    if number.imag != 0 or not float(number.real).is_integer():
        raise TypeError(f"{name} is {number}, which the dtype {result.dtype} cannot hold")
    return bool(number) if result.dtype is sys.modules["torch"].bool else int(number.real)


def _laid_out(result: Any, order: Order, operands: list[Any]) -> Any:
    def reverse(tensor: Any) -> Any:
        return tensor.permute(tuple(reversed(range(tensor.ndim))))

    letter = (order or "K").upper()
    if letter == "K":
        return result
    if letter == "F" or (letter == "A" and all(reverse(x).is_contiguous() for x in operands)):
        return reverse(reverse(result).contiguous())
    return result.contiguous()
