"""One contraction of PyTorch tensors on the engine, and its derivatives."""

import ctypes
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from einloom._engine import _dtype_names, _ForeignEinsum
from einloom._network import Labels, interleaved

DTYPE_NUMBERS = {getattr(torch, name): number for number, name in enumerate(_dtype_names)}


def _find_openmp_entry() -> int:
    """The address of `GOMP_parallel` in the OpenMP library that PyTorch links, or 0."""
    entry = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    return ctypes.cast(entry, ctypes.c_void_p).value or 0 if entry else 0


# PyTorch's idle threads spin, so the engine gives them its work instead of competing with them.
openmp_entry = _find_openmp_entry()


def is_differentiated(tensors: Sequence[Tensor]) -> bool:
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor.requires_grad:
                return True
    # A dual tensor need not require a gradient.
    return bool(forward_ad._current_level >= 0)


class Contraction:
    """An einsum in which nothing broadcasts. To be differentiated, no term may repeat a label."""

    def __init__(self, inputs: Sequence[Labels], output: Labels) -> None:
        self.inputs = inputs
        self.output = output
        self._einsum = _ForeignEinsum(tuple(interleaved(inputs, inputs, output)))

    def __call__(self, tensors: Sequence[Tensor], dtype: torch.dtype, contiguous: bool) -> Tensor:
        if is_differentiated(tensors):
            return _Differentiable.apply((self, dtype, contiguous), *tensors)
        return self.evaluate(tensors, dtype, contiguous)

    def evaluate(self, tensors: Sequence[Tensor], dtype: torch.dtype, contiguous: bool) -> Tensor:
        """With no record for autograd."""
        held = [t.clone() if t.is_neg() or t._is_zerotensor() else t for t in tensors]
        views = [
            (t.data_ptr(), DTYPE_NUMBERS[t.dtype], t.shape, t.stride(), t.is_conj()) for t in held
        ]
        threads = torch.get_num_threads()
        array = self._einsum.run(views, DTYPE_NUMBERS[dtype], contiguous, threads, openmp_entry)
        result = torch.from_numpy(array)
        return result.view(dtype) if dtype is torch.bfloat16 else result

    @cached_property
    def adjoints(self) -> list["Contraction"]:
        """For each operand: from the result's gradient and the other operands to its gradient.

        That lacks the labels which only the operand has, since it is constant along them.
        """
        adjoints = []
        for index, labels in enumerate(self.inputs):
            others = [self.output, *self.inputs[:index], *self.inputs[index + 1 :]]
            shared = set().union(*others)
            adjoints.append(Contraction(others, tuple(x for x in labels if x in shared)))
        return adjoints


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, call: tuple[Contraction, torch.dtype, bool], *tensors: Tensor) -> Tensor:
        contraction, dtype, contiguous = ctx.call = call
        ctx.operands = [(t.shape, t.is_complex(), t.is_contiguous()) for t in tensors]
        # Only what another operand's gradient needs: the rest may be freed, or changed in place.
        needs = ctx.needs_input_grad[1:]
        wanted = sum(needs)
        ctx.save_for_backward(
            *[t if wanted > need else None for t, need in zip(tensors, needs, strict=True)]
        )
        ctx.save_for_forward(*tensors)
        return contraction.evaluate(tensors, dtype, contiguous)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        contraction, dtype, _ = ctx.call
        saved = ctx.saved_tensors
        gradients: list[Tensor | None] = [None] * len(saved)
        for index, (shape, is_complex, contiguous) in enumerate(ctx.operands):
            if not ctx.needs_input_grad[1 + index]:
                continue
            others = [tensor.conj() for tensor in saved[:index] + saved[index + 1 :]]
            adjoint = contraction.adjoints[index]
            # Autograd would copy a gradient that is not laid out as its operand is.
            gradient = adjoint([upstream, *others], dtype, contiguous)
            if dtype.is_complex and not is_complex:
                gradient = gradient.real
            if len(adjoint.output) < len(shape):
                labels = contraction.inputs[index]
                axes = tuple(slice(None) if x in adjoint.output else None for x in labels)
                gradient = gradient[axes].expand(shape)
            gradients[index] = gradient
        return None, *gradients

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Tensor:
        contraction, dtype, contiguous = ctx.call
        saved = ctx.saved_tensors
        terms = (
            contraction([*saved[:index], tangent, *saved[index + 1 :]], dtype, contiguous)
            for index, tangent in enumerate(tangents)
            if tangent is not None
        )
        return reduce(torch.add, terms)
