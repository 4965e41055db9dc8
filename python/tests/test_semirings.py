"""Maxima, minima and log-sum-exp in place of sums."""

from functools import reduce
from random import Random

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose

import einloom
from networks import random_network
from support import assert_same, integers

SUMS = {"max_plus": np.maximum, "min_plus": np.minimum, "log": np.logaddexp}
TETRAHEDRON = "ab,ac,ad,bc,bd,cd->"


def product_of(semiring, a, b):
    return SUMS[semiring].reduce(a[:, :, None].astype(float) + b, axis=1)


def over_all_labels(semiring, network, operands):
    labels = range(len(network.sizes))
    terms = [
        np.einsum(x, term, sorted(term)).reshape(
            [network.sizes[k] if k in term else 1 for k in labels]
        )
        for x, term in zip(operands, network.inputs, strict=True)
    ]
    summed = tuple(label for label in labels if label not in network.output)
    total = SUMS[semiring].reduce(reduce(np.add, terms), axis=summed)
    return np.einsum(total, sorted(network.output), network.output)


@pytest.mark.parametrize("semiring", SUMS)
def test_random_networks(semiring):
    for seed in range(40):
        random = Random(seed)
        network = random_network(random, random.randint(1, 7), random.randint(1, 6), [1, 2, 3, 7])
        operands = [integers(*shape) for shape in network.shapes]
        found = einloom.einsum(*network.arguments(operands), semiring=semiring)
        expected = over_all_labels(semiring, network, operands)
        assert_allclose(found, expected, rtol=0, atol=1e-12 if semiring == "log" else 0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("semiring", ["max_plus", "min_plus"])
@pytest.mark.parametrize("odd", [0, np.nan, np.inf, -np.inf])
def test_large_products_are_exact(semiring, dtype, odd):
    a, b = integers(131, 270, dtype=dtype), integers(270, 150, dtype=dtype)
    a[5, 200], b[200, 7], b[3, 149] = odd, -odd, odd
    with np.errstate(invalid="ignore"):
        expected = product_of(semiring, a, b).astype(dtype)
    assert_same(einloom.einsum("ik,kj->ij", a, b, semiring=semiring), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("spread", [1, 100, 10_000])
def test_log_keeps_terms_far_below_the_maxima(dtype, spread):
    a, b = spread * np.random.default_rng(1).standard_normal((2, 150, 150)).astype(dtype)
    a[3], b[:, 4], a[7, 1:] = -np.inf, -np.inf, -np.inf
    found = einloom.einsum("ik,kj->ij", a, b, semiring="log")
    assert_allclose(found, product_of("log", a, b), rtol=0, atol=40 * spread * np.finfo(dtype).eps)


@pytest.mark.parametrize("semiring", SUMS)
def test_slices_and_threads_change_nothing(semiring):
    operands = list(integers(6, 60, 60))
    whole = einloom.einsum(TETRAHEDRON, *operands, semiring=semiring)
    plan = einloom.plan(TETRAHEDRON, *[(60, 60)] * 6, semiring=semiring, memory_limit=400_000)
    assert plan.sliced
    assert plan.workspace_bytes <= 400_000
    assert plan(*operands) == plan(*operands, threads=1) == pytest.approx(whole, rel=1e-13)


def test_the_same_arrays_in_turn_with_each_semiring():
    a = integers(4, 4)
    for _ in range(3):
        assert_same(einloom.einsum("ik,kj->ij", a, a), a @ a)
        for semiring in SUMS:
            assert_allclose(
                einloom.einsum("ik,kj->ij", a, a, semiring=semiring),
                product_of(semiring, a, a),
                atol=1e-14,
            )


@pytest.mark.parametrize(
    ("error", "message", "operand", "keywords"),
    [
        (ValueError, "'max_plus', 'min_plus' or 'log'", [1.0], {"semiring": "max"}),
        (TypeError, "must be a name", [1.0], {"semiring": max}),
        (TypeError, "complex", [1j], {}),
        (ValueError, "alpha and beta", [1.0], {"alpha": 2}),
        (ValueError, "strip_exponent", [1.0], {"strip_exponent": True}),
        (TypeError, "needs NumPy arrays", np.ones(1, object), {}),
        (TypeError, "needs NumPy arrays", da.ones(2), {}),
    ],
)
def test_refused_calls(error, message, operand, keywords):
    with pytest.raises(error, match=message):
        einloom.einsum("i->", operand, **{"semiring": "log"} | keywords)


def far_apart(kind, size):
    """Matrices whose products have most of their terms far below the rows' and columns' maxima."""
    random = np.random.default_rng(2)
    index = np.arange(size)
    distance = abs(index[:, None] - index)
    return (
        random.standard_normal((2, size, size))
        + {
            "narrow band": np.where(distance < 3, 0, -1e4),
            "wide band": np.where(distance < size / 6, 0, -1e4),
            "band in -inf": np.where(distance < 3, 0, -np.inf),
            "band in the least float": np.where(distance < 9, 0, -1e38),
            "triangle": np.where(index[:, None] < index, 0, -1e4),
            "chequered": np.where(distance % 2, -1e4, 0),
            "random mask": np.where(random.random((2, size, size)) < 0.05, 0, -1e4),
            "cone": -30.0 * distance,
            "bell": -0.2 * distance**2,
            "wide range": 1e5 * random.random((2, size, size)),
        }[kind]
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "kind",
    [
        *["narrow band", "wide band", "band in -inf", "band in the least float", "triangle"],
        *["chequered", "random mask", "cone", "bell", "wide range"],
    ],
)
def test_log_of_bands_and_masks(kind, dtype):
    a, b = far_apart(kind, 600).astype(dtype)
    a, b = a[::7], b[:, ::-5]
    expected = product_of("log", a, b)
    tolerance = 16 * np.finfo(dtype).eps
    for keywords in {}, {"memory_limit": 200_000}:
        for x, y in (a, b), (np.asfortranarray(a), b.copy()):
            found = einloom.einsum("ik,kj->ij", x, y, semiring="log", **keywords)
            assert_allclose(found, expected, rtol=tolerance, atol=4 * tolerance)
            alone = einloom.einsum("ik,kj->ij", x, y, semiring="log", threads=1, **keywords)
            assert_same(alone, found)


@pytest.mark.parametrize("semiring", SUMS)
def test_opposite_infinities_in_random_networks(semiring):
    for seed in range(150):
        random = Random(seed)
        network = random_network(random, random.randint(2, 7), random.randint(1, 6), [2, 3, 7])
        operands = [np.array(integers(*shape), random.choice("efd")) for shape in network.shapes]
        for infinity in random.choices([np.inf, -np.inf], k=3):
            operand = random.choice(operands)
            operand.flat[random.randrange(operand.size)] = infinity
        found = einloom.einsum(*network.arguments(operands), semiring=semiring)
        with np.errstate(invalid="ignore"):
            expected = over_all_labels(semiring, network, [x.astype(float) for x in operands])
        assert_allclose(found, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("semiring", SUMS)
def test_opposite_infinities_at_the_ends_of_a_long_chain(semiring):
    count = 500
    links = np.zeros((count, 3, 3))
    links[0, 0, 0], links[-1, 0, 1] = np.inf, -np.inf
    call = [x for k, link in enumerate(links) for x in (link, [k, k + 1])]
    found = einloom.einsum(*call, [0, count], semiring=semiring)
    assert np.argwhere(np.isnan(found)).tolist() == [[0, 1]]


@pytest.mark.parametrize("limit", [None, 400_000])
def test_opposite_infinities_in_slices(limit):
    operands = integers(6, 60, 60)
    operands[0, 1, 2], operands[3, 3, 4] = np.inf, -np.inf
    keywords = {"semiring": "max_plus", "memory_limit": limit}
    assert einloom.einsum(TETRAHEDRON, *operands, **keywords) == np.inf
    operands[3, 2, 4] = -np.inf
    assert np.isnan(einloom.einsum(TETRAHEDRON, *operands, **keywords))
