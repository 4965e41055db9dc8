"""An einsum as numbered labels, for the modules that run it in steps of their own."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from einloom._engine import _bind

Labels: TypeAlias = tuple[int, ...]


def interleaved(operands: Iterable[Any], inputs: Iterable[Labels], output: Labels) -> list[Any]:
    """The arguments of `einsum` or `plan`, with each operand before its labels."""
    return [*(item for pair in zip(operands, inputs, strict=True) for item in pair), output]


class Step(NamedTuple):
    """Takes the operands at some positions out of a list, and appends their contraction."""

    positions: tuple[int, ...]
    inputs: tuple[Labels, ...]
    output: Labels

    def take(self, operands: list[Any]) -> list[Any]:
        taken = [operands[position] for position in self.positions]
        for position in sorted(self.positions, reverse=True):
            del operands[position]
        return taken


class Network(NamedTuple):
    """Nothing broadcasts here: an axis that did has a summed label of its own, of size 1."""

    inputs: tuple[Labels, ...]
    output: Labels
    sizes: tuple[int, ...]

    def plan_arguments(self) -> tuple[Any, ...]:
        shapes = ([self.sizes[label] for label in labels] for labels in self.inputs)
        return tuple(interleaved(shapes, self.inputs, self.output))

    def steps(self, path: Sequence[tuple[int, ...]]) -> list[Step]:
        terms = list(self.inputs)
        uses = Counter(label for labels in (*terms, self.output) for label in labels)
        steps = []
        for positions in path:
            inputs = tuple(Step(positions, (), ()).take(terms))
            here = Counter(label for labels in inputs for label in labels)
            kept = tuple(label for label in here if uses[label] > here[label])
            uses.subtract(here)
            uses.update(kept)
            steps.append(Step(positions, inputs, kept if terms else self.output))
            terms.append(kept)
        return steps


def bind(
    arguments: tuple[Any, ...], shape_of: Callable[[Any], Sequence[int]]
) -> tuple[tuple[Any, ...], Network]:
    """The operands among `einsum`'s positional arguments, and their network."""
    operands, bound, output, bound_sizes = _bind(arguments, shape_of)
    return operands, network_of(map(shape_of, operands), bound, output, bound_sizes)


def network_of(
    shapes: Iterable[Sequence[int]],
    bound: Iterable[Labels],
    output: Labels,
    bound_sizes: Iterable[int],
) -> Network:
    """Gives each axis that broadcasts a label of its own."""
    sizes = list(bound_sizes)
    inputs = []
    for shape, labels in zip(shapes, bound, strict=True):
        own = list(labels)
        for axis, size in enumerate(shape):
            if size != sizes[own[axis]]:
                own[axis] = len(sizes)
                sizes.append(1)
        inputs.append(tuple(own))
    return Network(tuple(inputs), output, tuple(sizes))
