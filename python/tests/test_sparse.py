"""einsum with a scipy.sparse operand."""

import gc
import pickle
import subprocess
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array, csr_array, dia_array

import einloom
from einloom._network import Network
from einloom._sparse.order import Pattern, cheapest
from support import assert_same, integers

FORMATS = ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"]
SIZES = {"i": 12, "j": 8, "k": 5, "l": 3, "m": 4, "e": 0, "u": 1}
DENSE = integers(12, 8) * (integers(8, 12).T > 0)
DENSE[3] = DENSE[:, 2] = 0
SPARSE, X = csr_array(DENSE), integers(8, 5)


def to_sparse(array):
    if array.ndim > 2 and np.lib.NumpyVersion(scipy.__version__) < "1.15.0":
        pytest.skip("SciPy has more than two axes from 1.15 on")
    return coo_array(array)


def in_format(array, name):
    return to_sparse(array).asformat(name)


def assert_as_dense(equation, operands, place, **keywords):
    mixed = [to_sparse(x) if index == place else x for index, x in enumerate(operands)]
    result = einloom.einsum(equation, *mixed, **keywords)
    assert_same(result, einloom.einsum(equation, *operands, **keywords))


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format(name, kind):
    operand = getattr(scipy.sparse, f"{name}_{kind}")(DENSE)
    before = pickle.dumps(operand)
    result = einloom.einsum("ij,jk->ik", operand, X)
    assert type(result) is np.ndarray
    assert_same(result, DENSE @ X)
    assert_same(einloom.einsum("kj,ij->ki", X.T, operand), X.T @ DENSE.T)
    assert_same(einloom.einsum("ij->ji", operand), DENSE.T)
    assert pickle.dumps(operand) == before


@pytest.mark.parametrize("name", ["coo", "csr", "dok"])
def test_one_axis(name):
    if name == "csr" and np.lib.NumpyVersion(scipy.__version__) < "1.14.0":
        pytest.skip("SciPy has vectors in CSR from 1.14 on")
    assert_same(einloom.einsum("j,jk", in_format(DENSE[1], name), X), DENSE[1] @ X)


EQUATIONS = """ij->ij ij->i ij-> ji ii->i ii iji->ji iij,jk->ik ij,ij->ij ij,ji-> ij,j ij,jk ij,->ji
ij,kl->ljki ij,jk->i ij,ik->ik ij,jj->i i,ij,j-> ij,ik,jk->i ij,ik,jk->ij ij,jk,kl->il ij,j,kl->kl
ij,ik,kl,jl->j ki,ij,jl,lm,m->k ijk,il,kl->jl ijk,il,jm->lmk ij,jk,kl,lm,mi,il,jm,k->l
ie,ek->ik ij,je->ie ij,je->i ej,jk->ek iu,uk->ik uu,uk->uk"""


@pytest.mark.parametrize("equation", EQUATIONS.split())
def test_any_operand_may_be_the_sparse_one(equation):
    terms = equation.partition("->")[0].split(",")
    random = np.random.default_rng(0)
    shapes = [[SIZES[label] for label in term] for term in terms]
    operands = [random.integers(-3, 4, x) * (random.random(x) < 0.6) * 1.0 for x in shapes]
    for place in [place for place, term in enumerate(terms) if term]:
        assert_as_dense(equation, operands, place)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,ij->ij", [(1, 4), (3, 4)]),
        ("ij,ij->i", [(3, 4), (3, 1)]),
        ("ij,jk->ik", [(3, 1), (4, 2)]),
        ("ij,jk,kl->il", [(3, 4), (4, 1), (5, 2)]),
        ("...j,...jk->...k", [(3, 4), (2, 1, 4, 5)]),
        ("...,...", [(3, 4), (2, 3, 1)]),
        (einloom.named("row k, k col -> col row"), [(3, 4), (4, 2)]),
    ],
)
def test_broadcasts_ellipses_and_words(equation, shapes):
    assert_as_dense(equation, [integers(*shape) for shape in shapes], 0)


def test_sublists_and_operands_that_are_no_arrays():
    assert_same(einloom.einsum(X, [1, 70], SPARSE, [0, 1]), DENSE @ X)
    assert_same(
        einloom.einsum(SPARSE, [..., 1], X.tolist(), [1, 2], 2, [], [2]), 2 * DENSE.sum(0) @ X
    )


