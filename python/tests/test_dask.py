"""einloom.dask against NumPy, on Dask's own schedulers and on a cluster that loses a worker."""

import os
import signal
from random import Random

import dask
import dask.array as da
import numpy as np
import pytest
from dask.core import flatten
from distributed import Client, LocalCluster, WorkerPlugin

import einloom
from einloom.dask import einsum
from networks import random_network
from support import assert_same, integers

TETRAHEDRON = "ab,ac,ad,bc,bd,cd->"


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ik,kj->ij", [(7, 9), (9, 5)]),
        ("ij->ji", [(7, 9)]),
        ("ii", [(7, 7)]),
        ("iij,j->ij", [(5, 5, 4), (4,)]),
        ("...j,...j->...", [(5, 1, 7), (6, 1)]),
        (",i,j", [(), (5,), (4,)]),
        ("ik,kj", [(3, 0), (0, 4)]),
    ],
)
@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "complex128"])
def test_results_are_numpys(equation, shapes, dtype):
    arrays = [integers(*shape, dtype=dtype) for shape in shapes]
    chunked = [da.from_array(array, chunks=2 + index) for index, array in enumerate(arrays)]
    lazy, expected = einsum(equation, *chunked), np.asarray(np.einsum(equation, *arrays))
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_same(np.asarray(lazy), expected)


@pytest.mark.parametrize("seed", range(25))
def test_random_networks_with_unaligned_chunks(seed):
    random = Random(seed)
    network = random_network(random, random.randint(1, 5), 5, [1, 2, 3, 5])
    arrays = [integers(*shape) for shape in network.shapes]
    chunked = [da.from_array(x, [random.randint(2, 5) for _ in x.shape]) for x in arrays]
    lazy = einsum(*network.arguments(chunked), split_every=random.choice([2, None]))
    assert_same(np.asarray(lazy), np.asarray(np.einsum(*network.arguments(arrays))))


def test_names_and_numpy_operands():
    a, b = integers(4, 6), integers(6, 3)
    lazy = einsum(einloom.named("row k, k col -> row col"), da.from_array(a, 2), b)
    assert_same(lazy.compute(), a @ b)


def test_a_list_of_dask_arrays_stays_lazy():
    row = da.ones(3, chunks=2)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed early")):
        lazy = einsum("ij->j", [row, row])
    assert lazy.compute().tolist() == [2, 2, 2]


def test_casting():
    square = da.from_array(np.arange(4.0).reshape(2, 2))
    lazy = einsum("ij->i", square, dtype="f", casting="same_kind", out=None)
    assert_same(lazy.compute(), np.array([1, 5], "f"))


@pytest.mark.parametrize(
    ("given", "dtype", "casting"),
    [("d", "i1", "unsafe"), ("d", "?", "unsafe"), ("d", "e", "same_kind"), ("e", None, "no")],
)
def test_operands_are_cast_before_any_arithmetic(given, dtype, casting):
    x = (integers(4, 4) * 1.5).astype(given)
    call = {"dtype": dtype, "casting": casting}
    lazy = einsum("ij,jk,kl", *[da.from_array(x, 3)] * 3, **call)
    assert_same(lazy.compute(), einloom.einsum("ij,jk,kl", x, x, x, **call))


@pytest.mark.parametrize("memory_limit", [None, 1 << 20])
@pytest.mark.parametrize("order", "CF")
def test_order_is_that_of_each_chunk(order, memory_limit):
    x = da.from_array(integers(6, 6), (3, 2))
    lazy = einsum("ij,jk,lk->il", x, x, x, order=order, memory_limit=memory_limit)
    chunks = dask.get(dict(lazy.dask), list(flatten(lazy.__dask_keys__())))
    assert all(chunk.flags[order] for chunk in chunks)


@pytest.mark.parametrize("dtype", [object, np.longdouble, ">f8"])
@pytest.mark.parametrize("equation", ["ij,jk,kl", "ij,jk,ki", "ij,kl,->"])
def test_dtypes_that_the_engine_does_not_read(equation, dtype):
    terms = equation.removesuffix("->").split(",")
    arrays = [integers(*[3] * len(term), dtype=dtype) for term in terms]
    lazy = einsum(equation, da.from_array(arrays[0], 2), *arrays[1:])
    assert lazy.dtype == np.result_type(*arrays)
    assert np.array_equal(lazy.compute(), np.einsum(equation, *arrays))


@pytest.mark.parametrize("memory_limit", [None, 1 << 20])
def test_an_empty_sum_is_zero_beside_infinities(memory_limit):
    empty, infinite = da.ones((3, 0), chunks=2), da.full((3, 50), np.inf, chunks=2)
    lazy = einsum("ik,jk,jl->il", empty, empty, infinite, memory_limit=memory_limit)
    assert_same(lazy.compute(), np.zeros((3, 50)))


