"""The passes of a program under autograd: its values, their gradients, and the gradients of those.

Each pass is one program of the engine, which needs only the inputs: it computes again, by slices,
what the pass before it had.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, TypeAlias
from uuid import uuid4
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from einloom._engine import Program, program
from einloom._torch.autograd import have_tangents, need_gradients
from einloom._torch.dispatch import are_plain, library
from einloom._torch.memory import adapt_program, evaluate_program

# One for each output or input, or None where there is none.
_Gradients: TypeAlias = Sequence[Tensor | None]

# The inputs that stand for Python's scalars.
_Numbers: TypeAlias = tuple[str, ...]

# Which are kept depends on the outputs that are used, and the inputs that need gradients.
_MOST_BACKWARD_PASSES = 32

# An operator takes no Python objects. No key is used twice, in any process, so that a stored trace
# cannot run another program.
_passes: WeakValueDictionary[str, "Pass"] = WeakValueDictionary()


class Pass:
    """A program of the engine as a node of autograd. One of this class has no derivative."""

    def __init__(self, planned: Program) -> None:
        self.program = planned
        self.inputs = planned.inputs
        self.outputs = planned.outputs
        self.key = uuid4().hex
        _passes[self.key] = self

    def run(self, tensors: Sequence[Tensor], numbers: _Numbers) -> Sequence[Tensor]:
        if not tensors or (are_plain(tensors) and not _are_differentiated(tensors)):
            return evaluate_program(self.program, tensors, numbers)
        results: Sequence[Tensor] = EinloomProgram.apply(_Call(self, numbers), *tensors)
        return results

    def pull_back(
        self,
        tensors: Sequence[Tensor],
        numbers: _Numbers,
        upstream: _Gradients,
        wrt: tuple[str, ...],
    ) -> Sequence[Tensor]:
        """The gradients of the inputs `wrt`, from those of some outputs."""
        raise RuntimeError("einloom.torch.program has first and second derivatives, but no third")


class ForwardPass(Pass):
    def __init__(
        self,
        text: str,
        outputs: tuple[str, ...],
        dtype: torch.dtype | None,
        options: dict[str, Any],
        constants_of: Program,
    ) -> None:
        self.text, self.dtype, self.options = text, dtype, options
        super().__init__(self.read(text, outputs, constants_of))
        # No name or label of the text starts with it, so none of ours is in `sizes`.
        self.prefix = "t_"
        while self.prefix in text:
            self.prefix += uuid4().hex[0]
        self.backward_passes: dict[Any, BackwardPass] = {}

    def read(self, text: str, outputs: Sequence[str], constants_of: Program) -> Program:
        made = program(text, outputs, **self.options)
        return adapt_program(made, self.dtype, constants_of)

    def with_constants_of(self, bound: Program) -> "ForwardPass":
        return ForwardPass(self.text, self.outputs, self.dtype, self.options, bound)

    def pull_back(
        self,
        tensors: Sequence[Tensor],
        numbers: _Numbers,
        upstream: _Gradients,
        wrt: tuple[str, ...],
    ) -> Sequence[Tensor]:
        given = dict(zip(self.inputs, tensors, strict=True))
        ranks = tuple([None if x is None else x.ndim for x in upstream])
        # An integer needs no stand-in, and can be an index array only as an input.
        scalars = tuple(
            [x for x, y in given.items() if y.ndim == 0 and _is_inexact(y) and x not in numbers]
        )
        backward = self._backward_pass(ranks, scalars, wrt)
        for name in scalars:
            given[self._stand_in(name)] = given[name].unsqueeze(0)
        for place, gradient in enumerate(upstream):
            if gradient is not None:
                given[f"{self.prefix}{place}"] = torch.atleast_1d(gradient)
        gradients = backward.run([given[name] for name in backward.inputs], numbers)
        return [
            x.squeeze(0) if name in scalars else x for name, x in zip(wrt, gradients, strict=True)
        ]

    def _stand_in(self, scalar: str) -> str:
        return f"{self.prefix}in_{scalar}"

    def _backward_pass(
        self, ranks: tuple[int | None, ...], scalars: tuple[str, ...], wrt: tuple[str, ...]
    ) -> "BackwardPass":
        """The gradient of one scalar, the outputs times their gradients, so that all share work.

        Scalars come in as vectors of one element, since the engine's gradient of a scalar takes no
        cotangent, and a second derivative needs one.
        """
        key = ranks, scalars, wrt
        if found := self.backward_passes.get(key):
            return found
        terms, one = [], f"{self.prefix}one"
        for place, (name, rank) in enumerate(zip(self.outputs, ranks, strict=True)):
            if rank is not None:
                labels = ",".join(f"{self.prefix}{axis}" for axis in range(rank))
                terms.append(f"conj({self.prefix}{place}[{labels or one}]) * {name}[{labels}]")
        total = f"{self.prefix}total"
        lines = [f"{name}[] = {self._stand_in(name)}[{one}]" for name in scalars]
        lines += [self.text, f"{total}[] = {' + '.join(terms)}"]
        whole = self.read("\n".join(lines), [total], self.program)
        made = BackwardPass(
            whole.gradient(total, [self._stand_in(x) if x in scalars else x for x in wrt])
        )
        if len(self.backward_passes) >= _MOST_BACKWARD_PASSES:
            self.backward_passes.clear()
        self.backward_passes[key] = made
        return made


class BackwardPass(Pass):
    def __init__(self, planned: Program) -> None:
        super().__init__(planned)
        self.second_pass = lru_cache(_MOST_BACKWARD_PASSES)(
            lambda output, wrt: Pass(planned.gradient(output, wrt))
        )

    def pull_back(
        self,
        tensors: Sequence[Tensor],
        numbers: _Numbers,
        upstream: _Gradients,
        wrt: tuple[str, ...],
    ) -> Sequence[Tensor]:
        parts = [
            self.second_pass(output, wrt).run([*tensors, gradient], numbers)
            for output, gradient in zip(self.outputs, upstream, strict=True)
            if gradient is not None
        ]
        return [reduce(torch.add, terms) for terms in zip(*parts, strict=True)]


class _Call:
    """No tuple, which `torch.func` would take apart."""

    def __init__(self, of: Pass, numbers: _Numbers) -> None:
        self.of, self.numbers = of, numbers


class EinloomProgram(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(call: _Call, *tensors: Tensor) -> tuple[Tensor, ...]:
        if are_plain(tensors):
            return tuple(evaluate_program(call.of.program, tensors, call.numbers))
        return tuple(torch.ops.einloom.program(call.of.key, list(tensors), " ".join(call.numbers)))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], outputs: tuple[Tensor, ...]) -> None:
        ctx.call, *tensors = inputs
        ctx.save_for_backward(*tensors)
        # Zeros in place of an absent gradient would turn an infinite operand into NaN.
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(*[x for x in outputs if not _is_inexact(x)])

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor | None) -> tuple[Tensor | None, ...]:
        own, needs = ctx.call.of, ctx.needs_input_grad[1:]
        wrt = tuple([name for name, need in zip(own.inputs, needs, strict=True) if need])
        if not wrt or all(gradient is None for gradient in upstream):
            return (None,) * (1 + len(needs))
        gradients = iter(own.pull_back(ctx.saved_tensors, ctx.call.numbers, upstream, wrt))
        return None, *[next(gradients) if need else None for need in needs]

    @staticmethod
    def jvp(_ctx: Any, *_tangents: Tensor | None) -> None:
        raise NotImplementedError("einloom.torch.program has no forward mode; use backward mode")

    @staticmethod
    def vmap(info: Any, axes: Sequence[int | None], call: _Call, *tensors: Tensor) -> Any:
        if info.batch_size == 0:
            raise ValueError("einloom.torch.program cannot be mapped over an empty batch")
        batched = list(zip(tensors, axes[1:], strict=True))
        rows = [
            call.of.run([x if at is None else x.select(at, row) for x, at in batched], call.numbers)
            for row in range(info.batch_size)
        ]
        return tuple(map(torch.stack, zip(*rows, strict=True))), 0


def _is_inexact(tensor: Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


def _are_differentiated(tensors: Sequence[Tensor]) -> bool:
    return need_gradients(tensors) or have_tangents(tensors)


def _run_by_key(key: str, tensors: Sequence[Tensor], numbers: str) -> list[Tensor]:
    found = _passes.get(key)
    if found is None:
        raise RuntimeError("a trace of einloom.torch.program runs only while that program lives")
    return evaluate_program(found.program, tensors, numbers.split())


# Through the dispatcher, modes and tracers see the call, and lazy negations and zeros are resolved.
library.define("program(str key, Tensor[] inputs, str numbers) -> Tensor[]")
library.impl("program", _run_by_key, "CPU")
