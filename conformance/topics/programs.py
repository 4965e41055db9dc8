"""Programs: several statements, their constants and their gradients."""

from collections.abc import Iterator
from math import inf

import numpy as np
import torch
from numpy import einsum

from .support.cases import case, repeated
from .support.programs import program_case, program_refusal, spelled
from .support.tensors import COMPLEX, DTYPES, Json, counting, given, patterned

VERSION = 2


def _notation() -> Iterator[Json]:
    tensors = {"a": patterned([3, 4]), "b": patterned([4, 5], period=13), "c": counting([3, 5])}
    a, b, c = (tensor.array() for tensor in tensors.values())
    yield program_case(
        "spellings",
        [
            "r[i,j] = 2 * a[i,k] * b[k,j] - c[i,j]",
            "r[i j]=-c[i j]+b[k j]*a[i k]*2",
            "r[row, col] = +2.0 * a[row, in_1] * b[in_1, col] + -1 * c[row, col]",
            "r[i,j] = a[i,k] * b[k,j]; r[i,j] += r[i,j]; r[i,j] -= c[i,j];",
            "# a comment\n\nr[i,j] = 2 * a[i,k] *  # goes on\n b[k,j]\n  - c[i,j]\n",
            "\ufeff\tt[i,j] = a[i,k] * b[k,j]\r\n\r\n\tr[i,j] = 20e-1 * t[i,j] - c[i,j]\r\n",
        ],
        tensors,
        2 * a @ b - c,
    )
    yield program_case(
        "labels_are_local",
        "t[i,j] = a[j,i]\nr[j] = t[j,i] * t[j,i]",
        {"a": tensors["a"]},
        (a * a).sum(0),
    )
    yield program_case(
        "scalar", "r[] = 0.5 * a[i,j] * a[i,j] + 3", {"a": tensors["a"]}, 0.5 * (a * a).sum() + 3
    )

    x, y, m = counting([3], "float64"), patterned([4]), counting([3, 3], "float64")
    yield program_case(
        "terms_broadcast",
        "r[i,j] = x[i] + 2 * y[j] - 1",
        {"x": x, "y": y},
        x.array()[:, None] + 2 * y.array() - 1,
    )
    yield program_case(
        "diagonal_and_trace",
        "r[i] = m[i,i] + m[k,k]",
        {"m": m},
        np.diag(m.array()) + np.trace(m.array()),
    )
    column = counting([3, 1], "float64")
    yield program_case(
        "size_1_broadcasts",
        "r[i] = c[i,j] * y[j]",
        {"c": column, "y": y},
        column.array()[:, 0] * y.array().sum(),
    )
    yield program_case(
        "empty_sum",
        "r[i] = x[i] + e[i,k] * z[]",
        {"x": x, "e": counting([3, 0], "float64"), "z": given(inf)},
        x.array(),
    )


def _order() -> Iterator[Json]:
    square, other = patterned([4, 4]), patterned([4, 4], period=13)
    r, a = square.array(), other.array()
    inputs = {"r": square, "a": other}
    yield program_case("adding_reads_an_input", "r[i,j] += a[i,k] * a[k,j]", inputs, r + a @ a)
    yield program_case(
        "both_sides_read_the_old_value", "r[i,j] = r[j,i] * a[i,j] - r[i,j]", inputs, r.T * a - r
    )
    text = "t[i,j] = r[i,j]\nr[i,j] = a[i,k] * t[k,j]\nt[i,j] = r[j,i]\nr[i,j] -= t[i,j]"
    yield program_case("names_are_assigned_again", text, inputs, a @ r - (a @ r).T)
    yield program_case(
        "in_place", "r[i,j] += a[i,k] * a[k,j]", inputs, r + a @ a, out=square.of_operand(0)
    )
    yield program_case(
        "in_place_and_read",
        "r[i,j] += r[i,k] * a[j,k]",
        inputs,
        r + r @ a.T,
        out=square.of_operand(0),
    )
    strided = counting([40], "float32").view([4, 4], [-2, 10], 6)
    yield program_case(
        "strided_out",
        "r[i,j] = r[i,j] + r[j,i] - a[i,j]",
        inputs,
        r + r.T - a,
        out=strided,
        compute_dtype="float64",
    )
    text = "p[i,j] = r[i,k] * a[k,j]\nq[i] = p[i,i]\nunused[i] = a[i,i]\ns[] = p[i,j] * a[i,j]"
    for output, expected in (("q", np.diag(r @ a)), ("s", (r @ a * a).sum())):
        yield program_case(f"default_output_{output}", text, inputs, expected, output)
    asked = spelled(text, ["r", "a"], "p", outputs=["s", "p"])
    yield case("asked_output", asked, square, other, known=("numpy", r @ a))


