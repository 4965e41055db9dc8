"""An einsum's positional arguments, in either of NumPy's forms."""

import re
import string
from collections.abc import Iterable
from typing import Any

import numpy as np

from einloom._engine import _terms
from einloom._named import named

# In the order of NumPy's integer labels.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_PLAIN_EQUATION = re.compile(r"[a-zA-Z, ]*(?:(?:\.\.\.|->)[a-zA-Z, ]*)*")


def operands_of(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return arguments[_operand_places(arguments)]


def with_operands(arguments: tuple[Any, ...], operands: Iterable[Any]) -> tuple[Any, ...]:
    replaced = list(arguments)
    replaced[_operand_places(arguments)] = operands
    return tuple(replaced)


def shape_of(operand: Any) -> tuple[Any, ...]:
    """Asks nothing more of another library's array than its attribute."""
    return tuple(operand.shape if hasattr(operand, "shape") else np.shape(operand))


def known_shapes(operands: Iterable[Any]) -> list[tuple[int, ...]] | None:
    """None if a lazy array does not know its sizes yet."""
    shapes = [shape_of(operand) for operand in operands]
    is_known = all(isinstance(size, int | np.integer) for shape in shapes for size in shape)
    return shapes if is_known else None


def in_letters(arguments: tuple[Any, ...]) -> str:
    """The call's equation in the one form that every library takes."""
    if isinstance(arguments[0], str) and _PLAIN_EQUATION.fullmatch(arguments[0]):
        return arguments[0]
    inputs, output = _terms(arguments)
    names = dict.fromkeys(word for term in inputs for word in term if word != "...")
    if len(names) > len(_LETTERS):
        raise ValueError(
            f"the equation has {len(names)} names for axes, but this call goes to another "
            f"library, which takes at most {len(_LETTERS)}"
        )
    if not _has_equation(arguments) and all(int(name) < len(_LETTERS) for name in names):
        letters = {name: _LETTERS[int(name)] for name in names}
    else:
        letters = dict(zip(names, string.ascii_letters, strict=False))
    *terms, result = ("".join(letters.get(x, x) for x in term) for term in [*inputs, output])
    return f"{','.join(terms)}->{result}"


def _has_equation(arguments: tuple[Any, ...]) -> bool:
    return bool(arguments) and isinstance(arguments[0], str | bytes | named)


def _operand_places(arguments: tuple[Any, ...]) -> slice:
    return slice(1, None) if _has_equation(arguments) else slice(0, -1, 2)
