"""The dtype of the result: every pair of dtypes, and the rules that pairs do not show."""

from collections.abc import Iterator
from itertools import combinations, permutations

import numpy as np

from ..support.cases import by_hand, case
from ..support.tensors import COMPLEX, DTYPES, FLOATS, Json, Tensor, filled, given


def _telling(dtype: str) -> Tensor:
    """Values that a wrong sign, width or truncation in the conversion would change."""
    if dtype in COMPLEX:
        return given([1.5 - 2j, 0.25j], dtype)
    if dtype in FLOATS:
        return given([-0.5, 2], dtype)
    if dtype == "bool":
        return given([True, False], dtype)
    limits = np.iinfo(dtype)
    return given([limits.min or limits.max // 2 + 1, 3], dtype)


def cases() -> Iterator[Json]:
    for number, pair in enumerate(combinations(DTYPES, 2)):
        first, second = pair if number % 2 == 0 else reversed(pair)
        yield case(f"{first}_with_{second}", "i,j->ij", _telling(first), _telling(second))

    # Pair by pair, int8 and uint8 would give int16, and that with float16 float32.
    triples = [*permutations(["int8", "uint8", "float16"]), ("int16", "uint16", "complex64")]
    for triple in [*triples, ("int8", "uint8", "bfloat16"), ("bfloat16", "int8", "float16")]:
        yield case("_with_".join(triple), "i,i,i->i", *(given([2, 3], name) for name in triple))

    hundreds = given([100, 100, 100], "int8")
    yield case(
        "converts_before_summing", "i,j->j", hundreds, filled([2]), known=by_hand([300, 300])
    )
    yield case(
        "converts_before_multiplying",
        "i,i,i",
        hundreds,
        hundreds,
        filled([3], "int32"),
        path=[[0, 1], [0, 1]],
    )
    yield case("bools_convert_before_summing", "i,j->j", filled([3], "bool"), filled([2], "int8"))
    yield case("a_0d_operand_promotes_like_any", "i,->i", hundreds, given(3, "int64"))
    yield case("out_takes_part", "i->", hundreds, out=filled([], "int32"), known=by_hand(300))
    yield case("out_widens_float_sums", "i->", given([2**24, 1], "float32"), out=filled([]))
    yield case("narrower_compute_dtype", "i->", given([1.75, 2.75, -0.5]), compute_dtype="int32")
    yield case(
        "compute_dtype_overrides_out",
        "i->",
        hundreds,
        out=filled([], "int32"),
        compute_dtype="int8",
    )