def _rewritings() -> Iterator[Json]:
    shapes = {"t": [3, 3, 5, 5], "g": [3, 5, 3, 5], "h": [3, 3, 5, 5]}
    tensors = {
        name: patterned(shape, period=period)
        for (name, shape), period in zip(shapes.items(), (11, 13, 17), strict=True)
    }
    t, g, h = (tensor.array() for tensor in tensors.values())
    yield program_case(
        "common_factors",
        "r[i,j,a,b] = 2 * t[i,k,a,c] * g[k,c,j,b] - t[i,k,c,a] * g[k,c,j,b]\n"
        "  - t[i,k,a,c] * h[k,j,b,c] + t[i,k,a,c] * g[k,c,l,d] * t[j,l,b,d]",
        tensors,
        2 * einsum("ikac,kcjb->ijab", t, g)
        - einsum("ikca,kcjb->ijab", t, g)
        - einsum("ikac,kjbc->ijab", t, h)
        + einsum("ikac,kcld,jlbd->ijab", t, g, t),
    )
    product = einsum("ikac,kcjb->ijab", t, g)
    yield program_case(
        "one_product_under_other_labels",
        "r[i,j,a,b] = t[i,k,a,c] * g[k,c,j,b] - g[m,e,i,a] * t[j,m,b,e] + h[i,j,a,b]",
        tensors,
        product - product.transpose(1, 0, 3, 2) + h,
    )
    chain = " * ".join(f"m[x{link},x{link + 1}]" for link in range(12))
    m = given([[1, 1], [1, 0]], "int64")
    yield program_case(
        "long_term", f"r[x0,x12] = {chain}", {"m": m}, np.linalg.matrix_power(m.array(), 12)
    )


def _rounding() -> Iterator[Json]:
    for dtype, size in (("float32", 2.0**26), ("float64", 2.0**55)):
        inputs = {
            "a": given([size, -size, 1, size], dtype),
            "b": given([size, 1, size, -size], dtype),
            "r": given([1, -size, size, 3], dtype),
        }
        a, b, r = (tensor.array() for tensor in inputs.values())
        for name, text, expected in (
            ("written_order", "r[i] = a[i] - b[i] + r[i]", a - b + r),
            ("like_terms", "r[i] = a[i] + r[i] - a[i] + b[i]", a + r - a + b),
            ("added_order", "r[i] += a[i] - b[i]", r + a - b),
            ("named_sum", "t[i] = a[i] - b[i]\nr[i] += t[i]", r + (a - b)),
            ("scaled_sum", "t[i] = a[i] + r[i]\nr[i] = 4 * t[i] - 4 * b[i]", 4 * (a + r) - 4 * b),
            (
                "compensated_sum",
                "t[i] = a[i] + r[i]\nkept[i] = t[i] - a[i]\nr[i] = r[i] - kept[i] + b[i]",
                r - ((a + r) - a) + b,
            ),
        ):
            yield program_case(f"{name}_{dtype}", text, inputs, expected)
            out = inputs["r"].of_operand(2)
            yield program_case(f"{name}_in_place_{dtype}", text, inputs, expected, out=out)
    inputs = {
        "l": given([[1, -1, 0], [0, 1, -1], [-1, 0, 1]], "float32"),
        "u": given([[2**20 + 1] * 8] * 3, "float32"),
        "w": given([2**24 - 1, 0.375, 3], "float32"),
    }
    yield program_case(
        "named_contraction", "g[i,b] = l[i,j] * u[j,b]\nr[b] = w[i] * g[i,b]", inputs, [0] * 8
    )
    for dtype, power in (("float32", 100), ("float64", 800)):
        for name, number in (("small", 2.0**-power), ("large", 2.0**power)):
            x = {"x": given([1 / number, 3 / number], dtype)}
            text = f"r[i] = {number} * x[i] * {number}"
            yield program_case(f"{name}_numbers_{dtype}", text, x, [number, 3 * number])


def _dtypes() -> Iterator[Json]:
    for dtype in DTYPES:
        inputs = {"a": patterned([3, 5], dtype), "b": patterned([5, 19], dtype, 13)}
        wide = "complex128" if dtype in COMPLEX else "int64"
        a, b = (tensor.array().astype(wide) for tensor in inputs.values())
        text = "t[i,j] = conj(a[i,k]) * b[k,j]\nr[i,j] = 3 * t[i,j] + b[k,j] + t[l,j]"
        t = a.conj() @ b
        yield program_case(dtype, text, inputs, 3 * t + b.sum(0) + t.sum(0))
    small, real = given([100, 100], "int8"), given([1, 2])
    yield program_case(
        "all_inputs_promote", "s[] = a[i]\nr[i] = s[] * b[i]", {"a": small, "b": real}, [200, 400]
    )
    yield program_case(
        "asked_dtype", "r[] = 0.5 * a[i]", {"a": small}, 100, compute_dtype="float32"
    )
    yield program_case(
        "int64_numbers_are_exact",
        f"r[i] = {2**53 + 1} * a[i]",
        {"a": given([1, -1], "int64")},
        [2**53 + 1, -(2**53) - 1],
    )
    halves = {"a": given([2048], "float16"), "b": given([1], "float16")}
    yield program_case(
        "float16_rounds_only_outputs", "t[i] = a[i] + b[i]\nr[i] = t[i] - a[i]", halves, [1]
    )