def test_a_long_chain():
    turn = np.roll(np.eye(8), 1, 1)
    arguments = [x for step in range(1, 40) for x in (turn, [step, step + 1])]
    assert_same(einloom.einsum(SPARSE, [0, 1], *arguments), np.roll(DENSE, 39, 1))


def test_entries_may_repeat_in_any_order():
    stored = [1.0, 2.0, 4.0, 8.0], [2, 0, 2, 0], [1, 2, 1, 0]
    coo = coo_array((stored[0], stored[1:]), shape=(4, 3))
    csr = csr_array(([2.0, 8.0, 1.0, 4.0], [2, 0, 1, 1], [0, 2, 2, 4, 4]), shape=(4, 3))
    for matrix in (coo, csr):
        assert einloom.einsum("ij,j->i", matrix, [1.0, 10.0, 100.0]).tolist() == [208, 0, 50, 0]
        assert not matrix.has_canonical_format
    assert (coo.data.tolist(), coo.row.tolist(), coo.col.tolist()) == stored
    assert csr.indices.tolist() == [2, 0, 1, 1]


@pytest.mark.parametrize("bad", [np.inf, np.nan])
def test_what_no_entry_meets_does_not_show(bad):
    a, w, x = integers(12, 5), integers(5, 9), X.copy()
    right = DENSE @ x @ w, np.einsum("ij,ik,jk->i", DENSE, a, x)
    a[3] = x[2] = bad
    assert_same(einloom.einsum("ij,jk,kl->il", SPARSE, x, w), right[0])
    assert_same(einloom.einsum("ij,ik,jk->i", SPARSE, a, x), right[1])
    w[0, 0] = bad
    result = einloom.einsum("ij,jk,kl->il", SPARSE, x, w)
    assert not result[3].any() and not np.isfinite(result[1, 0])
    assert not einloom.einsum("ij,jk,kl->il", csr_array((12, 8)), x, w).any()


@pytest.mark.parametrize("name", FORMATS[:4])
def test_stored_zeros_are_multiplied(name):
    operand = coo_array(([0.0, 1.0], ([0, 2], [0, 1])), shape=(3, 3)).asformat(name)
    assert_array_equal(einloom.einsum("ij,j", operand, [np.inf, 2, np.inf]), [np.nan, 0, 2])


@pytest.mark.parametrize("width", [2, 3, 5])
def test_the_padding_of_diagonals_is_not_stored(width):
    padded = np.array([[np.nan, 0, 2, np.nan, np.nan], [3, 4, np.nan, np.nan, np.nan]])
    operand = dia_array((padded[:, :width], [1, -1]), shape=(3, 3))
    assert_array_equal(einloom.einsum("ij->i", operand), [0, 5 if width > 2 else 3, 4])
    assert np.isnan(einloom.einsum("ij,j", operand, [1, np.inf, 1])[0])


def test_a_change_in_place_is_seen():
    operand = csr_array(([1.0, 2.0], [0, 1], [0, 1, 2]), shape=(2, 2))
    assert einloom.einsum("ij->i", operand).tolist() == [1, 2]
    operand.indptr[1] = 2
    assert einloom.einsum("ij->i", operand).tolist() == [3, 0]
    operand.indices[1] = 2
    with pytest.raises(IndexError, match=r"operand 0 is malformed.*\(2, 2\)"):
        einloom.einsum("ij->j", operand)


@pytest.mark.parametrize("drops_the_operand", [True, False])
def test_row_numbers_are_freed(drops_the_operand):
    operand = csr_array(np.ones((500, 500)))
    tracemalloc.start()
    try:
        einloom.einsum("ij->i", operand)
        kept = tracemalloc.get_traced_memory()[0]
        if drops_the_operand:
            del operand
            gc.collect()
        else:
            einloom.release_memory()
        assert tracemalloc.get_traced_memory()[0] < kept - 900_000
    finally:
        tracemalloc.stop()


def test_the_dense_shape_is_never_formed():
    size = 1_000_000
    operand = coo_array(([2.0, 3.0], ([0, size - 1], [size - 1, 1])), shape=(size, size))
    a = np.arange(2.0 * size).reshape(size, 2)
    result = einloom.einsum("ij,ik,jk->i", operand, a, a)
    assert (result[0], result[-1], result[1:-1].any()) == (2 * a[0] @ a[-1], 3 * a[-1] @ a[1], 0)


