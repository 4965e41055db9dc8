"""The derivatives of a contraction, shared by plain tensors and the operator."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import torch
from torch import Tensor, is_grad_enabled
from torch.autograd.forward_ad import unpack_dual
from torch.compiler import is_dynamo_compiling

from einloom._torch.composite import contract_by_pytorch
from einloom._torch.contraction import Contraction
from einloom._torch.dispatch import HAS_RULES, are_plain, is_transformed
from einloom._torch.gradients import gradient_program
from einloom._torch.memory import evaluate, evaluate_program
from einloom._torch.saved import protected

Contract: TypeAlias = Callable[[Contraction, Sequence[Tensor], torch.dtype], Tensor]


def contract(contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
    """For tensors of any kind."""
    if is_dynamo_compiling() or not are_plain(tensors):
        return contract_by_operator(contraction, tensors, dtype)
    return contract_plain(contraction, tensors, dtype)


def contract_by_operator(
    contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype
) -> Tensor:
    return torch.ops.einloom.contract.default(contraction.equation, list(tensors), dtype)


def contract_plain(
    contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype
) -> Tensor:
    if need_gradients(tensors) or have_tangents(tensors):
        if not HAS_RULES:
            return contract_by_pytorch(contraction, tensors, dtype)
        return recorded(evaluate, contraction, tensors, dtype)
    return evaluate(contraction, tensors, dtype)


def recorded(
    compute: Contract, contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype
) -> Tensor:
    """One node of autograd, so that the forward pass is fused, and keeps its range."""
    if need_gradients(tensors):
        if contraction.has_diagonals:
            tensors = contraction.take_diagonals(tensors)
            contraction = contraction.without_diagonals
        if len(tensors) > 2:
            tensors = [x if x.dtype == dtype else x.to(dtype) for x in tensors]
        tensors = protected(contraction, tensors)
    return EinloomContract.apply((compute, contraction, dtype), *tensors)


def need_gradients(tensors: Sequence[Tensor]) -> bool:
    for tensor in tensors:
        if tensor.requires_grad:
            return bool(is_grad_enabled())
    return False


def have_tangents(tensors: Sequence[Tensor]) -> bool:
    return any(unpack_dual(tensor).tangent is not None for tensor in tensors)


def _axes_in_memory(tensor: Tensor) -> tuple[int, ...] | None:
    """From the outermost. None for row-major, and where a graph must not depend on the strides."""
    if type(tensor) not in (Tensor, torch.nn.Parameter) or tensor.is_contiguous():
        return None
    return tuple(sorted(range(tensor.ndim), key=lambda axis: -tensor.stride(axis)))


class EinloomContract(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        ctx: Any, call: tuple[Contract, Contraction, torch.dtype], *tensors: Tensor
    ) -> Tensor:
        compute, contraction, dtype = call
        needs = ctx.needs_input_grad[1:]
        operands = [
            (x.shape, x.dtype, _axes_in_memory(x) if need else None)
            for x, need in zip(tensors, needs, strict=True)
        ]
        ctx.call = contraction, dtype, operands
        # Zeros in place of an absent tangent or gradient would turn an infinite operand into NaN.
        ctx.set_materialize_grads(False)
        # Only what another operand's gradient needs: the rest may be freed, or changed in place.
        saved: list[Tensor | None] = [*tensors]
        if needs.count(True) == 1:
            saved[needs.index(True)] = None
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*tensors)
        return compute(contraction, tensors, dtype)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor | None) -> tuple[Tensor | None, ...]:
        contraction, dtype, operands = ctx.call
        saved, needs = ctx.saved_tensors, ctx.needs_input_grad[1:]
        if upstream is None:
            return (None,) * (1 + len(saved))
        if len(saved) > 2 and sum(needs) > 1 and _may_share_work([*saved, upstream]):
            shared = iter(_gradients_at_once(contraction, [*saved, upstream], needs))
            return None, *[next(shared) if need else None for need in needs]
        gradients: list[Tensor | None] = [None] * len(saved)
        for index, (shape, own_dtype, axes) in enumerate(operands):
            if not needs[index]:
                continue
            others = [tensor.conj() for tensor in saved[:index] + saved[index + 1 :]]
            # Compiled autograd traces this, and cannot trace a cache.
            find = contraction.adjoint if is_dynamo_compiling() else contraction.cached_adjoint
            # Autograd would copy a gradient that is not laid out as its operand is.
            adjoint = find(index, axes)
            gradient = contract(adjoint, [upstream, *others], dtype)
            if dtype.is_complex and not own_dtype.is_complex:
                gradient = gradient.real
            gradients[index] = _spread(gradient, adjoint.output, contraction.inputs[index], shape)
        return None, *gradients

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Tensor:
        contraction, dtype, _operands = ctx.call
        primals = ctx.saved_tensors
        terms = [
            contract(contraction, [*primals[:i], tangent, *primals[i + 1 :]], dtype)
            for i, tangent in enumerate(tangents)
            if tangent is not None
        ]
        return reduce(torch.add, terms)


def _may_share_work(tensors: Sequence[Tensor]) -> bool:
    """Not if the gradients are themselves to be differentiated, batched or traced line by line."""
    if is_dynamo_compiling() or is_grad_enabled() or any(map(is_transformed, tensors)):
        return False
    return not have_tangents(tensors)


def _gradients_at_once(
    contraction: Contraction, tensors: list[Tensor], needs: tuple[bool, ...]
) -> Sequence[Tensor]:
    if are_plain(tensors):
        return evaluate_program(gradient_program(contraction, needs), tensors)
    gradients: list[Tensor] = torch.ops.einloom.gradients(contraction.equation, tensors, needs)
    return gradients


def _spread(gradient: Tensor, own: Sequence[int], labels: Sequence[int], shape: Any) -> Tensor:
    """From axes with the labels `own` to the operand's. It is constant along the others."""
    if own == labels:
        return gradient
    gradient = gradient.permute([own.index(label) for label in labels if label in own])
    for axis, label in enumerate(labels):
        if label not in own:
            gradient = gradient.unsqueeze(axis)
    return gradient if len(own) == len(labels) else gradient.expand(shape)
