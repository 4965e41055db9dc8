"""No value is lost on its way into a call or out of it, unless the caller asks."""

import decimal
import pickle

import dask.array as da
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import einloom
from einloom._accelerate.recipe import recipe_for, route, scaled
from support import CHECKOUT

SMALL = np.float32([1, 2, 3])
NANOSECONDS = 1_700_000_000 * 10**9 + 1


def run(text, **inputs):
    (result,) = einloom.program(text)(inputs)
    return result


def by_einsum(x, out, **keywords):
    return einloom.einsum("i->", x, out=out, **keywords)


def by_plan(x, out, **keywords):
    return pickle.loads(pickle.dumps(einloom.plan("i->", (2,), dtype=x.dtype, **keywords)))(
        x, out=out
    )


def by_program(x, out, **keywords):
    step = einloom.program("r[] = x[i]", **keywords)
    return pickle.loads(pickle.dumps(step))(x=x, out={"r": out})[0]


def by_dask(x, out, **keywords):
    return by_einsum(da.from_array(x, chunks=1), out, **keywords)


def by_plan_on_dask(x, out, **keywords):
    return by_plan(da.from_array(x), out, **keywords)


def by_tensors(x, out, **keywords):
    torch = pytest.importorskip("torch")
    return by_einsum(torch.from_numpy(x), torch.from_numpy(out), **keywords)


def by_plan_on_tensors(x, out, **keywords):
    torch = pytest.importorskip("torch")
    plan = einloom.plan("i->", (2,), dtype=x.dtype, **keywords)
    return plan(torch.from_numpy(x), out=torch.from_numpy(out))


ENTRIES = [by_einsum, by_plan, by_program, by_dask, by_plan_on_dask, by_tensors, by_plan_on_tensors]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("total", ENTRIES)
@pytest.mark.parametrize(
    ("values", "dtype", "refused_under", "asked_by", "stored"),
    [
        ([1 + 2j, 3j], "float32", "same_kind", "unsafe", 1),
        ([100, 200], "uint8", "same_kind", "unsafe", 44),
        ([100, 200], "int8", "safe", "same_kind", 44),
        ([100.5, 200], "int8", "same_kind", "unsafe", 44),
        ([0.25, 0.25], "bool", "same_kind", "unsafe", True),
    ],
)
def test_a_lossy_store_must_be_asked_for(total, values, dtype, refused_under, asked_by, stored):
    out = np.zeros((), dtype)
    for keywords in ({}, {"casting": refused_under}):
        with pytest.raises(TypeError, match=f"{dtype}.*'{asked_by}'"):
            total(np.array(values), out, **keywords)
        assert out == 0
    total(np.array(values), out, casting=asked_by)
    assert out == stored


@pytest.mark.parametrize("total", ENTRIES)
def test_a_store_may_round(total):
    out = np.zeros((), "float16")
    total(np.array([0.1, 0.2]), out)
    assert out == np.float16(0.3)


@pytest.mark.parametrize("total", [by_einsum, by_dask, by_tensors])
def test_out_takes_part_in_promotion(total):
    assert total(np.int8([100, 100]), np.zeros((), "int32")) == 200


@pytest.mark.parametrize("total", [by_einsum, by_dask, by_tensors])
@pytest.mark.parametrize("scale", ["alpha", "beta"])
@pytest.mark.parametrize(
    ("number", "dtype"),
    [
        (300, "int8"),
        (-1, "uint8"),
        (2, "bool"),
        (2**63, "int64"),
        (-(2**63) - 1, "int64"),
        (2**64 + 1, "int64"),
        (10**400, "float64"),
        (decimal.Decimal("1e-400"), "float64"),
        (1e5, "float16"),
        (1e50, "float32"),
        (1e-50, "float32"),
        (1e50j, "complex64"),
    ],
    ids=lambda x: str(x)[:24],
)
def test_a_scale_that_the_dtype_cannot_hold(total, scale, number, dtype):
    out = np.ones((), dtype)
    with pytest.raises(TypeError, match=r"can hold|cannot hold|no 64-bit"):
        total(np.ones(2, dtype), out, casting="unsafe", **{scale: number})
    assert out == 1


def test_a_small_scale_of_16_bit_floats_is_kept():
    x = np.float16([2**14, 2**14])
    for operand in (x, da.from_array(x)):
        assert np.asarray(einloom.einsum("i->", operand, alpha=2.0**-30)) == 2.0**-15