def test_a_shape_of_more_elements_than_an_integer_counts():
    operand = coo_array(([2.0, 3.0], ([5, 2**40], [5, 7])), shape=(2**41, 2**41))
    assert einloom.einsum("ii,k->k", operand, [1, 2]).tolist() == [2, 4]
    with pytest.raises(ValueError, match=r"does not fit.*2199023255552"):
        einloom.einsum("ij,j->", operand, [1, 2])


@pytest.mark.parametrize(
    ("sizes", "may_defer", "gathered", "dense_product"),
    [
        ((100, 10_000, 32, 64), True, {1}, {0, 1, 2}),
        ((100, 10_000, 32, 64), False, {1, 2}, {1, 2}),
        ((10_000, 100, 64, 32), True, {1, 2}, {1, 2}),
    ],
)
def test_a_dense_product_is_not_done_for_each_entry(sizes, may_defer, gathered, dense_product):
    chain = Network(((0, 1), (1, 2), (2, 3)), (0, 3), sizes)
    products = {x.has_entries: x for x in cheapest(chain, Pattern(0, 50_000, 0), may_defer)}
    assert [x.operands for x in products[True].factors] == [gathered]
    assert products[False].target.operands == dense_product


@pytest.mark.parametrize("sorted_axis", [0, 1])
def test_a_scatter_goes_along_the_sorted_axis(sorted_axis):
    form = Network(((0, 1), (0, 2), (1, 2)), (), (1000, 1000, 16))
    first = cheapest(form, Pattern(0, 50_000, sorted_axis), True)[0]
    assert first.has_entries and first.target.labels == (sorted_axis, 2)


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ("bool", "bool"),
        ("int8", "int8"),
        ("uint8", "int8"),
        ("int8", "float16"),
        ("bool", ml_dtypes.bfloat16),
        ("int64", "float32"),
        ("float32", "float32"),
        ("complex64", "float64"),
    ],
)
def test_dtypes_promote_as_dense_ones_do(own, other):
    operands = abs(DENSE).astype(own), X.astype(other), integers(5, 9, dtype=other)
    assert_as_dense("ij,jk->ik", operands[:2], 0)
    assert_as_dense("ij,jk,kl->il", operands, 0)


@pytest.mark.parametrize(
    "keywords",
    [
        {"dtype": "complex128"},
        {"dtype": "float32", "casting": "same_kind"},
        {"dtype": "int16", "casting": "unsafe"},
        {"casting": "no"},
        {"alpha": -0.5},
        {"threads": 1},
        {"memory_limit": 2**16},
        {"optimize": "greedy"},
        {"optimize": [(0, 1)]},
    ],
    ids=str,
)
@pytest.mark.parametrize("equation", ["ij,jk->ik", "ij,jk->"])
def test_keywords(equation, keywords):
    assert_as_dense(equation, [DENSE, X], 0, **keywords)


@pytest.mark.parametrize("alpha", [1, 2])
@pytest.mark.parametrize("order", "CFAK")
def test_order(order, alpha):
    result = einloom.einsum("ij,jk->ik", SPARSE, X, order=order, alpha=alpha)
    assert_same(result, alpha * DENSE @ X)
    assert result.flags["F" if order == "F" else "C"]


@pytest.mark.parametrize(("alpha", "beta"), [(1, 0), (2, 0), (1, 1), (-1, 3)])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", ">f8"])
def test_out(dtype, alpha, beta):
    out = np.full((5, 24), 7 if beta else np.nan, dtype).T[::2]
    assert einloom.einsum("ij,jk->ik", SPARSE, X, out=out, alpha=alpha, beta=beta) is out
    assert_array_equal(out, alpha * DENSE @ X + beta * 7)


def test_out_promotes_and_may_be_an_operand():
    operand, out = csr_array(np.full((2, 2), 100, "int8")), np.zeros(2, "int32")
    assert einloom.einsum("ij->i", operand, out=out).tolist() == [200, 200]
    x = X.copy()
    einloom.einsum("ij,jk->ik", SPARSE[:8], x, out=x)
    assert_same(x, DENSE[:8] @ X)


def test_a_sum_of_halves_is_scaled_before_it_is_rounded():
    operand, x = csr_array(np.ones((1, 4), "int8")), np.full(4, 2**15, "float16")
    assert_same(einloom.einsum("ij,j", operand, x, alpha=0.25), x[:1])


