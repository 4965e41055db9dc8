"""Block tensors. The differential test compares them with the dense result on random calls."""

import gc
import pickle
import runpy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import einloom
from einloom import BlockTensor, allowed_blocks
from support import CHECKOUT

SIZES = [3, 5, 2]
CHARGES = [-1, 0, 1]


def symmetric(directions, sizes=SIZES, dtype="float64", seed=0):
    keys = allowed_blocks([CHARGES] * len(directions), directions)
    tensor = BlockTensor.zeros([sizes] * len(directions), keys, dtype)
    flat = tensor.flat()
    flat[:] = np.random.default_rng(seed).integers(-3, 4, flat.size)
    if flat.dtype.kind == "c":
        flat += 1j * np.roll(flat, 1)
    return tensor


def test_a_tensor_borrows_its_arrays():
    a, b = np.arange(8.0).reshape(4, 2).T, np.ones((3, 1))
    t = BlockTensor([[2, 3], [4, 1]], {(1, 1): b, (0, 0): a})
    assert (t.sections, t.shape, t.ndim, t.dtype) == (((2, 3), (4, 1)), (5, 5), 2, np.float64)
    assert list(t.blocks) == [(0, 0), (1, 1)]
    a[0, 0] = 100
    assert einloom.einsum("ij->", t) == 131
    with pytest.raises(TypeError):
        t.blocks[0, 1] = b
    assert "2 blocks of float64" in repr(t)


def test_blocks_outlive_their_tensor():
    block = einloom.einsum("ij->ji", symmetric([1, -1])).blocks[1, 1]
    wanted = block.copy()
    gc.collect()
    einloom.einsum("ij->ji", symmetric([1, -1], seed=1))
    assert_array_equal(block, wanted)


def test_mixed_dtypes_promote():
    t = BlockTensor([[1, 1]], {(0,): [1], (1,): np.array([2j], "complex64")})
    assert_array_equal(t.conj().to_dense(), np.array([1, -2j]), strict=True)
    assert BlockTensor([[1]], {}, "int8").to_dense().dtype == np.int8


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({(0, 1): np.ones((2, 2))}, r"block \(0, 1\) has shape \(2, 2\).* \(2, 1\)"),
        ({(2, 0): np.ones((2, 4))}, r"block \(2, 0\) is out of range: axis 0 has 2 sections"),
        ({(-1, 0): np.ones((3, 4))}, r"block \(-1, 0\) is out of range"),
        ({(0,): np.ones(2)}, r"block \(0\) needs a section for each axis.* 2 axes"),
    ],
)
def test_a_bad_block_is_named(blocks, message):
    with pytest.raises(ValueError, match=message):
        BlockTensor([[2, 3], [4, 1]], blocks)


def test_what_is_not_for_blocks_is_refused():
    t = symmetric([1, -1])
    for keywords in ({"out": np.zeros(10)}, {"alpha": 2}, {"semiring": "log"}, {"dtype": "int8"}):
        with pytest.raises((TypeError, ValueError), match=r"out|alpha|semiring|cast"):
            einloom.einsum("ij->i", t, **keywords)
    with pytest.raises(TypeError, match="cannot be cast"):
        einloom.einsum("ij,j", t, np.arange(10), casting="no")
    with pytest.raises(TypeError, match="plan"):
        einloom.einsum_path("ij,jk", t, t)
    with pytest.raises(TypeError, match="to_dense"):
        np.asarray(t)
    with pytest.raises(ValueError, match=r"size 10.* size 9"):
        einloom.einsum("ij,j", t, np.ones(9))


def test_charges_of_a_product_of_groups():
    axis = [(0, 0), (1, 1), (2, 0)]
    assert allowed_blocks([axis, axis], [1, 1], (3, 2)) == [(0, 0)]
    assert allowed_blocks([axis, axis], [1, -1], (0, 2), total=(2, 0)) == [(2, 0)]
    assert allowed_blocks([[0, 1, 2]] * 2, [1, 1], 3) == [(0, 0), (1, 2), (2, 1)]
    with pytest.raises(ValueError, match="axis 1 has the direction 0"):
        allowed_blocks([[0], [0]], [1, 0])


def test_an_eigensolver_can_work_on_flat_vectors():
    h, x = symmetric([1, -1], dtype="complex128"), symmetric([1, 1, -1])
    vector = 1j * x.flat()
    y = einloom.einsum("ij,jkl->ikl", h.conj(), x.with_flat(vector))
    wanted = np.einsum("ij,jkl->ikl", h.to_dense().conj(), 1j * x.to_dense())
    assert_array_equal(x.with_flat(y.flat()).to_dense(), wanted)
    with pytest.raises(ValueError, match=f"{vector.size} elements"):
        x.with_flat(vector[1:])


def test_the_order_follows_the_real_blocks():
    sizes = [20] * 10
    full = BlockTensor.zeros([sizes] * 2, np.ndindex(10, 10))
    corner = BlockTensor.zeros([sizes] * 2, [(0, 0)])
    assert einloom.plan("ij,jk,kl->il", corner, full, full).path[0] == (0, 1)
    assert einloom.plan("ij,jk,kl->il", full, full, corner).path[0] == (1, 2)


