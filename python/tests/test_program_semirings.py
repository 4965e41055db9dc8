"""Programs in the other semirings, with stripped exponents, and with a long search."""

import pickle
from functools import reduce
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose

import einloom

PLUS = {"max_plus": np.maximum, "min_plus": np.minimum, "log": np.logaddexp}


def random_program(random, semiring):
    """Its text, its inputs, and its values as one einsum for each term gives them."""
    sizes = {
        label: random.choice([0, 1, 2, 3, 5, 17, 40][random.random() > 0.02 :]) for label in "ijkl"
    }
    numbers = np.random.default_rng(random.getrandbits(32))
    inputs, values, axes, lines = {}, {}, {}, []
    for name in "abcd":
        axes[name] = random.sample("ijkl", random.randint(0, 3))
        shape = [sizes[label] for label in axes[name]]
        stored = [1 if random.random() < 0.15 else size for size in shape]
        data = np.where(numbers.random(stored) < 0.1, -np.inf, 9 * numbers.normal(size=stored))
        inputs[name] = values[name] = np.broadcast_to(
            data * (-1) ** (semiring == "min_plus"), shape
        )
    for name in "tuv":
        terms = [
            random.choices(list(values), k=random.randint(1, 3))
            for _ in range(random.randint(1, 3))
        ]
        terms += terms[:1] * (random.random() < 0.2)
        labels = sorted({label for term in terms for factor in term for label in axes[factor]})
        output = random.sample(labels, random.randint(0, min(3, len(labels))))
        parts = []
        for term in terms:
            written = ",".join("".join(axes[factor]) for factor in term)
            kept = "".join(label for label in output if label in written)
            part = einloom.einsum(f"{written}->{kept}", *map(values.get, term), semiring=semiring)
            parts.append(np.reshape(part, [sizes[x] if x in kept else 1 for x in output]))
        texts = [" * ".join(f"{x}[{','.join(axes[x])}]" for x in term) for term in terms]
        lines.append(f"{name}[{','.join(output)}] = {' + '.join(texts)}")
        axes[name], values[name] = output, reduce(PLUS[semiring], parts)
    return "\n".join(lines), inputs, values


@pytest.mark.parametrize("semiring", PLUS)
def test_random_programs_give_what_their_terms_do(semiring):
    for random in map(Random, range(150)):
        text, inputs, values = random_program(random, semiring)
        outputs = random.choice([["v"], ["t", "u", "v"]])
        limit = random.choice([None, None, 1 << 20])
        step = einloom.program(text, outputs, semiring=semiring, memory_limit=limit)
        step = step.bind({name: inputs[name] for name in step.inputs if random.random() < 0.3})
        for name, found in zip(outputs, step({x: inputs[x] for x in step.inputs}), strict=True):
            assert_allclose(found, values[name], rtol=1e-10, atol=1e-9, err_msg=text)


@pytest.mark.parametrize("semiring", PLUS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_relaxation_in_place(semiring, dtype):
    distances = (30 * np.random.default_rng(0).random((300, 300))).astype(dtype)
    paths = einloom.einsum("ij,jk->ik", distances, distances, semiring=semiring)
    expected = PLUS[semiring](distances, paths)
    step = einloom.program("d[i,k] += d[i,j] * d[j,k]", semiring=semiring)
    pickle.loads(pickle.dumps(step))(d=distances, out={"d": distances})
    assert_allclose(distances, expected, rtol=1e-5, strict=True)


@pytest.mark.parametrize("semiring", PLUS)
def test_a_fused_chain_of_small_matrices(semiring):
    a, b, c = np.random.default_rng(0).random((3, 60_000, 3, 3), "f")
    text = "t[n,i,k] = a[n,i,j] * b[n,j,k] + c[n,i,k]; r[i] = t[n,i,k] * c[n,k,i]"
    t = PLUS[semiring](einloom.einsum("nij,njk->nik", a, b, semiring=semiring), c)
    (found,) = einloom.program(text, semiring=semiring)(a=a, b=b, c=c)
    assert_allclose(found, einloom.einsum("nik,nki->i", t, c, semiring=semiring), rtol=1e-5)


def test_what_a_semiring_lacks_is_refused():
    for text in ("r[i] = 2 * x[i]", "r[i] = x[i] - y[i]"):
        with pytest.raises(ValueError, match=r"line 1.*no numbers"):
            einloom.program(text, semiring="log")
    step = einloom.program("r[k] = x[i,j] * y[j,k]", semiring="max_plus")
    with pytest.raises(ValueError, match="no gradient"):
        step.gradient("r", "x")
    with pytest.raises(TypeError, match="complex128"):
        step(x=np.ones((2, 2), complex), y=np.ones((2, 2)))
    with pytest.raises(OverflowError, match="'y' holds inf and 'x' holds -inf"):
        step(x=np.array([[0, 0], [-np.inf, 0]]), y=np.full((2, 2), np.inf))
    assert step(x=np.zeros((2, 2), "i1"), y=np.full((2, 1), np.inf, "f")) == (np.inf,)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_each_output_has_its_own_exponent(dtype):
    text = (
        "x[i] = a[i,j] * x[j] + a[j,i] * x[j];" * 300
        + "s[] = 1e-30 * a[i,j] * a[j,i]; z[i] = 0 * x[i]"
    )
    step = einloom.program(text, ["x", "s", "z"], strip_exponent=True).bind(
        a=np.full((5, 5), 1e-20, dtype)
    )
    (x, of_x), (s, of_s), (z, of_z) = step(x=np.ones(5, dtype))
    assert (x.dtype, (0.1 <= abs(x).max() <= 10), z.any(), of_z) == (dtype, True, False, 0)
    assert_allclose(np.log10(abs(x)) + of_x, -19 * 300, atol=1e-4)
    assert_allclose(np.log10(abs(s)) + of_s, np.log10(25) - 70, atol=1e-5)


def test_exponents_need_floats():
    with pytest.raises(TypeError, match="int64"):
        einloom.program("r[] = x[i]", strip_exponent=True)(x=np.arange(3))


@pytest.mark.parametrize("seconds", [None, 0.05])
def test_a_long_term_is_ordered_and_sliced_for_a_limit(seconds):
    edges = [(a, b) for a in range(7) for b in range(a)]
    text = "r[] = " + " * ".join(f"x{a}{b}[v{a},v{b}]" for a, b in edges)
    numbers = np.random.default_rng(0)
    inputs = {f"x{a}{b}": numbers.random((9, 9)) for a, b in edges}
    call = [x for edge, array in zip(edges, inputs.values(), strict=True) for x in (array, edge)]
    step = einloom.program(text, memory_limit=100_000, search_seconds=seconds)
    assert_allclose(step(inputs)[0], einloom.einsum(*call, []), rtol=1e-10)
    assert "slices" in step.explain(inputs)


@pytest.mark.parametrize("base", [10.0, 0.1])
def test_an_exponent_past_its_limit_is_an_error(base):
    def squared(times):
        return einloom.program("x[] = x[] * x[];" * times, strip_exponent=True)(x=np.float64(base))

    ((mantissa, exponent),) = squared(26)
    assert np.log10(mantissa) + exponent == pytest.approx(np.log10(base) * 2**26)
    with pytest.raises(OverflowError, match="range of strip_exponent"):
        squared(27)


def test_explain_shows_that_a_later_term_adds():
    x = np.ones(5)
    assert "+=" in einloom.program("s[i] = x[i] + y[i]", semiring="log").explain(x=x, y=x)
