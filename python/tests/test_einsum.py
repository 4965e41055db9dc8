"""What `einsum` adds to NumPy's, and what NumPy's own tests leave out."""

import inspect
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from numpy._core.multiarray import get_handler_name
from numpy.lib.stride_tricks import as_strided

from einloom import einsum, einsum_path
from support import assert_same, byte_swapped, integers, unaligned

A, B, C = integers(3, 4), integers(4, 5), integers(5, 2)


def test_labels_beyond_numpy():
    assert_same(einsum("αβ,βγ", A, B), A @ B)
    assert_same(einsum(b"ij,jk", A, B), A @ B)
    assert_same(einsum(A, [1000, 2**40], B, (2**40, 99)), (A @ B).T)
    assert_same(einsum("...i->i", A), A.sum(axis=0))


def test_more_operands_than_numpy_takes():
    swap = np.array([[0, 1], [1, 0]])
    chain = [part for link in range(201) for part in (swap, [link, link + 1])]
    assert_same(einsum(*chain), swap)


@pytest.mark.parametrize(
    "optimize",
    [
        *[
            "auto",
            "greedy",
            "optimal",
            "anneal",
            True,
            False,
            None,
            ("greedy", 0),
            ["optimal", 1e6],
        ],
        *[["einsum_path", (1, 2), (0, 1)], [(0, 1, 2)], [[2], [0, 1], [0, 1]]],
        np.array([[0, 2], [0, 1]]),
    ],
)
def test_optimize(optimize):
    assert_same(einsum("ij,jk,kl", A, B, C, optimize=optimize), A @ B @ C)
    path, report = einsum_path("ij,jk,kl", A, B, C, optimize=optimize)
    assert_same(np.einsum("ij,jk,kl", A, B, C, optimize=path), A @ B @ C)
    assert "3 operands" in report


def test_a_given_path_is_followed():
    huge, tiny = np.full(2, 1e200), np.full(2, 1e-200)
    assert np.isinf(einsum("i,i,i->i", huge, huge, tiny, optimize=[(0, 1), (0, 1)])).all()
    assert np.isfinite(einsum("i,i,i->i", huge, huge, tiny, optimize=[(1, 2), (0, 1)])).all()


def test_einsum_path_looks_at_shapes_only():
    a, b, c = (np.broadcast_to(0, shape) for shape in [(900, 2), (2, 900), (900, 2)])
    assert einsum_path(a, [0, 1], b, [1, 2], c, [2, 3], [0, 3])[0][1] == (1, 2)


@pytest.mark.parametrize(
    ("error", "message", "keywords"),
    [
        (ValueError, "'best'", {"optimize": "best"}),
        (KeyError, "'best'", {"optimize": "best"}),
        (TypeError, "optimize", {"optimize": 3}),
        (TypeError, "optimize", {"optimize": [0, 1]}),
        (TypeError, "optimize", {"optimize": ["greedy"]}),
        (ValueError, "position 2", {"optimize": [(0, 2)]}),
        (ValueError, "position -1", {"optimize": [(0, -1)]}),
        (RuntimeError, "leaves 2", {"optimize": []}),
        (ValueError, "threads", {"threads": 0}),
        (TypeError, "integer", {"threads": 1.5}),
        (ValueError, "negative", {"memory_limit": -1}),
        (ValueError, "needs out", {"beta": 1}),
        (TypeError, "complex", {"alpha": 1j}),
        (TypeError, "number", {"alpha": "2"}),
        (TypeError, "operand 0 .* 'safe'", {"dtype": "f4"}),
        (TypeError, "operand 0 .* 'no'", {"casting": "no", "out": np.zeros((3, 5), complex)}),
        (TypeError, "out must be", {"out": [0]}),
        (ValueError, "out has shape", {"out": np.zeros((5, 3))}),
        (ValueError, "read-only", {"out": np.broadcast_to(np.zeros((3, 5)), (3, 5))}),
        (ValueError, "overlaps", {"out": as_strided(np.zeros(9), (3, 5), (8, 8))}),
        (ValueError, "overlaps", {"out": as_strided(np.zeros(30), (3, 5), (40, 4))}),
        (TypeError, "'axes'", {"axes": 1}),
    ],
)
def test_refused_keywords(error, message, keywords):
    with pytest.raises(error, match=message):
        einsum("ij,jk", A, B, **keywords)


