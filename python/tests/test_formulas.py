"""Formulas with the rest of a program's interface, and their exactness and range."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import einloom
from support import assert_same, byte_swapped, integers, unaligned

KERNEL_SUM = "k[i,j] = exp(-gamma[] * sum[d]((x[i,d] - y[j,d])**2)); p[i] = k[i,j] * w[j]"
TYPED = "positive[i,j] = x[i,j] > 0; place[i] = argmax[j](x[i,j]); half[i,j] = x[i,j] / 2"


def normal(*shape, dtype="float64", seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def run(text, **inputs):
    (result,) = einloom.program(text)(inputs)
    return result


def kernel_inputs(count):
    return {"gamma": 0.5, "x": normal(count, 3), "y": normal(count + 7, 3), "w": normal(count + 7)}


def kernel_of(gamma, x, y, w):
    return np.exp(-gamma * ((x[:, None] - y) ** 2).sum(2))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
@pytest.mark.parametrize(
    "formula",
    [
        "exp(a[i] / 3) * b[j] + c[i,j]",
        "(a[i] + b[j]) * (c[i,j] - a[i]) / (b[j]**2 + 1)",
        "c[i,j] / (1 + abs(a[i])) - tanh(b[j]) * a[i] * 0.1",
        "where(a[i] > b[j], sqrt(abs(a[i])), c[i,j]) + a[i] - c[i,j]",
    ],
)
def test_binding_keeps_the_bits_of_an_elementwise_formula(formula, dtype):
    shapes = {"a": (37,), "b": (53,), "c": (37, 53)}
    inputs = {name: normal(*shape, dtype=dtype) for name, shape in shapes.items()}
    step = einloom.program("r[i,j] = " + formula)
    (expected,) = step(inputs)
    for bound in ("a", "b", "c", "ab", "ac", "abc"):
        rest = {name: x for name, x in inputs.items() if name not in bound}
        assert_same(step.bind({name: inputs[name] for name in bound})(rest).r, expected)


def test_typed_outputs_of_constants():
    x = integers(5, 7)
    for found, expected in zip(
        einloom.program(TYPED).bind(x=x)(), (x > 0, x.argmax(1), x / 2), strict=True
    ):
        assert_same(found, expected)


def test_pickles_and_copies():
    inputs = kernel_inputs(20)
    step = einloom.program(KERNEL_SUM).gradient("p", "w").bind(gamma=0.5, y=inputs["y"])
    rest = {"x": inputs["x"], "w": inputs["w"], "d_p": normal(20)}
    assert_allclose(step(rest).d_w, rest["d_p"] @ kernel_of(**inputs))
    for twin in (pickle.loads(pickle.dumps(step)), copy.deepcopy(step)):
        assert_same(twin(rest).d_w, step(rest).d_w)


@pytest.mark.parametrize("arrange", [np.asfortranarray, byte_swapped, unaligned, np.flip])
def test_inputs_and_outs_may_lie_anyhow(arrange):
    x = arrange(integers(19, 37))
    expected = {"positive": x > 0, "place": x.argmax(1), "half": x / 2}
    out = {name: arrange(np.zeros(value.shape, value.dtype)) for name, value in expected.items()}
    for name, found in einloom.program(TYPED)(x=x, out=out)._asdict().items():
        assert found is out[name]
        assert_array_equal(found, expected[name])


def test_a_typed_output_is_stored_under_the_casting_rule():
    x, step = integers(5, 300), einloom.program(TYPED)
    out = {"positive": np.empty(x.shape, "float32"), "place": np.empty(5)}
    step(x=x, out=out)
    assert_array_equal(out["positive"], x > 0)
    assert_array_equal(out["place"], x.argmax(1))
    with pytest.raises(TypeError, match="'place'"):
        step(x=x, out={"place": np.empty(5, "int8")})


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("x[i,j] = maximum(x[i,j], 0)", lambda x: np.maximum(x, 0)),
        ("x[i,j] += x[i,j]**2 / 2", lambda x: x + x**2 / 2),
        ("x[i,j] = abs(x[j,i]) - x[i,j]", lambda x: abs(x.T) - x),
        ("x[i,j] -= max[k](x[i,k] + index(k))", lambda x: x - (x + range(301)).max(1)[:, None]),
        ("x[i,j] = x[i,j] / sum[k](x[k,j]**2)", lambda x: x / (x**2).sum(0)),
        ("x[i,j] = abs(sum[k](x[i,k] * x[k,j]))", lambda x: abs(x @ x)),
        ("x[i,j] = where(x[i,j] > 0, x[j,j], 1)", lambda x: np.where(x > 0, x.diagonal(), 1)),
    ],
)
def test_updates_in_place(text, function):
    x = integers(301, 301)
    expected = function(x)
    einloom.program(text)(x=x, out={"x": x})
    assert_same(x, expected)


def test_the_memory_limit_slices_or_refuses():
    inputs = kernel_inputs(600)
    kernel = kernel_of(**inputs)
    step = einloom.program(KERNEL_SUM, memory_limit=200_000)
    assert_allclose(step(inputs).p, kernel @ inputs["w"], atol=1e-12)
    assert_allclose(step.gradient("p", "w")(inputs, d_p=np.ones(600)).d_w, kernel.sum(0))
    with pytest.raises(MemoryError, match="memory limit"):
        einloom.program(KERNEL_SUM, memory_limit=8)(inputs)


def test_the_bits_do_not_depend_on_the_threads():
    inputs = kernel_inputs(700)
    step = einloom.program(KERNEL_SUM + "; s[] = logsumexp[i](p[i])")
    for program in (step, step.gradient("s", ["x", "y", "w"])):
        for one, many in zip(program(inputs, threads=1), program(inputs), strict=True):
            assert_same(one, many)


def test_python_scalars_do_not_promote():
    x = np.float32([1, 2, 4])
    assert_same(run("y[i] = x[i]**p[] / t[]", x=x, p=2, t=0.5), 2 * x**2)
    assert_same(run("y[i] = where(flag[], x[i], 0)", x=x, flag=True), x)
    assert_same(run("y[i] = x[i] > t[]", x=np.float32([0.1]), t=0.1), np.array([False]))
    assert_same(run("y[i] = x[i] / t[]", x=np.int8([1, 2]), t=0.5), np.array([2.0, 4.0]))
    assert_same(run("y[] = sqrt(t[])", t=4), np.float64(2))
    with pytest.raises(TypeError, match="'t'"):
        run("y[i] = maximum(x[i], t[])", x=np.int8([1]), t=300)


def test_where_hides_a_named_intermediate_from_the_gradient():
    text = (
        "root[i] = sqrt(x[i]); t[i] = w[i] * log(root[i]); s[] = sum[i](where(x[i] > 0, t[i], 0))"
    )
    x, w = np.tile([-1, 0, np.nan, 4], 9), np.tile([1, np.inf, 1, 8], 9)
    d_x, d_w = einloom.program(text).gradient("s", ["x", "w"])(x=x, w=w)
    assert_allclose(d_x, np.tile([0, 0, 0, 1], 9))
    assert_allclose(d_w, np.tile([0, 0, 0, np.log(2)], 9))


@pytest.mark.parametrize("size", [5, 150])
@pytest.mark.parametrize("padding", [np.nan, np.inf])
def test_where_hides_the_padding_of_a_matrix_product_from_the_gradient(size, padding):
    step = einloom.program("""
        h[n,j] = x[n,k] * w[k,j]
        s[] = sum[n,j](where(is_used[n], tanh(h[n,j]), 0))
    """)
    x, w, is_used = normal(size, size), normal(size, size, seed=1) / size, np.arange(size) % 3 > 0
    clean = x * is_used[:, None]
    d_h = (1 - np.tanh(clean @ w) ** 2) * is_used[:, None]
    x[~is_used] = padding
    assert_allclose(step(x=x, w=w, is_used=is_used).s, np.tanh(clean @ w).sum())
    d_x, d_w = step.gradient("s", ["x", "w"])(x=x, w=w, is_used=is_used)
    assert_allclose(d_x, d_h @ w.T, atol=1e-12)
    assert_allclose(d_w, clean.T @ d_h, atol=1e-12)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    "formula",
    [
        *(
            f"{name}(x[i])"
            for name in ("exp", "expm1", "log", "log1p", "sqrt", "tanh", "sin", "cos")
        ),
        "abs(x[i])**2",
        "erf(real(x[i])) * conj(x[i])",
        "real(x[i]) * imag(x[i]) / x[i]",
        "x[i]**x[i]",
        "where(real(x[i]) > 0.5, x[i]**3, maximum(real(x[i]), 0)**2)",
        "x[i] * logsumexp[j](real(x[j])) * max[j](real(x[j]))",
    ],
)
def test_second_derivatives_against_differences(formula, dtype):
    x, direction = np.array([0.3 + 0.4j, 0.7 - 0.2j]), np.array([1 + 2j, 0.5 - 1j])
    if dtype == "float64":
        x, direction = x.real, direction.real
    first = einloom.program(f"s[] = sum[i]({formula})").gradient("s", "x")
    above, below = (first(x=x + step * direction).d_x for step in (1e-6, -1e-6))
    (found,) = first.gradient("d_x", "x")(x=x, d_d_x=direction)
    assert_allclose(found, (above - below) / 2e-6, rtol=1e-6, atol=1e-8)


def test_counts_and_places_pass_what_float32_holds():
    count = 2**24 + 3
    x = np.ones(count, "float32")
    x[-2] = 2
    step = einloom.program("""
        positive[] = sum[i](x[i] > 0)
        place[] = argmax[i](x[i])
        last[] = sum[i]((index(i) == size(i) - 2) * (x[i] > 0))
    """)
    for found, expected in zip(step(x=x), (count, count - 2, 1), strict=True):
        assert_same(found, np.int64(expected))


def test_counts_and_places_pass_what_uint8_holds():
    x = np.zeros((3, 1000), "uint8")
    x[:, 700] = 255
    assert_same(run("n[i] = sum[j](x[i,j] == 0)", x=x), np.full(3, 999))
    assert_same(run("z[i,j] = x[i,j] == 0; n[] = z[i,j]", x=x), np.int64(2997))
    assert_same(run("n[i] = argmax[j](x[i,j])", x=x), np.full(3, 700))
    assert_same(run("n[i,j] = (x[i,j] > 0) - (x[i,j] == 0)", x=x), np.where(x > 0, 1, -1))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "text", ["s[i] = a[i,j] / d[i]", "s[i] = sum[j](a[i,j] / d[i])", "s[j] = a[i,j] / d[i]"]
)
def test_a_subnormal_divisor_in_a_sum(text, dtype):
    """Its reciprocal overflows."""
    tiny = np.finfo(dtype).smallest_subnormal
    a, d = np.full((40, 40), 12 * tiny), np.full(40, 4 * tiny)
    assert_allclose(run(text, a=a, d=d), np.full(40, 120, dtype), rtol=1e-5, strict=True)


@pytest.mark.parametrize("size", [1e-25, 1e25])
@pytest.mark.parametrize(
    "formula",
    [
        "abs(a[i]) * b[i,j] * abs(c[j])",
        "a[i] * b[i,j] / (1 / c[j])",
        "sqrt(sum[i,j](a[i] * b[i,j] * c[j]))**2",
        "sum[i,j](abs(a[i]) * abs(b[i,j]) * abs(c[j]))",
    ],
)
def test_products_that_would_leave_the_range_in_another_order(formula, size):
    a, b = np.full(40, size, "float32"), np.full((40, 40), 1 / size, "float32")
    assert_allclose(run("s[] = " + formula, a=a, b=b, c=a), 1600 * size, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "float16"])
@pytest.mark.parametrize(
    ("formula", "right"),
    [
        ("sum[i](1 - (x[i] < 0))", 70_000),
        ("sum[i](maximum(x[i] > 0, x[i] > 1))", 70_000),
        ("sum[i](where(x[i] > 0, 1, 0))", 70_000),
        ("max[i](where(x[i] > 0, index(i), 0))", 69_999),
    ],
)
def test_a_count_or_a_place_outgrows_a_narrow_dtype(formula, right, dtype):
    assert run("n[] = " + formula, x=np.ones(70_000, dtype)) == right


def test_a_16_bit_input_is_compared_with_a_number_of_its_dtype():
    x = np.array([0.1, 0.3, 2048], "float16")
    for number in (0.1, 0.3, 2049):
        assert_array_equal(run(f"y[i] = x[i] == {number}", x=x), x == number)


@pytest.mark.parametrize(
    ("formula", "x", "right"),
    [
        ("sum[i](1e-42 * log(x[i]))", [1e-42, 1e-42], [1, 1]),
        ("max[i](x[i])", [1, np.nan, 2], [0, 1, 0]),
        ("sum[i](0 ** x[i])", [0, 2], [0, 0]),
    ],
)
def test_gradients_at_the_edges(formula, x, right):
    slope = einloom.program("s[] = " + formula).gradient("s", wrt=["x"])
    assert_array_equal(slope(x=np.array(x, "float32"))[0], right)


@pytest.mark.parametrize("part", ["real", "imag"])
def test_a_part_of_a_complex_product_is_summed_by_a_gemm(part):
    a = normal(200, 90) + 1j * normal(200, 90, seed=1)
    gram = einloom.program(f"g[i,j] = sum[k]({part}(a[i,k] * conj(a[j,k])))")
    assert_allclose(gram(a=a)[0], getattr(a @ a.conj().T, part), atol=1e-11)
    assert "m 200, n 200, k 90" in gram.explain(a=a)
