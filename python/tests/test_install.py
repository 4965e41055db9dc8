"""Under `install`, NumPy, opt_einsum and cotengra give what they give without it."""

import inspect

# ruff: noqa: B023 (each closure is called within its round)
import operator
import os
import pickle
import sys
from random import Random

import cotengra
import dask.array as da
import numpy as np
import opt_einsum
import pytest

import einloom
from alike import Watched, assert_alike, random_array, random_call
from support import byte_swapped, integers

CASES = int(os.environ.get("EINLOOM_INSTALL_CASES", "150"))
MIXES = [("f8",), ("f4",), ("f4", "f8", "c8"), ("i1", "i8"), ("?",), ("i4", "f4"), ("f2",)]
A, B = integers(40, 50), integers(50, 60)


@pytest.mark.parametrize("optimize", [False, True, "optimal", "path"])
def test_random_calls_of_numpy_einsum(optimize):
    taken = 0
    for seed in range(CASES):
        random = Random(seed)
        call = random_call(random, random.randint(1, 4), random.choice(MIXES))
        keywords = random.choice([{}] * 5 + [{"order": x} for x in "CFA"] + [{"dtype": "c16"}])
        path = ["einsum_path", *[(0, 1)] * (len(call) - 2)] if len(call) > 2 else True
        keywords["optimize"] = path if optimize == "path" else optimize
        taken += bool(assert_alike(lambda: np.einsum(*call, **keywords), operands=call[1:]))
    assert taken > CASES / 3


@pytest.mark.parametrize("way", ["contract", "greedy", "expression", "constants", "object"])
def test_random_calls_of_opt_einsum(way):
    def run(equation, *arrays):
        if way == "expression":
            return opt_einsum.contract_expression(equation, *map(np.shape, arrays))(*arrays)
        if way == "constants":
            given = arrays[0].shape, *arrays[1:]
            constants = range(1, len(arrays))
            return opt_einsum.contract_expression(equation, *given, constants=constants)(arrays[0])
        optimize = {"contract": True, "greedy": "greedy", "object": opt_einsum.DynamicProgramming()}
        return opt_einsum.contract(equation, *arrays, optimize=optimize[way])

    whole = 0
    for seed in range(CASES):
        random = Random(seed)
        call = random_call(random, random.randint(2, 5), random.choice(MIXES))
        whole += any(
            "opt_einsum" in name for name in assert_alike(lambda: run(*call), operands=call[1:])
        )
    assert whole > CASES / 3


def test_random_calls_of_cotengra():
    whole = 0
    for seed in range(CASES):
        random = Random(seed)
        equation, *arrays = random_call(random, random.randint(1, 5), random.choice(MIXES[:3]))
        inputs, output = cotengra.utils.eq_to_inputs_output(equation)
        optimize = random.choice(["greedy", "auto", [(0, 1)] * (len(arrays) - 1)])

        def run():
            return np.asarray(cotengra.array_contract(arrays, inputs, output, optimize=optimize))

        whole += "cotengra.array_contract" in assert_alike(run, has_layout=False, operands=arrays)
    assert whole > CASES / 2


def test_random_calls_of_tensordot():
    for seed in range(CASES):
        random = Random(seed)
        shared = [random.randint(1, 5) for _ in range(random.randint(0, 2))]
        a = random_array(random, [*random.sample(range(1, 6), random.randint(1, 2)), *shared])
        b = random_array(random, [*shared, 3], random.choice(["f8", "c8", "i2"]))[
            ..., 0 if shared and seed % 2 else slice(None)
        ]
        axes = random.choice([len(shared), ([*range(-len(shared), 0)], [*range(len(shared))])])
        assert assert_alike(lambda: np.tensordot(a, b, axes)) == ["numpy.tensordot"]


class Tagged(np.ndarray):
    pass


