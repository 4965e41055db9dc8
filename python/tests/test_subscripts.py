"""Programs with index arrays, shifts and constant subscripts."""

import pickle
from types import MappingProxyType

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import einloom
from support import CHECKOUT, assert_same, byte_swapped, integers, unaligned

POOLING = "y[i] = max[r](x[2*i + r])"
GATHER = "y[n] = x[at[n]]"
X = np.array([3.0, 1, 4, 1, 5, 9])


def run(text, **arrays):
    (result,) = einloom.program(text)(**arrays)
    return result


@pytest.mark.parametrize(
    "bad", [np.int64(-1), np.int64(17), np.int64(2**32), np.uint64(2**64 - 1)], ids=str
)
def test_an_index_out_of_range_is_refused_before_writing(bad):
    step = einloom.program("y[bucket[n]] += x[n]")
    y, x, bucket = np.zeros(17), np.ones(5000), np.full(5000, 16, bad.dtype)
    assert step(y=y, x=x, bucket=bucket)[0][16] == 5000
    bucket[-1] = bad
    with pytest.raises(IndexError, match=rf"bucket\[4999\] is {bad}\b"):
        step(y=y, x=x, bucket=bucket, out={"y": y})
    assert not y.any()


def test_a_bound_index_out_of_range_is_refused():
    with pytest.raises(IndexError, match=r"at\[1\] is 6"):
        einloom.program(GATHER).bind(at=[0, 6])(x=X)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "uint32", "uint64"])
def test_an_index_of_any_width(dtype):
    table = np.arange(40_000 * 3, dtype="float32").reshape(-1, 3)
    row = np.array([0, 127, min(np.iinfo(dtype).max, 39_999)], dtype)
    assert_same(run("y[n,f] = table[row[n], f]", table=table, row=row), table[row])


@pytest.mark.parametrize(
    "lay_out",
    [byte_swapped, unaligned, lambda x: x[::-1], lambda x: np.broadcast_to(x[1], 4), list, tuple],
)
def test_an_index_in_any_layout(lay_out):
    at = lay_out(np.array([5, 2, 0, 2]))
    assert_same(run(GATHER, x=X, at=at), X[np.asarray(at)])


def test_pythons_lists_and_integers_are_index_arrays():
    x = X.astype("float32")
    assert_same(run(GATHER, x=x, at=[5, 0]), x[[5, 0]])
    assert_same(run(GATHER, x=x, at=range(1, 6, 2)), x[1::2])
    assert_same(run(GATHER, x=x, at=[]), x[:0])
    assert_same(run("y[] = x[at[]]", x=x, at=4), x[4])
    assert_same(run("y[] = x[at[]]", x=np.arange(300).astype("i1"), at=299), np.int8(43))
    bound = einloom.program("y[] = x[at[]]").bind(at=4)
    assert_same(pickle.loads(pickle.dumps(bound))(x=x).y, x[4])


@pytest.mark.parametrize("at", [[1.0], [True], np.zeros(0), [2**64]])
def test_an_index_array_holds_integers(at):
    with pytest.raises(TypeError, match="'at'"):
        run(GATHER, x=X, at=at)


def test_a_scatter_of_an_array_into_itself():
    a, to = np.arange(1.0, 20_001), np.arange(1, 20_001) % 5000
    right = a + np.bincount(to, a, len(a))
    einloom.program("a[to[n]] += a[n]")(a=a, to=to, out={"a": a})
    assert_same(a, right)


def test_repeated_places_give_the_same_bits_on_any_threads():
    random = np.random.default_rng(0)
    at, w = random.integers(7, size=400_000), random.random(400_000, "float32")
    step = einloom.program("s[] = w[n] * x[at[n]]").gradient("s", wrt=["x"])
    results = [step(w=w, x=np.ones(7, "f4"), at=at, threads=count)[0] for count in (1, 2, 2, 4)]
    assert_allclose(results[0], np.bincount(at, w), rtol=1e-4)
    assert len({result.tobytes() for result in results}) == 1


def test_an_index_array_has_no_gradient():
    with pytest.raises((TypeError, ValueError), match="'at'"):
        einloom.program(GATHER).gradient("y", "at")(x=X, at=[0], d_y=[1.0])


def test_a_shift_shortens_its_label():
    x = np.arange(9.0) ** 2
    assert_same(run("y[i,j] = x[i] + x[j + 6]", x=x), x[:, None] + x[6:])
    assert_same(run("y[i] = x[2*i + k] * w[k]", x=x, w=np.ones(2)), x[0:8:2] + x[1:9:2])
    with pytest.raises(ValueError, match="not unique; give the option sizes="):
        run("y[i] = x[i + k]", x=x)