def _gradients() -> Iterator[Json]:
    inputs = {"a": patterned([3, 3], "complex128"), "x": patterned([3], "complex128", 13)}
    cotangent = patterned([3], "complex128", 17)
    a, x = (torch.tensor(tensor.array(), requires_grad=True) for tensor in inputs.values())
    y = a @ x + 2 * a.diagonal() * x.conj()
    text = "y[i] = a[i,j] * x[j] + 2 * a[i,i] * conj(x[i])\ne[] = conj(y[i]) * y[i]"
    for of, value, more in (("y", y, {"d_y": cotangent}), ("e", (y.conj() * y).sum(), {})):
        upstream = torch.tensor(cotangent.array()) if more else torch.ones_like(value)
        gradients = torch.autograd.grad(value, (a, x), upstream, retain_graph=True)
        for name, gradient in zip(inputs, gradients, strict=True):
            derivative = {"of": of, "wrt": list(inputs)}
            spelling = spelled(
                text, [*inputs, *more], f"d_{name}", outputs=[of], gradient=derivative
            )
            yield case(
                f"gradient_of_{of}_for_{name}",
                [spelling, spelling | {"constants": ["a"]}],
                *inputs.values(),
                *more.values(),
                known=("pytorch", gradient.resolve_conj().numpy()),
                fast_only=True,
            )


def _refusals() -> Iterator[Json]:
    a = {"a": counting([2, 3])}
    for name, text, *mentions in (
        ("no_statement", "# nothing\n", "no statement"),
        ("ellipsis", "r[i] = a[i,...]", "ellipsis"),
        ("no_brackets", "r = a[i,j]", "r[]"),
        ("no_operator", "r[i] = 2 a[i,j]", "column 10"),
        ("unfinished", "r[i] = a[i,j] +", "the end of the program"),
        ("repeated_target_label", "r[i,i] = a[i,j]", "repeated", "'r'"),
        ("label_with_no_size", "r[i,n] = a[i,j]", "'n'", "no size"),
        ("look_alike", "r[i] = a[i,j] \u2212 a[i,k]", "looks like"),
    ):
        yield program_refusal(name, text, a, "equation", *mentions)
    both = a | {"b": counting([4])}
    yield program_refusal(
        "unequal_sizes",
        "r[i] = a[i,j]\n * b[j]",
        both,
        "shape",
        "line 2, column 4",
        "'j'",
        "'a'",
        "'b'",
        "3",
        "4",
    )
    yield program_refusal("wrong_rank", "r[i] = a[i]", a, "shape", "column 8", "'a'", "(2, 3)")
    yield program_refusal("two_ranks", "r[i] = a[i,j] + a[i]", a, "shape", "column 17", "column 8")
    yield program_refusal(
        "missing_input", "r[i] = a[i,j] * b[j]", a, "argument", "column 17", "'b'"
    )
    yield program_refusal("extra_input", "r[i] = a[i,j]", both, "argument", "'b'")
    yield program_refusal(
        "unknown_output", "r[i] = a[i,j]", a, "argument", "'q'", "'r'", outputs=["q"]
    )
    yield program_refusal("fraction_on_integers", "r[i] = 0.5 * a[i,j]", a, "dtype", "0.5", "int64")
    yield program_refusal(
        "too_many_terms", repeated("r[]=a[i,j];", 50_001, ""), a, "limit", "50000"
    )
    yield program_refusal("too_long", repeated(" ", 2**22, "r[]=a[i,j]"), a, "limit", "4194304")


def _semirings() -> Iterator[Json]:
    tensors = {"a": patterned([3, 4], "float64"), "b": patterned([4, 3], "float64", period=13)}
    a, b = (tensor.array() for tensor in tensors.values())
    sums: dict[str, np.ufunc] = {
        "max_plus": np.maximum,
        "min_plus": np.minimum,
        "log": np.logaddexp,
    }
    for name, plus in sums.items():
        product = plus.reduce(a[:, :, None] + b, axis=1)
        texts = [
            "r[i,j] = a[i,k] * b[k,j] + a[j,k] + a[j,k]",
            "t[j] = a[j,k]; r[i,j] = t[j] + b[k,j] * a[i,k]; r[i,j] += t[j]",
        ]
        rows = plus.reduce(a, axis=1)
        expected = plus(product, plus(rows, rows))
        found = program_case(f"{name}_adds_equal_terms", texts, tensors, expected, semiring=name)
        if name == "log":
            found["expected"] |= {"atol": 1e-13, "rtol": 1e-14}
        yield found


def cases() -> Iterator[Json]:
    for part in (
        _notation,
        _order,
        _rewritings,
        _rounding,
        _dtypes,
        _gradients,
        _semirings,
        _refusals,
    ):
        yield from part()