def test_install_leaves_such_a_scale_to_the_original():
    attempt = route(lambda x, alpha: scaled(recipe_for(("i->", x)), alpha=alpha))
    x = np.ones(100_000, "f4")
    assert attempt((x, 2), {}) == 200_000
    assert "cannot hold" in attempt((x, 1e50), {})


def test_beta_does_not_narrow_what_out_held():
    out = np.array(1j)
    with pytest.raises(TypeError, match="beta reads"):
        einloom.plan("i->", (3,))(SMALL, out=out, beta=1)
    assert out == 1j


def test_a_plans_casting_governs_its_operands():
    total = einloom.plan("i->", (2,), dtype="int8", casting="unsafe")
    for x in (np.array([1.5, 2.5]), da.from_array(np.array([1.5, 2.5]))):
        assert np.asarray(total(x)) == 3


@pytest.mark.parametrize(
    "lay_out",
    [
        np.array,
        np.asfortranarray,
        lambda x: x.astype(">i8"),
        lambda x: x.astype("u8")[::-1],
        lambda x: np.repeat(x, 2, 1)[:, ::2],
        np.ndarray.tolist,
    ],
)
@pytest.mark.parametrize("place", [(0, 0), (2, 17), (4, 36)])
def test_an_integer_that_would_round_is_refused(lay_out, place):
    text = "r[] = t[i,j] * rate[]"
    step, times, rate = einloom.program(text), np.ones((5, 37), int), np.float64(1)
    out = np.zeros(())
    step(t=lay_out(times), rate=rate, out={"r": out})
    times[place] = NANOSECONDS
    for call in (
        lambda: step(t=lay_out(times), rate=rate, out={"r": out}),
        lambda: step.bind(t=lay_out(times))(rate=rate, out={"r": out}),
    ):
        with pytest.raises(TypeError, match=f"'t' holds {NANOSECONDS}"):
            call()
    assert out == times.size
    assert einloom.program(text, dtype="f8")(t=lay_out(times), rate=rate)[0] > 1e18


def test_a_broadcast_integer_is_checked_once():
    huge = np.broadcast_to([1, 2], (10**12, 2))
    assert_array_equal(run("r[j] = c[i,j] * x[j]", c=huge, x=np.ones(2)), [1e12, 2e12])


@pytest.mark.parametrize(
    ("number", "dtype"),
    [(0.5, "f2"), (0.5, ml_dtypes.bfloat16), (3, "f4"), (2j, "c8"), (2.0, "i1"), (True, "u1")],
)
def test_python_numbers_do_not_promote_a_program(number, dtype):
    step, x = einloom.program("r[i] = dt[] * x[i]"), SMALL.astype(dtype)
    expected = (number * SMALL).astype(dtype)
    bound = step.bind(dt=number)
    for (found,) in (
        step(dt=number, x=x),
        step.bind(x=x)(dt=number),
        bound(x=x),
        pickle.loads(pickle.dumps(bound))(x=x),
    ):
        assert_array_equal(found, expected, strict=True)
    assert bound.gradient("r", "x")(x=x, d_r=x)[0].dtype == dtype


def test_numpys_scalars_promote_and_so_do_numbers_alone():
    step = einloom.program("r[i] = dt[] * x[i]")
    for dt, dtype in [(0.5, "f4"), (np.float64(0.5), "f8"), (np.array(0.5), "f8"), (0.5, "f4")]:
        assert step(dt=dt, x=SMALL)[0].dtype == dtype
    assert run("r[] = a[] * b[]", a=3, b=0.5) == 1.5


@pytest.mark.parametrize(
    ("number", "dtype"),
    [
        (0.5, "i8"),
        (300, "i1"),
        (-1, "u1"),
        (1j, "f8"),
        (1e50, "f4"),
        (1e-9, "f2"),
        (2**24 + 1, "f4"),
        (NANOSECONDS, "f8"),
        (2**70, "i8"),
    ],
)
def test_a_python_number_that_a_program_cannot_hold(number, dtype):
    step, x = einloom.program("r[i] = dt[] * x[i]"), np.ones(2, dtype)
    for call in (lambda: step(dt=number, x=x), lambda: step.bind(dt=number)(x=x)):
        with pytest.raises(TypeError, match="the input 'dt'"):
            call()


