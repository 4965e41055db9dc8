"""Maxima, minima and log-sum-exp in place of sums."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, log, nan

import numpy as np
from numpy.typing import ArrayLike

from ..support.cases import by_hand, case, refusal
from ..support.tensors import Array, Json, Tensor, counting, filled, given, normal, patterned

VERSION = 2
SUMS = {"max_plus": np.maximum, "min_plus": np.minimum, "log": np.logaddexp}
ZEROS = {"max_plus": -inf, "min_plus": inf, "log": -inf}


def _by_numpy(semiring: str, equation: str, *operands: Tensor) -> Array:
    """Adds the operands along all labels, and reduces that. No label may repeat in an operand."""
    inputs, output = equation.split("->")
    labels = output + "".join(sorted(set(inputs) - set(output) - {","}))
    terms = np.zeros([1] * len(labels))
    with np.errstate(invalid="ignore"):
        for term, operand in zip(inputs.split(","), operands, strict=True):
            ordered = np.einsum(
                f"{term}->{''.join(x for x in labels if x in term)}", operand.array()
            )
            terms = terms + ordered[tuple(slice(None) if x in term else None for x in labels)]
        flat = terms.reshape(*terms.shape[: len(output)], -1)
        return np.asarray(SUMS[semiring].reduce(flat, axis=-1))


def _case(
    name: str,
    semiring: str,
    dtype: str,
    equation: str,
    *operands: Tensor,
    known: ArrayLike | None = None,
) -> Json:
    """`dtype` is the one that the result must have."""
    values = (
        ("numpy", _by_numpy(semiring, equation, *operands)) if known is None else by_hand(known)
    )
    exact = [replace(operand, rounds=False) for operand in operands]
    entry = case(f"{semiring}_{name}", equation, *exact, known=values, compute_dtype=dtype)
    del entry["compute_dtype"]
    if semiring == "log" or any(operand.rounds for operand in operands):
        tolerance = 1e-5 if dtype == "float32" else 1e-13
        entry["expected"] |= {"atol": tolerance, "rtol": tolerance}
    return entry | {"semiring": semiring}


def _in_dtype(semiring: str, dtype: str) -> Iterator[Json]:
    def one(name: str, equation: str, *operands: Tensor, known: ArrayLike | None = None) -> Json:
        return _case(f"{dtype}_{name}", semiring, dtype, equation, *operands, known=known)

    zero, sign = ZEROS[semiring], -1 if semiring == "min_plus" else 1
    a, b = patterned([5, 7], dtype), patterned([7, 19], dtype, 13)
    yield one("matmul", "ik,kj->ij", a, b)
    yield one("chain", "i,ik,kj->j", patterned([5], dtype, 17), a, normal([7, 6], dtype, 1))
    yield one("batch", "bk,bk->b", b, patterned([7, 19], dtype, 17))
    yield one("outer", "i,j->ij", counting([3], dtype), counting([4], dtype))
    yield one("spare_lanes_add_nothing", "i->", filled([19], dtype, -5 * sign, -7 * sign))
    yield one(
        "empty_sum",
        "ik,kj->ij",
        counting([2, 0], dtype),
        counting([0, 1], dtype),
        known=[[zero]] * 2,
    )
    yield one(
        "only_empty_terms", "ik,k->i", given([[zero, zero], [zero, 1]], dtype), given([2, 3], dtype)
    )
    yield one("repeated_terms", "ij->i", counting([2], dtype).view([2, 1000], [1, 0]))

    rows, columns = filled([33, 3], dtype, 1, 2, 3), filled([3, 40], dtype)
    yield one("nan_stays_in_its_row", "ik,kj->ij", replace(rows, at={3: nan}), columns)
    yield one(
        "opposite_infinities",
        "ik,kj->ij",
        replace(rows, at={0: inf}),
        replace(columns, at={1: -inf}),
    )

    # Each sum that is taken early would hide the term of both infinities.
    wins = replace(filled([20], dtype, 1, 2), at={0: -zero})
    square = filled([20, 20], dtype, 1, 2, 3)
    empty_term = replace(square, at={0: zero})
    yield one("opposite_infinities_and_a_private_label", "i,ij->i", wins, empty_term)
    yield one(
        "opposite_infinities_and_a_broadcast", "ij,jk->ik", wins.view([20, 20], [1, 0]), empty_term
    )
    yield one(
        "opposite_infinities_in_a_chain",
        "ij,jk,k->i",
        replace(square, at={0: -zero}),
        square,
        replace(wins, at={0: zero}),
    )
    # Both infinities reach the first element, but in different terms.
    yield one(
        "opposite_infinities_apart",
        "j,jk,k->",
        wins,
        replace(square, at={20: zero}),
        filled([20], dtype),
    )


def cases() -> Iterator[Json]:
    for semiring in SUMS:
        for dtype in ("float32", "float64"):
            yield from _in_dtype(semiring, dtype)
        for own, wide in (
            ("bool", "float32"),
            ("int16", "float32"),
            ("int32", "float64"),
            ("float16", "float32"),
            ("bfloat16", "float32"),
        ):
            operands = patterned([2, 5], own), patterned([5], own, 13)
            yield _case(f"{own}_becomes_{wide}", semiring, wide, "ik,k->i", *operands)
        vector = given([1, 2])
        yield refusal(
            f"{semiring}_complex",
            "i->",
            given([1j], "complex64"),
            kind="dtype",
            mentions=[semiring, "complex64"],
            semiring=semiring,
        )
        yield refusal(
            f"{semiring}_alpha",
            "i->",
            vector,
            kind="argument",
            mentions=["alpha"],
            semiring=semiring,
            alpha=2,
        )

    for dtype in ("float32", "float64"):
        # Each term is far below the sum of its row's and its column's maxima.
        a, b = given([[0, -2000], [0, -1]], dtype), given([[-2000, 0], [0, 0]], dtype)
        yield _case(f"{dtype}_terms_far_below_the_maxima", "log", dtype, "ik,kj->ij", a, b)
        large = filled([4], dtype, 5000)
        yield _case(
            f"{dtype}_large_terms", "log", dtype, "i,i->", large, large, known=10000 + log(4)
        )
