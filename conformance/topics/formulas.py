"""Formulas: operators, functions and reductions, with their dtypes, gradients and refusals."""

from collections.abc import Callable, Iterator
from math import inf, nan
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy import special  # type: ignore[import-untyped, import-not-found, unused-ignore]

from .support import oracle
from .support.cases import case, repeated
from .support.programs import program_refusal, spelled
from .support.tensors import (
    COMPLEX,
    FLOATS,
    INTEGERS,
    Array,
    Json,
    Tensor,
    counting,
    filled,
    given,
    patterned,
)

VERSION = 4

# Longer than a vector, and no multiple of one, so that whole vectors and a tail meet each value.
LENGTH = 35
FUNCTIONS = ("exp", "log", "log1p", "expm1", "sqrt", "tanh", "erf", "sin", "cos", "abs")
COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def _case(
    name: str,
    texts: str | list[str],
    inputs: dict[str, Tensor],
    expected: ArrayLike,
    dtype: str = "float64",
    places: int = 0,
    atol: float = 0,
    source: str = "numpy",
    **options: Any,
) -> Json:
    """`r` has this dtype, and may be off by so many units in the last place."""
    spellings = [
        spelled(x, list(inputs), "r") for x in ([texts] if isinstance(texts, str) else texts)
    ]
    spellings.append(spellings[0] | {"constants": list(inputs)[:1]})
    return _with_outcome(
        name, spellings, inputs, (source, expected), dtype, places, atol, **options
    )


def _with_outcome(
    name: str,
    spellings: list[Any],
    inputs: dict[str, Tensor],
    known: tuple[str, ArrayLike],
    dtype: str,
    places: int,
    atol: float,
    **options: Any,
) -> Json:
    found = case(name, spellings, *inputs.values(), known=known, result_dtype=dtype, **options)
    if places:
        found["expected"]["rtol"] = float(f"{places * oracle.epsilon(dtype):.2e}")
    if atol:
        found["expected"]["atol"] = atol
    return found


def _cycle(dtype: str, *values: complex) -> Tensor:
    return filled([max(LENGTH, 8 * len(values) + 3)], dtype, *values)


def _wide(tensor: Tensor) -> Array:
    return tensor.array().astype("complex128" if tensor.dtype in COMPLEX else "float64")


def _pairs(dtype: str, *values: complex) -> dict[str, Tensor]:
    """For `a[i]` and `b[j]`, so that every value meets every other."""
    return {"a": given(values, dtype), "b": given(values, dtype)}


def _operators() -> Iterator[Json]:
    x = given([-2, 0.5, 4])
    for name, formula in {
        "sign_after_power": "-x**2",
        "sign_in_parentheses": "(-x)**2",
        "zeroth_power": "(-x)**0",
        "signed_exponent": "2**-x**2",
        "powers_from_the_right": "x**3**2",
        "negative_exponent": "x**-2",
        "two_signs": "1 - -x",
        "quotients_from_the_left": "8 / x / 2 * x",
        "parentheses": "2 * (x + 1) - (x - 3) / 4",
        "comparison_after_sum": "1.5 * (x + 1 > 2 * x)",
    }.items():
        expected = eval(formula, {"x": x.array()})
        yield _case(name, f"r[i] = {formula.replace('x', 'x[i]')}", {"x": x}, expected, places=4)
    texts = [
        "r[i] = (x[i]\n  # inside\n + 1\n) / 2",
        "r[i] = (x[i] + 1) /\n 2",
        "r[i]=(x[i]+1)\n/2",
    ]
    yield _case("line_breaks", texts, {"x": x}, (x.array() + 1) / 2)

    for dtype in ("float32", "float64"):
        inputs = _pairs(dtype, -inf, -2, -1, 0, 0.5, 1, 3, inf, nan)
        a, b = _wide(inputs["a"])[:, None], _wide(inputs["b"])
        for name, formula, expected, places in (
            ("add", "(a[i] + b[j])", a + b, 0),
            ("subtract", "(a[i] - b[j])", a - b, 0),
            ("multiply", "(a[i] * b[j])", a * b, 0),
            ("divide", "a[i] / b[j]", a / b, 0),
            ("power", "a[i]**b[j]", a**b, 4),
            ("maximum", "maximum(a[i], b[j])", np.maximum(a, b), 0),
            ("minimum", "minimum(a[i], b[j])", np.minimum(a, b), 0),
            ("where", "where(a[i], b[j], -inf)", np.where(a, b, -inf), 0),
        ):
            yield _case(f"{name}_{dtype}", f"r[i,j] = {formula}", inputs, expected, dtype, places)
        for sign, compare in COMPARISONS.items():
            text = f"r[i,j] = a[i] {sign} b[j]"
            yield _case(f"{compare.__name__}_{dtype}", text, inputs, compare(a, b), "bool")

    m = {"m": patterned([4, 5])}
    rows, columns = np.indices((4, 5))
    text = "r[i,j] = where(index(j) <= index(i), m[i,j], -inf)"
    yield _case("mask", text, m, np.where(columns <= rows, m["m"].array(), -inf))
    yield _case("mean", "r[j] = m[i,j] / size(i)", m, m["m"].array().mean(0))
    far = {"a": given([2**26 + 8], "float32"), "b": given([2**26], "float32")}
    yield _case("square_is_not_expanded", "r[i] = (a[i] - b[i])**2", far, [64], "float32")
    text = "r[i] = (a[i] + 1 - a[i]) * b[i]"
    yield _case("sum_is_not_distributed", text, far, [0], "float32")