class Metres(np.ndarray):
    units = "m"


@pytest.mark.parametrize(
    ("x", "message"),
    [(np.ma.array([1.0, 9.0], mask=[0, 1]), "a mask"), (np.ones(2).view(Metres), "units")],
)
def test_a_program_refuses_masks_and_units(x, message):
    step = einloom.program("r[i] = x[i]")
    for call in (
        lambda: step(x=x),
        lambda: step.bind(x=x),
        lambda: step(x=np.ones(2), out={"r": x}),
        lambda: run("r[i] = x[i,j]", x=[x, x]),
    ):
        with pytest.raises(TypeError, match=message):
            call()


def test_a_program_takes_other_subclasses():
    class Plain(np.ndarray):
        unit = None

        def mask(self):
            pass

    assert run("r[] = x[i]", x=SMALL.view(Plain)) == 6


def test_gradients_of_real_inputs_are_real():
    z, d_r = np.complex64([1 + 2j, 3j, 2]), np.complex64([2 + 2j, 1 + 3j, 1j])
    gradient = einloom.program("r[i] = z[i] * x[i] * x[i]").gradient("r", ["x", "z"])
    expected = (2 * SMALL * z.conj() * d_r).real
    wide = np.full(3, 7j, "c8")
    gradient(z=z, x=SMALL, d_r=d_r, out={"d_x": wide})
    assert_array_equal(wide, expected)
    d_x, d_z = gradient(z=z, x=SMALL, d_r=d_r)
    assert_array_equal(d_x, expected, strict=True)
    assert_array_equal(d_z, SMALL**2 * d_r, strict=True)

    second = gradient.gradient("d_x", "x")
    assert_array_equal(second(z=z, x=SMALL, d_r=d_r, d_d_x=SMALL)[0], expected, strict=True)
    with pytest.raises(TypeError, match="'d_d_x' is complex"):
        second(z=z, x=SMALL, d_r=d_r, d_d_x=z)


def released(name):
    return pickle.loads((CHECKOUT / "support/released" / name).read_bytes())


@pytest.mark.parametrize("again", [False, True])
def test_older_pickles_stay_unchecked(again):
    old = released("v2/lossy.pickle") | released("v1/plans.pickle")
    if again:
        old = pickle.loads(pickle.dumps(old))
    x = np.int8([1, 2])
    assert old["plan"](x, alpha=356) == 44
    for operand in (np.array([1 + 2j, 3j]), da.from_array(np.array([1 + 2j, 3j]))):
        assert old["complex_plan"](operand, out=np.zeros(())) == 1
    with pytest.raises(TypeError, match="operand 0"):
        old["plan"]([0.5, 1])
    halves = old["named"](np.full((30, 2), 0.75), np.ones((2, 40)), out=np.zeros((30, 40), int))
    assert (halves == 1).all()
    assert_array_equal(old["program"](x=x, s=np.int8(1))[0], np.int8([44, 88]), strict=True)
    assert_array_equal(old["program"](x=x, s=0.5)[0], [150, 300])
    assert old["program"](x=x, s=0.5, out={"r": np.zeros(2, "u1")})[0].tolist() == [150, 44]
    assert old["gradient"](z=1 + 2j, x=1.0) == (1 - 2j,)
    assert old["bound"](x=1.0) == (2**53,)


def test_pickles_with_casting_open():
    plans, out = released("v3/plans.pickle"), np.zeros((), "int8")
    with pytest.raises(TypeError, match="same_kind"):
        plans["safe"]([100, 200], out=out)
    assert plans["same_kind"]([100, 200], out=out) == 44
    step = released("v3/program.pickle")
    assert_array_equal(step(x=SMALL)[0], SMALL / 2, strict=True)
    assert step(x=SMALL, out={"r": np.zeros(3, int)})[0].tolist() == [0, 1, 1]


def test_only_a_path_that_was_found_is_a_hint():
    def is_hint(plan):
        return pickle.loads(pickle.dumps(plan)).__reduce__()[1][2]["path_is_hint"]

    assert is_hint(einloom.plan("i,i,i", *[(2,)] * 3))
    assert not is_hint(einloom.plan("i,i,i", *[(2,)] * 3, optimize=[(0, 1), (0, 1)]))
