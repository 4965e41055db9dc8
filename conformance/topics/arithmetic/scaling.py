"""out = alpha * einsum + beta * out."""

from collections.abc import Iterator
from math import inf, nan

from ..support.cases import by_hand, case, refusal
from ..support.tensors import COMPLEX, DTYPES, Json, counting, filled, given, patterned


def cases() -> Iterator[Json]:
    for dtype in DTYPES:
        a, b = patterned([3, 5], dtype), patterned([5, 19], dtype, 13)
        alpha, beta = (2 - 1j, 0.5j) if dtype in COMPLEX else (3, 2)
        out = patterned([3, 19], dtype, 17)
        yield case(f"{dtype}_alpha_and_beta", "ik,kj", a, b, out=out, alpha=alpha, beta=beta)

    a, b, old = patterned([3, 5]), patterned([5, 4], period=13), counting([3, 4], "float64")
    yield case("alpha_without_out", "ik,kj", a, b, alpha=-0.5)
    yield case("scaled_transpose", "ji", patterned([4, 3]), out=old, alpha=2, beta=-1)
    yield case("scaled_sum", "ij->", a, out=given(10), alpha=2, beta=0.5)
    yield case(
        "chain_is_scaled_once", "ik,kj,lj->il", a, b, patterned([4, 4]), out=old, alpha=2, beta=3
    )
    yield case(
        "long_sum_adds_beta_once",
        "ik,kj",
        patterned([3, 5000]),
        patterned([5000, 4], period=13),
        out=old,
        alpha=2,
        beta=3,
    )
    yield case(
        "beta_on_a_strided_out",
        "ik,kj",
        a,
        b,
        out=counting([24], "float64").view([3, 4], [2, 6]),
        beta=1,
    )
    yield case("beta_on_a_narrower_out", "ik,kj", a, b, out=counting([3, 4], "int16"), beta=0.5)
    yield case(
        "empty_sum_still_scales_out", "ik,kj", counting([3, 0]), counting([0, 4]), out=old, beta=2
    )
    yield case(
        "beta_0_does_not_read_out",
        "ik,kj",
        a,
        b,
        out=filled([3, 4], "float64", nan, inf),
        alpha=2,
        beta=0,
    )
    yield case("beta_1_keeps_nan", "i->i", given([1, 2]), out=given([nan, 1]), beta=1)
    yield case(
        "alpha_0_skips_nothing",
        "i,i->i",
        given([inf, 2]),
        given([1, 3]),
        alpha=0,
        known=by_hand([inf, 6.0]),
    )

    one = given([1, -1], "int64")
    yield case("int64_alpha_is_exact", "i->i", one, alpha=2**53 + 1)
    yield case("int64_beta_is_exact", "i->i", one, out=one, beta=-(2**62) - 1)
    yield case("uint64_alpha_is_exact", "i->i", given([1, 2], "uint64"), alpha=2**64 - 1)
    yield case("alpha_does_not_promote_integers", "i->i", given([100, 1], "int8"), alpha=3)
    yield case("alpha_does_not_promote_floats", "i->i", given([1, 2], "float32"), alpha=0.1)
    halves = given([2048, 1], "float16")
    yield case("float16_scales_before_rounding", "i->", halves, out=given(2048, "float16"), beta=-1)

    yield refusal(
        "fractional_alpha_on_integers",
        "i->i",
        one,
        alpha=0.5,
        kind="dtype",
        mentions=["alpha", "0.5", "int64"],
    )
    yield refusal(
        "fractional_beta_on_integers",
        "i->i",
        one,
        out=counting([2]),
        beta=0.5,
        kind="dtype",
        mentions=["beta"],
    )
    yield refusal("nan_alpha_on_integers", "i->i", one, alpha=nan, kind="dtype")
    yield refusal("complex_alpha_on_reals", "ij", a, alpha=1j, kind="dtype", mentions=["alpha"])
    yield refusal("beta_needs_out", "ij", a, beta=1, kind="argument", mentions=["beta", "out"])
