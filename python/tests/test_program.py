"""einloom.program: its interface, and what its planner must do."""

import copy
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from typing import get_origin

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import einloom
from support import CHECKOUT

TEXT = """
    t[i,j] = a[i,k] * b[k,j]
    r[i,j] = 2 * t[i,j] - t[j,i]
    s[] = t[i,i]
"""


def whole(*shape, seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(float)


A, B = whole(5, 7), whole(7, 5, seed=1)
R, S = 2 * A @ B - (A @ B).T, np.trace(A @ B)


def each_run(text):
    return text.rpartition("at each run:")[2]


def flops(program, **shapes):
    return float(re.search(r"^flops: (\S+)", each_run(program.explain(**shapes)), re.M)[1])


def workspace(program, **shapes):
    return int(re.search(r"^workspace: (\d+)", each_run(program.explain(**shapes)), re.M)[1])


def test_names_and_results():
    step = einloom.program(TEXT)
    assert (step.inputs, step.outputs) == (("a", "b"), ("r", "s"))
    r, s = step(b=B, a=A)
    assert_array_equal(r, R, strict=True)
    assert type(s) is np.float64 and s == S
    assert einloom.program(TEXT.encode(), outputs="s")(a=A.tolist(), b=B, threads=1) == (S,)


def test_results_are_a_tuple_that_also_has_names():
    results = einloom.program(
        "count[] = x[i]; lambda[] = 2 * x[i]; ſ[] = 3 * x[i]; s[] = 4 * x[i]"
    )(x=[1, 2])
    assert isinstance(results, tuple) and results == (3, 6, 9, 12)
    assert hash(results) == hash((3, 6, 9, 12))
    assert results._asdict() == {"count": 3, "_1": 6, "_2": 9, "s": 12}
    assert (results.count, results.s) == (3, 12)
    stored = pickle.dumps(results)
    assert pickle.loads(stored) == results and b"einloom" not in stored
    assert_array_equal(einloom.program(TEXT).gradient("s", "a").bind(b=B)(a=A).d_a, B.T)


def test_repr_gives_the_names():
    step = einloom.program(TEXT)
    assert repr(step) == "<einloom.Program (a, b) -> (r, s)>"
    assert repr(step.gradient("r", "a").bind(b=B)) == (
        "<einloom.Program (a, d_r) -> (d_a) with b bound>"
    )
    many = einloom.program("r[] = " + " + ".join(f"x{n}[]" for n in range(1000)))
    assert repr(many).endswith("x7 and 992 more) -> (r)>")


def test_annotations_may_name_the_type_of_the_outputs():
    assert get_origin(einloom.Program[np.ndarray]) is einloom.Program


def test_explain_uses_the_programs_own_labels():
    step = einloom.program("""
        hidden[token,unit] = tanh(sum[feature](x[token,feature] * w[feature,unit]))
        y[token,kind] = hidden[token,unit] * v[unit,kind]
    """)
    plan = step.explain(x=(40, 30), w=(30, 20), v=(20, 10))
    labels = {word for inside in re.findall(r"\[(.*?)\]", plan) for word in inside.split()}
    assert labels == {"token", "feature", "unit", "kind"}
    assert "y[token kind] = " in plan and "tanh(" in plan


def test_one_program_takes_any_shapes_strides_and_dtypes():
    step = einloom.program(TEXT, outputs=["r"])
    swapped = A.astype(">f8")
    for a, b in [
        (A, B),
        (B.T, A.T),
        (A[::-1, :3], B[:3]),
        (swapped, B.astype("i1")),
        (A[:, :0], B[:0]),
    ]:
        assert_array_equal(step(a=a, b=b)[0], 2 * a @ b - (a @ b).T, strict=True)
    assert einloom.program(TEXT, dtype="float32")(a=A, b=B)[0].dtype == np.float32


def test_inputs_may_have_the_names_of_options():
    step = einloom.program("r[i] = out[i] * threads[i] + x[i]")
    assert_array_equal(step({"out": [2], "threads": [3]}, x=[1])[0], [7])


def test_out_may_be_partial_strided_or_an_input():
    step = einloom.program(TEXT)
    room = np.full((5, 10), -1, ">f4")
    r, s = step(a=A, b=B, out={"r": (out := room[:, ::2])})
    assert r is out and s == S
    assert_array_equal(out, R)
    assert np.all(room[:, 1::2] == -1)

    x = whole(5, 5)
    update = einloom.program("x[i,j] += a[i,k] * b[k,j]")
    assert_array_equal(update(x=x, a=A, b=B)[0], x + A @ B)
    for view in (x, x.T):
        expected = x + A @ B
        update(x=x, a=A, b=B, out={"x": view})
        assert_array_equal(view, expected)


def test_bound_tensors_are_copied():
    a = A.copy()
    step = einloom.program(TEXT)
    bound = step.bind(a=a)
    a[:] = np.nan
    assert (step.inputs, bound.inputs) == (("a", "b"), ("b",))
    assert_array_equal(bound(b=B)[0], R)
    first, second = (bound.bind(b=B)()[0] for _ in range(2))
    first[:] = 0
    assert_array_equal(second, R)


def test_a_broadcast_constant_stays_small():
    huge = np.broadcast_to([1.0, 2.0], (10**10, 2))
    step = einloom.program("r[j] = c[i,j] * x[j]").bind(c=huge)
    assert_array_equal(pickle.loads(pickle.dumps(step))(x=[1, 1])[0], [1e10, 2e10])


def test_gradients():
    step = einloom.program(TEXT)
    of_s = step.gradient("s", wrt=["b", "a"])
    assert (of_s.inputs, of_s.outputs) == (("a", "b"), ("d_b", "d_a"))
    for found, expected in zip(of_s(a=A, b=B), (A.T, B.T), strict=True):
        assert_array_equal(found, expected)
    of_r, d_r = step.bind(b=B).gradient("r", "a"), whole(5, 5, seed=2)
    assert of_r.inputs == ("a", "d_r")
    assert_array_equal(of_r(a=A, d_r=d_r)[0], (2 * d_r - d_r.T) @ B.T)
    hessian = einloom.program("e[] = x[i] * x[i] * x[i]").gradient("e", "x").gradient("d_x", "x")
    assert_array_equal(hessian(x=[1.0, 2.0], d_d_x=[1.0, 3.0])[0], [6, 36])


def test_pickles_and_threads():
    step = einloom.program(TEXT, dtype="float32", memory_limit=1e6).gradient("r", "b").bind(a=A)
    cases = [
        {"b": whole(7, 5, seed=n)[:, :: (-1) ** n], "d_r": whole(5, 5, seed=n)} for n in range(40)
    ]
    for twin in (step, pickle.loads(pickle.dumps(step)), copy.deepcopy(step)):
        with ThreadPoolExecutor(4) as pool:
            for case, (d_b,) in zip(cases, pool.map(twin, cases), strict=True):
                expected = A.T @ (2 * case["d_r"] - case["d_r"].T)
                assert_array_equal(d_b, expected.astype("f4"), strict=True)


def test_a_released_pickle_opens():
    step = pickle.loads((CHECKOUT / "support/released/v2/program.pickle").read_bytes())
    assert_array_equal(step(x=[1.0, 1.0])[0], [48, 68])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p: p(a=A), ValueError, "line 2, column 23: the input 'b' is missing"),
        (lambda p: p(a=A, b=B, c=A), ValueError, "no input 'c'; it has 'a' and 'b'"),
        (lambda p: p(A, B), TypeError, "by name"),
        (lambda p: p({"a": A}, a=A, b=B), TypeError, "'a' is given twice"),
        (lambda p: p(a=A, b=A), ValueError, "'k' has size 5 in 'b' but size 7 in 'a'"),
        (lambda p: p(a=A, b=B.astype(object)), TypeError, "'b' has the dtype object"),
        (lambda p: p(a=A, b=B, out={"t": R}), ValueError, "no output 't'"),
        (lambda p: p(a=A, b=B, out={"r": A}), ValueError, r"has shape \(5, 7\)"),
        (lambda p: p(a=A, b=B, out={"r": R, "s": R[0, 0, ...]}), ValueError, "'r' and 's' overlap"),
        (lambda p: p.bind(a=A).bind(a=A), ValueError, "no input 'a'"),
        (lambda p: p.gradient("t", "a"), ValueError, "no output 't'"),
        (lambda p: p.gradient("s", ["a", "a"]), ValueError, "'a' twice"),
        (lambda p: p.gradient("r", "a")(a=A, b=B, d_r=A), ValueError, "'d_r' has shape"),
        (lambda p: einloom.program(TEXT, optimize=[(0, 1)]), TypeError, "not a path"),
        (lambda p: einloom.program(["r[] = 1"]), TypeError, "not list"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(einloom.program(TEXT))


def test_sums_and_scales_need_no_temporary():
    step = einloom.program(
        "r[i,j] = 2 * a[i,k] * a[k,j] - 3 * a[j,i]; r[i,j] += 0.5 * b[i,k] * b[j,k]"
    )
    assert workspace(step, a=(100, 100), b=(100, 50)) == 0


def test_a_shared_product_is_computed_once():
    step = einloom.program("""
        gA[i,r] = X[i,j,k,l] * B[j,r] * C[k,r] * D[l,r]
        gB[j,r] = X[i,j,k,l] * A[i,r] * C[k,r] * D[l,r]
        gC[c,q] = D[d,q] * B[b,q] * A[a,q] * X[a,b,c,d]
        gD[l,r] = X[i,j,k,l] * A[i,r] * B[j,r] * C[k,r]
    """)
    one_pass = 2 * 60**4 * 16
    assert flops(step, X=(60,) * 4, **dict.fromkeys("ABCD", (60, 16))) < 2.1 * one_pass


def test_a_common_factor_is_taken_out_and_dead_terms_are_dropped():
    text = "r[i,j] = a[i,k] * b[k,j] - c[j,k] * a[i,k]; unused[i,j] = b[i,k] * c[k,j]"
    assert flops(einloom.program(text, "r"), **dict.fromkeys("abc", (300, 300))) < 1.1 * 2 * 300**3


def test_constant_work_is_done_once():
    step = einloom.program("r[i,l] = a[i,j] * b[j,k] * x[k,l]").bind(
        a=whole(200, 200), b=whole(200, 200)
    )
    assert flops(step, x=(200, 200)) == 2 * 200**3


@pytest.mark.parametrize("count", [50_000, 50_021])
def test_statements_are_fused(count):
    step = einloom.program("""
        E[n,i,j] = 0.5 * H[n,i,j] + 0.5 * H[n,j,i] + 0.5 * H[n,k,i] * H[n,k,j]
        P[n,i,j] = mu[n] * E[n,i,j] + H[n,i,k] * E[n,k,j]
        total[i,j] = E[n,i,j] * mu[n]
    """)
    h, mu = whole(count, 3, 3), whole(count)
    e = 0.5 * (h + h.mT + h.mT @ h)
    p, total = step(H=h, mu=mu)
    assert_array_equal(p, mu[:, None, None] * e + h @ e)
    assert_array_equal(total, np.tensordot(mu, e, 1))
    assert workspace(step, H=h, mu=mu) < h.nbytes / 10


def test_the_bits_do_not_depend_on_the_threads():
    step = einloom.program(
        "t[n,i] = x[n,j] * w[i,j]; r[i,j] = t[n,i] * x[n,j]; s[] = t[n,i] * t[n,i]"
    )
    x, w = (np.random.default_rng(0).random(shape) for shape in ((100_000, 24), (24, 24)))
    for one, many in zip(step(x=x, w=w, threads=1), step(x=x, w=w), strict=True):
        assert_array_equal(one, many)


def test_the_memory_limit_slices_or_refuses():
    text = "t[i,j] = x[i] * y[j] + y[i]; r[i] = t[i,j] * t[i,j]; s[j] = t[i,j] * x[i] * m[j,k]"
    x, y, m = whole(600), whole(600, seed=1), whole(600, 2)
    step = einloom.program(text, outputs="r", memory_limit=100_000)
    assert workspace(step, x=x, y=y, m=m) <= 100_000
    assert_array_equal(step(x=x, y=y, m=m)[0], ((np.outer(x, y) + y[:, None]) ** 2).sum(1))
    tangled = "t[i,j] = x[i] * y[j] + y[i]; r[] = t[i,j] * t[j,k] * t[k,i]"
    with pytest.raises(MemoryError, match="over the memory limit of 1000 bytes"):
        einloom.program(tangled, memory_limit=1000)(x=x, y=y)


def test_all_marginals_cost_a_few_contractions():
    count = 30
    text = "z[] = " + " * ".join(f"f{n}[x{n},x{(n + 1) % count}]" for n in range(count))
    factors = {f"f{n}": np.random.default_rng(n).random((20, 20)) for n in range(count)}
    step = einloom.program(text)
    marginals = step.gradient("z", step.inputs)
    assert flops(marginals, **factors) < 3.1 * flops(step, **factors)
    for factor, gradient in zip(factors.values(), marginals(factors), strict=True):
        assert_allclose((factor * gradient).sum(), step(factors)[0])


def test_a_long_chain_of_statements():
    step = einloom.program("x[i] = x[j] * turn[i,j]\n" * 10_001)
    assert_array_equal(step(x=[1, 2], turn=[[0, 1], [1, 0]])[0], [2, 1])


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("x[i] = 0.001 * x[i]\n" * 16, 1e30, 1e-18),
        ("e[i] = 1e-20 * x[i]; r[i] = e[i] * e[i]", 2e20, 4),
        ("t[i] = 1e30 * x[i]; r[i] = 1e30 * t[i]", 1e-30, 1e30),
        ("t[i] = 1e-25 * x[i]; u[i] = 2e-25 * x[i]; r[i] = t[i] * u[i]", 1e25, 2),
    ],
)
def test_numbers_that_keep_a_tensor_in_range_stay_with_it(text, x, expected):
    assert_allclose(einloom.program(text)(x=np.float32([x]))[0], [expected], rtol=1e-5)