def test_a_memory_limit_that_no_temporary_fits():
    operand = scipy.sparse.eye_array(20_000, format="csr") * 2
    a, w = integers(20_000, 8), integers(8, 8)
    result = einloom.einsum("ij,jk,kl->il", operand, a, w, memory_limit=2**17)
    assert_same(result, 2 * a @ w)


@pytest.mark.parametrize("semiring", ["max_plus", "min_plus", "log"])
@pytest.mark.parametrize("equation", ["ij,jk,kl->il", "ij,jk,kl->l"])
def test_what_is_not_stored_is_a_semirings_empty_sum(equation, semiring):
    filled = np.where(DENSE != 0, DENSE, np.inf if semiring == "min_plus" else -np.inf)
    others = X, integers(5, 3)
    assert_allclose(
        einloom.einsum(equation, SPARSE, *others, semiring=semiring),
        einloom.einsum(equation, filled, *others, semiring=semiring),
    )


@pytest.mark.parametrize(
    ("other", "keywords", "error", "message"),
    [
        (csr_array(X), {}, TypeError, "operands 0 and 1 are both sparse"),
        (X.T, {}, ValueError, "'j' has size 8 in operand 0 but size 5 in operand 1"),
        (X.astype(object), {}, TypeError, "lacks the dtype object"),
        (X, {"dtype": "float32"}, TypeError, "operand 0 cannot be cast from float64 to float32"),
        (X, {"out": csr_array((12, 5))}, TypeError, "the result is dense"),
        (X, {"out": np.zeros((5, 12))}, ValueError, r"out has shape \(5, 12\)"),
        (X, {"out": np.zeros((12, 5), int)}, TypeError, "casting"),
        (X, {"out": np.broadcast_to(0.0, (12, 5))}, ValueError, "read-only"),
        (X, {"beta": 1}, ValueError, "needs out"),
        (X, {"alpha": 1j}, TypeError, "alpha"),
        (X, {"alpha": 2, "semiring": "log"}, ValueError, "alpha"),
        (X, {"strip_exponent": True}, TypeError, "strip_exponent needs NumPy arrays"),
        (X, {"threads": 0}, ValueError, "threads"),
    ],
)
def test_refusals(other, keywords, error, message):
    with pytest.raises(error, match=message):
        einloom.einsum("ij,jk->ik", SPARSE, other, **keywords)


def test_a_sparse_out_is_refused():
    with pytest.raises(TypeError, match="the result is dense"):
        einloom.einsum("ij->ij", DENSE, out=SPARSE.copy())


def test_other_libraries_arrays_are_refused_beside_it():
    lazy = pytest.importorskip("dask.array").from_array(X)
    with pytest.raises(TypeError, match="operand 1 is a Array, but beside a sparse operand"):
        einloom.einsum("ij,jk->ik", SPARSE, lazy)


def test_the_other_functions():
    product = DENSE @ X
    plan = einloom.plan("ij,jk->ik", SPARSE.shape, X.shape)
    assert_same(plan(SPARSE, X, alpha=2), 2 * product)
    with pytest.raises(ValueError, match="the plan is for"):
        plan(SPARSE.T, X)
    with pytest.raises(TypeError, match="takes the shapes"):
        einloom.plan("ij->i", SPARSE)
    assert_same(einloom.tensordot(SPARSE, X, 1), product)
    assert_same(einloom.transpose(SPARSE).toarray(), DENSE.T)
    assert einloom.einsum_path("ij,jk->ik", SPARSE, X)[0] == ["einsum_path", (0, 1)]
    with pytest.raises(TypeError, match="csr_array, but a program takes NumPy arrays"):
        einloom.program("y[i] = a[i,j]")(a=SPARSE)


def test_as_a_backend_of_opt_einsum():
    contract = pytest.importorskip("opt_einsum").contract
    assert_same(contract("ij,jk,lk", SPARSE, X, X, backend="einloom"), DENSE @ X @ X.T)


def test_install_leaves_the_call_to_numpy():
    einloom.install()
    try:
        with pytest.raises(ValueError, match="too many subscripts"):
            np.einsum("ij,jk->ik", SPARSE, X)
    finally:
        einloom.uninstall()


def test_scipy_is_not_imported():
    code = """if True:
        import sys, einloom
        assert einloom.einsum("i,i", (1, 2), (3, 2**70)) == 3 + 2**71
        einloom.release_memory()
        print("scipy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
