"""What a host's list of steps would give: the whole contraction, and the layout of its result."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from einloom._accelerate.recipe import Array, Recipe
from einloom._engine import _numpy_axis_order
from einloom._network import interleaved

# How a host computes a step: in one loop as plain `numpy.einsum`, or as `numpy.tensordot` on its
# operands in their order.
Method: TypeAlias = Literal["loop", "tensordot"]


class Ghost(NamedTuple):
    """An array that a host would make."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Step(NamedTuple):
    positions: Sequence[int]  # Popped one after another from the operands. The result goes last.
    equation: str
    method: Method | Callable[[list[str], str, list[Any]], Method]  # Or from terms and operands.


def whole_call(steps: Iterable[Step], operands: Sequence[Array]) -> list[Any]:
    """The positionals of one `einsum`."""
    inputs: dict[int, str] = {}
    waiting = list(range(len(operands)))
    for step in steps:
        terms, output = step.equation.split("->")
        for position, term in zip(step.positions, terms.split(","), strict=True):
            inputs[waiting.pop(position)] = term
        waiting.append(-1)
    labels = (tuple(map(ord, inputs[index])) for index in range(len(operands)))
    return interleaved(operands, labels, tuple(map(ord, output)))


def laid_out(recipe: Recipe, steps: Iterable[Step], operands: Sequence[Array]) -> Recipe:
    waiting: list[Any] = list(operands)
    for step in steps:
        taken = [waiting.pop(position) for position in step.positions]
        left, output = step.equation.split("->")
        terms = left.split(",")
        sizes: dict[str, int] = {}
        for term, operand in zip(terms, taken, strict=True):
            sizes.update(zip(term, operand.shape, strict=True))
        method = step.method if isinstance(step.method, str) else step.method(terms, output, taken)
        shared = [label for label in terms[0] if label in terms[-1]]
        if method == "loop":
            axes = _loop_axes(taken, terms, output)
        else:
            labels = dict.fromkeys([*shared, *left])
            axes = tuple(output.index(label) for label in labels if label in output)
        waiting.append(_dense(tuple(sizes[label] for label in output), axes))
    return recipe._replace(axes=axes, keeps_0d_array=method != "loop")


def _loop_axes(operands: list[Any], terms: list[str], output: str) -> tuple[int, ...]:
    inputs = (tuple(map(ord, term)) for term in terms)
    return _numpy_axis_order(tuple(interleaved(operands, inputs, tuple(map(ord, output)))))


def _dense(shape: tuple[int, ...], axes: tuple[int, ...]) -> Ghost:
    inside = [axes[axes.index(axis) + 1 :] for axis in range(len(shape))]
    return Ghost(shape, tuple(math.prod(shape[axis] for axis in inner) for inner in inside))
