"""Calls that go to NumPy: on dtypes the engine lacks, and on other libraries' arrays."""

from typing import Any

from numpy import einsum as numpy_einsum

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
