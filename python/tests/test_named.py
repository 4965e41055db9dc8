"""Equations with words for labels."""

import pickle

import numpy as np
import pytest

import einloom
from einloom import named

SCORES = "batch query dim, batch key dim -> batch query key"
A = np.arange(24).reshape(2, 3, 4)
B = np.arange(40).reshape(2, 5, 4)


@pytest.mark.parametrize("dtype", [np.float64, object, np.longdouble])
@pytest.mark.parametrize(
    ("words", "letters"),
    [
        (SCORES, "bqd,bkd->bqk"),
        ("... query dim, ... key dim -> key ... query", "...qd,...kd->k...q"),
        ("batch query dim, batch key dim", "bqd,bkd->kq"),
        ("... query größe, ... key größe", "...qd,...kd->...kq"),
    ],
)
def test_names_mean_what_letters_do_here_and_in_numpy(words, letters, dtype):
    a, b = A.astype(dtype), B.astype(dtype)
    for optimize in ("auto", "greedy"):
        result = einloom.einsum(named(words), a, b, optimize=optimize)
        np.testing.assert_array_equal(result, np.einsum(letters, a, b), strict=True)


def test_a_transpose_is_a_view_and_is_not_cached_as_letters():
    assert np.shares_memory(einloom.einsum(named("row col -> col row"), A[0]), A)
    assert einloom.einsum("ji", A[0]).shape == (4, 3)
    with pytest.raises(ValueError, match="1 label: ji"):
        einloom.einsum(named("ji"), A[0])


def test_paths_and_pickled_plans():
    chain = named("first left, left right, right last -> first last")
    operands = [np.ones(shape) for shape in [(100, 2), (2, 100), (100, 3)]]
    path, report = einloom.einsum_path(chain, *operands)
    assert path == einloom.einsum_path("ij,jk,kl->il", *operands)[0]
    assert "result[first last]" in report

    plan = pickle.loads(pickle.dumps(einloom.plan(named(SCORES), A.shape, B.shape)))
    np.testing.assert_array_equal(plan(A, B), np.einsum("bqd,bkd->bqk", A, B))


def test_it_is_a_value():
    equation = named(SCORES)
    assert len({equation, named(SCORES), named("other"), SCORES}) == 3
    assert pickle.loads(pickle.dumps(equation)) == equation == eval(repr(equation))
    with pytest.raises(AttributeError):
        equation.text = "other"
    with pytest.raises(TypeError, match="takes a str, not bytes"):
        named(b"row")


@pytest.mark.parametrize("dtype", [np.float64, object])
def test_errors_use_the_names(dtype):
    with pytest.raises(ValueError, match="'column' at position 11 appears in no operand"):
        einloom.einsum(named("row col -> column"), A[0].astype(dtype))
    with pytest.raises(ValueError, match="'dim' has size 4 in operand 0 but size 3 in operand 1"):
        einloom.einsum(named("row dim, dim col"), A[0].astype(dtype), A[0])


def test_only_numpy_limits_the_number_of_names():
    equation = named(",".join(f"axis{index}" for index in range(53)) + "->")
    assert einloom.einsum(equation, *[np.ones(1)] * 53) == 1
    with pytest.raises(ValueError, match="53 names"):
        einloom.einsum(equation, *[np.ones(1, object)] * 53)