def _function(name: str) -> Callable[[Array], Array]:
    found: Callable[[Array], Array] = special.erf if name == "erf" else getattr(np, name)
    return found


def _functions() -> Iterator[Json]:
    for name in FUNCTIONS:
        text, source = f"r[i] = {name}(x[i])", "scipy" if name == "erf" else "numpy"
        for dtype in FLOATS:
            x = _cycle(dtype, -inf, -30, -1, -0.25, 0, 2**-12, 0.75, 1, 2.5, 9, 1000, inf, nan)
            expected = _function(name)(_wide(x))
            places = 4 if dtype in ("float32", "float64") else 1
            yield _case(f"{name}_{dtype}", text, {"x": x}, expected, dtype, places, source=source)
        for dtype in COMPLEX if name != "erf" else ():
            z = _cycle(dtype, 0.5 + 0.75j, -2 + 1.25j, 1.5 - 2j, -0.5 - 0.25j, 3 + 4j)
            result = _real_of(dtype) if name == "abs" else dtype
            expected = _function(name)(_wide(z))
            atol = float(f"{4 * oracle.epsilon(dtype):.1e}")
            yield _case(f"{name}_{dtype}", text, {"x": z}, expected, result, 4, atol)
    for dtype in ("float32", "float64"):
        angles = _cycle(dtype, np.pi, 3e6, 7e8, -1e15, 1e22)
        for name in ("sin", "cos"):
            text, expected = f"r[i] = {name}(x[i])", _function(name)(_wide(angles))
            yield _case(f"{name}_of_large_{dtype}", text, {"x": angles}, expected, dtype, 4)


def _real_of(dtype: str) -> str:
    return "float32" if dtype == "complex64" else "float64"


def _complex() -> Iterator[Json]:
    for dtype in COMPLEX:
        inputs = _pairs(dtype, 1 + 2j, 1 - 1j, -2 + 0.5j, 3 + 4j)
        a, b = _wide(inputs["a"])[:, None], _wide(inputs["b"])
        atol = float(f"{16 * oracle.epsilon(dtype):.1e}")
        for name, formula, expected, result in (
            ("conj", "conj(a[i] + b[j])", (a + b).conj(), dtype),
            ("real", "real(a[i] * b[j])", (a * b).real, _real_of(dtype)),
            ("imag", "2 * imag(a[i] * b[j]) + 1", 2 * (a * b).imag + 1, _real_of(dtype)),
            ("real_times_complex", "real(a[i]) * b[j]", a.real * b, dtype),
            ("less", "a[i] < b[j]", a < b, "bool"),
            ("maximum", "maximum(a[i], b[j])", np.maximum(a, b), dtype),
        ):
            yield _case(f"{name}_{dtype}", f"r[i,j] = {formula}", inputs, expected, result)
        yield _case(f"divide_{dtype}", "r[i,j] = a[i] / b[j]", inputs, a / b, dtype, 4, atol)
        text = "r[i,j] = a[i]**2 + b[j]**0.5"
        yield _case(f"power_{dtype}", text, inputs, a**2 + b**0.5, dtype, 8, atol)
        for name, sign in (("small", -1), ("large", 1)):
            size = 2.0 ** (sign * (100 if dtype == "complex64" else 900))
            z = {"z": _cycle(dtype, (3 + 4j) * size)}
            text, expected = "r[i] = abs(z[i])", np.full(LENGTH, 5 * size)
            yield _case(f"abs_of_{name}_{dtype}", text, z, expected, _real_of(dtype), 4)
            text, expected = "r[i] = z[i] / conj(z[i])", np.full(LENGTH, (3 + 4j) / (3 - 4j))
            yield _case(f"quotient_of_{name}_{dtype}", text, z, expected, dtype, 8)
    x = {"x": given([1, -2], "float32")}
    yield _case("imaginary_number", "r[i] = 2j * x[i] + 1", x, [1 + 2j, 1 - 4j], "complex64")


