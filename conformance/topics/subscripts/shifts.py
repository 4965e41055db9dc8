"""Shifts, strides and constant subscripts, and the sizes that their labels get."""

from collections.abc import Iterator
from math import inf, nan
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view as windows

from ..support.subscripts import added_at, gradients, numbers, subscript_case
from ..support.tensors import DTYPES, Array, Json, counting, given, patterned

VERSION = 5

DIFFERENCE = "r[i] = x[i+1] - x[i]"
CONVOLUTION = "r[n,x,y,k] = image[n, 2*x + a, 2*y + b, c] * w[a,b,c,k]"
POOL = "r[i] = x[2*i + w]"


def _convolution(image: Array, w: Array) -> Any:
    return np.einsum("nxycab,abck->nxyk", windows(image, w.shape[:2], (1, 2))[:, ::2, ::2], w)


def _reads() -> Iterator[Json]:
    x, a = {"x": counting([9], "float64")}, numbers(a=[5, 6])
    for name, texts, part in (
        ("shift", ["i+2", "2 + i", "i + 3 - 1", "+i + 2"], np.s_[2:]),
        ("stride", ["2*i", "i*2", "i + i", "3*i - i"], np.s_[::2]),
        ("stride_that_does_not_divide", ["3*i + 1"], np.s_[1::3]),
        ("stride_past_the_end", ["100*i + 8"], np.s_[8:]),
        ("reversal", ["8 - i", "-i + 8"], np.s_[::-1]),
        ("reversal_of_a_part", ["5 - 2*i"], np.s_[5::-2]),
    ):
        spellings = [f"r[i] = x[{text}]" for text in texts]
        yield subscript_case(name, spellings, x, lambda x, part=part: x[part])
    yield subscript_case("one_element", "r[] = a[4,0]", a, lambda a: a[4, 0])
    yield subscript_case("one_row", "r[j] = a[2,j]", a, lambda a: a[2])
    yield subscript_case("superdiagonal", "r[i] = a[i,i+1]", a, lambda a: a.diagonal(1))
    yield subscript_case("antidiagonal", "r[i] = a[i,5-i]", a, lambda a: a[:, ::-1].diagonal())
    yield subscript_case(
        "cross_product",
        "r[n] = a[n,0] * b[n,1] - a[n,1] * b[n,0]",
        numbers(a=[35, 2], b=[35, 2]),
        lambda a, b: a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0],
    )
    yield subscript_case(
        "laplacian",
        "r[i,j] = u[i,j+1] + u[i+2,j+1] + u[i+1,j] + u[i+1,j+2] - 4 * u[i+1,j+1]",
        numbers(u=[7, 37]),
        lambda u: u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1],
    )
    signal = numbers(x=[40], w=[3])
    yield subscript_case("correlation", "r[i] = x[i+s] * w[s]", signal, np.correlate)
    yield subscript_case(
        "flipped_kernel",
        "r[i] = x[i - s + 2] * w[s]",
        signal,
        lambda x, w: np.convolve(x, w, "valid"),
    )
    yield subscript_case(
        "dilation", "r[i] = x[i + 3*s] * w[s]", signal, lambda x, w: windows(x, 7)[:, ::3] @ w
    )
    yield subscript_case(
        "named_then_shifted",
        "t[i] = x[i+s] * w[s]; u[i] = t[i+1] - t[i]; r[i] = u[2*i] * t[2*i+1]",
        signal,
        lambda x, w: np.diff(np.correlate(x, w))[::2] * np.correlate(x, w)[1::2],
    )
    yield subscript_case(
        "in_formulas",
        "r[i] = where(x[i+1] > x[i], index(i), size(i))",
        numbers(x=[9]),
        lambda x: np.where(x[1:] > x[:-1], np.arange(8), 8),
    )
    yield subscript_case(
        "unread_elements_do_not_show",
        "r[i] = x[3*i + s] * w[s]",
        {"x": given([1, 2, nan, 3, 4, inf]), "w": given([5, 7])},
        lambda x, w: x.reshape(2, 3)[:, :2] @ w,
    )
    for dtype in DTYPES:
        inputs = numbers(dtype, image=[2, 6, 7, 3], w=[3, 2, 3, 5])
        yield subscript_case(f"convolution_in_{dtype}", CONVOLUTION, inputs, _convolution, dtype)
    inputs = numbers("float32", image=[1, 13, 14, 17], w=[3, 3, 17, 19])
    yield subscript_case("wide_convolution", CONVOLUTION, inputs, _convolution, "float32")
    turned = {"image": inputs["image"].view([1, 13, 14, 17], [0, -1, 13, 182], 12)}
    yield subscript_case("strided_image", CONVOLUTION, inputs | turned, _convolution, "float32")


