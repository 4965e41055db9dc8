"""Small inputs on which a rewrite or a conversion could give a wrong number without a word.

Whatever can hang, or measures memory, runs in a child.
"""

import contextlib
import signal
import subprocess
import sys
import textwrap

import cotengra
import dask.array as da
import ml_dtypes
import numpy as np
import opt_einsum
import pytest
import sparse
from numpy.testing import assert_allclose, assert_array_equal

import einloom
import einloom.dask

SMALL, LARGE = np.float32([1, 2, 3]), np.full(3, 1e8, "f")
COMPLEX = np.array([1 + 2j, 3j])
SQUARE = np.arange(4.0).reshape(2, 2)
REFUSAL = (TypeError, ValueError, ArithmeticError)
PRELUDE = """
import einloom, numpy as np
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def run(text, **inputs):
    (result,) = einloom.program(text)(inputs)
    return result


def child(code, seconds=60):
    return subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)], timeout=seconds
    ).returncode


def interrupt(call, out):
    """Runs `call`, with Ctrl-C as soon as a signal handler can see that `out` has changed."""
    sample = out[::50, ::50]
    before = sample.copy()

    def handler(*_):
        if (sample != before).any():
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, handler)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
            call()
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.fixture
def installed():
    einloom.install()
    yield
    einloom.uninstall()


# Programs round as written: a named sum is formed before it is used.


def test_an_attention_mask_hides_only_what_it_masks():
    text = "hidden[i] = one[] - m[i]; r[i] = s[i] - 1e9 * hidden[i]"
    assert_array_equal(run(text, one=np.float32(1), m=np.ones(3, "f"), s=SMALL), SMALL)


def test_compensated_summation_finds_what_was_lost():
    text = "t[i] = a[i] + s[i]; kept[i] = t[i] - a[i]; lost[i] = s[i] - kept[i]"
    assert_array_equal(run(text, a=LARGE, s=SMALL), SMALL - ((LARGE + SMALL) - LARGE))


def test_bind_keeps_the_order_of_a_sum():
    step = einloom.program("r[i] = a[i] - b[i] + s[i]").bind(b=LARGE, s=SMALL)
    assert_array_equal(step(a=LARGE)[0], SMALL)


def test_a_centred_variable_is_centred_before_it_is_scaled():
    x = np.random.default_rng(0).normal(1e4, 1, (100, 8)).astype("f")
    mean = x.mean(0)
    z = run("c[n,d] = x[n,d] - mean[d]; z[n,d] = 0.3 * c[n,d]", x=x, mean=mean)
    assert_allclose(z, 0.3 * (x - mean), rtol=1e-5)


def test_a_residual_of_zero_changes_nothing():
    a, x = np.arange(9, dtype="f").reshape(3, 3), np.float32([5000, 7000, 9000])
    text = "r[i] = y[i] - a[i,j] * x[j]; p[i] += 0.1 * r[i]"
    assert_allclose(run(text, y=a @ x, a=a, x=x, p=SMALL / 7), SMALL / 7, rtol=1e-5)


def test_a_named_product_that_cancels_is_not_regrouped():
    eye = np.eye(64, dtype="f")
    laplacian = 2 * eye - np.roll(eye, 1, 0) - np.roll(eye, -1, 0)
    flat, w = np.full((64, 64), 2**20, "f"), np.random.default_rng(0).random(64, "f")
    assert_array_equal(
        run("g[i,b] = l[i,j] * u[j,b]; e[b] = w[i] * g[i,b]", l=laplacian, u=flat, w=w), 0
    )


# Range: an order that einloom chose never costs the answer.


@pytest.mark.parametrize("outer, inner, product", [(1e-25, 1e30, 1e-20), (1e25, 1e-30, 1e20)])
def test_extreme_factors_on_both_sides_of_a_matrix(outer, inner, product):
    scale = np.full(64, outer, "f")
    assert_allclose(
        einloom.einsum("i,ij,i->ij", scale, np.full((64, 64), inner, "f"), scale),
        product,
        rtol=1e-5,
    )


def test_the_numbers_of_a_term_do_not_underflow():
    assert_allclose(run("r[i] = 1e-25 * x[i] * 1e-25", x=np.full(3, 1e30, "f")), 1e-20, rtol=1e-5)


def test_bound_factors_do_not_underflow():
    tiny = np.full(3, 1e-25, "f")
    step = einloom.program("t[i] = a[i] * x[i]; r[i] = t[i] * b[i]").bind(a=tiny, b=tiny)
    assert_allclose(step(x=np.full(3, 1e30, "f"))[0], 1e-20, rtol=1e-5)


@pytest.mark.parametrize(
    "einsum",
    [
        lambda *call: np.einsum(*call),
        lambda *call: opt_einsum.contract(*call),
        lambda *call: cotengra.einsum(*call),
    ],
    ids=["numpy", "opt_einsum", "cotengra"],
)
def test_install_keeps_the_hosts_range(einsum, installed):
    factors = [np.full(10_000, x, "f") for x in (1e30, 1e-22, 1e-23)]
    assert_allclose(einsum("i,i,i->i", *factors), 1e-15, rtol=1e-5)


# A call that overwrites what it reads is all or nothing.


def test_ctrl_c_does_not_half_add():
    x, out = np.ones((3000, 3000)), np.ones((3000, 3000))
    interrupt(lambda: einloom.einsum("ij,jk->ik", x, x, out=out, beta=1, threads=1), out)
    assert (out.min(), out.max()) in [(1, 1), (3001, 3001)]


def test_ctrl_c_does_not_half_overwrite_an_operand():
    a, x = np.ones((3000, 3000)), np.ones((3000, 3000))
    interrupt(lambda: einloom.einsum("ij,jk->ik", a, x, out=x, threads=1), x)
    assert (x.min(), x.max()) in [(1, 1), (3000, 3000)]


def test_ctrl_c_does_not_half_step_a_program():
    a, x = np.ones((3000, 3000)), np.ones((3000, 3000))
    step = einloom.program("x[i,k] += a[i,j] * a[j,k]")
    interrupt(lambda: step(a=a, x=x, out={"x": x}, threads=1), x)
    assert (x.min(), x.max()) in [(1, 1), (3001, 3001)]


# Storing to `out` may round, but loses the value only when asked to.


@pytest.mark.parametrize(
    "values, dtype, when_asked",
    [([1 + 2j, 3j], "float64", 1), ([100, 200], "uint8", 44), ([0.5, 2.25], "int64", 2)],
    ids=["complex_to_real", "300_to_uint8", "float_to_int"],
)
def test_a_lossy_out_needs_casting(values, dtype, when_asked):
    out = np.full((), 7, dtype)
    with pytest.raises(REFUSAL):
        einloom.einsum("i->", values, out=out)
    assert out == 7
    assert einloom.einsum("i->", values, out=out, casting="unsafe") == when_asked


def test_a_plan_refuses_a_lossy_out():
    square = einloom.plan("i,i->i", (2,), (2,), dtype="complex128")
    with pytest.raises(REFUSAL):
        square(COMPLEX, COMPLEX, out=np.zeros(2))


def test_a_program_refuses_a_lossy_out():
    square = einloom.program("r[i] = z[i] * z[i]")
    with pytest.raises(REFUSAL):
        square(z=COMPLEX, out={"r": np.zeros(2)})


def test_dask_arrays_refuse_a_lossy_out():
    halves = da.full(2, 0.5)
    with pytest.raises(REFUSAL):
        einloom.einsum("i,i->i", halves, halves, out=np.zeros(2, "int64"))


# A program's dtype, and what its inputs lose.


def test_nanoseconds_are_exact_or_refused():
    start = np.full(2, 1_700_000_000 * 10**9)
    text = "elapsed[i] = end[i] - start[i]; r[i] = rate[i] * elapsed[i]"
    with contextlib.suppress(*REFUSAL):
        assert_array_equal(run(text, end=[*start, 1, 300], start=start, rate=np.ones(2)), [1, 300])


def test_the_gradient_of_a_real_input_is_real():
    gradient = einloom.program("r[i] = z[i] * x[i]").gradient("r", "x")
    (d_x,) = gradient(z=COMPLEX, x=np.ones(2), d_r=COMPLEX + 1)
    assert_array_equal(d_x, (COMPLEX.conj() * (COMPLEX + 1)).real, strict=True)


def test_a_python_float_does_not_promote_a_program():
    assert run("r[i] = dt[] * x[i]", dt=0.5, x=SMALL).dtype == np.float32


def test_a_mask_is_obeyed_or_refused():
    with contextlib.suppress(*REFUSAL):
        assert run("total[] = x[i]", x=np.ma.array([1.0, 100.0], mask=[0, 1])) == 1


# Numbers that the dtype cannot hold.


@pytest.mark.parametrize("number, dtype", [(1e50, "float32"), (300, "int8")])
def test_a_number_out_of_range_is_refused(number, dtype):
    with pytest.raises(REFUSAL):
        run(f"r[i] = {number} * x[i]", x=np.ones(3, dtype))


@pytest.mark.parametrize("alpha, dtype", [(1e50, "float32"), (300, "int8")])
def test_an_alpha_out_of_range_is_refused(alpha, dtype):
    with pytest.raises(REFUSAL):
        einloom.einsum("i->", np.ones(3, dtype), alpha=alpha)


# Exponents and semirings.


def test_strip_exponent_keeps_what_plain_einsum_keeps():
    mantissa, exponent = einloom.einsum(
        "i,i->", [1e-200, 1e200], [1e200, 1e-200], strip_exponent=True
    )
    assert_allclose(mantissa * 10**exponent, 2, rtol=1e-9)


def test_naive_bayes_picks_the_likelier_class():
    likelihoods = np.repeat([[0.5, 1e-10], [1e-11, 0.5]], 100, axis=0)
    call = [x for row in likelihoods for x in (row, [0])] + [[0]]
    with contextlib.suppress(*REFUSAL):
        mantissa, exponent = einloom.einsum(*call, strip_exponent=True)
        assert mantissa.argmax() == 1
        assert_allclose(
            np.log10(mantissa[1]) + exponent, np.log10(likelihoods[:, 1]).sum(), rtol=1e-9
        )


def test_max_plus_of_opposite_infinities_is_nan_in_any_layout():
    column, b = np.zeros((30, 1)), np.zeros((30, 30))
    column[0, 0], b[0, 0] = np.inf, -np.inf
    a = np.broadcast_to(column, (30, 30))
    assert np.isnan(einloom.einsum("ij,jk->ik", a, b, semiring="max_plus")[0, 0])


def test_ctrl_c_stops_log_on_wide_ranged_data():
    assert (
        child(
            """
        import contextlib, signal
        a, b = 1e5 * np.random.default_rng(0).random((2, 500, 40_000), "f")
        b = b.T.copy()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            signal.alarm(4)
            einloom.einsum("ij,jk->ik", a, b, semiring="log", threads=1)
            signal.alarm(0)""",
            seconds=25,
        )
        == 0
    )


# Memory and time grow no faster than they must.


def test_a_recurrence_holds_few_of_its_intermediates():
    assert (
        child("""
        step = einloom.program("x[i] = b[i] + a[i] * x[i];" * 1000)
        x, a, b = np.full((3, 100_000), 0.5)
        before = peak()
        assert np.allclose(step(x=x, a=a, b=b)[0], 1)
        assert peak() - before < 300 * 2**20, peak() - before""")
        == 0
    )


def test_equal_operands_stay_within_workspace_bytes():
    assert (
        child("""
        x, y = np.random.default_rng(0).random((2, 4000, 64))
        plan = einloom.plan("ia,ja,jb,ib->ij", *[x.shape] * 4)
        before = peak()
        result = plan(x, y, x, y, threads=1)
        used = peak() - before - result.nbytes
        assert used < plan.workspace_bytes + 32 * 2**20, (used, plan.workspace_bytes)""")
        == 0
    )


def test_many_outs_that_are_columns_of_one_array():
    assert (
        child(
            """
        table = np.zeros((4, 49_000))
        step = einloom.program("".join(f"r{k}[i] = {k} * x[i];" for k in range(49_000)))
        step(x=np.ones(4), out={f"r{k}": column for k, column in enumerate(table.T)})
        assert (table == np.arange(49_000)).all()""",
            seconds=30,
        )
        == 0
    )


# Other libraries' arrays, at every entry point.


def test_tensordot_of_float8():
    small = SQUARE.astype(ml_dtypes.float8_e4m3fn)
    assert np.array_equal(einloom.tensordot(small, small, 1), SQUARE @ SQUARE)


def test_dask_unknown_chunk_sizes():
    rows = da.from_array(SQUARE, chunks=(1, 2))
    assert einloom.dask.einsum("ij,j->i", rows[rows[:, 0] > 1], np.ones(2)).compute().tolist() == [
        5
    ]


def test_tensordot_of_sparse_and_dask_in_either_order():
    eye, lazy = sparse.COO.from_numpy(np.eye(4)), da.arange(4.0, chunks=2)
    for a, b in [(lazy, eye), (eye, lazy)]:
        assert_array_equal(sparse.asnumpy(einloom.tensordot(a, b, 1).compute()), [0, 1, 2, 3])


def test_tensordot_refuses_unequal_dask_axes_at_the_call():
    assert einloom.tensordot(da.ones(3), da.ones(3), 1).compute() == 3
    with pytest.raises(ValueError, match=r"mismatch|size"):
        einloom.tensordot(da.ones(1), da.ones(3), 1)


@pytest.mark.parametrize("memory_limit", [None, 2**20])
@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_dask_keeps_the_range_in_its_own_order(dtype, sign, memory_limit):
    far = 2.0 ** (sign * np.finfo(dtype).maxexp * 3 // 4)
    scales = np.tile([far, 1], 8).astype(dtype)
    matrix = np.ones((16, 12), dtype) / scales[:, None]
    lazy = da.from_array(scales, 5), da.from_array(matrix, (4, 6)), da.from_array(scales, 5)
    rows = einloom.dask.einsum("i,ij,i->ij", *lazy, memory_limit=memory_limit).compute()
    assert_array_equal(rows, scales[:, None] * np.ones(12, dtype), strict=True)
    chain = [
        da.full(x, y, dtype=dtype, chunks=4) for x, y in [(8, far), ((9, 9), 1 / far), (8, far)]
    ]
    total = einloom.dask.einsum("i,jk,i->jk", *chain, memory_limit=memory_limit).compute()
    assert_array_equal(total, np.full((9, 9), 8 * far, dtype), strict=True)