def test_memory_errors():
    long = np.broadcast_to(1.0, 10**8)
    with pytest.raises(MemoryError):
        einsum("i,j", long, long)
    assert get_handler_name() == "default_allocator"
    square = integers(200, 200)
    with pytest.raises(MemoryError, match="limit"):
        einsum("ij,jk,kl", square, square, square, memory_limit=8.0)


def test_views_write_through():
    square = np.zeros((3, 3))
    einsum("ii->i", square)[:] = 1
    assert_same(square, np.eye(3))
    with pytest.raises(ValueError, match="sizes 3 and 4"):
        einsum("ii->i", A)


@pytest.mark.parametrize(
    ("keywords", "is_view"),
    [
        ({"order": "F"}, True),
        ({"order": "A"}, True),
        ({"dtype": "f8", "alpha": 1.0}, True),
        ({"order": "C"}, False),
        ({"dtype": "c16"}, False),
        ({"alpha": 2}, False),
    ],
)
def test_view_unless_a_copy_is_needed(keywords, is_view):
    result = einsum("ij->ji", A, **keywords)
    assert np.shares_memory(result, A) == is_view
    np.testing.assert_array_equal(result, keywords.get("alpha", 1) * A.T)


def test_order():
    a, b = np.asfortranarray(A), np.asfortranarray(B)
    assert einsum("ij,jk", A, B).flags.c_contiguous
    assert einsum("ij,jk", a, b, order="a").flags.f_contiguous
    assert einsum("ij,jk", a, B, order="A").flags.c_contiguous


@pytest.mark.parametrize("lay_out", [np.array, byte_swapped, unaligned])
@pytest.mark.parametrize("dtype", ["f8", "i4", object, np.longdouble])
def test_alpha_and_beta(dtype, lay_out):
    old = integers(3, 5, dtype=dtype)
    out = lay_out(old)
    einsum("ij,jk", A.astype(dtype), B.astype(dtype), out=out, alpha=np.int8(2), beta=-3)
    np.testing.assert_array_equal(out, 2 * A @ B - 3 * old)


def test_integer_alpha_is_exact():
    assert einsum("i->", [1], alpha=2**62 + 1) == 2**62 + 1
    assert einsum("i->", np.ones(1, "u8"), alpha=np.array(2**64 - 1)) == 2**64 - 1
    with pytest.raises(TypeError, match="alpha"):
        einsum("i->", [1], alpha=0.5)


def test_casting_governs_out():
    out = np.zeros((3, 5), "i4")
    assert_same(einsum("ij,jk", A / 2, B, out=out, casting="unsafe"), (A / 2 @ B).astype("i4"))


def test_strides_of_part_of_an_element():
    record = np.zeros(4, [("gap", "f8"), ("value", "c16")])
    record["value"] = [1, 2j, 3, 4j]
    assert_same(einsum("i->", record["value"]), np.complex128(4 + 6j))


def test_bfloat16():
    ones = np.ones(1024, ml_dtypes.bfloat16)
    assert_same(einsum("i,i", ones, ones), ml_dtypes.bfloat16(1024))
    assert_same(einsum("i,i", ones, ones.astype("f2")), np.float32(1024))


def test_operands_are_not_copied():
    operand = integers(1000, 1000)[::-1, ::2].T
    tracemalloc.start()
    einsum("ij,ij->", operand, operand)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < operand.nbytes / 100


def test_large_results_are_aligned_and_own_their_data():
    column = integers(1000)
    result = einsum("i,j", column, column, order="C")
    assert result.flags.owndata and result.ctypes.data % 64 == 0
    assert (get_handler_name(result), get_handler_name()) == ("einloom", "default_allocator")
    result.resize((1200, 1000), refcheck=False)
    assert_same(result[:1000], np.outer(column, column))
    result.resize((2, 1000), refcheck=False)
    assert_same(result, np.outer(column[:2], column))


