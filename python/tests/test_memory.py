"""Fused chains, the memory limit, and peak memory as the system measures it."""

import math
import os
import re
import subprocess
import sys
from random import Random

import numpy as np
import pytest

import einloom
from networks import random_network
from support import assert_same, integers

MIB = 1 << 20
DTYPES = ["bool", "int8", "int64", "float16", "float32", "float64", "complex64"]
CASES = int(os.environ.get("EINLOOM_MEMORY_CASES", "20"))

# Every order of this has a temporary with three labels.
TETRAHEDRON = "ab,ac,ad,bc,bd,cd->"

measures_memory = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def sliceable_network(random):
    """Small enough to run often, with sizes that few chunks divide."""
    while True:
        operands = random.randint(3, 7)
        network = random_network(random, operands, operands + 2, [2, 3, 7, 12, 17, 31, 53, 101])
        largest = max(map(math.prod, [*network.shapes, network.shape_of(network.output)]))
        if largest > 50_000 or math.prod(network.sizes) > 1e11:
            continue
        plan = network.plan(optimize="greedy")
        if plan.workspace_bytes > 8000 and network.cost(plan.path, "flops")[1] < 1e6:
            return network


def sparse_units(generator, shape, dtype):
    """Whole numbers, mostly 0, whose long sums stay exact and whose ORs are not all true."""
    values = generator.choice([-1, 0, 1], shape, p=[0.15, 0.7, 0.15])
    return np.asarray(values * (1 + 1j) if dtype == "complex64" else values, dtype)


def limits_met(network, dtype):
    """Plans under ever lower limits, until one is refused or needs a million slices."""
    limit = 2 * network.plan(dtype=dtype, optimize="greedy").workspace_bytes + 20_000
    while limit >= 1:
        try:
            plan = network.plan(dtype=dtype, optimize="greedy", memory_limit=limit)
        except MemoryError:
            return
        assert plan.workspace_bytes <= limit
        if math.prod(map(int, re.findall(r"in (\d+) slices", str(plan)))) > 1e6:
            return
        yield limit, plan
        limit //= 3


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_limit_does_not_change_the_result(dtype):
    sliced = 0
    for seed in range(CASES):
        random, generator = Random(f"{dtype}{seed}"), np.random.default_rng(seed)
        network = sliceable_network(random)
        operands = [sparse_units(generator, shape, dtype) for shape in network.shapes]
        arguments = network.arguments(operands)
        old = sparse_units(generator, network.shape_of(network.output), dtype)
        scaling = {"alpha": random.choice([1, -2]), "beta": random.choice([0, 1, 3])}
        if dtype == "bool":
            scaling = {name: bool(x) for name, x in scaling.items()}
        expected = einloom.einsum(*arguments, out=old.copy(), **scaling)
        for limit, plan in limits_met(network, dtype):
            sliced += "slices of" in str(plan)
            assert_same(plan(*operands), einloom.einsum(*arguments))
            out = old.copy(order=random.choice("CF"))
            try:
                plan(*operands, out=out, **scaling)
            except MemoryError:  # Another layout of the result may need more.
                assert_same(out, old)
            else:
                assert np.array_equal(out, expected), (seed, network, limit)
    assert sliced >= CASES / 2


@pytest.mark.parametrize("limit", [None, 2e6, 3e5, 4e4])
@pytest.mark.parametrize("output", ["", "a", "db"])
def test_slices_give_the_same_bits_on_any_threads(limit, output):
    operands = np.random.default_rng(1).standard_normal((6, 83, 83))
    first, *others = (
        einloom.einsum(TETRAHEDRON + output, *operands, memory_limit=limit, threads=threads)
        for threads in (1, 2, 3, 16)
    )
    assert all(first.tobytes() == other.tobytes() for other in others)
    unlimited = einloom.einsum(TETRAHEDRON + output, *operands)
    np.testing.assert_allclose(first, unlimited, atol=1e-8)


def test_a_limit_that_cannot_be_met_is_refused_before_any_work():
    out = np.full(200, 7.0)
    with pytest.raises(MemoryError, match=r"needs \d.*, over the memory limit of 8 b"):
        einloom.einsum(TETRAHEDRON + "a", *integers(6, 200, 200), out=out, memory_limit=8)
    assert (out == 7).all()


