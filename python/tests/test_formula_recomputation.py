"""A value that is computed again is the same value."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import einloom
from test_formula_memory import LOGITS, LOSSES

SMALL = 150_000


def points(count, axes, dtype, seed=0):
    x, y = np.random.default_rng(seed).standard_normal((2, count, axes)).astype(dtype)
    return {"x": x, "y": y}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_no_element_passes_the_maximum_of_another_copy(dtype):
    text = (
        LOGITS + "o[i,e] = sqrt(max[j](s[i,j]) - s[i,j]) * sqrt(max[i](s[i,j]) - s[i,j]) * y[j,e]"
    )
    inputs = points(401, 67, dtype)
    (sliced,), (whole,) = (einloom.program(text, memory_limit=x)(inputs) for x in (SMALL, None))
    assert_allclose(sliced, whole, atol=1e-3 * abs(whole).max(), equal_nan=False)


@pytest.mark.parametrize("seed", range(4))
def test_a_shift_by_the_maximum_leaves_exactly_one(seed):
    text = LOGITS + "o[] = sum[i,j](exp(s[i,j] - max[i,j](s[i,j])))"
    inputs = {name: 1e5 * x for name, x in points(317, 300, "float32", seed).items()}
    assert einloom.program(text, memory_limit=SMALL)(inputs) == (1,)


@pytest.mark.parametrize("text", LOSSES.values(), ids=LOSSES)
def test_a_limit_changes_no_loss_and_no_gradient(text):
    inputs = points(301, 5, "float64")
    sliced, whole = (einloom.program(text, memory_limit=limit) for limit in (SMALL, None))
    assert_allclose(sliced(inputs), whole(inputs), rtol=1e-11)
    assert_allclose(*(x.gradient("o", wrt=["x", "y"])(inputs) for x in (sliced, whole)), atol=1e-9)