def _reductions() -> Iterator[Json]:
    reducers: dict[str, Callable[..., Array]] = {
        "sum": np.sum,
        "max": np.max,
        "min": np.min,
        "logsumexp": special.logsumexp,
        "argmin": np.argmin,
        "argmax": np.argmax,
    }
    pairs = np.array(
        [[-inf, -inf], [-inf, 2], [inf, 1], [inf, inf], [900, 900], [-900, -900], [-inf, nan]]
    )
    for name, reducer in reducers.items():
        is_place, places = name.startswith("arg"), 4 if name == "logsumexp" else 0
        source = "scipy" if name == "logsumexp" else "numpy"
        for dtype in ("float32", "float64"):
            result = "int64" if is_place else dtype
            for kind, x in (
                ("", patterned([19, LENGTH], dtype)),
                ("_of_extremes", given(np.tile(pairs, 10), dtype)),
            ):
                for label, kept, axis in (("j", "i", 1), ("i", "j", 0)):
                    yield _case(
                        f"{name}{kind}_along_{label}_{dtype}",
                        f"r[{kept}] = {name}[{label}](x[i,j])",
                        {"x": x},
                        reducer(_wide(x), axis=axis),
                        result,
                        places,
                        source=source,
                    )
        if is_place:
            continue
        x = patterned([3, 4, 5])
        text, expected = f"r[j] = {name}[i,k](x[i,j,k] / 2)", reducer(x.array() / 2, axis=(0, 2))
        yield _case(f"{name}_of_two_labels", text, {"x": x}, expected, places=places, source=source)
        empty = {"sum": 0, "min": inf}.get(name, -inf)
        text, none = f"r[i] = {name}[j](x[i,j])", {"x": counting([2, 0], "float64")}
        yield _case(f"empty_{name}", text, none, [empty] * 2, source="rule")

    inputs = {
        "x": patterned([5, 3]),
        "y": patterned([7, 3], period=13),
        "w": counting([7], "float64"),
    }
    points, centres, w = (tensor.array() for tensor in inputs.values())
    distances = ((points[:, None] - centres) ** 2).sum(2)
    texts = [
        "k[i,j] = exp(-sum[d]((x[i,d] - y[j,d])**2) / 16)\nr[i] = k[i,j] * w[j]",
        "s[i,j] = sum[d]((x[i,d] - y[j,d])**2)\nr[i] = exp(-s[i,j] / 16) * w[j]",
        "r[i] = sum[j](w[j] * exp(-sum[d]((x[i,d] - y[j,d])**2) / 16))",
    ]
    yield _case("kernel_sum", texts, inputs, np.exp(-distances / 16) @ w, places=16)
    text = "r[i] = argmin[j](sum[d]((x[i,d] - y[j,d])**2) + w[j])"
    yield _case("nearest", text, inputs, (distances + w).argmin(1), "int64")
    text = "r[j] = w[j] - max[j](w[j]) + sum[j](w[j] * min[j](w[j] + 1))"
    yield _case(
        "labels_are_local", text, {"w": inputs["w"]}, w - w.max() + (w * (w + 1).min()).sum()
    )


