"""Programs of floats run as they are written, and long ones cost no more than their length."""

import itertools
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import einloom

DTYPES = ["float32", "float64", "complex64"]


def cancelling(names, shape, dtype):
    """Elements that are small, or so large that the small ones are lost beside them."""
    large = 4 / np.finfo(dtype).eps
    choices = np.array([large, -large, 1, -1, 3], dtype)
    random = np.random.default_rng(0)
    return {name: random.choice(choices, shape) for name in names}


def bindings(names):
    return [x for count in range(len(names) + 1) for x in itertools.combinations(names, count)]


def run_bound(step, inputs, bound=(), **options):
    step = step.bind({name: inputs[name] for name in bound})
    return step({name: inputs[name] for name in step.inputs}, **options)


def figure(name, text):
    return float(re.search(rf"^{name}: ([\d.e+]+)", text.rpartition("at each run:")[2], re.M)[1])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(20, 20), (500, 500)])
@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("x[i,j] = a[i,j] + x[i,j] - a[i,j] + b[i,j]", lambda a, b, x: a + x - a + b),
        ("x[i,j] = a[i,j] - b[i,j] + x[i,j]", lambda a, b, x: a - b + x),
        ("x[i,j] += a[i,j] - b[j,i] + 1", lambda a, b, x: x + a - b.T + 1),
        ("x[i,j] = a[i,j] + x[i,j]; x[i,j] = b[i,j] - x[j,i]", lambda a, b, x: b - (a + x).T),
        ("t[i,j] = a[i,j] - b[i,j]; x[i,j] += t[i,j]", lambda a, b, x: x + (a - b)),
        (
            "t[i,j] = a[i,j] - b[i,j]; x[i,j] += 1 + 2 * t[j,i]",
            lambda a, b, x: x + 1 + 2 * (a - b).T,
        ),
        (
            "t[i,j] = a[i,j] + b[i,j]; u[i,j] = x[i,j] - a[i,j]; x[i,j] = t[i,j] + u[i,j]",
            lambda a, b, x: (a + b) + (x - a),
        ),
        (
            "x[i,j] = a[i,j] * b[i,j] + x[i,j] - a[i,j] * b[j,i]",
            lambda a, b, x: a * b + x - a * b.T,
        ),
    ],
)
def test_plain_terms_add_in_written_order(text, written, shape, dtype):
    inputs = cancelling("abx", shape, dtype)
    step, expected = einloom.program(text), written(**inputs)
    for bound in bindings("abx"):
        assert_array_equal(run_bound(step, inputs, bound)[0], expected, strict=True)
    for bound in bindings("ab"):
        x = inputs["x"].copy()
        run_bound(step, inputs | {"x": x}, bound, out={"x": x})
        assert_array_equal(x, expected)


@pytest.mark.parametrize(("dtype", "factor"), [("float32", 2**12 + 1), ("float64", 2**27 + 1)])
def test_a_named_product_is_rounded(dtype, factor):
    """Veltkamp's splitting, which a fused multiply-add or a merged coefficient undoes."""
    a = np.random.default_rng(0).random(100).astype(dtype)
    text = f"c[i] = {factor} * a[i]; big[i] = c[i] - a[i]; high[i] = c[i] - big[i]"
    assert_array_equal(einloom.program(text)(a=a)[0], factor * a - (factor * a - a))


