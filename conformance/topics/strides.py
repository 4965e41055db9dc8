"""Operands with negative, zero, overlapping, ignored and 64-bit strides."""

from collections.abc import Iterator
from dataclasses import replace
from math import nan

from .support.cases import case
from .support.tensors import Json, counting, filled, patterned, sparse

ROWS, COLUMNS = 7, 19

# Strides and offset of a ROWS x COLUMNS view.
VIEWS = {
    "column_major": ([1, ROWS], 0),
    "padded_rows": ([COLUMNS + 4, 1], 3),
    "no_unit_stride": ([3 * COLUMNS + 1, 3], 0),
    "rows_reversed": ([-COLUMNS, 1], (ROWS - 1) * COLUMNS),
    "columns_reversed": ([COLUMNS, -1], COLUMNS - 1),
    "both_reversed": ([-COLUMNS, -1], ROWS * COLUMNS - 1),
    "one_row_repeated": ([0, 1], 0),
    "one_column_repeated": ([1, 0], 0),
    "one_element_repeated": ([0, 0], 1),
    "sliding_window": ([1, 1], 0),
    "toeplitz": ([-1, 1], ROWS - 1),
}


def cases() -> Iterator[Json]:
    for name, (strides, offset) in VIEWS.items():
        for dtype in ("float32", "complex128"):
            view = patterned([], dtype, 13).view([ROWS, COLUMNS], strides, offset)
            yield case(f"{name}_{dtype}_product", "ik,jk->ij", view, view)
        view = patterned([], "int16", 13).view([ROWS, COLUMNS], strides, offset)
        yield case(f"{name}_transpose", "ij->ji", view)
        yield case(f"{name}_sum", "ij->j", view)

    square = counting([16], "float64")
    yield case("diagonal_of_a_reversed_view", "ii->i", square.view([4, 4], [-4, 1], 12))
    yield case("diagonal_whose_strides_cancel", "ii", square.view([4, 4], [-1, 1], 3))
    gappy = filled([], "float32", 2, nan).view([3, 19], [38, 2])
    yield case("gaps_are_not_read", "ik,jk", gappy, gappy)
    for stride in (0, -5, 2**63 - 1, -(2**63)):
        row = square.view([1, 4], [stride, 1])
        yield case(f"size_1_axis_with_stride_{stride}", "ik,ik->ik", row, counting([3, 4]))

    far = 2**32 + 1
    apart = sparse([2, 2], [far, 1], "int8", {0: 1, 1: 2, far: 3, far + 1: 4})
    yield case("offsets_past_2_32_transpose", "ij->ji", apart)
    yield case("offsets_past_2_32_product", "ik,kj", apart, apart)
    yield case("offsets_past_2_32_reversed", "ij->j", replace(apart, strides=[-far, 1], offset=far))
    far = 2**30 + 1
    apart = sparse([2, 2], [1, far], "float32", {0: 1, 1: 2, far: 3, far + 1: 4})
    yield case("byte_offsets_past_2_32", "ik,kj", apart, apart)