def _sizes() -> Iterator[Json]:
    for length in (0, 1, 2, 40):
        yield subscript_case(f"difference_of_{length}", DIFFERENCE, numbers(x=[length]), np.diff)
    x = numbers(x=[9])
    yield subscript_case("shift_past_the_end", "r[i] = x[i+20]", x, lambda x: x[20:])
    yield subscript_case(
        "lone_label_fixes_the_size",
        "r[i] = x[i+1] * w[i]",
        numbers(x=[9], w=[4]),
        lambda x, w: x[1:5] * w,
    )
    yield subscript_case(
        "shortest_bound_counts",
        "r[i] = x[i+1] + y[2*i] + y[i+0]",
        numbers(x=[9], y=[7]),
        lambda x, y: x[1:5] + y[::2] + y[:4],
    )
    yield subscript_case(
        "summed_labels_are_sized_for_each_term",
        "r[] = x[k+1] + x[2*k] + x[k]",
        x,
        lambda x: x[1:].sum() + x[::2].sum() + x.sum(),
    )
    yield subscript_case("lagged_sum", "r[] = x[k] * x[k+2]", x, lambda x: x[:-2] @ x[2:])
    yield subscript_case(
        "two_open_labels_on_two_axes",
        "r[i,j] = a[i+1,2*j]",
        numbers(a=[4, 5]),
        lambda a: a[1:, ::2],
    )
    yield subscript_case("pool", POOL, x, lambda x: windows(x, 2)[::2].sum(1), sizes={"w": 2})
    yield subscript_case(
        "pool_by_its_count", POOL, x, lambda x: windows(x, 5)[::2].sum(1), sizes={"i": 3}
    )
    yield subscript_case("empty_window", POOL, x, lambda x: np.zeros(3), sizes={"i": 3, "w": 0})
    yield subscript_case(
        "max_pool",
        "r[i,j] = max[a,b](x[2*i + a, 2*j + b])",
        numbers(x=[5, 38]),
        lambda x: windows(x, (2, 2))[::2, ::2].max((2, 3)),
        sizes={"a": 2, "b": 2},
    )
    yield subscript_case("given_part", "r[i] = x[i+0]", x, lambda x: x[:4], sizes={"i": 4})
    yield subscript_case("given_size_that_agrees", "r[i] = x[i]", x, lambda x: x, sizes={"i": 9})
    yield subscript_case(
        "given_size_serves_only_open_labels",
        "t[w] = 2 * x[w]; r[i] = t[2*i + w]",
        x,
        lambda x: windows(2 * x, 3)[::2].sum(1),
        sizes={"w": 3},
    )
    yield subscript_case(
        "given_size_of_a_broadcast",
        "r[i,c] = x[i] * (index(c) == 1)",
        x,
        lambda x: np.outer(x, [0, 1, 0]),
        sizes={"c": 3},
    )
    yield subscript_case(
        "update_keeps_its_size",
        "r[i] += x[i+1] - x[i]",
        numbers(r=[4], x=[9]),
        lambda r, x: r + np.diff(x)[:4],
    )
    for name, add in (("max_plus", np.maximum), ("min_plus", np.minimum), ("log", np.logaddexp)):
        yield subscript_case(
            f"{name}_window",
            "r[i] = x[2*i + s] * w[s] + x[i+1]",
            numbers(x=[39], w=[3]),
            lambda x, w, add=add: add(add.reduce(windows(x, 3)[::2] + w, 1), x[1:20]).round(12),
            semiring=name,
            tolerance=1e-11 if name == "log" else 0,
        )


