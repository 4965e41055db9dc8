"""Products of 8-bit and 16-bit operands, large enough for dot instructions and widening kernels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ..support.cases import case
from ..support.tensors import HALVES, Json, Shape, Tensor, filled, patterned

# Each sum leaves its last pair and its last four short, and each row its last vector.
PRODUCTS = {
    "matmul": ("mk,kn->mn", [43, 203], [203, 70]),
    "linear": ("mk,nk->mn", [43, 203], [70, 203]),
    "two_summed_axes": ("jmk,nkj->nm", [7, 43, 29], [70, 29, 7]),
}
FEW_ROWS = {
    "row_times_matrix": ("k,kn->n", [203], [203, 133]),
    "rows_times_matrix": ("mk,kn->mn", [7, 203], [203, 133]),
    "rows_times_transpose": ("mk,nk->mn", [3, 403], [37, 403]),
}


def _extremes(shape: Shape, dtype: str) -> Tensor:
    """A period of 7, which divides each shape or its sum, keeps the expected values short."""
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return filled(shape, dtype, low, low, high, high, 1, high - 1, low + 3)


def _integers() -> Iterator[Json]:
    pairs = [*product(("int8", "uint8"), repeat=2), ("int16", "int16"), ("uint8", "int16")]
    for (first, second), (name, (equation, a, b)) in product(pairs, PRODUCTS.items()):
        operands = _extremes(a, first), _extremes(b, second)
        yield case(f"{first}_{second}_{name}", equation, *operands, compute_dtype="int32")
    equation, a, b = PRODUCTS["matmul"]
    for dtype in ("int8", "uint16"):
        yield case(f"{dtype}_wraps", equation, _extremes(a, dtype), _extremes(b, dtype))


def _widening() -> Iterator[Json]:
    for name, (equation, a, b) in FEW_ROWS.items():
        for dtype in (*HALVES, "int8", "uint8"):
            matrix = patterned(b, dtype, 13) if dtype in HALVES else _extremes(b, dtype)
            yield case(f"{dtype}_{name}", equation, patterned(a, "float32"), matrix)


def _underflow() -> Iterator[Json]:
    """The bfloat16 instruction would give 0 for each of these."""
    for name, (equation, a, b) in PRODUCTS.items():
        for kind, first, second in [
            ("subnormal_input", 2.0**-130, 2.0**100),
            ("subnormal_products", 2.0**-66, 2.0**-66),
        ]:
            operands = filled(a, "bfloat16", first), filled(b, "bfloat16", second)
            yield case(f"{name}_{kind}", equation, *operands, compute_dtype="float32")
    equation, a, b = PRODUCTS["matmul"]
    lone = replace(filled(b, "bfloat16", 0), at={b[0] * b[1] - 1: 2.0**-133})
    yield case("one_subnormal_element", equation, filled(a, "bfloat16", 2), lone)


def _bfloat16() -> Iterator[Json]:
    for name, (equation, a, b) in PRODUCTS.items():
        operands = patterned(a, "bfloat16", 7), patterned(b, "bfloat16", 7)
        yield case(f"bfloat16_{name}", equation, *operands, compute_dtype="float32")
    equation, a, b = PRODUCTS["linear"]
    last = replace(filled(a, "bfloat16"), at={a[0] * a[1] - 1: np.inf})
    yield case("infinity_in_a_short_pair", equation, last, filled(b, "bfloat16"))


def cases() -> Iterator[Json]:
    for group in (_integers, _widening, _bfloat16, _underflow):
        yield from group()
