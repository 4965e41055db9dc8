"""Each limit, just met and just passed."""

from collections.abc import Iterator

import numpy as np

from .support.cases import by_hand, case, labels, refusal, repeated
from .support.tensors import Json, counting, filled, given

MAX_RANK = 64
MAX_OPERANDS = 100_000
MAX_EQUATION_BYTES = 2**20


def cases() -> Iterator[Json]:
    shape = [2, *[1] * (MAX_RANK - 2), 3]
    reverse = labels(range(MAX_RANK), output=range(MAX_RANK)[::-1])
    deep, pair = counting(shape), counting([2])
    yield case("rank_64", reverse, deep, known=("numpy.transpose", np.transpose(deep.array())))
    yield case("rank_64_ellipsis", "...", deep, known=by_hand(deep.array()))
    yield refusal("rank_65_operand", "...->", filled([1] * 65), kind="limit", mentions=["65", "64"])
    yield refusal("rank_65_result", "...,i->...i", deep, pair, kind="limit", mentions=["65", "64"])

    # An odd number of copies flips the sign of the second element.
    signs = given([1, -1], "int64")
    yield case(
        "100000_operands",
        repeated("i,", MAX_OPERANDS - 1, "i->i"),
        given([2, 3], "int64"),
        signs.times(MAX_OPERANDS - 1),
        known=by_hand([2, -3]),
    )
    yield refusal(
        "100001_operands",
        repeated("i,", MAX_OPERANDS, "i->i"),
        signs.times(MAX_OPERANDS + 1),
        kind="limit",
        mentions=["100001", "100000"],
    )

    yield case("equation_of_1_mib", repeated(" ", MAX_EQUATION_BYTES - 3, "i->"), pair, like="i->")
    yield refusal(
        "equation_past_1_mib",
        repeated(" ", MAX_EQUATION_BYTES - 2, "i->"),
        pair,
        kind="limit",
        mentions=[str(MAX_EQUATION_BYTES + 1), str(MAX_EQUATION_BYTES)],
    )

    one = given([1])
    yield refusal(
        "operand_size_overflows",
        "ij->",
        one.view([2**32, 2**32], [0, 0]),
        kind="limit",
        mentions=[str(2**32)],
    )
    yield refusal(
        "result_size_overflows",
        "i,j->ij",
        one.view([2**32], [0]).times(2),
        kind="limit",
        mentions=[str(2**32)],
    )
    yield refusal(
        "result_cannot_be_allocated",
        "i,j->ij",
        one.view([2**24], [0]).times(2),
        kind="memory",
        mentions=[str(8 * 2**48)],
    )