@pytest.mark.parametrize("memory_limit", [None, 100_000])
@pytest.mark.parametrize("length", [64, 400_000])
def test_a_named_sum_over_a_label_is_whole_before_it_is_used(length, memory_limit):
    x = np.repeat(np.float32([3, -3]), length // 2)[:, None] * np.float32([1, 2, 3])
    w = np.random.default_rng(0).random(3, "f")
    text = "y[n,j] = x[n,j] + x[n,j]; t[j] = y[n,j]; r[j] = t[j] * w[j]"
    assert_array_equal(einloom.program(text, memory_limit=memory_limit)(x=x, w=w)[0], 0)


def test_statements_are_not_factored_together():
    a, large, small = np.ones((64, 64), "f"), np.full(64, 2**30, "f"), np.ones(64, "f")
    step = einloom.program("r[i] = a[i,j] * x[j] - b[i,j] * x[j]; r[i] += a[i,j] * y[j]")
    inputs = {"a": a, "b": a, "x": large, "y": small}
    for bound in bindings("abxy"):
        assert_array_equal(run_bound(step, inputs, bound)[0], 64)


def test_integers_are_still_rewritten_across_statements():
    step = einloom.program("t[i,j] = a[i,k] * a[k,j]; r[i] = t[i,j] * x[j]")
    assert figure("flops", step.explain(a=np.ones((99, 99), int), x=np.ones(99, int))) < 5 * 99**2


def test_the_adjoint_of_a_named_value_is_formed_before_it_is_used():
    text = "t[i] = 0.3 * x[i]; r[i] = a[i] * t[i] - b[i] * t[i]"
    a = np.float32([1e7, 2e6, 3e5])
    gradient = einloom.program(text).gradient("r", "x")
    (d_x,) = gradient(x=a, a=a + 1, b=a, d_r=np.ones(3, "f"))
    assert_array_equal(d_x, np.float32(0.3))


@pytest.mark.parametrize(
    ("text", "x", "dtype", "expected"),
    [
        ("r[i] = 1e-25 * x[i] * 1e-25", 1e30, "float32", 1e-20),
        ("r[i] = -1e25 * x[i] * 1e25", 1e-30, "complex64", -1e20),
        ("r[i] = 1e-21 * 1e-21 * x[i]", 1e30, "float32", 1e-12),
        ("r[i] = 1e-200 * x[i] * 1e-200", 1e300, "float64", 1e-100),
        ("r[i] = x[i] * 1e200 * 1e200 * 1e-300", 1e-200, "float64", 1e-100),
        ("r[i] = 3e38 * x[i] * x[i] + 3e38 * x[i] * x[i]", 0.5, "float32", 1.5e38),
        ("r[] = 3e38 * x[i] * x[i] + 3e38 * x[i] * x[i]", 0.25, "float32", 1.5e38),
        ("t[i] = 1e-25 * x[i]; r[] = 1e-25 * t[i]", 1e30, "float32", 4e-20),
    ],
)
def test_the_numbers_of_a_term_stay_in_range(text, x, dtype, expected):
    step = einloom.program(text, "r")
    for values in (np.full(4, x, dtype), np.broadcast_to(np.array(x, dtype), 4)):
        for bound in bindings("x"):
            assert_allclose(run_bound(step, {"x": values}, bound)[0], expected, rtol=1e-5)


def test_the_numbers_of_a_gradient_stay_in_range():
    gradient = einloom.program("r[i] = 1e-25 * x[i] * 1e-25 + x[i] * 1e-30 * 1e-20").gradient(
        "r", "x"
    )
    assert_allclose(gradient(x=np.ones(3, "f"), d_r=np.full(3, 1e30, "f"))[0], 2e-20, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["float64", "int64"])
@pytest.mark.parametrize(
    "link",
    [
        "x[i] = b[i] + a[i] * x[i]",
        "x[i] = a[i] * b[i] + b[i] - 2 * x[i]",
        "t[i] = a[i] * x[i] + b[i]; x[i] = b[i] - a[i] + t[i] * t[i]",
        "t[i] = a[i] * x[i] - s[i]; s[i] = x[i]; x[i] = t[i]",
        "x[i] = b[i] + a[i] * x[i]; s[i] += x[i]",
        "x[i] = b[i] + a[i] * x[i]; s[i] = x[i] * x[i] + a[i] * s[i]",
        "b[i] = a[i] * b[i] + 1; x[i] = b[i] + a[i] * x[i]",
        "x[i] = {k} * b[i] + a[i] + a[i] * x[i]",
        "n[] = x[i] * b[i]; x[i] = b[i] + n[] * x[i]",
    ],
)
def test_a_recurrence_holds_few_of_its_values(link, dtype):
    text = "\n".join(link.format(k=k) for k in range(200))
    step = einloom.program(text, ["x", "s"] if "s[" in link else "x")
    inputs = dict.fromkeys(step.inputs, np.ones(50_000, dtype))
    for bound in ("", "ab"):
        bound = {name: inputs[name] for name in bound if name in inputs}
        plan = step.bind(bound).explain({k: x for k, x in inputs.items() if k not in bound})
        assert figure("workspace", plan) < 9 * inputs["x"].nbytes
        assert len(set(re.findall(r"constant#\d+", plan))) <= 64


def test_the_gradient_of_a_linear_recurrence_holds_few_of_its_values():
    gradient = einloom.program("x[i] = b[i] + a[i] * x[i];" * 200).gradient("x", "b")
    inputs = dict.fromkeys(gradient.inputs, np.full(50_000, 0.5))
    assert figure("workspace", gradient.explain(inputs)) <= 8 * inputs["x"].nbytes
    assert_allclose(gradient(inputs)[0], 1)


@pytest.mark.parametrize("sign", ["+", "-"])
def test_a_long_chain_of_sums_needs_no_temporary(sign):
    inputs = cancelling([f"y{k}" for k in range(3000)], 20, "float32")
    step = einloom.program("".join(f"x[i] = {name}[i] {sign} x[i];" for name in inputs))
    expected = x = np.ones(20, "f")
    for y in inputs.values():
        expected = y + expected if sign == "+" else y - expected
    assert figure("workspace", step.explain(inputs, x=x)) == 0
    assert_array_equal(step(inputs, x=x, out={"x": x})[0], expected)
