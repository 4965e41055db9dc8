"""Equations as text, which is how an operator takes them. torch.compile traces most of this."""

import operator
from collections.abc import Sequence
from typing import Any

from einloom._engine import _terms
from einloom._named import named
from einloom._network import Labels

# In the order of their code points, which is that of an implicit output.
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
# From here on no code point is a surrogate.
_FIRST_SYMBOL = 0x10000


def _symbol(label: int) -> str:
    return _LETTERS[label] if label < len(_LETTERS) else chr(_FIRST_SYMBOL + label)


def spell(inputs: Sequence[Labels], output: Labels) -> str:
    terms = ["".join([_symbol(label) for label in labels]) for labels in (*inputs, output)]
    return ",".join(terms[:-1]) + "->" + terms[-1]


def spell_sublists(sublists: Sequence[Sequence[Any]], operand_count: int) -> str:
    """One more sublist than there are operands is the output's."""
    labels = sorted({operator.index(x) for sublist in sublists for x in sublist if x is not ...})
    if labels and labels[0] < 0:
        raise ValueError(f"the label {labels[0]} is negative")
    symbols = {label: _symbol(rank) for rank, label in enumerate(labels)}
    terms = [
        "".join(["..." if x is ... else symbols[operator.index(x)] for x in sublist])
        for sublist in sublists
    ]
    return "->".join([",".join(terms[:operand_count]), *terms[operand_count:]])


def spell_words(equation: named) -> str:
    inputs, output = _terms((equation, None))
    numbers: dict[str, int] = {}
    sublists = [
        [... if word == "..." else numbers.setdefault(word, len(numbers)) for word in words]
        for words in (*inputs, output)
    ]
    return spell_sublists(sublists, len(inputs))


def spell_tensordot(rank_a: int, rank_b: int, axes: Any) -> str:
    if _is_list(axes):
        of_a, of_b = axes
    else:
        count = operator.index(axes)
        if count < 0:
            raise ValueError(f"axes is {count}, which is negative")
        of_a, of_b = list(range(-count, 0)), list(range(count))
    summed_a, summed_b = _normalized(of_a, rank_a, "a"), _normalized(of_b, rank_b, "b")
    if len(summed_a) != len(summed_b):
        raise ValueError(f"axes names {len(summed_a)} of a, but {len(summed_b)} of b")

    term_a = list(range(rank_a))
    term_b = list(range(rank_a, rank_a + rank_b))
    for axis_a, axis_b in zip(summed_a, summed_b, strict=True):
        term_b[axis_b] = axis_a
    output = [label for label in term_a + term_b if label not in summed_a]
    return spell([tuple(term_a), tuple(term_b)], tuple(output))


def _is_list(axes: Any) -> bool:
    return isinstance(axes, (tuple, list, range)) or getattr(axes, "ndim", 0) > 0


def _normalized(axes: Any, rank: int, name: str) -> list[int]:
    normalized = []
    for axis in axes if _is_list(axes) else [axes]:
        number = operator.index(axis)
        if not -rank <= number < rank:
            raise IndexError(f"{name} has {rank} axes, and so no axis {number}")
        if number % rank in normalized:
            raise ValueError(f"axis {number} of {name} is summed twice")
        normalized.append(number % rank)
    return normalized
