"""Infinities, NaN, zeros and denormals."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, nan

import numpy as np

from ..support.cases import allowing, by_hand, case
from ..support.tensors import COMPLEX, FLOATS, Json, filled, given

SMALLEST = {"float16": 2.0**-24, "bfloat16": 2.0**-133, "float32": 2.0**-149, "float64": 2.0**-1074}


def _real(dtype: str) -> Iterator[Json]:
    special = given([0, inf, -inf, nan, -2], dtype)
    yield case(f"{dtype}_products_of_special_values", "i,j->ij", special, special)
    yield case(f"{dtype}_copy_keeps_special_values", "i->i", special)
    yield case(
        f"{dtype}_sums_of_infinities",
        "ij->i",
        given([[inf, 1], [inf, -inf], [nan, 1], [-inf, -inf]], dtype),
    )

    # Element (1, 2) alone is infinite, so only row 1 of a product may be anything but finite.
    one_inf = replace(filled([7, 19], dtype), at={21: inf})
    yield case(f"{dtype}_zeros_are_not_skipped", "ik,kj", one_inf, filled([19, 18], dtype, 0))
    yield case(f"{dtype}_inf_stays_in_its_row", "ik,kj", one_inf, filled([19, 18], dtype))
    yield case(f"{dtype}_inf_stays_in_its_column", "jk,ik", one_inf, filled([18, 19], dtype))
    yield case(f"{dtype}_padding_adds_no_nan", "i,i", filled([19], dtype, inf), filled([19], dtype))

    denormal = filled([3, 19], dtype, SMALLEST[dtype])
    yield case(f"{dtype}_denormal_inputs", "ik,kj", denormal, filled([19, 2], dtype, 2))
    half_way = given([SMALLEST[dtype] * 2**12], dtype)
    yield case(f"{dtype}_denormal_result", "i,i->i", half_way, given([2**-11], dtype))


def _complex(dtype: str) -> Iterator[Json]:
    # (a + bi)(c + di) = (ac - bd) + (ad + bc)i, with none of C's recovery of infinities.
    left = given([complex(inf, inf), complex(inf, 0), complex(inf, 0)], dtype)
    product = [complex(nan, nan), complex(inf, nan), complex(inf, inf)]
    yield case(
        f"{dtype}_textbook_product",
        "i,i->i",
        left,
        given([1, 1, 1 + 1j], dtype),
        known=by_hand(product),
    )
    apart = [complex(inf, 1), complex(2, nan)]
    yield case(f"{dtype}_copy_keeps_parts_apart", "i->i", given(apart, dtype), known=by_hand(apart))
    yield case(
        f"{dtype}_sum_keeps_parts_apart",
        "i->",
        given([complex(inf, 1), 2j], dtype),
        known=by_hand(complex(inf, 3)),
    )
    # The three-multiplication product would lose the small imaginary part.
    lopsided = filled([9, 1], dtype, 1 + 2**-60 * 1j)
    yield case(
        f"{dtype}_small_part_survives",
        "ik,jk",
        lopsided,
        lopsided,
        known=by_hand(np.full((9, 9), 1 + 2**-59 * 1j)),
    )


def cases() -> Iterator[Json]:
    for dtype in FLOATS:
        yield from _real(dtype)
    for dtype in COMPLEX:
        yield from _complex(dtype)
    yield case("float16_overflows_to_inf", "i,i", given([300], "float16"), given([300], "float16"))
    yield case(
        "float32_overflows_to_inf", "i,i", given([1e30], "float32"), given([-1e30], "float32")
    )
    yield case("either_zero_is_right", "i,i->i", given([0]), given([-1]))
    # inf x 2 + inf x -1 is NaN, and inf x (2 - 1) is inf.
    regrouped = case("regrouping_may_give_inf_or_nan", "i,j->", given([inf]), given([2, -1]))
    yield allowing(regrouped, {"one_of": ["inf", "nan"]})
