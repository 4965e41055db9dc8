"""Factors that stay in range from left to right, though not in the cheapest order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..support.cases import by_hand, case
from ..support.tensors import Json, filled

# The square of 2 to this power is out of range. Powers of two keep every result exact.
FAR = {"bfloat16": 90, "float32": 90, "complex64": 90, "float64": 700, "complex128": 700}


def _of_dtype(dtype: str, name: str, far: float) -> Iterator[Json]:
    scale, matrix = filled([40], dtype, far), filled([40, 50], dtype, 1 / far)
    around = "i,ij,i->ij", scale, matrix, scale
    result = by_hand(np.full((40, 50), far))
    yield case(f"{name}_on_both_sides_of_a_matrix", *around, known=result)
    yield case(
        f"{name}_added_to_out", *around, out=filled([40, 50], dtype, far), beta=3, known=result
    )

    # The last two go together first.
    shapes = ([64, 8], [8, 64], [64, 8])
    chain = (filled(*x) for x in zip(shapes, [dtype] * 3, (1 / far, far, far), strict=True))
    yield case(
        f"{name}_in_a_chain", "ij,jk,kl->il", *chain, known=by_hand(np.full((64, 8), 512 * far))
    )

    lone = replace(filled([40], dtype), at={7: far})
    row = replace(filled([40, 50], dtype), at={7 * 50 + column: 1 / far for column in range(50)})
    mixed = np.ones((40, 50))
    mixed[7] = far
    yield case(f"{name}_in_one_row", "i,ij,i->ij", lone, row, lone, known=by_hand(mixed))


def cases() -> Iterator[Json]:
    for dtype, power in FAR.items():
        yield from _of_dtype(dtype, f"{dtype}_small", 2.0**-power)
        yield from _of_dtype(dtype, f"{dtype}_large", 2.0**power)
    for dtype, power in (("float32", 127), ("float64", 1023)):
        large, small = filled([64], dtype, 2.0**power), filled([32], dtype, 2.0**-20)
        yield case(
            f"{dtype}_sum_of_one_operand_overflows",
            "i,j->j",
            large,
            small,
            known=by_hand([2.0 ** (power - 14)] * 32),
        )