def _dtypes() -> Iterator[Json]:
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        x = _cycle(dtype, limits.min, 0, 3, 100, limits.max)
        a, inputs = x.array(), {"x": x}
        text = "r[i] = maximum((x[i] + 1)**2, 5) - abs(x[i])"
        yield _case(f"{dtype}_wraps", text, inputs, np.maximum((a + 1) ** 2, 5) - abs(a), dtype)
        yield _case(f"{dtype}_max", "r[] = max[i](x[i])", inputs, a.max(), dtype)
        yield _case(f"{dtype}_argmax", "r[] = argmax[i](x[i])", inputs, a.argmax(), "int64")
    whole = {"x": given([1, 4, 9], "int16")}
    for name, formula, expected in (
        ("division", "x[i] / 2", [0.5, 2, 4.5]),
        ("function", "sqrt(x[i])", [1, 2, 3]),
        ("fractional_power", "x[i]**0.5", [1, 2, 3]),
        ("negative_power", "x[i]**-1", [1, 1 / 4, 1 / 9]),
    ):
        yield _case(f"{name}_makes_float64", f"r[i] = {formula}", whole, expected, places=4)
    large = {"x": given([2**31 + 1], "int64")}
    yield _case("whole_power_is_exact", "r[i] = x[i]**2", large, [(2**31 + 1) ** 2], "int64")
    text = "r[i] = x[i] / 2"
    yield _case("asked_dtype", text, whole, [0.5, 2, 4.5], "float32", compute_dtype="float32")

    for dtype in ("uint8", "float16", "float32", "complex64"):
        many = {"x": filled([9000], dtype, 0, 1, 3)}
        texts = ["r[] = sum[i](x[i] != 0)", "t[i] = x[i] != 0\nr[] = t[i]"]
        yield _case(f"count_in_{dtype}", texts, many, 6000, "int64")
    signs = {"x": _cycle("float32", -2, 0, 3, nan)}
    a = signs["x"].array()
    text, expected = "r[i] = (x[i] > 0) - (x[i] < 0)", (a > 0).astype(int) - (a < 0)
    yield _case("difference_of_comparisons", text, signs, expected, "int64")
    text = "r[i] = (x[i] > -1) * (x[i] < 1)"
    yield _case("product_of_comparisons", text, signs, (a > -1) & (a < 1), "bool")
    yield _case("scaled_comparison", "r[i] = 2 * (x[i] > 0)", signs, 2 * (a > 0), "float32")
    out = filled([LENGTH], "float64")
    yield _case("comparison_into_floats", "r[i] = x[i] > 0", signs, a > 0, out=out)
    flags = {"c": given([True, False], "bool"), "x": given([1, 2], "float32")}
    yield _case("bool_input", "r[i] = where(c[i], x[i], -x[i])", flags, [1, -2], "float32")
    halves = {"x": given([12], "float16")}
    text = "r[i] = log(exp(x[i]))"
    yield _case("float16_rounds_only_outputs", text, halves, [12], "float16")
    r = counting([4, 4], "float64")
    text, expected = "r[i,j] = r[j,i] / max[k](r[i,k])", r.array().T / r.array().max(1)[:, None]
    yield _case("in_place", text, {"r": r}, expected, out=r.of_operand(0))


def _gradient(
    name: str, text: str, inputs: dict[str, Tensor], expected: ArrayLike, source: str
) -> Json:
    """Of the scalar `s`, by the first input."""
    wrt, first = next(iter(inputs.items()))
    spelling = spelled(text, list(inputs), f"d_{wrt}", gradient={"of": "s", "wrt": [wrt]})
    dtype = "float64" if first.dtype in INTEGERS else first.dtype
    known = source, expected
    return _with_outcome(
        f"gradient_of_{name}", [spelling], inputs, known, dtype, 64, 1e-14, fast_only=True
    )


