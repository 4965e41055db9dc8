"""Stores, numbers and inputs that would lose their value: refused, or done when asked for."""

from collections.abc import Iterator
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from ..support.cases import by_hand, case, refusal
from ..support.oracle import Spelling
from ..support.tensors import COMPLEX, DTYPES, FLOATS, Json, Tensor, filled, given

VERSION = 3

RULES = ("safe", "same_kind", "unsafe")


def _program(text: str, *inputs: str, output: str = "r", **more: object) -> Json:
    return {"program": text, "inputs": list(inputs), "output": output, **more}


def _may_store(result: str, out: str, casting: str) -> bool:
    """NumPy's rule, except that rounding is always allowed."""
    if out in COMPLEX or (out in FLOATS and result not in COMPLEX):
        return True
    result, out = (x.replace("bfloat16", "float16") for x in (result, out))
    return bool(np.can_cast(result, out, casting))  # type: ignore[arg-type]


def _stores() -> Iterator[Json]:
    """For every pair of dtypes, the laxest rule that refuses and the strictest that allows."""
    copy: list[Spelling] = ["i->i", _program("r[i] = x[i]", "x")]
    for result in DTYPES:
        x = given([1, 0], result)
        for dtype in (other for other in DTYPES if other != result):
            first = next(at for at, rule in enumerate(RULES) if _may_store(result, dtype, rule))
            name, out = f"{result}_to_{dtype}", given([0, 1], dtype)
            yield case(name, copy, x, like="i", out=out, compute_dtype=result, casting=RULES[first])
            if first > 0:
                yield refusal(
                    f"{name}_is_refused",
                    copy,
                    x,
                    out=out,
                    kind="dtype",
                    mentions=[result, dtype, RULES[first]],
                    compute_dtype=result,
                    casting=RULES[first - 1],
                )

    total: list[Spelling] = ["i->", _program("r[] = x[i]", "x")]
    for name, x, dtype in [
        ("complex_to_real", given([1 + 2j, 3j], "complex128"), "float64"),
        ("300_to_uint8", given([100, 200], "int64"), "uint8"),
        ("fraction_to_integer", given([0.5, 2.25]), "int64"),
        ("count_to_bool", given([1, 2], "uint8"), "bool"),
    ]:
        out = filled([], dtype, 0)
        yield refusal(f"{name}_by_default", total, x, out=out, kind="dtype")
        yield case(f"{name}_when_asked", total, x, like="i->", out=out, casting="unsafe")
        yield case(f"{name}_in_that_dtype", total, x, like="i->", out=out, compute_dtype=dtype)

    x, wide = given([1, 2]), given([1j, 2j], "complex128")
    yield refusal(
        "beta_would_drop_part_of_out",
        "i->i",
        x,
        out=wide,
        beta=1,
        compute_dtype="float64",
        kind="dtype",
        mentions=["beta", "complex128"],
    )
    yield case(
        "beta_drops_it_when_asked",
        "i->i",
        x,
        out=wide,
        beta=1,
        compute_dtype="float64",
        casting="unsafe",
    )


def _numbers() -> Iterator[Json]:
    for dtype, number in [
        ("bool", 2),
        ("int8", 128),
        ("int8", -129),
        ("uint8", 256),
        ("int32", 1e10),
        ("int64", 2**63),
        ("uint64", 2e19),
        ("float16", 65520),
        ("float16", 1e-50),
        ("bfloat16", 3.4e38),
        ("float32", 1e50),
        ("float32", -1e-50),
        ("complex64", 1e50),
    ]:
        x, name = given([1], dtype), f"{number}_in_{dtype}"
        text = _program(f"r[i] = {number} * x[i]", "x")
        yield refusal(f"number_{name}", text, x, kind="dtype", mentions=["line 1", dtype])
        for scale in ("alpha", "beta"):
            options: Json = {scale: number, "casting": "unsafe"}
            yield refusal(
                f"{scale}_{name}", "i", x, out=x, kind="dtype", mentions=[scale, dtype], **options
            )
    for dtype, number in [
        ("int8", 127),
        ("int8", -128),
        ("uint8", 255),
        ("int64", -(2**63)),
        ("uint64", 2**64 - 1),
        ("float16", 65504),
        ("float32", 2.0**-140),
    ]:
        x, name = given([1], dtype), f"{number}_in_{dtype}"
        text = _program(f"r[i] = {number} * x[i]", "x")
        yield case(f"number_{name}", text, x, known=by_hand(np.array([number], dtype)))
        yield case(f"alpha_{name}", "i", x, alpha=number)

    byte = given([1], "uint8")
    yield refusal("negative_alpha_on_unsigned", "i", byte, alpha=-1, kind="dtype")
    yield refusal("huge_imaginary_alpha", "i", given([1], "complex64"), alpha=1e50j, kind="dtype")
    yield case("infinite_alpha", "i", given([1], "float32"), alpha=inf)
    yield case("float16_scales_in_float32", "i", given([2**15], "float16"), alpha=2.0**-30)
    difference = _program("r[i] = a[i] - 2 * b[i]", "a", "b")
    yield case("unsigned_subtract", difference, byte, byte, known=by_hand([255]))


def _inputs() -> Iterator[Json]:
    text = "r[i,j] = t[i,j] * rate[]"
    both: list[Spelling] = [
        _program(text, "t", "rate"),
        _program(text, "t", "rate", constants=["t"]),
    ]
    rate = given(1)

    def table(last: int, dtype: str = "int64") -> Tensor:
        return given([[1, 2, 3], [4, 5, last]], dtype)

    def floats(times: Tensor) -> tuple[str, ArrayLike]:
        return by_hand(times.array().astype("float64"))

    for name, t in [
        ("past_2_53", table(2**53 + 1)),
        ("below_minus_2_53", table(-(2**53) - 1)),
        ("unsigned", table(2**64 - 1, "uint64")),
        ("reversed", table(2**53 + 1).view([3, 2], [-1, 3], 2)),
    ]:
        yield refusal(f"integer_{name}", both, t, rate, kind="dtype", mentions=["'t'", "float64"])
        yield case(
            f"integer_{name}_with_a_dtype", both, t, rate, compute_dtype="float64", known=floats(t)
        )
    for name, t in [
        ("that_is_exact", table(-(2**63))),
        ("in_a_gap", table(2**53 + 1).view([2, 2], [3, 1])),
    ]:
        yield case(f"large_integer_{name}", both, t, rate, known=floats(t))
    old = filled([2, 3], "float64", 7)
    yield refusal("integer_leaves_out", both, table(2**53 + 1), rate, out=old, kind="dtype")


def _gradients() -> Iterator[Json]:
    z, upstream = given([1 + 2j, 3j], "complex128"), given([2 + 2j, 1 + 3j], "complex128")
    gradient = _program(
        "r[i] = z[i] * x[i]", "z", "x", "d_r", output="d_x", gradient={"of": "r", "wrt": ["x"]}
    )
    real = by_hand((z.array().conj() * upstream.array()).real)
    for name, out in [("real", filled([2])), ("complex", filled([2], "complex128", 7j))]:
        inputs = z, given([1, 1]), upstream
        entry = case(f"real_gradient_to_{name}", gradient, *inputs, out=out, known=real)
        yield entry | {"fast_only": True}
        if name == "real":
            new = {key: value for key, value in entry.items() if key != "out"}
            yield new | {"name": "real_gradient", "fast_only": True}


def cases() -> Iterator[Json]:
    for group in (_stores, _numbers, _inputs, _gradients):
        yield from group()
