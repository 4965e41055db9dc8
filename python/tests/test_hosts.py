"""Under `install`, the programs with an adapter give what they give without it."""

# ruff: noqa: B023 (closures are called within their round; imports follow the skip)

import subprocess
import sys
from random import Random

import numpy as np
import pytest

from alike import Watched, assert_alike, random_array, random_call
from guests import passes_alike

pytest.importorskip("pyscf")

import ebcc
import quimb.tensor as qtn
import tensorly
import xarray
from pgmpy.factors import factor_sum_product
from pgmpy.factors.discrete import DiscreteFactor
from pyscf import lib
from pyscf.cc import rccsdt

SEEDS = range(150)


def test_no_adapter_steps_aside():
    with Watched() as watched:
        assert watched.notes == []


def test_pyscf_einsum():
    taken = 0
    for random in map(Random, SEEDS):
        call = random_call(random, random.randint(1, 4), ("f8", "f8", "c16"), (1, 6, 9, 12, 23))
        taken += "pyscf.lib.einsum" in assert_alike(lambda: lib.einsum(*call))
    assert taken > len(SEEDS) / (10 if lib.numpy_helper.EINSUM_BACKEND else 2)


@pytest.mark.parametrize("equation", ["abk,kc->cab", "kab,ck->bca", "akl,lck->ca"])
@pytest.mark.parametrize("scaling", [{}, {"alpha": -2}, {"alpha": 1j}, {"alpha": 0.5, "beta": 3}])
def test_pyscf_scaling(equation, scaling, monkeypatch):
    # PySCF picks pytblis if that is installed, and scaled calls are then left to it.
    monkeypatch.setattr(lib.numpy_helper, "EINSUM_BACKEND", None)
    random = Random(equation)
    terms = equation.replace("->", ",").split(",")
    a, b, old = (random_array(random, [30] * len(term)) for term in terms)
    assert_alike(lambda: lib.contract(equation, a, b, **scaling))
    for function in [
        lambda *call, **rest: lib.contract(*call, **rest),
        lambda *call, **rest: rccsdt._einsum("numpy", *call, **rest),
    ]:
        taken = assert_alike(lambda: function(equation, a, b, out=old.copy("K"), **scaling))
        assert any("pyscf" in name for name in taken) == (scaling.get("alpha") != 1j)


def test_ebcc():
    for random in map(Random, SEEDS):
        equation, *arrays = random_call(random, random.randint(1, 4))
        *terms, output = (
            [ord(x) % 32 for x in term] for term in equation.replace("->", ",").split(",")
        )
        call = [x for pair in zip(arrays, map(tuple, terms), strict=True) for x in pair]
        taken = assert_alike(lambda: ebcc.util.einsum(*call, tuple(output)), has_layout=False)
        assert taken == ["ebcc.util.einsum"]


def test_tensorly():
    tenalg = tensorly.tenalg
    for random in map(Random, SEEDS):
        dtype, transpose = random.choice(["f8", "c8"]), random.random() < 0.5
        tensor = random_array(random, random.choices(range(2, 7), k=random.randint(3, 4)), dtype)
        shapes = [
            random.choice([[n], [3, n], [3, n]])[:: -1 if transpose else 1] for n in tensor.shape
        ]
        factors = [random_array(random, shape, dtype) for shape in shapes]
        mode, skip = random.randrange(tensor.ndim), random.choice([None, 0, 2])
        columns = [random_array(random, [n, 4], dtype) for n in tensor.shape]
        weights = random.choice([None, random_array(random, [4], dtype)])
        for call in [
            lambda: tenalg.mode_dot(tensor, factors[mode], mode, transpose=transpose),
            lambda: tenalg.multi_mode_dot(tensor, factors, skip=skip, transpose=transpose),
            lambda: tenalg.multi_mode_dot(tensor, factors[2:0:-1], [2, 1], transpose=transpose),
            lambda: tenalg.unfolding_dot_khatri_rao(tensor, (weights, columns), mode),
        ]:
            assert len(assert_alike(call)) == 1
        assert_alike(lambda: tenalg.mode_dot(tensor, np.ones((3, 1)), mode))
        assert_alike(lambda: tenalg.mode_dot(tensor, columns[-1].T, -1))