def _gradients() -> Iterator[Json]:
    def by_pytorch(name: str, formula: str, function: Callable[..., Any], x: Tensor) -> Json:
        leaf = torch.tensor(x.array(), requires_grad=True)
        function(leaf).sum().real.backward()
        # Rounded, since PyTorch's last digit depends on the CPU.
        expected = leaf.grad.resolve_conj().numpy().round(14)
        return _gradient(name, f"s[] = {formula}", {"x": x}, expected, "pytorch")

    positive = _cycle("float64", 0.25, 0.75, 1.5, 3)
    z = _cycle("complex128", 0.5 + 0.75j, -2 + 1.25j, 1.5 - 2j)
    for name in FUNCTIONS:
        yield by_pytorch(name, f"sum[i]({name}(x[i]))", getattr(torch, name), positive)
    for name in (*FUNCTIONS, "conj", "real", "imag"):
        if name == "erf":
            continue
        formula = f"sum[i](real((2 + 1j) * {name}(x[i])))"
        function = getattr(torch, name)
        yield by_pytorch(f"complex_{name}", formula, lambda x, f=function: (2 + 1j) * f(x), z)
    for name, formula, function in (
        ("quotient", "sum[i]((x[i] + 1) / (x[i]**2 + 2))", lambda x: (x + 1) / (x**2 + 2)),
        ("power", "sum[i](x[i]**x[i] + 2**x[i] - x[i]**-1.5)", lambda x: x**x + 2**x - x**-1.5),
        ("logsumexp", "logsumexp[i](2 * x[i])", lambda x: (2 * x).logsumexp(0)),
        ("nested_sum", "sqrt(sum[i](x[i]**2) / 4)", lambda x: x.norm() / 2),
    ):
        yield by_pytorch(name, formula, function, positive)
    ties = _cycle("float64", 2, 0, -1, 2)
    for name, formula, function in (
        ("tied_max", "max[i](x[i])", torch.amax),
        ("tied_min", "min[i](x[i])", torch.amin),
        ("tied_maximum", "sum[i](maximum(x[i], 0))", lambda x: x.maximum(torch.zeros(()))),
        ("tied_minimum", "sum[i](minimum(2, x[i]))", lambda x: x.minimum(torch.tensor(2))),
        ("abs_at_0", "sum[i](abs(x[i]))", torch.abs),
        ("comparison", "x[i] * (x[i] > 0)", lambda x: x * (x > 0)),
    ):
        yield by_pytorch(name, formula, function, ties)

    edges = {"x": given([-4, 0, nan, 4])}
    for name, text in (
        ("side_not_taken", "s[] = sum[i](where(x[i] > 0, sqrt(x[i]) + log(x[i]), 3))"),
        (
            "named_side_not_taken",
            "t[i] = sqrt(x[i]) + log(x[i])\ns[] = sum[i](where(x[i] > 0, t[i], 3))",
        ),
    ):
        yield _gradient(name, text, edges, [0, 0, 0, 0.5], "arithmetic")
    text, points = "s[] = sum[i](sqrt(sum[d](x[i,d]**2)))", {"x": given([[0, 0], [3, 4]])}
    yield _gradient("distance_at_0", text, points, [[0.0, 0.0], [0.6, 0.8]], "arithmetic")
    text, masked = "s[] = sum[i](logsumexp[j](x[i,j]))", {"x": given([[-inf, -inf], [-inf, 2]])}
    yield _gradient("masked_logsumexp", text, masked, [[0, 0], [0, 1]], "arithmetic")
    whole = {"x": given([3, 1, 3], "int32")}
    yield _gradient("integers", "s[] = max[i](x[i])", whole, [0.5, 0, 0.5], "arithmetic")
    text, real = "s[] = sum[i](abs(x[i] + 3j))", {"x": given([4, 0])}
    yield _gradient("real_input", text, real, [0.8, 0], "arithmetic")


