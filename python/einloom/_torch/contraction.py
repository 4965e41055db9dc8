"""What follows from the labels of one contraction: its shape, pairs, adjoints and flops."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from torch import Tensor

from einloom._engine import _ForeignEinsum, plan
from einloom._network import Labels, Network, Step, interleaved
from einloom._torch.equations import spell
from einloom._torch.sizes import example_shapes, is_symbolic

Shapes = Sequence[Sequence[Any]]


class Contraction:
    """An einsum with an explicit output, in which nothing broadcasts."""

    def __init__(
        self,
        inputs: Sequence[Labels],
        output: Labels,
        path: Sequence[tuple[int, ...]] | None = None,
    ) -> None:
        self.path = path
        self.inputs = tuple(inputs)
        self.output = output
        self.equation = spell(inputs, output)
        self.has_diagonals = any(len(set(labels)) < len(labels) for labels in inputs)

    @cached_property
    def einsum(self) -> _ForeignEinsum:
        return _ForeignEinsum(
            tuple(interleaved(self.inputs, self.inputs, self.output)), self.path or "auto"
        )

    def sizes(self, shapes: Shapes) -> dict[int, Any]:
        """Of each label. Symbolic sizes stay symbolic, and are recorded as equal."""
        ranks = [len(labels) for labels in self.inputs]
        if ranks != [len(shape) for shape in shapes]:
            raise ValueError(f"'{self.equation}' does not fit the shapes {list(shapes)}")
        sizes: dict[int, Any] = {}
        for labels, shape in zip(self.inputs, shapes, strict=True):
            for label, size in zip(labels, shape, strict=True):
                if not _holds(sizes.setdefault(label, size) == size):
                    raise ValueError(f"a label of '{self.equation}' has unequal sizes")
        return sizes

    def result_shape(self, shapes: Shapes) -> list[Any]:
        sizes = self.sizes(shapes)
        return [sizes[label] for label in self.output]

    @cached_property
    def without_diagonals(self) -> "Contraction":
        """For the operands that `take_diagonals` gives."""
        return Contraction([tuple(dict.fromkeys(labels)) for labels in self.inputs], self.output)

    def take_diagonals(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        return list(map(_diagonal, tensors, self.inputs))

    def pairs(self, shapes: Shapes) -> list[tuple[Step, "Contraction"]]:
        if is_symbolic(shapes):
            shapes = example_shapes(self.inputs, shapes)
        return _pairs(self, tuple(map(tuple, shapes)))

    def flops(self, shapes: Shapes) -> list[tuple[Step, Any]]:
        """Of each pair, as PyTorch counts: two for each multiply-add of a matrix product."""
        sizes = self.sizes(shapes)
        counts = []
        for step, _ in self.pairs(shapes):
            summed = set(step.inputs[0]).intersection(step.inputs[-1]).difference(step.output)
            terms = math.prod(sizes[label] for label in (*summed, *step.output))
            counts.append((step, 2 * terms if summed and len(step.inputs) == 2 else 0))
        return counts

    def adjoint(self, index: int, axes: tuple[int, ...] | None) -> "Contraction":
        """From the result's gradient and the other operands to this operand's gradient.

        That has the operand's labels in the order of `axes`, but for those which only the operand
        has, since it is constant along them. No term may repeat a label.
        """
        others = [self.output, *self.inputs[:index], *self.inputs[index + 1 :]]
        shared = {label for labels in others for label in labels}
        own = self.inputs[index] if axes is None else [self.inputs[index][axis] for axis in axes]
        return Contraction(others, tuple(label for label in own if label in shared))

    @cached_property
    def cached_adjoint(self) -> Callable[[int, tuple[int, ...] | None], "Contraction"]:
        return lru_cache(maxsize=64)(self.adjoint)

    def batched(self, axes: Sequence[int | None]) -> "Contraction":
        """With a new label at these axes of the operands, and first in the result."""
        batch = 1 + max((label for labels in self.inputs for label in labels), default=-1)
        inputs = [
            labels if axis is None else (*labels[:axis], batch, *labels[axis:])
            for labels, axis in zip(self.inputs, axes, strict=True)
        ]
        return Contraction(inputs, (batch, *self.output))


def left_to_right(count: int) -> list[tuple[int, ...]]:
    """A path. Each product goes last among the operands."""
    return [(0, 1), *((0, last) for last in range(count - 2, 0, -1))]


@lru_cache(maxsize=1024)
def read_contraction(equation: str) -> Contraction:
    """From `Contraction.equation`, or any other text with one character for each axis."""
    left, arrow, right = equation.partition("->")
    numbers = {x: number for number, x in enumerate(dict.fromkeys(left.replace(",", "")))}
    if not arrow or "." in left or len(numbers.keys() & set(right)) != len(right):
        raise ValueError(f"'{equation}' needs an output of distinct input labels, and no ellipsis")
    *inputs, output = (tuple(numbers[x] for x in term) for term in (*left.split(","), right))
    return Contraction(inputs, output)


@lru_cache(maxsize=1024)
def _pairs(whole: Contraction, shapes: Shapes) -> list[tuple[Step, Contraction]]:
    path = whole.path or [tuple(range(len(shapes)))]
    if len(shapes) > 2 and not whole.path:
        path = plan(*interleaved(shapes, whole.inputs, whole.output), dtype="float32").path
    steps = Network(whole.inputs, whole.output, sizes=()).steps(path)
    return [(step, Contraction(step.inputs, step.output)) for step in steps]


def _holds(condition: Any) -> bool:
    """A symbolic one that cannot be decided yet is checked when the graph runs."""
    if isinstance(condition, bool):
        return condition
    from torch.fx.experimental.symbolic_shapes import expect_true

    return bool(expect_true(condition))


def _diagonal(tensor: Tensor, labels: Labels) -> Tensor:
    """A view with an axis for each distinct label, in order of first appearance."""
    for axis in reversed(range(len(labels))):
        first = labels.index(labels[axis])
        if first != axis:
            tensor = tensor.diagonal(0, first, axis).movedim(-1, first)
    return tensor
