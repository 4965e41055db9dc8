"""Arithmetic in each dtype: wrapping integers, bools, 16-bit floats and complex numbers."""

from collections.abc import Iterator

import numpy as np

from ..support.cases import by_hand, case
from ..support.tensors import (
    COMPLEX,
    DTYPES,
    FLOATS,
    HALVES,
    INTEGERS,
    Json,
    filled,
    given,
    normal,
    patterned,
)

# Sizes that fill some vectors and leave a tail, on every kernel set.
FORMS = {
    "matmul": ("ik,kj->ij", [[13, 21], [21, 35]]),
    "matrix_vector": ("ik,k->i", [[5, 131], [131]]),
    "elementwise": ("i,i->i", [[131], [131]]),
    "tiny_batches": ("bij,bj->bi", [[37, 2, 3], [37, 3]]),
    "transpose": ("ij->ji", [[19, 18]]),
    "column_sum": ("ij->j", [[9, 67]]),
}


def _each_dtype() -> Iterator[Json]:
    for dtype in DTYPES:
        for name, (equation, shapes) in FORMS.items():
            operands = (patterned(shape, dtype, 11 + 6 * n) for n, shape in enumerate(shapes))
            yield case(f"{dtype}_{name}", equation, *operands)
    for dtype in (*FLOATS, *COMPLEX):
        chain = normal([3, 17], dtype, 1), normal([17, 4], dtype, 2), normal([4, 2], dtype, 3)
        yield case(f"{dtype}_random_chain", "ij,jk,kl->il", *chain)


def _integers() -> Iterator[Json]:
    for dtype in INTEGERS:
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        extremes = given([[high, high, 3], [low, high - 1, high // 3]], dtype)
        yield case(f"{dtype}_sum_wraps", "ij->i", extremes)
        yield case(f"{dtype}_product_wraps", "ik,jk->ij", extremes, extremes)
    yield case(
        "int64_is_exact_past_2_53", "i,i", given([2**53 + 1, 2], "int64"), given([3, 1], "int64")
    )
    hundreds = given([100, 100, 100], "int8")
    yield case("wider_compute_dtype", "i,i", hundreds, hundreds, compute_dtype="int32")


def _bools() -> Iterator[Json]:
    truth = given([[False, False], [False, True], [True, False], [True, True]], "bool")
    yield case("bool_is_or_of_ands", "ik,jk->ij", truth, truth)
    for count in (256, 65536):
        yield case(f"bool_sum_of_{count}", "i->", filled([count], "bool"))
        yield case(
            f"bool_product_of_{count}",
            "ik,kj",
            filled([2, count], "bool"),
            filled([count, 2], "bool"),
        )
    # Counting the true terms would give 2^32 and 2^64, which wrap to 0.
    for count in (4, 8):
        equation = ",".join("abcdefgh"[:count]) + "->"
        yield case(
            f"bool_count_of_256_to_the_{count}",
            equation,
            filled([256], "bool").times(count),
            known=by_hand(True),
            fast_only=True,
        )
    yield case("bools_counted_in_int32", "ij->j", truth, compute_dtype="int32")


def _halves() -> Iterator[Json]:
    for dtype, last_odd in zip(HALVES, (2047, 255), strict=True):
        ones, big = filled([2], dtype), last_odd + 1
        yield case(f"{dtype}_sums_in_float32", "i->", filled([8192], dtype), known=by_hand(8192))
        # The temporary holds big + 1, which the dtype cannot.
        chain = given([[big, 1], [big, 0]], dtype), ones, given([1, -1], dtype)
        yield case(
            f"{dtype}_temporaries_are_float32",
            "ij,j,i",
            *chain,
            known=by_hand(1),
            path=[[0, 1], [0, 1]],
        )
        ties = given(np.array([[big, 1, 0], [big, 1, 2], [big, 1, 0.25]]), dtype)
        yield case(
            f"{dtype}_rounds_once_to_even", "ij->i", ties, known=by_hand([big, big + 4, big + 2])
        )
    huge, tiny = given([1024], "float16"), given([2**-10], "float16")
    yield case(
        "float16_temporary_past_its_range", "i,i,i->i", huge, huge, tiny, path=[[0, 1], [0, 1]]
    )


def _conjugation() -> Iterator[Json]:
    for dtype in COMPLEX:
        a, b = patterned([3, 5], dtype), patterned([5, 9], dtype, 13)
        yield case(f"{dtype}_conjugate_first", "ik,kj", a.conj(), b)
        yield case(f"{dtype}_conjugate_second", "ik,kj", a, b.conj())
        yield case(f"{dtype}_conjugate_both", "ik,kj", a.conj(), b.conj())
        yield case(f"{dtype}_conjugate_transpose", "ij->ji", a.conj())
    narrow, wide = patterned([7], "complex64"), patterned([7], "complex128", 13)
    yield case("conjugate_while_promoting", "i,i", narrow.conj(), wide)
    yield case("conjugate_of_a_real", "i,i", patterned([7]).conj(), wide)


def cases() -> Iterator[Json]:
    for group in (_each_dtype, _integers, _bools, _halves, _conjugation):
        yield from group()