@pytest.mark.parametrize("sizes", [{"r": 2}, MappingProxyType({"r": np.uint8(2)})])
def test_sizes_give_a_window(sizes):
    step = einloom.program(POOLING, sizes=sizes)
    assert_array_equal(step(x=X).y, [3, 4, 9])
    assert_array_equal(step.gradient("y", "x")(x=X, d_y=[1, 2, 3]).d_x, [1, 0, 2, 0, 0, 3])


def test_sizes_give_a_label_that_no_tensor_has():
    one_hot = einloom.program("h[n,c] = label[n] == index(c)", sizes={"c": 3})
    assert_same(one_hot(label=[2, 0]).h, np.eye(3, dtype=bool)[[2, 0]])
    histogram = einloom.program("y[i] = 0; y[at[n]] += w[n]", sizes={"i": 4})
    assert_array_equal(histogram(at=[2, 0, 2], w=[1.0, 2, 4]).y, [2, 0, 5, 0])


@pytest.mark.parametrize(
    ("sizes", "error", "message"),
    [
        ([("r", 2)], TypeError, "sizes must map labels to integers.* list"),
        (2, TypeError, "sizes must map labels to integers.* int"),
        ({0: 2}, TypeError, "a label in sizes must be a str, not 0"),
        ({"r": 2.0}, TypeError, "'r' the size 2.0, which is no integer"),
        ({"r": True}, TypeError, "'r' the size True, which is no integer"),
        ({"r": None}, TypeError, "'r' the size None, which is no integer"),
        ({"r": -1}, ValueError, "'r' the size -1"),
        ({"q": 2}, ValueError, "'q', which is no label"),
    ],
)
def test_bad_sizes(sizes, error, message):
    with pytest.raises(error, match=message):
        einloom.program(POOLING, sizes=sizes)


def test_sizes_must_agree_with_the_axes():
    with pytest.raises(ValueError, match="'i' has size 6 here, but sizes gives it 2"):
        einloom.program("y[i] = x[i]", sizes={"i": 2})(x=X)


def test_a_pickle_keeps_the_sizes_that_were_given():
    sizes = {"r": 2}
    step = einloom.program(POOLING, sizes=sizes)
    sizes["r"] = 3
    assert_array_equal(pickle.loads(pickle.dumps(step))(x=X).y, [3, 4, 9])


def test_a_released_pickle_with_sizes_opens():
    step = pickle.loads((CHECKOUT / "support/released/v5/program.pickle").read_bytes())
    assert_array_equal(step(x=X).y, [9, 3, 4])


@pytest.mark.parametrize("dtype", [None, "float32"])
def test_explain_takes_the_shape_of_an_index_array(dtype):
    step = einloom.program("y[n,f] = table[at[n], f]", dtype=dtype)
    table, at = integers(5, 3, dtype=dtype or "float64"), np.zeros(4, "int64")
    assert step.explain(table=(5, 3), at=(4,)) == step.explain(table=table, at=at)


@pytest.mark.parametrize("bound", [(), ("x", "start"), ("x", "start", "w")])
def test_an_index_plus_a_label_is_right_among_constants(bound):
    arrays = {"x": X, "start": np.array([1, 0, 2, 1]), "w": np.full(4, 2.0)}
    step = einloom.program("y[n] = x[start[n] + n] * w[n]")
    step = step.bind({name: arrays.pop(name) for name in bound})
    assert step(arrays).y.tolist() == [2, 2, 10, 10]


def test_a_scatter_in_the_log_semiring_adds_exponentials():
    step = einloom.program("y[at[n]] += x[n]", semiring="log")
    start = np.array([-np.inf, 0, -np.inf, 900])
    (y,) = step(y=start, at=[0, 1, 0, 3, 2], x=[1, 2, 3, 900, -np.inf])
    assert_allclose(y, [np.logaddexp(1, 3), np.logaddexp(0, 2), -np.inf, 900 + np.log(2)])


@pytest.mark.parametrize("dtype", ["float64", "int32", "complex64"])
def test_a_broadcast_index_array_counts_each_entry(dtype):
    at = np.broadcast_to(np.int64(2), (5,))
    assert run("y[] = x[at[n]]", x=X.astype(dtype), at=at) == 20
