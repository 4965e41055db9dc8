"""Long sums, loop spaces past 2^32, and work enough for threads to share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .support.cases import by_hand, case
from .support.tensors import Json, Shape, Tensor, filled, normal, patterned


def _noise(shape: Shape, period: int) -> Tensor:
    """Positive, since cancellation would leave a long sum smaller than its tolerance."""
    drawn = normal([period], "float32", period)
    return replace(drawn, shape=shape, values=abs(drawn.values), repeats=True)


def cases() -> Iterator[Json]:
    # Adding 1 to a float32 stops having any effect at 2^24.
    long = 2**25
    twice, ones = by_hand([long, long]), filled([long], "float32")
    yield case("long_outer_sum", "ij->j", filled([long, 2], "float32"), known=twice)
    yield case("long_inner_sum", "i->", ones, known=by_hand(long), fast_only=True)
    yield case("long_inner_product", "i,i", ones.times(2), known=by_hand(long), fast_only=True)
    window = ones.view([long, 2], [1, 1])
    yield case(
        "long_matmul", "ki,kj", window.times(2), known=by_hand([[long] * 2] * 2), fast_only=True
    )
    yield case(
        "long_sum_over_many_axes",
        "abcde->",
        ones.view([32] * 5, [5, 4, 3, 2, 1]),
        known=by_hand(long),
        fast_only=True,
    )

    a, b = patterned([1000, 1000]), patterned([1000, 1000], period=13)
    own_sums = a.array().sum(axis=1) @ b.array().sum(axis=1)
    yield case("own_sums_then_dot", "ab,ac->", a, b, known=("numpy.sum", own_sums), fast_only=True)

    a, b = (patterned([64, 8, 128, 512], "float32", period) for period in (11, 13))
    product = np.matmul(a.array(), b.array().swapaxes(2, 3))
    yield case(
        "loop_space_of_2_32",
        "abiz,abjz->abij",
        a,
        b,
        known=("numpy.matmul", product),
        fast_only=True,
    )

    # These sums round, so any change of order with the thread count shows in the bits.
    yield case("repeatable_matmul", "ik,kj", _noise([210, 600], 101), _noise([600, 200], 103))
    yield case("repeatable_inner_product", "i,i", _noise([2**21], 101), _noise([2**21], 101))
    yield case("repeatable_column_sum", "ij->j", _noise([2**19, 5], 105))
    yield case(
        "repeatable_chain",
        "ij,jk,k->i",
        _noise([8, 900], 101),
        _noise([900, 900], 103),
        _noise([900], 107),
    )
