"""Results as a mantissa and an exponent."""

from collections.abc import Iterator
from math import inf

from numpy.typing import ArrayLike

from ..support.cases import by_hand, case, labels, refusal
from ..support.oracle import Spelling, epsilon
from ..support.tensors import COMPLEX, FLOATS, Json, Tensor, counting, filled, given

VERSION = 2


def _case(
    name: str,
    equation: Spelling,
    *operands: Tensor,
    values: ArrayLike,
    exponent: int,
    **more: Tensor | bool,
) -> Json:
    """The result is `values` times 10 to the `exponent`."""
    entry = case(name, equation, *operands, known=by_hand(values), exponent=exponent, **more)  # type: ignore[arg-type]
    count = sum(operand.copies for operand in operands)
    entry["expected"]["rtol"] = float(
        f"{4 * epsilon(entry['expected']['dtype']) * count + 1e-11:.1e}"
    )
    return entry


def cases() -> Iterator[Json]:
    for dtype in (*FLOATS, *COMPLEX):
        power = 4 if dtype == "float16" else 300 if dtype in ("float64", "complex128") else 30
        for name, size in (("large", power), ("small", -power)):
            x = given([10.0**size, 2 * 10.0**size], dtype)
            yield _case(
                f"{dtype}_{name}_operands", "i,i,i->i", x.times(3), values=[1, 8], exponent=3 * size
            )
        yield _case(
            f"{dtype}_in_range", "ij->i", counting([2, 2], dtype), values=[3, 7], exponent=0
        )

    chain = labels(*([link, link + 1] for link in range(2000)), output=[0, 2000])
    for name, element, exponent in (("vanishing", 0.01, -2001), ("growing", 10, 3999)):
        matrix = filled([10, 10], "float64", element).times(2000)
        yield _case(
            f"{name}_chain",
            chain,
            matrix,
            values=[[1] * 10] * 10,
            exponent=exponent,
            fast_only=True,
        )

    mixed = [given([size], "float32") for size in (1e-25, 1e30, 1e-25)]
    yield _case("no_order_vanishes", "i,j,i->", *mixed, values=1, exponent=-20)
    hidden = given([1e30 if index == 50 else 1 for index in range(100)], "float32")
    yield _case("one_large_element", "i,i,i->", hidden.times(3), values=1, exponent=90)
    for dtype, large in (("float32", 1e30), ("complex64", 1e30), ("float64", 1e200)):
        apart = given([1 / large, large], dtype), given([large, 1 / large], dtype)
        yield _case(f"{dtype}_large_elements_never_meet", "i,i->", *apart, values=2, exponent=0)
    # The second class is the likelier, though it falls 6,000 powers of ten behind on the way.
    evidence = given([1, 1e-100]).times(60), given([1e-101, 1]).times(60)
    yield _case(
        "the_lead_changes",
        labels(*[[0]] * 120, output=[0]),
        *evidence,
        values=[1e-60, 1],
        exponent=-6000,
    )
    yield _case("zeros", "i,i->i", given([0, 0]), given([1e300, 1]), values=[0, 0], exponent=0)
    yield _case("empty_sum", "ij->i", counting([2, 0], "float64"), values=[0, 0], exponent=0)
    yield _case(
        "infinity_stays", "i,i->i", given([inf, 1e200]).times(2), values=[inf, 1], exponent=400
    )
    out = counting([4], "float32").view([2], [-2], 3)
    yield _case(
        "narrow_strided_out",
        "i,i->i",
        given([1e200, 2e200]).times(2),
        values=[1, 4],
        exponent=400,
        out=out,
    )

    vector = given([1, 2])
    yield refusal(
        "integers",
        "i->",
        counting([2]),
        kind="dtype",
        mentions=["strip_exponent", "int64"],
        exponent=0,
    )
    yield refusal("alpha", "i->", vector, kind="argument", mentions=["alpha"], exponent=0, alpha=2)
    yield refusal(
        "another_semiring",
        "i->",
        vector,
        kind="argument",
        mentions=["log"],
        exponent=0,
        semiring="log",
    )