def test_other_libraries_keep_their_arrays():
    class Foreign:
        def __array_function__(self, function, types, arguments, keywords):
            return function, keywords

    assert einsum("i,ij", Foreign(), A, threads=1, dtype="f4") == (np.einsum, {"dtype": "f4"})


def test_objects_follow_a_path():
    result = einsum("ij,jk,kl", A.astype(object), B, C, optimize=[(1, 2), (0, 1)], alpha=2)
    assert_same(result, (2 * A @ B @ C).astype(object))


def test_references_are_returned():
    out, swapped, path = np.zeros((3, 5)), byte_swapped(A), [(0, 1)]
    watched = [A, B, out, swapped, swapped.dtype, A.dtype, path, path[0]]

    def counts_after(rounds):
        for _ in range(rounds):
            einsum("ij,jk", swapped, B, out=out, dtype=A.dtype, optimize=path)
            einsum(A, [0, 1], B, [1, 2])
            einsum("ji", A)
            einsum("ij->", A)
            einsum("ij,jk", A, B, dtype=object)
            with pytest.raises(ValueError):
                einsum("ij,jk", A, swapped, out=out, optimize=path)
        return [sys.getrefcount(value) for value in watched]

    assert counts_after(1) == counts_after(20)


def test_signature():
    assert inspect.signature(einsum).parameters["optimize"].default == "auto"


@pytest.mark.parametrize("lay_out", [byte_swapped, unaligned])
@pytest.mark.parametrize("equation", ["iij->", "iij,j->i", "iji,i->j", "iii,j->ij"])
def test_only_the_diagonal_of_an_unaddressable_array_is_copied(equation, lay_out):
    operands = [integers(100, 100, 100), integers(100)][: equation.count(",") + 1]
    cube = lay_out(operands[0])
    tracemalloc.start()
    result = einsum(equation, cube, *operands[1:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(result, np.einsum(equation, *operands))
    assert peak < cube.nbytes / 20


def test_a_broadcast_unaddressable_array_is_not_expanded():
    row = byte_swapped(integers(1000))
    assert_same(einsum("ij->j", np.broadcast_to(row, (10**9, 1000))), 10**9 * integers(1000))


@pytest.mark.parametrize("place", [0, 1, 63, 64, 65, 700, 4095, 4099])
def test_a_sum_of_bools_finds_its_one_true_term(place):
    rows, mask = np.zeros((3, 4100), bool), np.ones(4100, bool)
    rows[1, place] = rows[2, place - 1] = True
    mask[place - 1] = False
    assert einsum("ij,j->i", rows, mask).tolist() == [False, True, False]
    assert_same(einsum("ij->j", rows), rows.any(axis=0))


def test_a_repeated_call_notices_whatever_has_changed():
    memory = integers(8, 8).copy()
    unaligned_memory = np.frombuffer(b"\0" + memory.tobytes(), offset=1).reshape(8, 8)
    variants = [memory, memory.T, memory[::-1], memory + 1, byte_swapped(memory), unaligned_memory]
    variants += [memory.astype("i8"), np.ma.array(memory), memory[:4, :4], memory[::2, ::2]]
    for _ in range(3):
        for x in variants:
            for equation in ["ij,jk->ik", "ij,jk->ki", "ij,ij->"]:
                expected = np.einsum(equation, x, x)
                assert_same(einsum(equation, x, x), expected)
                assert einsum(equation, x, x, order="F").flags.f_contiguous
                assert einsum(equation, x, x, order="C").flags.c_contiguous
                assert not einsum(equation, x, x, alpha=False).any()
                assert einsum(equation, x, x, dtype="complex128").dtype == "complex128"


def test_a_scale_whose_conversion_gives_no_number_is_refused():
    class Broken:
        def __complex__(self):
            return "1"

    with pytest.raises(TypeError):
        einsum("i,i", [1.0], [1.0], alpha=Broken())
