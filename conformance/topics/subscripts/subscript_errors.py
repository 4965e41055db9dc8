"""Subscripts that are malformed, have no size or leave their axes, and the messages."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..support.programs import program_refusal
from ..support.subscripts import indices, numbers, subscript_refusal
from ..support.tensors import INTEGERS, Json, filled, given, patterned

VERSION = 5

GATHER = "r[n] = x[k[n]]"
SCATTER = "r[k[n]] += x[n]"


def _notation() -> Iterator[Json]:
    inputs = numbers(x=[5]) | {"k": indices([5], 2)}
    for name, text, *mentions in (
        ("negative_shift", "r[i] = x[i-1]", "i-1", "is -1", "add 1"),
        ("negative_constant", "r[] = x[-1]", "-1", "nothing wraps"),
        ("negative_target", "r[i-2] += x[i]", "is -2"),
        ("fraction", "r[i] = x[0.5*i]", "whole numbers", "0.5"),
        ("multiple_with_no_star", "r[i] = x[2i]", "2*i"),
        ("product_of_labels", "r[i,j] = x[i*j]", "a whole number"),
        ("division", "r[i] = x[i/2]", "column 11"),
        ("two_index_arrays", "r[n] = x[k[n] + k[n]]", "at most one index array"),
        ("multiple_of_an_index_array", "r[n] = x[2*k[n]]", "'k'", "can only be added"),
        ("index_array_times_a_number", "r[n] = x[k[n]*2]", "'k'", "can only be added"),
        ("negative_index_array", "r[n] = x[4 - k[n]]", "'k'", "can only be added"),
        ("computed_index_array", "m[n] = k[n] + 1; r[n] = x[m[n]]", "'m'", "an input", "argmin"),
        ("assigned_scatter", "r[k[n]] = x[n]", "'r'", "'+=' or '-='"),
        ("assigned_shift", "r[i+1] = x[i]", "'r'", "'+=' or '-='"),
        ("assigned_constant", "r[0] = x[i]", "'r'", "'+=' or '-='"),
        ("assigned_diagonal", "r[i,i] = x[i]", "repeated", "'+=' or '-='"),
        ("unclosed", "r[n] = x[k[n]", "the end of the program"),
        ("guessed_sum", "r[] = exp(x[k[n]])", "sum[n](exp(x[k[n]]))"),
    ):
        yield subscript_refusal(name, text, inputs, "equation", *mentions)
    yield subscript_refusal("huge_number", f"r[i] = x[i + {2**63}]", inputs, "limit", str(2**40))
    deep = "r[n] = x[" + "k[" * 100 + "n" + "]" * 101
    yield subscript_refusal("nested_past_the_limit", deep, inputs, "limit", "64")
    yield subscript_refusal("missing_index_array", GATHER, numbers(x=[5]), "argument", "'k'")
    table = inputs | {"k": indices([2, 2], 2)}
    yield subscript_refusal("index_array_of_another_rank", GATHER, table, "shape", "'k'", "(2, 2)")
    for dtype in ("bool", "float16", "float64", "complex64"):
        wrong = inputs | {"k": filled([3], dtype)}
        yield subscript_refusal(f"indices_in_{dtype}", GATHER, wrong, "dtype", "'k'", dtype)
    slope = {"of": "r", "wrt": ["k"]}
    found = program_refusal(
        "gradient_by_an_index_array", "r[] = x[k[n]]", inputs, "argument", "'k'", gradient=slope
    )
    yield found | {"fast_only": True}


def _sizes() -> Iterator[Json]:
    x, pool = numbers(x=[5]), "r[i] = x[2*i + w]"
    yield subscript_refusal("pool_with_no_size", pool, x, "shape", "not unique", 'sizes={"w"')
    yield subscript_refusal(
        "constant_past_the_end", "r[] = x[5]", x, "shape", "5 is past the end", "'x'"
    )
    yield subscript_refusal("element_of_nothing", "r[] = x[0]", numbers(x=[0]), "shape", "size 0")
    both = numbers(x=[5], w=[5])
    for name, text, *mentions in (
        ("shift_past_the_end", "r[i] = x[i+1] * w[i]", "i+1", "reaches 5", "'x'", "'w'"),
        ("reversal_below_0", "r[i] = x[3-i] * w[i]", "3-i", "reaches -1"),
        ("where_excuses_no_shift", "r[i] = where(index(i) < 4, x[i+1], w[i])", "reaches 5"),
        ("target_past_the_end", "x[i+1] += w[i]; r[i] = x[i]", "reaches 5", "'x'"),
        ("update_is_not_shortened", "w[i] += x[i+1] - x[i]; r[i] = w[i]", "reaches 5", "'w'"),
        ("update_by_its_own_shift", "w[i] += w[i+1] * x[0]; r[i] = w[i]", "reaches 5", "'w'"),
    ):
        yield subscript_refusal(name, text, both, "shape", *mentions)
    k = {"k": indices([3], 2)}
    yield subscript_refusal(
        "window_with_no_size", "r[n] = x[k[n] + w]", x | k, "shape", "'w'", 'sizes={"w"'
    )
    yield subscript_refusal(
        "entries_and_indices_differ", SCATTER, numbers(r=[2], x=[5]) | k, "shape", "'n'", "3", "5"
    )
    yield subscript_refusal(
        "target_is_not_broadcast",
        "r[k[n],f] += x[n,f]",
        numbers(r=[2, 1], x=[3, 4]) | k,
        "shape",
        "'r'",
        "size 1",
    )
    yield subscript_refusal(
        "diagonal_of_a_rectangle", "r[i,i] += 1", numbers(r=[2, 3]), "shape", "'i'", "2 and 3"
    )
    square = numbers(a=[4, 4])
    yield subscript_refusal("band_of_a_square", "r[i] = a[i,i+1]", square, "shape", "i+0")
    for name, text, sizes, kind, *mentions in (
        ("given_size_too_large", pool, {"i": 3, "w": 2}, "shape", "reaches 5"),
        ("given_size_contradicted", "r[i] = x[i]", {"i": 4}, "shape", "'i'", "5", "4", "i+0"),
        ("given_size_of_no_label", pool, {"w": 2, "z": 1}, "argument", "'z'", "no label"),
        ("given_size_negative", pool, {"w": -1}, "argument", "'w'", "-1"),
    ):
        yield subscript_refusal(name, text, x, kind, *mentions, sizes=sizes)
    # The least element is the first, so the run itself would stay in range.
    rising = {"x": given([1, 2, 3]), "w": given([1, 2, 3])}
    for name, subscript, reached in (("past_the_end", "m[] + 1", 3), ("below_0", "m[] - 1", -1)):
        text = f"m[] = argmin[i](x[i]); r[] = w[{subscript}]"
        yield subscript_refusal(f"argmin_{name}", text, rising, "shape", "'m'", f"reach {reached}")


def _range() -> Iterator[Json]:
    def stray(name: str, text: str, inputs: Json, *mentions: str, **options: object) -> Json:
        return subscript_refusal(name, text, inputs, "index", *mentions, bound=["k"], **options)  # type: ignore[arg-type]

    x, out = numbers(x=[5]), patterned([3])
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        # The last would be 1 in half the bits.
        for value in (
            5,
            limits.max,
            2 ** (limits.bits // 2) + 1,
            *([-1, limits.min] * (limits.min < 0)),
        ):
            inputs = x | {"k": given([0, value, 4], dtype)}
            mentions = f"k[1] is {value}", "axis 0 of 'x' has size 5"
            yield stray(f"{dtype}_index_{value}", GATHER, inputs, *mentions, out=out)
    for place in (0, 777, 100_002):
        many = replace(filled([100_003], "int32", 0, 4, 2), at={place: 5})
        inputs = numbers(r=[5], x=[100_003]) | {"k": many}
        old = inputs["r"].of_operand(0)
        yield stray(
            f"scatter_astray_at_{place}", SCATTER, inputs, f"k[{place}] is 5", "'r'", out=old
        )
    k = {"k": given([0, 7, 9], "int32")}
    yield stray("first_of_several", GATHER, x | k, "k[1] is 7", "line 1, column 10")
    yield stray("nothing_wraps", GATHER, x | {"k": given([-1], "int8")}, "nothing wraps")
    yield stray("where_excuses_no_index", "r[n] = where(k[n] < 5, x[k[n]], 0)", x | k, "k[1] is 7")
    yield stray("zero_excuses_no_index", "r[n] = 0 * x[k[n]]", x | k, "k[1] is 7", out=out)
    yield stray("empty_axis", GATHER, numbers(x=[0]) | k, "k[0] is 0", "size 0", out=out)
    yield stray("in_a_semiring", GATHER, x | k, "k[1] is 7", semiring="max_plus", out=out)
    yield stray(
        "in_a_later_statement",
        "r[i] += 1; r[k[n]] += 1",
        {"r": out, "k": given([0, 3], "int32")},
        "k[1] is 3",
        out=out.of_operand(0),
    )
    yield stray(
        "on_the_shorter_of_two_axes",
        "r[n] = a[k[n],k[n]]",
        numbers(a=[10, 8]) | k,
        "k[2] is 9",
        "axis 1 of 'a'",
    )
    table = {"k": given([[0, 1, 2], [3, 8, 4]], "int16")}
    yield stray("place_in_a_table", "r[e] = x[k[e,a]]", x | table, "k[1, 1] is 8")
    yield stray("place_in_a_row", "r[e] = x[k[1,e]]", x | table, "k[1, 1] is 8", out=out)
    turned = {"k": table["k"].view([3, 2], [-1, 3], 2)}
    yield stray("place_in_a_view", "r[e] = x[k[e,a]]", x | turned, "k[1, 1] is 8", out=out)
    edges = {"k": given([1, 0, 4], "uint8")}
    yield stray("shifted_below_0", "r[n] = x[k[n] - 1]", x | edges, "k[1] is 0", "reaches -1")
    yield stray("shifted_past_the_end", "r[n] = x[k[n] + 1]", x | edges, "k[2] is 4", "reaches 5")
    yield stray("by_its_own_label", "r[n] = x[k[n] + n]", x | edges, "k[2] is 4", "reaches 6")
    yield stray(
        "end_of_a_window", "r[n] = x[k[n] + s] * w[s]", numbers(x=[5], w=[2]) | edges, "reaches 5"
    )
    for dtype in ("int64", "uint64"):
        top = {"k": given([np.iinfo(dtype).max], dtype)}
        yield stray(f"{dtype}_does_not_wrap_into_range", "r[n] = x[k[n] + 2]", x | top, "k[0] is")
    nested = "r[n] = x[k[m[n]]]"
    yield stray("outer_of_nested", nested, x | k | {"m": given([0, 2], "int8")}, "k[2] is 9", "'x'")
    yield stray("inner_of_nested", nested, x | k | {"m": given([0, 3], "int8")}, "m[1] is 3", "'k'")


def cases() -> Iterator[Json]:
    for part in (_notation, _sizes, _range):
        yield from part()
