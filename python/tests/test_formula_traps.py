"""Formulas on inputs where other libraries went wrong.

Values are repeated, so that vector bodies and tails both meet them.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import einloom

INF, NAN = np.inf, np.nan


def run(text, **arrays):
    (result,) = einloom.program(text)(**arrays)
    return result


def slope(text, **arrays):
    """The gradient of the scalar s by the input x."""
    (result,) = einloom.program(text).gradient("s", wrt=["x"])(**arrays)
    return result


def assert_within_four_places(name, x):
    with np.errstate(all="ignore"):
        right = getattr(np, name)(x.astype(np.longdouble)).astype(x.dtype)
    result = run(f"y[i] = {name}(x[i])", x=x)
    assert result.dtype == x.dtype
    assert_array_equal(np.isfinite(result), np.isfinite(right))
    np.testing.assert_array_max_ulp(result, right, 4)


def test_the_side_not_taken_has_no_gradient():
    x = np.tile([-4.0, 0.0, NAN, 4.0], 9)
    text = "s[] = sum[i](where(x[i] > 0, sqrt(x[i]) + log(x[i]), 3))"
    assert_allclose(slope(text, x=x), np.tile([0, 0, 0, 0.5], 9))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_logsumexp_at_the_extremes(dtype):
    rows = [[-INF, -INF], [-INF, 2], [INF, 1], [INF, INF], [900, 900], [-900, -900], [NAN, -INF]]
    x = np.tile(np.array(rows, dtype), 19)
    right = pytest.importorskip("scipy.special").logsumexp(x, axis=1)
    assert_array_equal(right[[0, 2, 3, 6]], [-INF, INF, INF, NAN])
    assert_allclose(run("y[i] = logsumexp[j](x[i,j])", x=x), right, rtol=1e-5)


def test_powers_of_integers():
    x = np.array([-2, 0, 4, 2**31 + 1])
    assert run("y[i] = x[i]**2", x=x).tolist() == [4, 0, 16, (2**31 + 1) ** 2]
    for exponent in ["-2", "-2.0"]:
        assert_allclose(run(f"y[i] = x[i]**{exponent}", x=x), [1 / 4, INF, 1 / 16, 2.0**-62])


@pytest.mark.parametrize(
    "formula", ["-x**2", "(-x)**2", "(-x)**0", "2**-x**2", "x**3**2", "1 - -x", "8 / x / 2 * x"]
)
def test_precedence_is_pythons(formula):
    x = np.array([-1.5, 0.5, 3.0])
    assert_allclose(run("y[i] = " + formula.replace("x", "x[i]"), x=x), eval(formula), rtol=1e-13)


@pytest.mark.parametrize("name", ["exp", "expm1", "tanh"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exponentials_to_the_ends_of_the_range(name, dtype):
    limits = np.finfo(dtype)
    top, bottom = np.log(limits.max), np.log(limits.smallest_subnormal)
    edges = [
        np.nextafter(top, 0),
        top + 1,
        bottom + 9,
        bottom - 9,
        limits.max,
        limits.min,
        1e-30,
        INF,
        -INF,
    ]
    assert_within_four_places(name, np.tile(np.array(edges, dtype), 5))


@pytest.mark.parametrize("name", ["sin", "cos"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_large_angles(name, dtype):
    angles = [0.5, np.pi, 1000.5 * np.pi, 3e6, 7e8, -1e15, 1e22, np.finfo(dtype).max, INF]
    assert_within_four_places(name, np.tile(np.array(angles, dtype), 5))


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_complex_division_keeps_its_range(size):
    z = np.full(37, (3 + 4j) * size, np.complex64)
    assert_allclose(run("y[i] = a[i] / b[i]", a=2j * z, b=z), np.full(37, 2j), rtol=1e-5)
    assert_allclose(run("y[i] = abs(z[i])", z=z), np.full(37, 5 * size), rtol=1e-5)


def test_argmin_takes_the_first_tie_or_nan():
    x = np.ones((4, 1000), "float32")
    x[0, [31, 32, 999]] = 0
    x[1, [5, 47, 48]] = 0, NAN, NAN
    x[2] = INF
    x[3, [15, 16]] = 0.0, -0.0
    for layout in (x, np.asfortranarray(x)):
        result = run("y[i] = argmin[j](x[i,j])", x=layout)
        assert (result.dtype, result.tolist()) == (np.int64, [31, 47, 0, 15])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("max[i](x[i])", [1 / 18, 0, 0, 1 / 18]),
        ("sum[i](maximum(x[i], 0))", [1, 0.5, 0, 1]),
        ("sum[i](abs(x[i]))", [1, 0, -1, 1]),
    ],
)
def test_gradients_at_ties(formula, expected):
    x = np.tile([2.0, 0.0, -1.0, 2.0], 9)
    assert_allclose(slope("s[] = " + formula, x=x), np.tile(expected, 9))


def test_comparisons_add_as_numbers():
    x = np.tile([-2.0, 0.0, 3.0, NAN], 100)
    assert_array_equal(run("y[i] = (x[i] > 0) - (x[i] < 0)", x=x), np.tile([-1, 0, 1, 0], 100))
    assert run("n[] = sum[i](x[i] != 0)", x=x) == 300
    assert_array_equal(run("y[i] = x[i] >= 0", x=x).view("uint8"), np.tile([0, 1, 1, 0], 100))


def test_a_sum_in_parentheses_is_not_guessed():
    arrays = {"gate": np.full(2, 10.0), "w": np.ones((2, 3)), "x": np.ones(3), "bias": np.ones(2)}
    assert run(
        "y[i] = gate[i] * (sum[inner](w[i,inner] * x[inner]) + bias[i])", **arrays
    ).tolist() == [40, 40]
    with pytest.raises(ValueError, match=r"sum\[inner\]"):
        run("y[i] = gate[i] * (w[i,inner] * x[inner] + bias[i])", **arrays)
