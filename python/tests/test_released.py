"""Calls every released Python name with every keyword. Lines are only ever added here."""

import importlib

import numpy as np
import pytest

import einloom
from support import assert_same, integers

A = integers(3, 3)
PRODUCT = A @ A


def test_names():
    released = """Plan einsum einsum_path isa named plan tensordot transpose Program program
    install uninstall optimizer release_memory"""
    released += " BlockPlan BlockTensor allowed_blocks"
    assert set(released.split()) <= set(einloom.__all__) <= set(vars(einloom))
    assert einloom.__version__
    assert einloom.isa() in ("baseline", "avx2", "avx512", "neon")
    assert callable(einloom.load_ipython_extension)
    assert callable(einloom.unload_ipython_extension)


def test_einsum():
    result = einloom.einsum(
        einloom.named("a b, b c -> a c"),
        A,
        A,
        out=PRODUCT.copy(),
        dtype="float64",
        order="C",
        casting="safe",
        optimize="greedy",
        alpha=2,
        beta=1,
        threads=1,
        memory_limit=1e6,
        semiring="sum_product",
        strip_exponent=False,
    )
    assert_same(result, 3 * PRODUCT)
    assert_same(einloom.tensordot(a=A, b=A, axes=1), PRODUCT)
    assert_same(einloom.transpose(a=A, axes=(1, 0)), A.T)
    assert einloom.einsum_path("ij,jk", A, A, optimize="auto", einsum_call=False)[0][1] == (0, 1)


def test_plan():
    plan = einloom.plan(
        "ij,jk",
        A.shape,
        A.shape,
        dtype="float64",
        optimize="anneal",
        minimize="flops",
        search_seconds=0.01,
        memory_limit=1e6,
        semiring="sum_product",
        strip_exponent=False,
        casting="safe",
    )
    assert isinstance(plan, einloom.Plan)
    assert_same(plan(A, A, out=PRODUCT.copy(), alpha=2, beta=1, threads=1), 3 * PRODUCT)
    assert (plan.path, plan.multiply_adds, plan.sliced) == ([(0, 1)], 27, {})
    assert plan.workspace_bytes <= 1e6


def test_program():
    whole = einloom.program(
        text="e[] = x[i,j] * y[i,j]",
        outputs="e",
        dtype="float64",
        optimize="auto",
        memory_limit=1e6,
        casting="safe",
    )
    step = whole.bind(y=A)
    assert isinstance(step, einloom.Program)
    assert (step.inputs, step.outputs) == (("x",), ("e",))
    assert step(x=A, out={"e": np.empty(())}, threads=1)[0] == (A * A).sum()
    assert_same(step.gradient(output="e", wrt="x")(x=A)[0], A)
    assert step.explain(x=A)


def test_optimizer():
    search = einloom.optimizer(optimize="anneal", minimize="flops", search_seconds=0.01)
    contract = pytest.importorskip("opt_einsum").contract
    assert_same(contract("ij,jk,kl", A, A, A, optimize=search), PRODUCT @ A)


def test_dask():
    pytest.importorskip("dask.array")
    lazy = importlib.import_module("einloom.dask").einsum(
        "ij,jk",
        A,
        A,
        out=None,
        dtype="float64",
        order="K",
        casting="safe",
        optimize="auto",
        split_every=2,
        memory_limit=1e6,
        threads=1,
    )
    assert_same(lazy.compute(), PRODUCT)


def test_torch():
    a = pytest.importorskip("torch").from_numpy(A)
    ours = importlib.import_module("einloom.torch")
    assert_same(ours.einsum("ij,jk", a, a).numpy(), PRODUCT)
    assert_same(ours.tensordot(a=a, b=a, axes=1).numpy(), PRODUCT)
    assert_same(ours.transpose(a=a, axes=(1, 0)).numpy(), A.T)


def test_named_results_and_explain():
    results = einloom.program("e[] = max[i,j](x[i,j])")(x=A)
    assert (results.e, results._fields, results._asdict()) == (A.max(), ("e",), {"e": A.max()})
    assert einloom.plan("ij,jk", A.shape, A.shape).explain()


def test_torch_program():
    torch = pytest.importorskip("torch")
    a, ours = torch.from_numpy(A), importlib.import_module("einloom.torch")
    whole = ours.program(
        text="e[] = x[i,j] * y[i,j]",
        outputs="e",
        dtype=torch.float64,
        optimize="auto",
        memory_limit=1e6,
        semiring="sum_product",
        search_seconds=0.01,
    )
    step = whole.bind(y=a)
    assert isinstance(step, ours.TensorProgram)
    assert (step.inputs, step.outputs) == (("x",), ("e",))
    assert step(x=a).e == (A * A).sum()
    assert step.explain(x=a)


def test_sizes():
    assert einloom.program(text="e[] = x[i+0, 1]", sizes={"i": 2})(x=A).e == A[:2, 1].sum()


def test_torch_sizes():
    a = pytest.importorskip("torch").from_numpy(A)
    step = importlib.import_module("einloom.torch").program("e[] = x[i+0, 1]", sizes={"i": 2})
    assert step(x=a).e == A[:2, 1].sum()


def test_sparse_operand():
    a = pytest.importorskip("scipy.sparse").csr_array(A)
    assert_same(einloom.einsum("ij,jk", a, A), PRODUCT)
