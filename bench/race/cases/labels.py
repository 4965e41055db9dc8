"""Converts between equations and integer labels."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from itertools import chain

Labels = tuple[int, ...]
Shape = tuple[int, ...]

LETTERS = string.ascii_lowercase + string.ascii_uppercase
_TERM = re.compile(r"([a-zA-Z\u00c0-\U0010ffff]*)(\.\.\.)?([a-zA-Z\u00c0-\U0010ffff]*)")


def parse(equation: str, shapes: Sequence[Shape]) -> tuple[tuple[Labels, ...], Labels]:
    """A letter becomes its code point; the axes of an ellipsis count up to -1."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes):
        raise ValueError(f"the equation has {len(terms)} operands, but {len(shapes)} shapes follow")
    inputs = tuple(
        _expand(term, len(shape) - len(term.replace("...", "")))
        for term, shape in zip(terms, shapes, strict=True)
    )
    counts = Counter(chain(*inputs))
    if arrow:
        return inputs, _expand(right, sum(label < 0 for label in counts))
    return inputs, tuple(sorted(label for label in counts if label < 0 or counts[label] == 1))


def _expand(term: str, ellipsis_axes: int) -> Labels:
    match = _TERM.fullmatch(term)
    if not match:
        raise ValueError(f"{term!r} is not a list of labels")
    middle = range(-ellipsis_axes, 0) if match[2] else ()
    return (*map(ord, match[1]), *middle, *map(ord, match[3]))


def spell(inputs: Sequence[Labels], output: Labels) -> str:
    """An explicit equation, in ASCII letters as far as they last."""
    symbols = {
        label: LETTERS[number] if number < len(LETTERS) else _wide_symbol(number)
        for number, label in enumerate(dict.fromkeys(chain(*inputs)))
    }
    terms = ["".join(symbols[label] for label in term) for term in (*inputs, output)]
    return ",".join(terms[:-1]) + "->" + terms[-1]


def _wide_symbol(number: int) -> str:
    # From here on there are no surrogates and no white space.
    return chr(0x20000 + number)
