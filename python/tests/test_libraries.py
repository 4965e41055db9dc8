"""Other libraries' arrays, at every entry point."""

import subprocess
import sys

import cotengra
import dask.array as da
import ml_dtypes
import numpy as np
import opt_einsum
import pytest

import einloom
from support import assert_same, integers

A, B = integers(3, 4), integers(4, 3)
PLAN = einloom.plan("ij,jk->ik", A.shape, B.shape)
PRODUCTS = {
    "letters": lambda a, b: einloom.einsum("ij,jk", a, b),
    "greek": lambda a, b: einloom.einsum("αβ,\tβγ", a, b),
    "integers": lambda a, b: einloom.einsum(a, [100, 7], b, [7, 200]),
    "named": lambda a, b: einloom.einsum(einloom.named("row k, k col -> row col"), a, b),
    "keywords": lambda a, b: einloom.einsum(
        "ij,jk", a, b, dtype="f8", optimize="anneal", threads=1, memory_limit=1e6
    ),
    "plan": PLAN,
    "tensordot": lambda a, b: einloom.tensordot(a, b, 1),
    "negative axes": lambda a, b: einloom.tensordot(a, b, (-1, -2)),
    "opt_einsum": lambda a, b: opt_einsum.contract("ij,jk->ki", a, b, backend="einloom").T,
    "cotengra": lambda a, b: cotengra.einsum("ij,jk->ki", a, b, backend="einloom").T,
}
each_product = pytest.mark.parametrize("product", PRODUCTS.values(), ids=PRODUCTS)


class Wrapped:
    """As strict as Pint: an equation must be a str, and the axes of tensordot a keyword."""

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    @property
    def T(self):
        return np.transpose(self)

    def __array_function__(self, function, types, arguments, keywords):
        assert function is not np.einsum or isinstance(arguments[0], str)
        assert function is not np.tensordot or len(arguments) == 2
        return Wrapped(function(*(getattr(x, "array", x) for x in arguments), **keywords))


class Convertible:
    """As xarray and pandas are: NumPy converts it."""

    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def __array__(self, dtype=None, copy=None):
        return self.array


def masked(array):
    return np.ma.array(array, mask=array > 0)


def matrix(array):
    return array.view(np.matrix)


@each_product
@pytest.mark.parametrize("wrap", [masked, matrix, Convertible])
def test_what_numpy_converts_is_read(product, wrap):
    result = product(wrap(A), wrap(B))
    assert type(result) is np.ndarray
    assert_same(result, A @ B)


@pytest.mark.parametrize("wrap", [masked, matrix])
@pytest.mark.parametrize("equation", ["ij->ji", "ij->ij", "ii->i"])
def test_a_view_drops_the_subclass(wrap, equation):
    square = wrap(integers(3, 3))
    for view in einloom.einsum(equation, square), einloom.plan(equation, (3, 3))(square):
        assert type(view) is np.ndarray and np.shares_memory(view, square)
        assert_same(view, np.einsum(equation, square))


def test_transpose_moves_the_mask():
    assert_same(einloom.transpose(masked(A)).mask, A.T > 0)


@each_product
def test_an_override_gets_the_call(product):
    assert_same(product(Wrapped(A), B).array, A @ B)


@each_product
def test_dask_stays_lazy(product):
    result = product(da.from_array(A, chunks=2), B)
    assert isinstance(result, da.Array)
    assert_same(result.compute(), A @ B)


def test_unknown_sizes():
    lazy = da.from_array(A)
    rows = lazy[lazy[:, 0] < 9]
    assert_same(einloom.einsum("ij,jk", rows, B, optimize="dp").compute(), A @ B)


def test_paths_and_lent_functions_compute_nothing():
    def fail(chunk):
        raise AssertionError("computed")

    lazy = da.from_array(A).map_blocks(fail, meta=A)
    assert einloom.einsum_path("ij,jk", lazy, B, einsum_call=True)[0][0] is lazy
    for name in ("abs", "array", "log10", "max", "transpose"):
        assert isinstance(getattr(einloom, name)(lazy), da.Array)
    assert isinstance(einloom.stack([lazy, lazy]), da.Array)


def test_out_is_written():
    out = np.ones((3, 3))
    assert einloom.einsum("ij,jk", da.from_array(A, chunks=2), B, out=out, alpha=2, beta=3) is out
    assert_same(out, 2 * A @ B + 3)
    assert_same(PLAN(da.from_array(A), B, out=out), A @ B)
    with pytest.raises(ValueError, match="out has shape"):
        einloom.einsum("ij->i", da.from_array(A), out=out)


def test_a_plan_binds_other_libraries_too():
    with pytest.raises(ValueError, match="operand 0 has shape"):
        PLAN(Wrapped(A[:2]), B)
    with pytest.raises(TypeError, match="complex128 to float64"):
        PLAN(Wrapped(1j * A), B)
    assert PLAN(Wrapped(A.astype("i1")), B.astype("i1")).dtype == np.float64


