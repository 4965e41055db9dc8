"""An order that einloom chose never costs the answer."""

import itertools
import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import einloom

FLOATS = ["float32", "float64", "complex64", "complex128"]
# Left to right these stay in range, while most other orders do not.
PATTERNS = [(-1, 1, -1), (1, -1, 1), (-1, 1, -1, 1), (1, -1, 1, -1), (1, -1, -1, 1)]
NETWORKS = [
    ("i,ij,i->ij", {"i": 70, "j": 50}),
    ("i,ij,j->", {"i": 300, "j": 900}),
    ("ij,jk,kl->il", {"i": 230, "j": 20, "k": 210, "l": 9}),
    ("bi,bi,bi->b", {"b": 40_000, "i": 3}),
    ("ab,bc,cd,de->ae", {"a": 60, "b": 5, "c": 70, "d": 6, "e": 50}),
    ("bi,ij,bj,b->", {"b": 30_000, "i": 8, "j": 8}),
    ("i,ijk,i,k->j", {"i": 30, "j": 40, "k": 50}),
]


def far(dtype):
    """A power of two whose square is out of range."""
    return np.finfo(dtype).maxexp * 3 // 4


def operands_for(equation, sizes, dtype):
    random = np.random.default_rng(0)
    shapes = [[sizes[x] for x in term] for term in equation.split("->")[0].split(",")]
    parts = [1 + random.random((2, *shape)) for shape in shapes]
    return [(x[0] + 0.2j * x[1] if "complex" in dtype else x[0]).astype(dtype) for x in parts]


def spread(operands, pattern):
    """The operands times powers of two, and the product of those."""
    unit = 2.0 ** far(operands[0].dtype)
    return [x * unit**sign for x, sign in zip(operands, pattern, strict=True)], unit ** sum(pattern)


def close(found, right):
    assert_allclose(found, right, rtol=200 * np.finfo(found.dtype).eps)


def cases():
    for (equation, sizes), pattern in itertools.product(NETWORKS, PATTERNS):
        if equation.count(",") + 1 == len(pattern):
            yield pytest.param(equation, sizes, pattern, id=f"{equation}{pattern}")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("equation, sizes, pattern", list(cases()))
def test_every_way_of_calling_keeps_the_range(equation, sizes, pattern, dtype):
    plain = operands_for(equation, sizes, dtype)
    operands, factor = spread(plain, pattern)
    right = einloom.einsum(equation, *plain) * factor
    results = [einloom.einsum(equation, *operands, threads=count) for count in (1, 1, 2)]
    close(results[0], right)
    assert len({result.tobytes() for result in results}) == 1
    close(einloom.einsum(equation, *operands, memory_limit=100_000), right)

    plan = einloom.plan(equation, *[x.shape for x in operands], dtype=dtype)
    close(plan(*operands), right)
    close(plan(*map(np.asfortranarray, operands)), right)
    for limit in (None, 100_000):
        out = np.array(right)
        einloom.einsum(equation, *operands, out=out, alpha=2, beta=3, memory_limit=limit)
        close(out, 5 * right)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("equation, sizes, pattern", list(cases()))
def test_programs_keep_the_range_whatever_is_bound(equation, sizes, pattern, dtype):
    plain = operands_for(equation, sizes, dtype)
    operands, factor = spread(plain, pattern)
    right = einloom.einsum(equation, *plain) * factor
    terms, output = equation.split("->")
    factors = [f"x{place}[{','.join(term)}]" for place, term in enumerate(terms.split(","))]
    step = einloom.program(f"r[{','.join(output)}] += {' * '.join(factors)}")
    inputs = {f"x{place}": x for place, x in enumerate(operands)}
    for bound in [(), ("x0", "x2"), ("x1", "x2"), tuple(inputs)]:
        ready = step.bind({name: inputs[name] for name in bound})
        rest = {name: x for name, x in inputs.items() if name not in bound}
        close(ready(rest, r=right)[0], 2 * right)
        r = np.array(right)
        ready(rest, r=r, out={"r": r})
        close(r, 2 * right)