def test_an_earlier_value_gives_a_size():
    (r,) = einloom.program("r[i,j] = a[i,j]; r[i,j] = 2 * x[j]")(a=A, x=np.ones(7))
    assert_array_equal(r, np.full_like(A, 2), strict=True)


def test_outs_that_need_copies_may_not_overlap():
    z = np.zeros(3, ">f8")
    with pytest.raises(ValueError, match="overlap"):
        einloom.program("y[i] = x[i]; z[i] = 2 * x[i]")(x=np.ones(3), out={"y": z, "z": z})


@pytest.mark.parametrize(
    "text",
    [
        "x[i,j] = 0.5 * x[i,j] + y[i,j]",
        "x[i,j] += 0.5 * y[i,j]; y[i,j] -= 0.5 * x[i,j]",
        "s[] = x[i,j] * y[i,j]; x[i,j] += y[i,j]",
        "x[i,j] += x[i,j] * y[i,j]",
        "x[i,j] = x[j,i] + y[i,j]",
        "y[i,j] += x[i,j]; x[i,j] = y[i,k] * x[k,j]",
    ],
)
def test_updates_in_place(text):
    inputs = {"x": whole(601, 601), "y": whole(601, 601, seed=1)}
    step = einloom.program(
        text, outputs=list(dict.fromkeys(re.findall(r"(\w)\[[ij,]*\] [-+]?=", text)))
    )
    expected = step(inputs)
    found = step(inputs, out={name: inputs[name] for name in step.outputs if name in inputs})
    for one, other in zip(found, expected, strict=True):
        assert_array_equal(one, other)
