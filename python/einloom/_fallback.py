"""Calls that go to NumPy: on dtypes the engine lacks, and on other libraries' arrays."""

import string
from typing import Any

from numpy import einsum as numpy_einsum
from numpy import shape

from einloom._engine import check_named_shapes, named_terms
from einloom._named import named
from einloom._path import given_steps
from einloom._types import Optimize


def einsum_by_numpy(
    *arguments: Any,
    optimize: Optimize = "auto",
    alpha: Any = 1,
    beta: Any = 0,
    threads: int | None = None,
    memory_limit: float | None = None,
    **keywords: Any,
) -> Any:
    if isinstance(arguments[0], named):
        _check_shapes(*arguments)
        arguments = (_in_letters(arguments[0]), *arguments[1:])

    # By default NumPy keeps the order of factors, which matters for objects.
    if (steps := given_steps(optimize)) is not None:
        keywords["optimize"] = ["einsum_path", *steps]
    elif optimize != "auto":
        keywords["optimize"] = optimize

    out = keywords.get("out")
    if beta != 0 and out is None:
        raise ValueError("a beta other than 0 needs out")
    if out is None:
        result = numpy_einsum(*arguments, **keywords)
        return result if alpha == 1 else alpha * result

    kept = None if beta == 0 else beta * out
    numpy_einsum(*arguments, **keywords)
    if alpha != 1:
        out[...] = alpha * out
    if kept is not None:
        out[...] = out + kept
    return out


def _check_shapes(equation: named, *operands: Any) -> None:
    """NumPy's errors would speak of letters that the caller never wrote."""
    shapes = [shape(operand) for operand in operands]
    # A lazy array may not know its sizes yet.
    if all(isinstance(size, int) for sizes in shapes for size in sizes):
        check_named_shapes(equation, shapes)


def _in_letters(equation: named) -> str:
    inputs, output = named_terms(equation)
    names = dict.fromkeys(word for term in inputs for word in term if word != "...")
    if len(names) > len(string.ascii_letters):
        raise ValueError(
            f"the equation has {len(names)} names, but these operands go to numpy.einsum, "
            f"which takes at most {len(string.ascii_letters)}"
        )
    letters = {"...": "...", **dict(zip(names, string.ascii_letters, strict=False))}
    *terms, result = ("".join(letters[word] for word in term) for term in [*inputs, output])
    return f"{','.join(terms)}->{result}"