def test_blocks_that_nothing_reads_are_not_computed():
    full = BlockTensor.zeros([[4, 4]] * 2, np.ndindex(2, 2))
    corner = BlockTensor.zeros([[4, 4]] * 2, [(0, 0)])
    plan = einloom.plan("ij,jk,kl->il", full, full, corner, optimize=[(0, 1), (0, 1)])
    assert plan.multiply_adds == (4 + 2) * 4**3


def test_a_plan_takes_other_strides_but_not_other_blocks():
    a = symmetric([1, -1], dtype="float32")
    plan = einloom.plan("ij,jk->ik", a, (10, 2))
    x = np.arange(20, dtype="float32").reshape(2, 10).T
    assert_array_equal(plan(a, x).to_dense(), a.to_dense() @ x, strict=True)
    assert "GEMM" in plan.explain()
    with pytest.raises(ValueError, match="operand 0 differs from the planned one in its blocks"):
        plan(BlockTensor.zeros(a.sections, [(0, 0)], "float32"), x)


@pytest.mark.parametrize("limit", [None, 1 << 20, 1 << 16])
def test_a_memory_limit_holds_and_threads_change_no_bit(limit):
    a = symmetric([1, 1, -1], sizes=[9, 17, 11])
    a.flat()[:] /= 7
    equation = "aij,bjk,ckl,dli->abcd"
    plan = einloom.plan(equation, a, a, a, a, memory_limit=limit, optimize=[(0, 1)] * 3)
    assert plan.workspace_bytes <= limit if limit else plan.workspace_bytes > 1 << 20
    result = plan(a, a, a, a)
    assert_array_equal(plan(a, a, a, a, threads=1).flat(), result.flat())
    wanted = einloom.einsum(equation, *[a.to_dense()] * 4)
    np.testing.assert_allclose(result.to_dense(), wanted, atol=1e-10)


def test_an_underflow_that_cannot_show_is_harmless():
    dense = np.full((30, 30), 100, "float32")
    dense[0, 0] = 1e-30
    m = BlockTensor.from_dense(dense, [[1] * 30] * 2, np.ndindex(30, 30))
    result = einloom.einsum("ij,jk,kl,lm,mn->in", m, m, m, m, m).to_dense()
    np.testing.assert_allclose(result, np.linalg.matrix_power(dense.astype(float), 5), rtol=1e-5)


def test_an_overflow_that_is_too_long_to_redo_is_an_error():
    def full(value):
        return BlockTensor.from_dense(np.full((30, 30), value), [[1] * 30] * 2, np.ndindex(30, 30))

    operands = full(1e200), full(1e200), full(1e-200)
    keywords = {"optimize": [(0, 1), (0, 1)]}
    result = einloom.einsum("ij,jk,kl->il", *operands, **keywords)
    np.testing.assert_allclose(result.flat(), 900e200)
    with pytest.raises(OverflowError, match="scale the operands"):
        einloom.einsum("ij,jk,kl->il", *operands, **keywords, memory_limit=1e5)


def test_a_program_takes_blocks_arrays_and_numbers():
    a = symmetric([1, -1], dtype="float32")
    v = np.arange(10, dtype="float32")
    program = einloom.program("y[i] = c[] * a[i,j] * v[j] - v[i]; n[] = y[i] * y[i]", ["y", "n"])
    y, n = program.bind(v=v)(a=a, c=0.5)
    assert_array_equal(y.to_dense(), 0.5 * a.to_dense() @ v - v, strict=True)
    assert n == y.to_dense() @ y.to_dense()
    assert "'y' has 3 blocks" in program.explain(a=a, v=v, c=2)
    with pytest.raises(TypeError, match="cannot be bound"):
        program.bind(a=a)
    with pytest.raises(TypeError, match="gradient"):
        program.gradient("n", "v")(a=a, v=v, c=1.0)


def test_pickles():
    t = symmetric([1, -1], dtype="complex64")
    stored = pickle.loads((CHECKOUT / "support/released/v6/block_tensor.pickle").read_bytes())
    assert_array_equal(stored.to_dense(), np.diag([1.0, 2.0]), strict=True)
    assert_array_equal(pickle.loads(pickle.dumps(t)).to_dense(), t.to_dense(), strict=True)


def test_the_dmrg_example_finds_the_exact_ground_state():
    sites = 8
    hamiltonian = np.zeros((2**sites, 2**sites))
    for state in range(2**sites):
        for site in range(sites - 1):
            are_alike = (state >> site & 3) in (0, 3)
            hamiltonian[state, state] += 0.25 if are_alike else -0.25
            hamiltonian[state ^ 3 << site, state] += 0 if are_alike else 0.5
    chain = runpy.run_path(str(CHECKOUT / "examples/heisenberg_dmrg.py"))["Chain"](sites, 16)
    energies = [chain.sweep() for _ in range(4)]
    assert energies[-1] == pytest.approx(np.linalg.eigvalsh(hamiltonian)[0], abs=1e-9)


def test_the_dmrg_example_stays_at_the_energy_of_a_long_chain():
    chain = runpy.run_path(str(CHECKOUT / "examples/heisenberg_dmrg.py"))["Chain"](32, 100)
    energies = [chain.sweep() for _ in range(7)]
    assert energies[-2:] == pytest.approx([-13.997315618223] * 2, abs=1e-8)  # As TeNPy finds it.