@pytest.mark.parametrize("size", [2**21, 2**26], ids=["planned", "past any address"])
def test_a_plan_larger_than_the_machine_is_refused_before_any_work(size):
    # Windows on a short array. The chain is too long to fuse as a whole.
    line = np.zeros(2 * size, "int8")
    window = np.lib.stride_tricks.as_strided(line, (size, size), (1, 1))
    count = 140
    path = [(0, 1)] + [(0, left - 1) for left in range(count - 1, 1, -1)]
    out = np.full((), 7, "int8")
    with pytest.raises(MemoryError, match=r"the plan needs \d.*, but this machine has \d"):
        einloom.einsum(",".join(["ij"] * count) + "->", *[window] * count, out=out, optimize=path)
    assert out == 7


def test_a_fused_chain_has_no_full_size_temporary():
    batch = 200_003
    rows, weights = integers(batch, 24), integers(24, 24)
    plan = einloom.plan("bi,ij,bj->b", rows.shape, weights.shape, rows.shape)
    # plan.tasks shows that this holds for any machine, and not only for this one.
    assert re.search(r"for b in \d+ slices of \d+, in parallel:", str(plan))
    assert plan.workspace_bytes < rows.nbytes / 100
    assert_same(plan(rows, weights, rows), (rows @ weights * rows).sum(1))


def test_many_small_operands_on_a_large_batch_fit_a_limit():
    letters = "ijklmnopqrstuvwx"
    equation = ",".join("abc" + letter for letter in letters) + f",{letters}z->abcz"
    shapes = [(512, 25, 25, 2)] * 16 + [(2,) * 17]
    assert einloom.plan(equation, *shapes, memory_limit=64 * MIB).workspace_bytes <= 64 * MIB


def test_a_split_sum_does_not_hold_an_output_for_each_part():
    shape = (1024, 16, 16, 16, 16)
    assert einloom.plan("aijkl,amnop->ijklmnop", shape, shape).workspace_bytes <= 32 * MIB


def peak_growth(setup, call):
    """The bytes by which `call` raises a fresh process's peak memory, but for code paged in."""
    code = f"""
import re
import numpy as np
import einloom

def status(key):
    return 1024 * int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

einloom.einsum("ij,jk", *np.ones((2, 200, 200)), threads=2)  # Starts the threads.
{setup}
before = status("VmRSS") - status("RssFile")
{call}
print(status("VmHWM") - status("RssFile") - before)
"""
    return int(subprocess.check_output([sys.executable, "-c", code], text=True))


@measures_memory
def test_a_tenth_of_the_unsliced_workspace_is_enough():
    size, limit = 230, 8 * MIB
    setup = f"x = np.full(({size}, {size}), 2.0)"
    call = (
        f"assert einloom.einsum('{TETRAHEDRON}', *[x] * 6, memory_limit={limit}) == 64 * {size**4}"
    )
    assert 8 * size**3 >= 10 * limit
    assert peak_growth(setup, call) <= limit


@measures_memory
def test_a_limit_holds_where_nothing_is_fused():
    # Longer than any fused chain, so without a limit a whole temporary is made. The plan is made
    # beforehand, since a limit does not count it, and its 139 steps take about a megabyte.
    def growth(limit):
        setup = f"""
x = np.ones((2400, 2400))
path = [(0, 1)] + [(0, left - 1) for left in range(139, 1, -1)]
equation = ",".join(["ij"] * 140) + "->"
plan = einloom.plan(equation, *[x.shape] * 140, optimize=path, memory_limit={limit})
"""
        return peak_growth(setup, "assert plan(*[x] * 140) == x.size")

    limit = 4 * MIB
    assert growth(None) >= 10 * limit
    assert growth(limit) <= limit


@measures_memory
@pytest.mark.parametrize(
    ("equation", "left", "right"),
    [
        ("ik,kj->ij", "(100_000, 256), 'float32'", "(256, 32), 'float32'"),
        ("ki,kj->ij", "(400_000, 64), 'int8'", "(400_000, 16), 'float64'"),
        ("abc,cb->a", "(300, 300, 300), 'float16'", "(300, 300), 'complex64'"),
        ("ij,ji->ij", "(4000, 4000), 'float16'", "(4000, 4000), 'float16'"),
    ],
)
def test_two_operands_are_never_copied_whole(equation, left, right):
    setup = f"a, b = np.ones({left}), np.ones({right})"
    call = f"before += einloom.einsum('{equation}', a, b, threads=2).nbytes"
    assert peak_growth(setup, call) <= (32 + 2 * 2) * MIB