HUGE = np.full((50, 50), 1e30, "f4")
EDGES = {
    "sublists": lambda: np.einsum(A, [0, 1], B, [1, 2]),
    "a label past 51": lambda: np.einsum(A, [0, 60], B, [60, 2]),
    "a summed ellipsis": lambda: np.einsum("...j,jk->k", A, B),
    "a broadcast": lambda: np.einsum("ij,ij->j", A, A[:1]),
    "a Greek label": lambda: np.einsum("iλ,λk", A, B),
    "a blank in the arrow": lambda: np.einsum("ij,jk- >ik", A, B),
    "unequal sizes": lambda: np.einsum("ij,jk", A, A),
    "unequal sizes, optimised": lambda: np.einsum("ij,jk", A, A, optimize=True),
    "einloom's keyword": lambda: np.einsum("ij,jk", A, B, alpha=2),
    "einloom's search": lambda: np.einsum("ij,jk,kl", A, B, B.T, optimize="anneal"),
    "a diagonal": lambda: np.einsum("ii->i", np.broadcast_to(1.0, (50, 50))),
    "a transpose": lambda: np.einsum("ij->ji", A, order="C"),
    "a subclass": lambda: np.tensordot(A.view(Tagged), B, 1),
    "a mask": lambda: np.einsum("ij,jk", np.ma.masked_less(A, 0), B),
    "lists": lambda: np.einsum("ij,jk", A.tolist(), B),
    "a Python scalar": lambda: np.einsum("ij,->ij", A.astype("f4"), 2.0),
    "swapped bytes": lambda: np.einsum("ij,jk", byte_swapped(A), B),
    "an empty operand": lambda: np.einsum("ij,jk", A[:0], B),
    "a narrower out": lambda: np.einsum("ij,jk", A, B, out=np.zeros((40, 60), "f4")),
    "a wider out": lambda: np.einsum("ij,jk", A, B, out=np.zeros((40, 60), "c16")),
    "a misshapen out": lambda: np.einsum("ij,jk", A, B, out=np.zeros((40, 61))),
    "a read-only out": lambda: np.einsum("ij,jk", A, B, out=np.broadcast_to(0.0, (40, 60))),
    "a 0-d out": lambda: np.einsum("ij,ij", A, A, out=np.zeros(())),
    "an out with gaps": lambda: np.einsum("ij,jk", A, B, out=np.zeros((60, 80)).T[::2]),
    "an operand as out": lambda: np.einsum("ij,jk", x := B.T @ B, x, out=x),
    "an unsafe dtype": lambda: np.einsum("ij,jk", A, B, dtype="i4"),
    "no casting": lambda: np.einsum("ij,jk", A.astype("f4"), B, casting="no"),
    "a bad axis": lambda: np.tensordot(A, B, (2, 0)),
    "a repeated axis": lambda: np.tensordot(A, A, ((0, 0), (0, 0))),
    "an overflow in a loop": lambda: np.einsum("ij,jk", HUGE, HUGE),
    "an overflow in matmul": lambda: np.einsum("ij,jk", HUGE, HUGE, optimize=True),
    "an overflow in dot": lambda: np.tensordot(HUGE, HUGE, 1),
    "an overflow by the order": lambda: np.einsum("ij,jk,k->i", 1 / HUGE, HUGE, HUGE[0] / 1e5),
    "an underflow by the order": lambda: np.einsum("ij,jk,k->i", HUGE, 1 / HUGE, 1e5 / HUGE[0]),
    "a watched underflow": np.errstate(under="raise")(lambda: np.tensordot(1 / HUGE, 1 / HUGE)),
    "opt_einsum's out": lambda: opt_einsum.contract("ij,jk", A, B, out=np.zeros((40, 60), "f4")),
    "opt_einsum's names": lambda: opt_einsum.contract(A, ["x", "y"], B, ["y", "a"]),
    "opt_einsum's bad search": lambda: opt_einsum.contract("ij,jk,k", A, B, B[0], optimize=1),
}


@pytest.mark.parametrize("name", EDGES)
def test_edges(name):
    assert_alike(EDGES[name])


def test_the_functions_look_the_same_and_come_back():
    def functions():
        return np.einsum, np.tensordot, opt_einsum.contract

    def looks():
        return [
            (x, hash(x), repr(x), inspect.signature(x), x.__doc__, x.__name__, pickle.dumps(x))
            for x in functions()
        ]

    originals, before, finders = functions(), looks(), sys.meta_path[:]
    big = integers(300, 300)
    with Watched() as watched:
        assert looks() == before
        bound_meanwhile = np.einsum
        bound_meanwhile("ij,jk", big, big)
        assert isinstance(np.einsum("ij,jk", da.from_array(A), B), da.Array)
    assert all(map(operator.is_, functions(), originals))
    assert sys.meta_path == finders
    assert np.array_equal(bound_meanwhile("ij,jk", big, big), big @ big)
    assert pickle.loads(pickle.dumps(bound_meanwhile)) is np.einsum
    assert watched.taken == ["numpy.einsum"]
    with pytest.raises(KeyError, match="einloom"):
        opt_einsum.contract("ij,jk,kl", A, B, B.T, optimize="einloom")


def test_a_given_path_is_followed():
    # Only the first product is exact; the cheaper order loses the small term.
    x, y, z = np.ones((300, 2)), np.ones((2, 300)), np.ones(300)
    x[:, 1], y[0, 0], y[1, 0] = -1, 1e20, 1e20
    y[0, 1] = 2
    with Watched() as watched:
        for _ in range(3):
            given = np.einsum("ij,jk,k", x, y, z, optimize=["einsum_path", (0, 1), (0, 1)])
            followed = opt_einsum.contract("ij,jk,k", x, y, z, optimize=[(0, 1), (0, 1)])
    assert watched.taken[-2:] == ["numpy.einsum", "opt_einsum, on its path"]
    assert given[0] == followed[0] == 1
    assert einloom.einsum("ij,jk,k", x, y, z)[0] == 0


def test_shared_intermediates_are_still_shared():
    with Watched(), opt_einsum.shared_intermediates() as cache:
        opt_einsum.contract("ij,jk,kl", big := integers(200, 200), big, big)
    assert opt_einsum.sharing.count_cached_ops(cache)["tensordot"] == 2


def test_an_adapter_steps_aside_on_an_unknown_version(monkeypatch):
    monkeypatch.setattr(opt_einsum, "__version__", "9.0.0")
    with Watched() as watched:
        big = integers(300, 300)
        opt_einsum.contract_expression("ij,jk", big.shape, big.shape)(big, big)
    assert not any("opt_einsum" in name for name in watched.taken)
    assert any("opt_einsum: version 9.0.0" in note for note in watched.notes)


def test_arrays_that_are_no_operands_are_read_at_every_call():
    a, b = integers(50, 50), integers(50, 50) + 1
    for first, second in [(1, 0), (0, 0), (0, 1)]:
        assert_alike(lambda: np.tensordot(a, b, (np.array([first]), np.array([second]))))
    for output in [(0, 2), (2, 0)]:
        assert_alike(lambda: np.einsum(a, [0, 1], b, [1, 2], np.array(output)))
    with Watched():
        got = [np.tensordot(a, b, np.array([[axis], [0]])) for axis in (0, 1)]
        got += [np.tensordot(b=other, a=a, axes=1) for other in (a, b)]
    assert np.array_equal(got, [a.T @ b, a @ b, a @ a, a @ b])