def test_one_small_element_among_ordinary_ones():
    scale, matrix = np.ones(500, "f"), np.ones((500, 300), "f")
    scale[77], matrix[77] = 1e-25, 1e30
    result = einloom.einsum("i,ij,i->ij", scale, matrix, scale)
    assert_allclose(result[77], 1e-20, rtol=1e-6)
    assert_array_equal(np.delete(result, 77, 0), 1)


@pytest.mark.parametrize("outer, inner", [(1e-21, 1e6), (1e-20, 1e3), (3e-23, 1e9)])
def test_a_subnormal_temporary_loses_no_digits(outer, inner):
    scale = np.full(64, outer, "f")
    result = einloom.einsum("i,ij,i->ij", scale, np.full((64, 64), inner, "f"), scale)
    assert_allclose(result, float(scale[0]) ** 2 * inner, rtol=1e-6)


def test_rows_of_a_matrix_product_whose_large_elements_never_meet():
    a, b = np.full((40, 30), 1e-200), np.full((30, 50), 1e-200)
    a[:, 0] = b[1] = 1e200
    a[:, 2] = b[2] = 1
    mantissa, exponent = einloom.einsum("ik,kj->ij", a, b, strip_exponent=True)
    assert_allclose(mantissa * 10**exponent, 3, rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_sum_that_overflows_on_its_way(dtype):
    large = np.finfo(dtype).max * 0.75
    terms = np.tile(np.array([large, -large], dtype), 500)
    assert einloom.einsum("i->", terms) == 0
    assert einloom.einsum("i,i->", terms, np.ones_like(terms)) == 0
    # The sum of the first alone is out of range.
    small = np.full(600, 1e-10, dtype)
    close(einloom.einsum("i,j->j", abs(terms), small), float(large) * float(small[0]) * 1000)


def test_such_a_sum_in_place_is_right_or_an_error():
    terms = np.tile(np.float32([3e38, -3e38]), (2000, 500))
    out = np.ones(2000, "f")
    with pytest.raises(ArithmeticError, match="overflowed"):
        einloom.einsum("ij->i", terms, out=out, beta=1)
    # One that overflows in plain loops too is no error.
    out = np.ones(2000, "f")
    assert_array_equal(einloom.einsum("ij->i", abs(terms), out=out, beta=1), np.inf)


def test_a_result_out_of_range_is_still_infinite_or_zero():
    for size, right in [(1e20, np.inf), (1e-20, 0)]:
        x = np.full((20, 20), size, "f")
        assert_array_equal(einloom.einsum("ij,jk,kl->il", x, x, x), right)


def test_infinities_and_nan_spread_through_a_run_that_is_redone():
    scale, matrix = np.full(40, 1e25, "f"), np.full((40, 40), 1e-30, "f")
    matrix[0, :3] = np.inf, np.nan, 0
    result = einloom.einsum("i,ij,i->ij", scale, matrix, scale)
    assert_allclose(result[0, :4], [np.inf, np.nan, 0, 1e20], rtol=1e-6)


def test_bfloat16_has_the_range_of_float32():
    a, b, c = (np.full((64, 64), 2.0**power, ml_dtypes.bfloat16) for power in (-100, 100, 100))
    assert_array_equal(einloom.einsum("ij,jk,kl->il", a[:, :8], b[:8], c[:, :4]), 512 * 2.0**100)


def test_alpha_and_a_terms_number_count_as_factors():
    tiny = np.full(100, 1e-25, "f")
    assert_allclose(einloom.einsum("i,i->i", tiny, tiny, alpha=1e30), 1e-20, rtol=1e-6)
    r = np.full(100, 1e-20, "f")
    einloom.program("r[i] += 1e30 * a[i] * b[i]")(r=r, a=tiny, b=tiny.copy(), out={"r": r})
    assert_allclose(r, 2e-20, rtol=1e-6)


def test_an_out_with_gaps_or_on_an_operand_is_redone_too():
    scale, table = np.full(64, 1e-25, "f"), np.full((64, 128), 1e-20, "f")
    matrix = np.full((64, 64), 1e30, "f")
    table[:, 1::2] = 7
    einloom.einsum("i,ij,i->ij", scale, matrix, scale, out=table[::-1, ::2], beta=1)
    assert_allclose(table, np.tile([2e-20, 7], (64, 64)), rtol=1e-6)
    einloom.einsum("i,ij,i->ij", scale, matrix, scale, out=matrix)
    assert_allclose(matrix, 1e-20, rtol=1e-6)


def test_a_given_path_is_followed_as_it_is():
    scale, matrix = np.full(64, 1e-25, "f"), np.full((64, 64), 1e30, "f")
    call = "i,ij,i->ij", scale, matrix, scale
    assert_array_equal(einloom.einsum(*call, optimize=[(0, 2), (0, 1)]), 0)
    assert_allclose(einloom.einsum(*call, optimize=[(0, 1, 2)]), 1e-20, rtol=1e-6)


@pytest.mark.parametrize("dtype, reach", [("float32", 14), ("float64", 40)])
@pytest.mark.parametrize("equation", ["i,ij,i->ij", "i,ij,j->", "i,ij,j->i", "i,ij,j->ij"])
def test_the_tail_of_a_gaussian_is_not_redone(equation, dtype, reach):
    """An extended run rounds otherwise, so it would not give the bits of the bare path."""
    bell = np.exp(-(np.linspace(-reach, reach, 700) ** 2)).astype(dtype)
    operands = bell, 1000 * np.random.default_rng(0).standard_normal((700, 700), dtype), bell.copy()
    path = einloom.plan(equation, *[x.shape for x in operands], dtype=dtype).path
    result = einloom.einsum(equation, *operands)
    assert result.tobytes() == einloom.einsum(equation, *operands, optimize=path).tobytes()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("limit", [None, 4000])
@pytest.mark.parametrize("seed", range(12))
def test_stripped_networks_of_wild_magnitudes_against_exact_arithmetic(seed, limit, dtype):
    random = np.random.default_rng(seed)
    terms = [sorted(random.choice(6, 2, replace=False).tolist()) for _ in range(9)]
    most = np.finfo(dtype).maxexp - 4
    operands = [
        np.ldexp(1 + random.random((3, 3)), random.integers(-most, most, (3, 3))) for _ in terms
    ]
    operands = [x.astype(dtype) for x in operands]
    output = terms[0][:1]

    def call(arrays):
        return *itertools.chain(*zip(arrays, terms, strict=True)), output

    exact = np.einsum(
        *call(np.vectorize(Fraction)(x.astype(float)) for x in operands), optimize=True
    )
    mantissa, exponent = einloom.einsum(*call(operands), strip_exponent=True, memory_limit=limit)
    unit = Fraction(2) ** round(exponent / math.log10(2))
    assert 0.1 <= mantissa.max() <= 10
    assert_allclose(
        mantissa, [float(x / unit) for x in exact], rtol=0, atol=200 * np.finfo(dtype).eps
    )


@pytest.mark.parametrize("dtype", ["float32", "complex64", "float64"])
def test_stripping_a_product_of_thousands_whose_lead_changes(dtype):
    likelihoods = np.repeat([[0.5, 1e-10], [1e-11, 0.5]], 1500, axis=0).astype(dtype)
    call = [x for row in likelihoods for x in (row, [0])] + [[0]]
    mantissa, exponent = einloom.einsum(*call, strip_exponent=True)
    right = np.log10(likelihoods[:, 1].real.astype(float)).sum()
    assert_allclose(np.log10(abs(mantissa[1])) + exponent, right, rtol=0, atol=1e-3)
    assert mantissa[0] == 0
