"""Plain numbers in place of symbolic sizes, to plan with. No graph comes to depend on them."""

from collections.abc import Sequence
from typing import Any

from einloom._network import Labels

# For a size that depends on data. It decides only an order of pairs.
_UNKNOWN_SIZE = 64


def is_symbolic(shapes: Sequence[Sequence[Any]]) -> bool:
    return not all(isinstance(size, int) for shape in shapes for size in shape)


def example_shapes(
    inputs: Sequence[Labels], shapes: Sequence[Sequence[Any]]
) -> list[tuple[int, ...]]:
    """Shapes that broadcast where these do. A size that depends on data never broadcasts."""
    terms = [
        [(label, _example(size)) for label, size in zip(labels, shape, strict=True)]
        for labels, shape in zip(inputs, shapes, strict=True)
    ]
    known = {label: size for term in terms for label, size in term if size not in (None, 1)}
    return [
        tuple(known.get(label) or _UNKNOWN_SIZE if size is None else size for label, size in term)
        for term in terms
    ]


def _example(size: Any) -> int | None:
    if isinstance(size, int):
        return size
    hint: int | None = size.node.hint
    # Only a size of 1 changes what an equation means, so only it is fixed by a guard.
    return int(size) if hint == 1 else hint
