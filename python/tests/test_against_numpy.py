"""Random equations, dtypes, strides and `out`, on values for which NumPy's result is exact."""

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import einloom
from support import assert_same, byte_swapped, unaligned

LABELS = "abcdAB"
DTYPES = st.sampled_from([np.dtype(code) for code in "?bhilqBHILQefdFD"])
SIZES = st.sampled_from([2, 3, 1, 2, 5, 3, 2, 4, 7, 0])


@st.composite
def equations(draw):
    """An equation and its operands' shapes."""
    sizes = {label: draw(SIZES) for label in LABELS}
    batch = draw(st.lists(SIZES, max_size=2))
    terms, shapes = [], []
    for _ in range(draw(st.integers(1, 4))):
        term = draw(st.lists(st.sampled_from(LABELS), max_size=4))
        broadcast = draw(st.sampled_from([None] * 12 + list(LABELS)))
        shape = [1 if label == broadcast else sizes[label] for label in term]
        if batch and draw(st.booleans()):
            place = draw(st.integers(0, len(term)))
            term.insert(place, "...")
            shape[place:place] = batch[draw(st.integers(0, len(batch))) :]
        terms.append(term)
        shapes.append(tuple(shape))
    equation = ",".join(map("".join, terms))
    if draw(st.integers(0, 3)):
        used = sorted({label for term in terms for label in term})
        output = [label for label in used if label == "..." or draw(st.booleans())]
        equation += "->" + "".join(draw(st.permutations(output)))
    return equation, shapes


@st.composite
def arrays(draw, shape, dtype, writable=False):
    """An array with strides of any kind, and the memory around it."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, -1, 2, -2])) for _ in shape]
    room = [shape[axis] * abs(steps[axis]) for axis in order]
    real, imaginary = rng.integers(-1, 2, [2, *room])
    if np.dtype(dtype).kind in "ub":
        real = abs(real)
    memory = np.array(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)
    memory = draw(st.sampled_from([np.asarray] * 6 + [byte_swapped, unaligned]))(memory)
    array = memory.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]
    if not writable and array.size and shape and draw(st.integers(0, 5)) == 5:
        array = np.broadcast_to(array[:1], shape)
    return array, memory


def exact(equation, operands, dtype):
    """NumPy's result. It rounds each partial sum of float16, so that is widened."""
    wide = np.dtype("f4") if dtype == "f2" else dtype
    result = np.einsum(equation, *(operand.astype(wide) for operand in operands))
    return result.astype(dtype)


@settings(
    max_examples=600,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(equations(), st.data())
def test_matches_numpy(problem, data):
    equation, shapes = problem
    dtypes = data.draw(st.lists(DTYPES, min_size=1, max_size=2))
    operands = [data.draw(arrays(shape, data.draw(st.sampled_from(dtypes))))[0] for shape in shapes]
    before = [operand.copy() for operand in operands]
    expected = exact(equation, operands, np.result_type(*operands))

    order = data.draw(st.sampled_from("KCFA"))
    result = einloom.einsum(equation, *operands, order=order)
    # A view keeps its operand's byte order.
    assert_same(result.astype(result.dtype.newbyteorder("=")), expected)
    assert order not in "CF" or result.flags[order + "_CONTIGUOUS"]

    dtype = np.result_type(*operands, data.draw(DTYPES))
    out, memory = data.draw(arrays(expected.shape, dtype, writable=True))
    old_out, old_memory = out.copy(), memory.copy()
    assert einloom.einsum(equation, *operands, out=out) is out
    np.testing.assert_array_equal(out, exact(equation, operands, dtype))
    out[...] = old_out
    assert_same(memory, old_memory)
    for operand, copy in zip(operands, before, strict=True):
        assert_same(operand, copy)
