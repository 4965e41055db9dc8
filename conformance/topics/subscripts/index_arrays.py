"""Gathers and scatters: in every dtype, layout and semiring, in place, and their gradients."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import inf, nan
from typing import Any

import numpy as np
import torch

from ..support.subscripts import added_at, gradients, indices, numbers, subscript_case
from ..support.tensors import (
    DTYPES,
    HALVES,
    INTEGERS,
    Array,
    Json,
    Tensor,
    counting,
    filled,
    given,
    patterned,
)

VERSION = 5

GATHER = "r[n] = x[k[n]]"
SCATTER = "r[k[n]] += x[n]"
SPARSE = "r[row[n], f] += value[n] * x[column[n], f]"
RESIDUAL = "r[conn[e,a], i] += k[e,a,i,b,j] * u[conn[e,b], j]"
EXPERTS = "r[t,f] = x[t,d] * w[route[t],d,f]"


def _gather(x: Array, k: Array) -> Any:
    return x[k]


def _scatter(r: Array, x: Array, k: Array) -> Array:
    return added_at(r, k, x)


def _sparse(r: Array, value: Array, x: Array, row: Array, column: Array) -> Array:
    return added_at(r, row, value[:, None] * x[column])


def _sparse_inputs(
    dtype: str = "float64", index: str = "int32", entries: int = 37, width: int = 19
) -> dict[str, Tensor]:
    places = {"row": indices([entries], 5, index), "column": indices([entries], 7, index, 1)}
    return numbers(dtype, r=[5, width], value=[entries], x=[7, width]) | places


def _gathers() -> Iterator[Json]:
    k, m = {"k": indices([9], 4)}, {"m": indices([9], 5, "int64", 1)}
    x, a = numbers(x=[4]), numbers(a=[4, 5])
    yield subscript_case("gather", [GATHER, "r[n] = x[ k[n] + 0 ]"], x | k, _gather)
    yield subscript_case("rows", ["r[n,f] = a[k[n],f]", "r[n f] = a[k[n] f]"], a | k, _gather)
    yield subscript_case("columns", "r[i,n] = a[i,m[n]]", a | m, lambda a, m: a[:, m])
    yield subscript_case("pairs", "r[n] = a[k[n],m[n]]", a | k | m, lambda a, k, m: a[k, m])
    yield subscript_case(
        "submatrix", "r[n,p] = a[k[n],m[p]]", a | k | m, lambda a, k, m: a[np.ix_(k, m)]
    )
    yield subscript_case("one_array_twice", "r[n] = a[k[n],k[n]]", a | k, lambda a, k: a[k, k])
    along = {"k": indices([4, 3], 5)}
    yield subscript_case(
        "along_an_axis", "r[i,j] = a[i,k[i,j]]", a | along, partial(np.take_along_axis, axis=1)
    )
    bags = {"k": indices([6, 3], 4)}
    yield subscript_case("bags", "r[b,f] = a[k[b,w],f]", a | bags, lambda a, k: a[k].sum(1))
    yield subscript_case("scalar_index", "r[f] = a[k[],f]", a | {"k": given(2, "int8")}, _gather)
    square = {"k": indices([3, 3], 4)}
    yield subscript_case(
        "diagonal_of_indices", "r[n] = x[k[n,n]]", x | square, lambda x, k: x[k.diagonal()]
    )
    ones = {"k": given([4, 1, 1, 3], "uint8")}
    yield subscript_case(
        "counted_from_one",
        ["r[n] = x[k[n] - 1]", "r[n] = x[-1 + k[n]]"],
        x | ones,
        lambda x, k: x[k - 1],
    )
    below = {"k": given([-2, 1, 0, -1], "int8")}
    yield subscript_case("lifted", "r[n] = x[k[n] + 2]", x | below, lambda x, k: x[k + 2])
    starts = numbers(x=[11], w=[3]) | {"k": given([6, 0, 3, 6], "int16")}
    yield subscript_case(
        "windows_at_indices",
        "r[n] = x[k[n] + 2*s] * w[s]",
        starts,
        lambda x, w, k: x[k[:, None] + [0, 2, 4]] @ w,
    )
    offsets = numbers(x=[9]) | {"k": given([2, -1, 0, 5], "int16")}
    yield subscript_case(
        "offsets_from_a_label", "r[n] = x[n + k[n]]", offsets, lambda x, k: x[np.arange(4) + k]
    )
    yield subscript_case(
        "shifted_indices", "r[n] = x[k[n+1]] - x[k[n]]", x | k, lambda x, k: np.diff(x[k])
    )
    edge = {"edge": given([[3, 0, 1], [-7, 99, 4]], "int64")}
    yield subscript_case(
        "unread_indices_are_free", "r[e] = x[edge[0,e]]", x | edge, lambda x, edge: x[edge[0]]
    )
    picked = {"k": given([3, -5, 0, 99], "int32"), "m": given([2, 0, 2], "uint8")}
    yield subscript_case("nested", "r[n] = x[k[m[n]]]", x | picked, lambda x, k, m: x[k[m]])
    yield subscript_case(
        "nested_in_itself",
        "r[n] = x[k[k[k[n]]]]",
        x | {"k": given([1, 2, 3, 0], "int32")},
        lambda x, k: x[k[k[k]]],
    )
    yield subscript_case(
        "named_then_gathered",
        "t[i] = a[i,j] * a[i,j]; r[n] = t[k[n]]",
        a | k,
        lambda a, k: (a * a).sum(1)[k],
    )
    yield subscript_case(
        "in_formulas",
        "r[n] = max[f](abs(a[k[n],f] - a[k[8-n],f]))",
        a | k,
        lambda a, k: abs(a[k] - a[k[::-1]]).max(1),
    )
    yield subscript_case(
        "plain_factor_is_summed",
        "r[] = x[k[n]] * (w[n] > 0)",
        x | k | numbers(w=[9]),
        lambda x, k, w: x[k] @ (w > 0),
    )
    special = {"x": given([nan, -inf, 2, inf]), "k": given([2, 1, 2, 0], "int32")}
    yield subscript_case("special_values", GATHER, special, _gather)
    z = {"x": patterned([4], "complex64").conj()} | k
    yield subscript_case("conjugated_view", GATHER, z, _gather, "complex64")
    yield subscript_case(
        "conjugate", "r[n] = conj(x[k[n]])", z, lambda x, k: x[k].conj(), "complex64"
    )


def _scatters() -> Iterator[Json]:
    k = {"k": given([3, 0, 3, 3, 1, 0], "int32")}
    plain = numbers(r=[5], x=[6]) | k
    yield subscript_case("scatter", SCATTER, plain, _scatter)
    yield subscript_case("subtracted", "r[k[n]] -= x[n]", plain, lambda r, x, k: added_at(r, k, -x))
    yield subscript_case(
        "counts", "r[k[n]] += 1", numbers(r=[5]) | k, lambda r, k: r + np.bincount(k, minlength=5)
    )
    yield subscript_case(
        "counts_of_comparisons", "r[k[n]] += x[n] > 0", plain, lambda r, x, k: added_at(r, k, x > 0)
    )
    yield subscript_case(
        "several_terms",
        "r[k[n]] += 2 * x[n] - x[m] + 1",
        plain,
        lambda r, x, k: added_at(r, k, 2 * x - x.sum() + 1),
    )
    yield subscript_case(
        "broadcast_along_rows",
        "r[k[n],f] += x[n]",
        numbers(r=[5, 3], x=[6]) | k,
        lambda r, x, k: added_at(r, k, x[:, None]),
    )
    yield subscript_case(
        "twice_into_one_name",
        "r[k[n]] += x[n]; r[k[5-n] + 1] -= 2 * x[n]",
        plain,
        lambda r, x, k: added_at(added_at(r, k, x), k[::-1] + 1, -2 * x),
    )
    yield subscript_case(
        "reads_the_old_target",
        "r[k[n]] += r[k[5-n]]",
        numbers(r=[5]) | k,
        lambda r, k: added_at(r, k, r[k[::-1]]),
    )
    yield subscript_case(
        "into_new_zeros",
        "r[i] = 0; r[k[n]] += x[n]",
        numbers(x=[6]) | k,
        lambda x, k: np.bincount(k, x, 7),
        sizes={"i": 7},
    )
    yield subscript_case(
        "scattered_then_gathered",
        "s[k[n]] += x[n]; r[n] = x[n] * s[k[n]]",
        numbers(s=[5], x=[6]) | k,
        lambda s, x, k: x * added_at(s, k, x)[k],
    )
    yield subscript_case(
        "nested_target",
        "r[k[m[n]]] += x[n]",
        numbers(r=[5], x=[9]) | k | {"m": indices([9], 6)},
        lambda r, x, k, m: added_at(r, k[m], x),
    )
    yield subscript_case(
        "along_an_axis_of_the_target",
        "r[i,k[i,j]] += x[i,j]",
        numbers(r=[3, 4], x=[3, 5]) | {"k": indices([3, 5], 4)},
        lambda r, x, k: added_at(r, (np.arange(3)[:, None], k), x),
    )
    special = {"r": given([1, inf, nan, -inf, 2]), "x": given([inf, 1, 2, 3, nan, 4])}
    yield subscript_case("special_values_stay_in_their_places", SCATTER, special | k, _scatter)
    for dtype in HALVES:
        # A sum in 16 bits would stop at 256 or 2048.
        many = {"r": given([0, 0], dtype), "x": filled([8192], dtype)}
        crowded = many | {"k": filled([8192], "int32", 0, 1)}
        yield subscript_case(f"{dtype}_adds_in_float32", SCATTER, crowded, _scatter, dtype)


def _kernels() -> Iterator[Json]:
    conn = {"conn": indices([21, 4], 13)}

    def residual(r: Array, k: Array, u: Array, conn: Array) -> Array:
        return added_at(r, conn, np.einsum("eaibj,ebj->eai", k, u[conn]))

    mesh = numbers(r=[13, 3], k=[21, 4, 3, 4, 3], u=[13, 3]) | conn
    yield subscript_case("finite_elements", RESIDUAL, mesh, residual)
    yield subscript_case(
        "assembly",
        "r[conn[e,a], conn[e,b]] += k[e,a,b]",
        numbers(r=[13, 13], k=[21, 4, 4]) | conn,
        lambda r, k, conn: added_at(r, (conn[:, :, None], conn[:, None, :]), k),
    )
    for width in (1, 3, 16, 67):
        yield subscript_case(f"rows_of_{width}", SPARSE, _sparse_inputs(width=width), _sparse)
    rows = np.sort(indices([300], 5).array())
    for name, order in (("sorted", rows), ("falling", rows[::-1]), ("equal", 0 * rows + 4)):
        inputs = _sparse_inputs(entries=300) | {"row": given(order, "int32")}
        yield subscript_case(f"{name}_rows", SPARSE, inputs, _sparse)
    yield subscript_case(
        "graph_layer",
        "r[edge[1,e], g] += x[edge[0,e], f] * w[f,g]",
        numbers("float32", r=[9, 18], x=[9, 17], w=[17, 18]) | {"edge": indices([2, 50], 9)},
        lambda r, x, w, edge: added_at(r, edge[1], x[edge[0]] @ w),
        "float32",
    )
    yield subscript_case(
        "sampled_product",
        "r[n] = x[k[0,n],f] * y[k[1,n],f]",
        numbers(x=[9, 35], y=[9, 35]) | {"k": indices([2, 50], 9)},
        lambda x, y, k: (x[k[0]] * y[k[1]]).sum(1),
    )
    # No token goes to the last expert, whose NaNs must not show.
    weights = np.concatenate([patterned([3, 9, 7]).array(), np.full([1, 9, 7], nan)])
    yield subscript_case(
        "experts",
        EXPERTS,
        numbers(x=[70, 9]) | {"w": given(weights), "route": indices([70], 3)},
        lambda x, w, route: np.einsum("td,tdf->tf", x, w[route]),
    )


def _dtypes() -> Iterator[Json]:
    for dtype in DTYPES:
        inputs = _sparse_inputs(dtype, entries=12)
        yield subscript_case(f"in_{dtype}", SPARSE, inputs, _sparse, dtype)
        moved = numbers(dtype, x=[7]) | {"k": indices([35], 7, "int64")}
        yield subscript_case(f"gather_of_{dtype}", GATHER, moved, _gather, dtype)
    for dtype in INTEGERS:
        inputs = _sparse_inputs("float32", dtype, width=3)
        yield subscript_case(f"indices_in_{dtype}", SPARSE, inputs, _sparse, "float32")
        # Past 127 and 32767, unsigned indices would be negative as signed ones.
        last = min(int(np.iinfo(dtype).max), 70_000)
        far = {"x": patterned([last + 2], "int8", 101), "k": given([last, 0, last - 1], dtype)}
        yield subscript_case(
            f"largest_{dtype}_plus_one",
            "r[n] = x[k[n] + 1]",
            far,
            lambda x, k: x[k.astype("int64") + 1],
            "int8",
        )
    both, k = "r[n] = x[k[n]] * k[n]", {"k": given([200, 1], "int64")}
    for dtype, result in (("float32", "float32"), ("int8", "int64")):
        inputs = {"x": filled([201], dtype, 3)} | k
        yield subscript_case(
            f"indices_as_numbers_beside_{dtype}", both, inputs, lambda x, k: x[k] * k, result
        )
    # Neither float32 nor the program holds this index, and it is no number of the program.
    beyond = {"x": given([5, 7], "float32"), "k": given([2**40 - 1, 2**40 - 2], "int64")}
    yield subscript_case(
        "indices_are_not_rounded",
        f"r[n] = x[k[n] - {2**40 - 2}]",
        beyond,
        lambda x, k: x[k - (2**40 - 2)],
        "float32",
    )
    mixed = _sparse_inputs("float32") | {"x": patterned([7, 19], "int8")}
    yield subscript_case("mixed_dtypes", SPARSE, mixed, _sparse, "float32")
    yield subscript_case("asked_dtype", SPARSE, mixed, _sparse, compute_dtype="float64")
    wrapping = {"r": given([100], "int8"), "x": given([100, 100], "int8")}
    yield subscript_case(
        "integers_wrap", SCATTER, wrapping | {"k": given([0, 0], "int64")}, _scatter, "int8"
    )


def _layouts() -> Iterator[Json]:
    plain, stored = _sparse_inputs(), indices([111], 5, "int16")
    for name, row in {
        "every_third": stored.view([37], [3], 1),
        "reversed": stored.view([37], [-1], 50),
        "broadcast": stored.view([37], [0], 7),
    }.items():
        both = plain | {"row": row, "column": row}
        yield subscript_case(f"{name}_indices", SPARSE, both, _sparse)
    turned = {name: plain[name].view([n, 19], [1, n]) for name, n in (("r", 5), ("x", 7))}
    yield subscript_case("column_major", SPARSE, plain | turned, _sparse)
    backwards = {"x": plain["x"].view([7, 19], [-19, -1], 132)}
    yield subscript_case("negative_strides", SPARSE, plain | backwards, _sparse)
    yield subscript_case(
        "broadcast_source", SPARSE, plain | {"x": plain["x"].view([7, 19], [0, 1])}, _sparse
    )
    for name, strides in (("transposed", [1, 6]), ("overlapping", [1, 1]), ("repeated", [0, 1])):
        bags = numbers(x=[5]) | {"k": stored.view([6, 4], strides)}
        yield subscript_case(f"{name}_table", "r[b] = x[k[b,w]]", bags, lambda x, k: x[k].sum(1))
    one = {"column": given([3], "int32")}
    yield subscript_case("index_of_size_1_is_broadcast", SPARSE, plain | one, _sparse)
    yield subscript_case(
        "target_index_of_size_1_is_broadcast",
        SCATTER,
        numbers(r=[4], x=[6]) | {"k": given([2], "int32")},
        lambda r, x, k: added_at(r, k, x.sum()),
    )
    yield subscript_case(
        "axis_of_size_1_is_broadcast", SPARSE, plain | {"x": patterned([7, 1])}, _sparse
    )
    for entries, width in ((0, 19), (1, 19), (1, 1), (37, 0)):
        inputs = _sparse_inputs(entries=entries, width=width)
        yield subscript_case(f"{entries}_entries_of_{width}", SPARSE, inputs, _sparse)
    none = {"k": indices([0], 1)}
    yield subscript_case("nothing_from_nothing", GATHER, numbers(x=[0]) | none, _gather)
    yield subscript_case("nothing_into_nothing", SCATTER, numbers(r=[0], x=[0]) | none, _scatter)
    yield subscript_case("empty_sum", "r[] = x[k[n]]", numbers(x=[3]) | none, lambda x, k: 0.0)
    single = numbers(r=[1], x=[6]) | {"k": indices([6], 1)}
    yield subscript_case("one_place", SCATTER, single, _scatter)


def _outs() -> Iterator[Json]:
    plain = _sparse_inputs()
    yield subscript_case("in_place", SPARSE, plain, _sparse, out=plain["r"].of_operand(0))
    gaps = patterned([200]).view([5, 19], [-40, 2], 160)
    yield subscript_case("out_with_gaps", SPARSE, plain, _sparse, out=gaps)
    yield subscript_case(
        "in_place_with_gaps", SPARSE, plain | {"r": gaps}, _sparse, out=gaps.of_operand(0)
    )
    narrow = _sparse_inputs("float32")
    yield subscript_case("wider_out", SPARSE, narrow, _sparse, "float32", out=filled([5, 19]))
    x, order = counting([40], "float64"), given(np.arange(40) * 7 % 40, "int64")
    yield subscript_case(
        "permuted_in_place", GATHER, {"x": x, "k": order}, _gather, out=x.of_operand(0)
    )
    yield subscript_case(
        "out_over_the_entries",
        SCATTER,
        {"r": patterned([40]), "x": x, "k": order},
        _scatter,
        out=x.of_operand(1),
    )
    yield subscript_case(
        "target_read_in_place",
        "r[k[n]] += r[n]",
        {"r": x, "k": order},
        lambda r, k: added_at(r, k, r),
        out=x.of_operand(0),
    )
    large = counting([40], "int64", 1000)
    yield subscript_case(
        "out_over_the_indices",
        SCATTER,
        {"r": large, "x": large, "k": order},
        _scatter,
        "int64",
        out=order.of_operand(2),
    )


def _argmin() -> Iterator[Json]:
    points = {
        "x": given([[0, 1], [5, 5], [1, 0], [4, 6], [9, 9]]),
        "c": given([[5, 6], [0, 0], [0, 0]]),
    }
    near = "near[i] = argmin[j](sum[d]((x[i,d] - c[j,d])**2))\n"

    def nearest(x: Array, c: Array) -> Any:
        return ((x[:, None] - c) ** 2).sum(2).argmin(1)

    yield subscript_case(
        "gather_by_argmin", near + "r[i,d] = c[near[i],d]", points, lambda x, c: c[nearest(x, c)]
    )
    yield subscript_case(
        "scatter_by_argmin",
        near + "r[near[i],d] += x[i,d]",
        points | numbers(r=[3, 2]),
        lambda x, c, r: added_at(r, nearest(x, c), x),
    )
    yield subscript_case(
        "argmin_inside_an_index",
        near + "r[i] = w[k[near[i]] + 1]",
        points | numbers(w=[6]) | {"k": given([4, -1, 2], "int8")},
        lambda x, c, w, k: w[k[nearest(x, c)] + 1],
    )
    yield subscript_case(
        "index_inside_an_argmin",
        near + "r[n] = w[near[k[n]]]",
        points | numbers(w=[3]) | {"k": given([4, 0, 2], "int8")},
        lambda x, c, w, k: w[nearest(x, c)[k]],
    )
    # 16-bit floats and int8 do not hold the place.
    for dtype in ("bfloat16", "float16", "int8"):
        peak = {
            "x": replace(filled([2100], dtype), at={2051: 2}),
            "w": patterned([2100], dtype, 101),
        }
        yield subscript_case(
            f"far_argmax_of_{dtype}",
            "top[] = argmax[i](x[i]); r[] = w[top[]]",
            peak,
            lambda x, w: w[x.argmax()],
            dtype,
        )


def _semirings() -> Iterator[Json]:
    for name, add in (("max_plus", np.maximum), ("min_plus", np.minimum), ("log", np.logaddexp)):
        zero = inf if name == "min_plus" else -inf

        def relaxed(*arrays: Array, add: np.ufunc = add) -> Any:
            r, value, x, row, column = arrays
            return added_at(r, row, value[:, None] + x[column], add).round(12)

        for dtype, tolerance in (("float32", 1e-4), ("float64", 1e-11)):
            options: Json = {"semiring": name, "tolerance": tolerance if name == "log" else 0}
            inputs = _sparse_inputs(dtype)
            yield subscript_case(f"{name}_in_{dtype}", SPARSE, inputs, relaxed, dtype, **options)
        # Most places are not reached, and one is reached by the semiring's zero alone.
        few = _sparse_inputs(entries=2, width=2) | {
            "r": filled([5, 2], "float64", zero),
            "value": given([zero, -5]),
        }
        yield subscript_case(f"{name}_zeros", SPARSE, few, relaxed, **options)
        yield subscript_case(
            f"{name}_gather",
            "r[b] = x[k[b,w]]",
            numbers(x=[7]) | {"k": indices([5, 3], 7)},
            lambda x, k, add=add: add.reduce(x[k], 1).round(12),
            **options,
        )
        spoilt = {"r": given([1, 2, 3]), "x": given([0, nan, 5]), "k": given([0, 0, 2], "int8")}
        yield subscript_case(
            f"{name}_keeps_nan",
            SCATTER,
            spoilt,
            lambda r, x, k, add=add: added_at(r, k, x, add).round(12),
            **options,
        )
    far = {"r": given([-inf, -inf]), "x": given([1000, -1000, 1000, -1000])}
    yield subscript_case(
        "log_does_not_overflow",
        SCATTER,
        far | {"k": given([0, 1, 0, 1], "int8")},
        lambda r, x, k: added_at(r, k, x, np.logaddexp).round(10),
        semiring="log",
        tolerance=1e-9,
    )


def _gradients() -> Iterator[Json]:
    k = {"k": indices([9], 4)}
    yield from gradients("gather", GATHER, numbers(x=[5]) | k, _gather)
    yield from gradients(
        "scatter",
        "s[k[n]] += x[n]; r[i] = s[i]",
        numbers(s=[5], x=[9]) | k,
        lambda s, x, k: s.index_add(0, k, x),
    )
    for dtype in ("float32", "complex128"):
        inputs = _sparse_inputs(dtype, width=3)
        yield from gradients(
            f"sparse_{dtype}",
            "s[row[n], f] += value[n] * conj(x[column[n], f]); r[i,f] = s[i,f]",
            {"s": inputs.pop("r")} | inputs,
            lambda s, v, x, row, column: s.index_add(0, row, v[:, None] * x[column].conj()),
        )
    yield from gradients(
        "experts",
        EXPERTS,
        numbers(x=[20, 3], w=[4, 3, 5]) | {"route": indices([20], 3)},
        lambda x, w, route: torch.einsum("td,tdf->tf", x, w[route]),
    )
    yield from gradients(
        "springs",
        "r[e] = (x[edge[0,e],d] - x[edge[1,e],d])**2 * w[d]",
        numbers(x=[6, 3], w=[3]) | {"edge": indices([2, 11], 6)},
        lambda x, w, edge: (x[edge[0]] - x[edge[1]]) ** 2 @ w,
    )
    yield from gradients(
        "nested",
        "r[n] = x[k[m[n]] + 1]",
        numbers(x=[5]) | k | {"m": indices([7], 9)},
        lambda x, k, m: x[k[m] + 1],
    )
    yield from gradients(
        "argmax",
        "top[i] = argmax[j](x[i,j]); r[i] = x[i,top[i]] * w[top[i]]",
        {"x": given([[1, 5, 2], [7, 0, 3], [0, 4, 2]]), "w": given([2, -3, 4])},
        lambda x, w: x.amax(1) * w[x.argmax(1)],
    )


def cases() -> Iterator[Json]:
    parts = _gathers, _scatters, _kernels, _dtypes, _layouts, _outs, _argmin, _semirings, _gradients
    for part in parts:
        with np.errstate(all="ignore"):
            found = list(part())
        yield from found