@pytest.mark.filterwarnings("error")
def test_sums_of_parts_wrap_silently():
    assert_same(einsum("i->", da.full(3, 100, dtype="i1", chunks=1)).compute(), np.int8(44))


def test_partial_results_are_summed_as_a_tree():
    a = da.ones((2, 64), chunks=(2, 1))
    graph = einsum("ik,jk", a, a, split_every=4).dask
    assert max(map(len, graph.get_all_dependencies().values())) == 4


def test_the_cheap_order_is_followed():
    tall = da.ones((10**6, 2), chunks=(10**5, 2))
    assert einsum("ij,kj,kl->il", tall, tall, tall)[0, 0].compute() == 2e6


def test_a_memory_limit_makes_tasks_of_slices():
    x = integers(200, 200)
    lazy = einsum(TETRAHEDRON, *[x] * 6, memory_limit=4 << 20)
    assert sum(key[0].startswith("einloom-") for key in dict(lazy.dask)) > 4
    assert lazy.compute() == einloom.einsum(TETRAHEDRON, *[x] * 6)


@pytest.mark.parametrize(
    ("operand", "keywords", "error", "words"),
    [
        (da.ones(4), {}, ValueError, "'i'"),
        (da.ones(3, chunks=1)[da.ones(3, chunks=1) > 0], {}, ValueError, "compute_chunk_sizes"),
        (da.ones(3), {"split_every": 1}, ValueError, "split_every"),
        (da.ones(3), {"split_every": {0: 1}}, ValueError, "split_every"),
        (da.ones(3), {"split_every": 2.5}, TypeError, "split_every"),
        (da.ones(3), {"dtype": "int8"}, TypeError, "int8"),
        (da.ones(3, dtype="f"), {"casting": "no"}, TypeError, "'no'"),
        (da.ones(3), {"casting": "any"}, ValueError, "casting"),
        (da.ones(3), {"order": "Z"}, ValueError, "order"),
        (da.ones(3), {"optimize": "quickly"}, ValueError, "quickly"),
        (da.ones(3), {"memory_limit": -1}, ValueError, "memory_limit"),
        (da.ones(3), {"out": np.ones(())}, TypeError, "out"),
        (da.ones(3), {"colour": "red"}, TypeError, "colour"),
    ],
)
def test_refusals_come_before_any_work(operand, keywords, error, words):
    with pytest.raises(error, match=words):
        einsum("i,i", da.ones(3), operand, **keywords)


@pytest.mark.parametrize("memory_limit", [None, 4 << 20])
def test_a_cluster_that_loses_a_worker_gives_the_right_result(memory_limit, tmp_path):
    x = integers(200, 200)
    marker = tmp_path / "killed"

    class KillsItsWorker(WorkerPlugin):
        """Once in the whole cluster, when a worker has finished a few of einloom's tasks."""

        finished = 0

        def transition(self, key, start, finish, **_):
            self.finished += finish == "memory" and "einloom" in str(key)
            if self.finished == 3 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(KillsItsWorker())
        lazy = einsum(TETRAHEDRON, *[da.from_array(x, 100)] * 6, memory_limit=memory_limit)
        result = lazy.compute()
    assert marker.exists()
    assert result == einloom.einsum(TETRAHEDRON, *[x] * 6)


@pytest.mark.parametrize("keywords", [{}, {"memory_limit": 1 << 20}, {"split_every": 2}])
@pytest.mark.parametrize(
    "equation",
    [
        "ij->j",
        "ij->ji",
        "ij,ik->jk",
        "ij,kj->ik",
        "ij,ij->i",
        "ij,ik,il->",
        "...j,...j",
        "ij,kj,kl",
    ],
)
def test_unknown_chunk_sizes(equation, keywords):
    x = integers(11, 4)
    # The chunks keep 2, 0, 1 and 2 rows.
    kept = np.array([1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 1], bool)
    rows = da.from_array(x, chunks=(3, 3))[da.from_array(kept, chunks=3)]
    count = equation.count(",") + 1
    with dask.config.set({"array.chunk-size": "16B"}):
        lazy = einsum(equation, *[rows] * count, **keywords)
    assert_same(lazy.compute(), np.einsum(equation, *[x[kept]] * count))


def test_unknown_chunks_meet_known_ones():
    x = da.arange(6.0, chunks=3)
    kept = x[x % 3 > 0]
    assert einsum("i,i,i->i", da.ones(4, chunks=2), kept, [2.0]).compute().tolist() == [2, 4, 8, 10]
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        einsum("i,i", kept, x[x % 3 > 1]).compute()