def _refusals() -> Iterator[Json]:
    a = {"a": counting([2, 3], "float64")}
    for name, text, *mentions in (
        (
            "guess_in_function",
            "r[i] = exp(a[i,k] * a[i,k])",
            "'k'",
            "exp(sum[k](a[i,k] * a[i,k]))",
            "sum[k](exp(a[i,k] * a[i,k]))",
        ),
        (
            "guess_in_parentheses",
            "r[i] = 2 * (a[i,j] + 1)",
            "line 1, column 13",
            "2 * (sum[j](a[i,j]) + 1)",
            "sum[j](2 * (a[i,j] + 1))",
        ),
        ("guess_in_power", "r[i] = a[i,j]**2", "sum[j](a[i,j])**2", "sum[j](a[i,j]**2)"),
        ("guess_in_divisor", "r[i] = 1 / a[i,j]", "1 / sum[j](a[i,j])", "sum[j](1 / a[i,j])"),
        ("guess_in_comparison", "r[i] = a[i,j] > 0", "sum[j](a[i,j]) > 0", "sum[j](a[i,j] > 0)"),
        ("guess_in_reduction", "r[] = max[i](a[i,j])", "max[i](sum[j](a[i,j]))", "sum[j](max[i]("),
        ("unknown_function", "\nr[i,j] = tan(a[i,j])", "line 2, column 10", "'tan'", "tanh"),
        ("unknown_reduction", "r[i] = mean[j](a[i,j])", "'mean'", "logsumexp"),
        ("reduction_as_function", "r[i,j] = max(a[i,j], 0)", "max[i](x[i])", "maximum(a, b)"),
        ("too_few_arguments", "r[i,j] = where(a[i,j], 1)", "where takes 3 arguments"),
        ("too_many_arguments", "r[i,j] = exp(a[i,j], 1)", "exp takes 1 argument"),
        ("no_reduced_label", "r[i,j] = sum[](a[i,j])", "at least one label"),
        ("argmin_of_two_labels", "r[] = argmin[i,j](a[i,j])", "one label, not 2"),
        ("repeated_reduced_label", "r[i] = sum[j,j](a[i,j])", "'j'", "repeated"),
        ("reduced_label_with_no_size", "r[i,j] = sum[k](a[i,j])", "'k'", "no size"),
        ("index_with_no_size", "r[i,j] = a[i,j] * index(k)", "'k'", "no size"),
        ("size_of_two_labels", "r[i,j] = a[i,j] / size(i, j)", "one label"),
        ("chained_comparison", "r[i,j] = 0 < a[i,j] < 1", "(a < b) * (b < c)"),
        ("caret", "r[i,j] = a[i,j]^2", "**"),
        ("unclosed", "r[i,j] = 2 * (a[i,j]", "')'", "the end of the program"),
        ("unopened", "r[i,j] = a[i,j])", "column 16"),
    ):
        yield program_refusal(name, text, a, "equation", *mentions)

    def nested(depth: int) -> str:
        return f"r[i,j] = {'(' * depth}a[i,j]{')' * depth}"

    yield _case("nested_to_the_limit", nested(64), a, a["a"].array())
    yield program_refusal("nested_past_the_limit", nested(65), a, "limit", "64")
    signs = "r[i,j] = " + "-" * 100 + "a[i,j]"
    yield program_refusal("signs_past_the_limit", signs, a, "limit", "64")
    many = repeated("r[i,j]=exp(a[i,j])/2;", 25_001, "")
    yield program_refusal("too_many_parts", many, a, "limit", "100000")
    both = a | {"b": counting([4], "float64")}
    text = "r[i] = max[j](a[i,j] - b[j])"
    yield program_refusal("unequal_sizes", text, both, "shape", "'j'", "'a'", "'b'", "3", "4")
    for name, dtype in (("argmin", "float64"), ("argmax", "float64"), ("max", "int32")):
        text, none = f"r[i] = {name}[j](a[i,j])", {"a": counting([2, 0], dtype)}
        yield program_refusal(f"empty_{name}_of_{dtype}", text, none, "shape", name, "size 0")
    z = {"z": given([1j], "complex128")}
    yield program_refusal("complex_erf", "r[i] = erf(z[i])", z, "dtype", "erf", "complex")
    yield program_refusal("complex_logsumexp", "r[] = logsumexp[i](z[i])", z, "dtype", "complex")
    small = {"x": given([1], "int8")}
    yield program_refusal(
        "number_too_large", "r[i] = abs(x[i]) + 300", small, "dtype", "300", "int8"
    )
    yield program_refusal("inf_in_integers", "r[i] = minimum(x[i], inf)", small, "dtype", "int8")
    flag = {"x": given([True], "bool")}
    yield program_refusal("bools_subtracted", "r[i] = (x[i] - x[i])", flag, "dtype", "bools")
    found = program_refusal("division_in_integers", "r[i] = x[i] / 2", small, "dtype", "division")
    yield found | {"compute_dtype": "int32"}
    found = program_refusal("semiring", "r[i,j] = exp(a[i,j])", a, "argument", "max_plus")
    yield found | {"semiring": "max_plus"}
    for dtype, text in (
        ("bool", "r[] = sum[i,j](a[i,j]) < 0"),
        ("int64", "r[] = sum[i,j](a[i,j] > 0)"),
    ):
        slope = {"of": "r", "wrt": ["a"]}
        found = program_refusal(f"gradient_of_{dtype}", text, a, "dtype", dtype, gradient=slope)
        yield found | {"fast_only": True}


def cases() -> Iterator[Json]:
    for part in (_operators, _functions, _complex, _reductions, _dtypes, _gradients, _refusals):
        with np.errstate(all="ignore"):
            found = list(part())
        yield from found
