"""One array as both operands gives an exactly symmetric result, as `a.T @ a` does."""

import numpy as np
import pytest

import einloom

SHAPES = [(1000, 5), (7, 3), (300, 67), (20_000, 33), (90, 700), (3, 1100)]


def random(shape, dtype):
    rng = np.random.default_rng(shape)
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def assert_close(result, expected):
    bound = 200 * np.finfo(result.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(result, expected, rtol=0, atol=bound)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("equation", ["ki,kj->ij", "ik,jk->ij", "ki,kj->ji"])
def test_a_gram_matrix_is_exactly_symmetric(equation, shape, dtype):
    a = random(shape, dtype)
    expected = a.T @ a
    if equation.startswith("ik"):
        a = np.ascontiguousarray(a.T)
    result = einloom.einsum(equation, a, a)
    assert np.array_equal(result, result.T)
    assert_close(result, expected)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_plan_and_a_copy_give_the_bits_of_einsum(shape):
    a = random(shape, "float64")
    result = einloom.einsum("ki,kj->ij", a, a)
    assert np.array_equal(einloom.plan("ki,kj->ij", shape, shape)(a, a), result)
    assert np.array_equal(einloom.einsum("ki,kj->ij", a, a.copy()), result)


def test_a_plan_that_met_one_array_twice_still_takes_different_operands():
    a, b = random((2, 300, 200), "float64")
    gram = einloom.plan("ki,kj->ij", a.shape, a.shape)
    assert_close(gram(a, a), a.T @ a)
    assert_close(gram(a, b), a.T @ b)


def test_each_matrix_of_a_batch_is_symmetric():
    a = random((6, 150, 130), "float32")
    result = einloom.einsum("bki,bkj->bij", a, a)
    assert np.array_equal(result, result.mT)
    assert_close(result, a.mT @ a)


def test_a_transposed_view_is_the_same_array():
    a = random((400, 90), "float64")
    result = einloom.einsum("ik,kj->ij", a.T, a)
    assert np.array_equal(result, result.T)
    assert_close(result, a.T @ a)


def test_adding_to_out_keeps_its_other_triangle():
    a = random((300, 200), "float64")
    out = random((200, 200), "float64")
    expected = 2 * a.T @ a + out
    assert_close(einloom.einsum("ki,kj->ij", a, a, out=out, alpha=2, beta=1), expected)


@pytest.mark.parametrize("equation", ["ij,jk,kl,lm->im", "ij,kj,kl,ml->im", "ij,jk,kl,li->"])
def test_one_array_passed_several_times_shares_products(equation):
    a, b = np.random.default_rng(0).random((2, 400, 400))
    planned = einloom.plan(equation, *[a.shape] * 4)
    # A plan for repeated operands must never serve others of the same layouts.
    for operands in [(a, a, a, a), (a, b, a, b), (a, a, b, a), (a, a.T, a, a.T), (b, a, a, a)] * 2:
        expected = np.einsum(equation, *operands, optimize=True)
        np.testing.assert_allclose(einloom.einsum(equation, *operands, alpha=2), 2 * expected)
        np.testing.assert_allclose(planned(*operands), expected)
