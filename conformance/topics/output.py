"""Writing to `out`: layouts, overlap with the operands, conversion, and refusals."""

from collections.abc import Iterator
from math import inf, nan

from .support.cases import allowing, by_hand, case, refusal
from .support.tensors import Json, counting, filled, given, patterned, sparse

A, B = patterned([5, 7]), patterned([7, 19], period=13)
UNSET = filled([5, 19], "float64", nan)


def _layouts() -> Iterator[Json]:
    for name, strides, offset in [
        ("row_major", [19, 1], 0),
        ("column_major", [1, 5], 0),
        ("padded", [24, 1], 2),
        ("gappy", [40, 2], 1),
        ("reversed", [-19, -1], 94),
    ]:
        out = UNSET.view([5, 19], strides, offset)
        yield case(f"{name}_product", "ik,kj->ij", A, B, out=out)
        yield case(f"{name}_transpose", "ji->ij", patterned([19, 5]), out=out)
    yield case("rank_0", "ij,ij", A, A, out=given([7, 8, 9]).view([], [], 1))
    yield case(
        "size_1_axis_may_have_stride_0",
        "ij->ij",
        counting([1, 3]),
        out=counting([3], start=7).view([1, 3], [0, 1]),
    )
    far = 2**32 + 1
    yield case(
        "offsets_past_2_32",
        "ij->ji",
        counting([2, 2], "int8"),
        out=sparse([2, 2], [far, 2], "int8", {1: 7, far + 1: 7}),
    )


def _overlap() -> Iterator[Json]:
    square, other = patterned([19, 19]), patterned([19, 19], period=13)
    yield case("over_the_first_operand", "ik,kj", square, other, out=square.of_operand(0))
    yield case("over_the_second_operand", "ik,kj", other, square, out=square.of_operand(1))
    yield case("over_both_operands", "ik,kj", square.times(2), out=square.of_operand(0))
    yield case(
        "over_the_last_of_a_chain", "ij,jk,kl", other, other, square, out=square.of_operand(2)
    )
    yield case("transpose_in_place", "ij->ji", square, out=square.of_operand(0))
    yield case("elementwise_in_place", "ij,ij->ij", square, other, out=square.of_operand(0))
    yield case("sums_over_a_column", "ij->j", square, out=square.view([19], [19], 18).of_operand(0))
    yield case("accumulating_in_place", "ij->ji", square, out=square.of_operand(0), beta=2)
    line = counting([41], "float32")
    for name, stride, offset in [("shifted", 1, 1), ("reversed", -1, 39)]:
        out = line.view([40], [stride], offset).of_operand(0)
        yield case(f"{name}_in_place", "i->i", line.view([40], [1]), out=out)


def _conversion() -> Iterator[Json]:
    floats = given([2.75, -2.75, 300.5, -129.5, 2.0**40 + 5])
    for dtype in ("int8", "uint8", "int32", "uint32", "int64", "uint64"):
        yield case(f"float_truncates_and_wraps_to_{dtype}", "i->i", floats, out=filled([5], dtype))
    yield case("converts_after_summing", "i->", given([0.75, 0.75, 0.75]), out=filled([], "int32"))
    wild = given([nan, inf, -1e300, 7])
    unspecified = case(
        "nan_to_integer_is_unspecified",
        "i->i",
        wild,
        out=filled([4], "int32"),
        known=by_hand([0, 0, 0, 7]),
    )
    yield allowing(unspecified, None, None, None, 7)
    yield case("integer_wraps", "i->i", given([300, -1], "int64"), out=filled([2], "uint8"))
    numbers = given([1 + 2j, 3j, 0], "complex128")
    yield case(
        "complex_keeps_the_real_part", "i,i->i", numbers, numbers, out=filled([3], "float32")
    )
    yield case("real_to_complex", "i->i", floats, out=filled([5], "complex64", 9j))
    yield case("complex_to_bool", "i->i", numbers, out=filled([3], "bool"))
    yield case("float_to_bool", "i->i", given([0.25, 0, nan]), out=given([0, 1, 0], "bool"))
    yield case(
        "sum_to_bool", "ij->i", given([[1, -1], [256, 0]], "int32"), out=given([1, 0], "bool")
    )
    # Rounding to float32 first would make a tie, which would then round down.
    yield case(
        "float64_rounds_once_to_float16",
        "i->i",
        given([2049 + 2**-20]),
        out=filled([1], "float16"),
        known=by_hand([2050]),
    )


def _refusals() -> Iterator[Json]:
    for name, out, mention in [
        ("wrong_shape", UNSET.view([19, 5], [5, 1]), "(19, 5)"),
        ("wrong_rank", UNSET.view([1, 5, 19], [0, 19, 1]), "(1, 5, 19)"),
        ("out_does_not_broadcast", UNSET.view([1, 19], [19, 1]), "(5, 19)"),
        ("zero_stride", UNSET.view([5, 19], [0, 1]), "overlaps"),
        ("rows_overlap", UNSET.view([5, 19], [18, 1]), "overlaps"),
        ("reversed_rows_overlap", UNSET.view([5, 19], [-18, 1], 72), "overlaps"),
    ]:
        yield refusal(name, "ik,kj->ij", A, B, out=out, kind="output", mentions=[mention])
    yield refusal(
        "bad_equation_leaves_out_unchanged", "ik,kj->iz", A, B, out=UNSET, kind="equation"
    )
    yield refusal("bad_sizes_leave_out_unchanged", "ik,jk->ij", A, B, out=UNSET, kind="shape")


def cases() -> Iterator[Json]:
    for group in (_layouts, _overlap, _conversion, _refusals):
        yield from group()
