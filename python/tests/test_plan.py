import pickle

import numpy as np
import opt_einsum
import pytest

import einloom
from support import CHECKOUT, assert_same, integers

SHAPES = [(30, 2), (2, 40), (40, 3)]
A, B, C = (integers(*shape) for shape in SHAPES)


@pytest.fixture
def chain():
    return einloom.plan("ij,jk,kl", *SHAPES)


def test_calls_take_any_strides(chain):
    assert_same(chain(A, B, C), A @ B @ C)
    assert_same(chain(A[::-1], np.asfortranarray(B), C.astype("i1"), threads=1), A[::-1] @ B @ C)


def test_out_alpha_and_beta(chain):
    out = np.ones((3, 30)).T
    assert chain(A, B, C, out=out, alpha=2, beta=3) is out
    assert_same(out, 2 * A @ B @ C + 3)


def test_describes_itself(chain):
    assert chain.path == [(1, 2), (0, 1)]
    assert_same(opt_einsum.contract("ij,jk,kl", A, B, C, optimize=chain.path), A @ B @ C)
    assert "step 2" in str(chain)
    wasteful = einloom.plan("ij,jk,kl", *SHAPES, optimize=[(0, 1), (0, 1)])
    assert wasteful.workspace_bytes > chain.workspace_bytes


def test_integer_labels_and_dtype():
    plan = einloom.plan((30, 2), [0, 1], (2, 40), [1, 2], [2, 0], dtype="complex64")
    assert_same(plan(A.astype("f4"), B.astype("f4")), (A @ B).T.astype("c8"))


@pytest.mark.parametrize("minimize", ["time", "flops", "size"])
def test_search_options(minimize):
    plan = einloom.plan("ij,jk,kl", *SHAPES, minimize=minimize, search_seconds=0.01)
    assert plan.path == [(1, 2), (0, 1)]
    assert_same(plan(A[::-1], B, C), A[::-1] @ B @ C)


def test_pickles():
    shapes = [list(shape) for shape in SHAPES]
    plan = einloom.plan("ij,jk,kl", *shapes, dtype="c16", optimize=[(0, 2), (0, 1)])
    shapes[0][0] = 1
    copy = pickle.loads(pickle.dumps(plan))
    assert copy.path == [(0, 2), (0, 1)]
    assert_same(copy(A, B, C), A @ B @ C + 0j)


def test_pickles_of_version_1_open():
    plans = pickle.loads((CHECKOUT / "support/released/v1/plans.pickle").read_bytes())
    assert plans["letters"].path == [(0, 2), (0, 1)]
    assert_same(plans["letters"](A, B, C), A @ B @ C + 0j)
    assert_same(plans["integers"](A, B), (A @ B).T)
    assert_same(plans["named"](A, B), A @ B)
    square = integers(300, 300)
    assert plans["limited"].workspace_bytes <= 600_000
    assert_same(plans["limited"](square, square, square), square @ square @ square)


def test_pickles_of_version_2_open():
    pickled = (CHECKOUT / "support/released/v2/plans.pickle").read_bytes()
    plans = pickle.loads(pickled)
    assert_same(plans["max_plus"](A, B), (A[:, :, None] + B).max(axis=1))
    mantissa, exponent = plans["stripped"](1e200 * A, 1e200 * B)
    np.testing.assert_allclose(mantissa * 10 ** (exponent - 400), A @ B, atol=1e-9)


def test_a_pickle_of_a_later_version_is_refused(chain):
    restore, (_, *state) = chain.__reduce__()
    with pytest.raises(ValueError, match="pickled in version 4"):
        restore(4, *state)


@pytest.mark.parametrize(
    ("error", "message", "operands"),
    [
        (ValueError, "3 operands", (A, B)),
        (ValueError, r"operand 0 has shape \(1, 2\)", (A[:1], B, C)),
        (TypeError, "operand 2 cannot be cast", (A, B, 1j * C)),
        (TypeError, "cannot convert", (A, B, C.astype(object))),
    ],
)
def test_refused_calls(chain, error, message, operands):
    with pytest.raises(error, match=message):
        chain(*operands)


def test_refused_plans():
    with pytest.raises(ValueError, match="label 'j'"):
        einloom.plan("ij,jk", (2, 3), (4, 5))
    with pytest.raises(ValueError, match="negative"):
        einloom.plan("i", (-1,))
    with pytest.raises(ValueError, match="minimize"):
        einloom.plan("i", (2,), minimize="cost")
    with pytest.raises(ValueError, match="search_seconds"):
        einloom.plan("i", (2,), search_seconds=-1)
    with pytest.raises(TypeError, match="shapes"):
        einloom.plan("ij,jk", A, B)
    with pytest.raises(TypeError, match="object"):
        einloom.plan("i", (2,), dtype=object)
    with pytest.raises(MemoryError, match="limit"):
        einloom.plan("ij,jk,kl", *[(200, 200)] * 3, memory_limit=8)


def test_explain_and_repr():
    plan = einloom.plan(einloom.named("row k, k col -> row col"), (2, 3), (3, 4))
    assert plan.explain() == str(plan) and "result[row col] = " in plan.explain()
    small = einloom.plan("ij,jk", (2, 3), (3, 4), dtype="float32")
    assert repr(small) == "<einloom.Plan ('ij,jk', (2, 3), (3, 4)) in float32>"