def test_no_library_is_imported():
    code = """
import sys, einloom
einloom.tensordot((1, 2), range(2), 1)
assert not {"torch", "dask", "sparse", "pint", "xarray"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@each_product
def test_sparse(product):
    sparse = pytest.importorskip("sparse")
    assert_same(product(sparse.COO(A), sparse.COO(B)).todense(), A @ B)


@each_product
def test_units(product):
    units = pytest.importorskip("pint").get_application_registry()
    result = product(A * units.m, B * units.s)
    assert result.units == units.m * units.s
    assert_same(result.magnitude, A @ B)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@each_product
def test_tensors_keep_their_gradients(torch, product):
    a = torch.tensor(A, requires_grad=True)
    for b in torch.tensor(B), B[::-1].copy()[::-1]:
        result = product(a, b)
        assert_same(result.detach().numpy(), A @ B)
        assert_same(torch.autograd.grad(result.sum(), a)[0].numpy(), np.ones((3, 3)) @ B.T)


def test_tensors_in_slices_with_an_exponent(torch):
    a = torch.tensor(A, requires_grad=True)
    tree = cotengra.einsum_tree("ij,jk->ki", A.shape, B.shape, canonicalize=False)
    tree.remove_ind_("i")
    mantissa, exponent = tree.contract([a, torch.tensor(B)], backend="einloom", strip_exponent=True)
    assert mantissa.requires_grad
    np.testing.assert_allclose((mantissa * 10**exponent).detach(), (A @ B).T, atol=1e-9)


def test_keywords_on_tensors(torch):
    a, b = torch.tensor(A), torch.tensor(B)
    for dtype in "f4", torch.float32:
        assert (
            einloom.einsum("ij,jk", a, b, dtype=dtype, casting="same_kind").dtype is torch.float32
        )
        with pytest.raises(TypeError, match=r"float64 to float32.*pass casting='same_kind'"):
            einloom.einsum("ij,jk", a, b, dtype=dtype)
    assert einloom.einsum("ij,jk", a, b, order="F").stride() == (1, 3)
    with pytest.raises(TypeError, match="alpha"):
        einloom.einsum("ij,jk", a.long(), b.long(), alpha=0.5)
    for out in torch.ones(3, 3), np.ones((3, 3)):
        assert einloom.einsum("ij,jk", a, b, out=out, alpha=2, beta=3) is out
        np.testing.assert_array_equal(out, 2 * A @ B + 3)


def test_tensors_on_other_devices(torch):
    a = torch.ones(2, 3, 4, device="meta")
    assert einloom.tensordot(a, einloom.transpose(a), 1).shape == (2, 3, 3, 2)


def test_a_plan_refuses_a_lossy_cast_of_another_librarys_array():
    with pytest.raises(TypeError, match=r"operand 1 .* complex128 to float64.*casting='unsafe'"):
        PLAN(A, da.from_array(1j * B))


def test_alpha_and_beta_never_promote_another_librarys_result():
    whole = da.from_array(integers(3, 3, dtype="int8"))
    assert (
        einloom.einsum("ij,jk", whole, whole, alpha=2.0).dtype
        == np.einsum("ij,jk", whole, whole).dtype
    )
    single = whole.astype("float32")
    assert einloom.einsum("ij,jk", single, single, alpha=np.float64(2)).dtype == "float32"
    for keywords in [{"alpha": 0.5}, {"beta": 0.5}, {"alpha": 1j}]:
        out = np.ones((3, 3), int)
        with pytest.raises(TypeError, match="cannot hold"):
            einloom.einsum("ij,jk", whole, whole, out=out, **keywords)
        assert (out == 1).all()


@pytest.mark.parametrize("name", ["float8_e5m2", "float8_e4m3b11fnuz", "float4_e2m1fn", "int4"])
def test_tensordot_of_dtypes_that_only_numpy_has(name):
    small = np.array([[0, 1], [1, 1]]).astype(getattr(ml_dtypes, name))
    for other in small, np.ones((2, 2), "f"), np.ones((2, 2), bool):
        found, expected = einloom.tensordot(other, small, 1), np.tensordot(other, small, 1)
        assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())


@pytest.mark.parametrize("axes", [0, 1, ([0, 1], [1, 0])])
@pytest.mark.parametrize("order", [1, -1])
def test_tensordot_of_sparse_and_dask(axes, order):
    sparse = pytest.importorskip("sparse")
    wraps = [sparse.COO.from_numpy, lambda x: da.from_array(x, chunks=2)][::order]
    lazy = einloom.tensordot(wraps[0](A), wraps[1](B), axes)
    assert_same(sparse.asnumpy(lazy.compute()), np.tensordot(A, B, axes))


@pytest.mark.parametrize(
    "wrap", [da.from_array, lambda x: pytest.importorskip("sparse").COO.from_numpy(x), Wrapped]
)
@pytest.mark.parametrize(("other", "axes"), [(B[:1], 1), (B[:2], 1), (B, ([0, 1], [1]))])
def test_tensordot_refuses_unequal_axes_for_every_library(wrap, other, axes):
    with pytest.raises(ValueError, match="shape-mismatch"):
        einloom.tensordot(wrap(A), other, axes)