def test_quimb_hands_over_a_whole_network_also_by_its_tree():
    network = qtn.TN2D_rand(4, 4, 3, seed=1)
    tree = network.contraction_tree(optimize="greedy")
    for optimize in ["greedy", tree, tree.get_path()]:
        taken = assert_alike(lambda: network.contract(optimize=optimize))
        assert taken == ["cotengra.array_contract"]
    assert "cotengra.array_contract" not in assert_alike(
        lambda: network.contract(optimize=tree.slice(target_slices=2))
    )


def test_xarray_and_pgmpy_hand_over_whole_contractions():
    x, y, z = (random_array(Random(seed), [20, 20]) for seed in range(3))
    named = [
        xarray.DataArray(a, dims=dims)
        for a, dims in [(x, ["i", "j"]), (y, ["j", "k"]), (z, ["k", "l"])]
    ]
    assert assert_alike(lambda: xarray.dot(*named).values) == ["opt_einsum.contract"]
    factors = [DiscreteFactor(list(a.dims), [20, 20], abs(a.values)) for a in named]
    # pgmpy has bound `contract` before `install`, so its call is met further on.
    taken = assert_alike(lambda: factor_sum_product(["l"], factors).values)
    assert taken == ["opt_einsum, on its path"]


def test_ipython_loads_the_extension():
    cell = (
        "%load_ext einloom\nimport opt_einsum\nprint(hasattr(opt_einsum.contract, '__wrapped__'))"
    )
    command = [sys.executable, "-m", "IPython", "--HistoryManager.enabled=False", "-c", cell]
    assert "True" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_blas_beside_pyscfs_threads_survives_limits_and_forks():
    program = """if True:
        import os, numpy as np, scipy.linalg
        from pyscf import lib
        a = np.random.default_rng(0).random((400, 400))
        def work():
            assert np.allclose(scipy.linalg.blas.dgemm(1, a, a), lib.einsum("ij,jk->ik", a, a))
            assert np.allclose(a @ scipy.linalg.solve(a, a), a)
        for threads in (2, 1, 5):
            lib.num_threads(threads)
            lib.dot(a, a), work()
            if (child := os.fork()) == 0:
                work(), os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
    """
    subprocess.run([sys.executable, "-m", "einloom", "-c", program], check=True, timeout=120)


@pytest.mark.parametrize(
    ("imports", "work"),
    [
        ("import torch", "torch.ones(1000, 1000).sin()"),
        ("from pyscf import gto", "gto.M(atom='H 0 0 0; F 0 0 1').intor('int2e')"),
    ],
)
def test_a_child_of_fork_can_use_its_hosts_openmp_after_the_parent_used_numpy(imports, work):
    program = f"""
import os, signal, numpy
{imports}
a = numpy.ones((500, 500))
numpy.einsum("ij,jk", a @ a, a)
if os.fork() == 0:
    signal.alarm(60)
    {work}
    os._exit(0)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-m", "einloom", "-c", program], check=True)


def test_a_child_is_the_first_to_use_pyscfs_threads():
    passes_alike("""
        install()
        from pyscf import gto, lib
        molecule = gto.M(atom="H 0 0 0; F 0 0 1")
        with lib.with_omp_threads(1):
            molecule.intor("int1e_ovlp")
        a = np.ones((600, 600))
        np.tensordot(a, a, 1)
        after_fork(lambda: molecule.intor("int2e"))""")


def test_pyscfs_num_threads_holds_for_its_einsum():
    passes_alike("""
        from pyscf import lib
        install()
        lib.num_threads(1)
        a, before = np.ones((1000, 1000)), threads()
        lib.einsum("ij,jk->ik", a, a)
        assert threads() <= before""")