def _targets() -> Iterator[Json]:
    r = numbers(r=[9], x=[4])
    for name, text, part in (
        ("shifted_target", "i+2", np.s_[2:6]),
        ("strided_target", "2*i+1", np.s_[1::2]),
        ("reversed_target", "8-i", np.s_[:4:-1]),
    ):
        yield subscript_case(
            name, f"r[{text}] += x[i]", r, lambda r, x, part=part: added_at(r, part, x)
        )
    yield subscript_case("one_place", "r[3] -= x[i]", r, lambda r, x: added_at(r, 3, -x.sum()))
    yield subscript_case(
        "target_sizes_its_label", "r[2*i+1] += 1", numbers(r=[9]), lambda r: r + np.arange(9) % 2
    )
    square = numbers(r=[4, 4], d=[4])
    yield subscript_case("diagonal", "r[i,i] += d[i]", square, lambda r, d: r + np.diag(d))
    yield subscript_case("identity", "r[i,i] -= 1", numbers(r=[4, 4]), lambda r: r - np.eye(4))
    yield subscript_case(
        "bands",
        "r[i+0,i+1] += d[i+0]; r[i+1,i+0] -= d[i+1]",
        square,
        lambda r, d: r + np.diag(d[:3], 1) - np.diag(d[1:], -1),
    )
    yield subscript_case(
        "components",
        "r[n,c] = 0 * a[n,c]; r[n,0] += a[n,1]; r[n,1] -= a[n,0]",
        numbers(a=[35, 2]),
        lambda a: a[:, ::-1] * [1, -1],
    )
    yield subscript_case(
        "product_of_polynomials",
        "r[i+j] += a[i] * b[j]",
        numbers(r=[41], a=[37], b=[5]),
        lambda r, a, b: r + np.convolve(a, b),
    )
    yield subscript_case(
        "transposed_convolution",
        "r[2*i+s, k] += x[i,c] * w[s,c,k]",
        numbers(r=[21, 17], x=[10, 4], w=[3, 4, 17]),
        lambda r, x, w: added_at(
            r, 2 * np.arange(10)[:, None] + np.arange(3), np.einsum("ic,sck->isk", x, w)
        ),
    )


def _in_place() -> Iterator[Json]:
    x = counting([70], "float64")
    for name, text, numpy in (
        ("reversed", "r[i] = r[69-i]", lambda r: r[::-1]),
        ("shifted_up", "r[i+1] += r[i]", lambda r: added_at(r, np.s_[1:], r[:-1])),
        ("shifted_down", "r[i+0] += r[i+1]", lambda r: added_at(r, np.s_[:-1], r[1:])),
        ("smoothed", "r[i+1] += r[i] + r[i+2]", lambda r: added_at(r, np.s_[1:-1], r[:-2] + r[2:])),
        ("by_one_element", "r[i] -= r[3]", lambda r: r - r[3]),
    ):
        yield subscript_case(f"{name}_in_place", text, {"r": x}, numpy, out=x.of_operand(0))
    squares = patterned([70])
    for offset in (0, 1):
        out = squares.view([69], [1], offset).of_operand(0)
        yield subscript_case(f"out_at_{offset}", DIFFERENCE, {"x": squares}, np.diff, out=out)


def _gradients() -> Iterator[Json]:
    yield from gradients("difference", DIFFERENCE, numbers(x=[9]), torch.diff)
    yield from gradients("reversal", "r[i] = x[6-2*i]", numbers(x=[9]), lambda x: x[[6, 4, 2, 0]])
    yield from gradients(
        "element", "r[i] = a[i,1] * a[i,0]", numbers(a=[4, 3]), lambda a: a[:, :2].prod(1)
    )
    yield from gradients(
        "convolution",
        CONVOLUTION,
        numbers(image=[2, 6, 7, 3], w=[3, 2, 3, 5]),
        lambda x, w: torch.einsum("nxycab,abck->nxyk", x.unfold(1, 3, 2).unfold(2, 2, 2), w),
    )
    yield from gradients(
        "max_pool",
        "r[i] = max[w](x[2*i + w])",
        {"x": given([1, 3, 3, 0, 5, 2, 2])},
        lambda x: x.unfold(0, 3, 2).amax(1),
        sizes={"w": 3},
    )
    yield from gradients(
        "diagonal",
        "m[i,i] += d[i]; r[i,j] = m[i,j]",
        numbers(m=[3, 3], d=[3]),
        lambda m, d: m + d.diag(),
    )


def cases() -> Iterator[Json]:
    for part in (_reads, _sizes, _targets, _in_place, _gradients):
        yield from part()
