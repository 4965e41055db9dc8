"""Index arrays and shifts in einloom.torch.program, against PyTorch's own indexing."""

# ruff: noqa: E402 (the imports follow the skip)

import pickle

import pytest

from support import CHECKOUT

torch = pytest.importorskip("torch")
from torch.autograd import grad, gradcheck, gradgradcheck
from torch.nn import functional
from torch.testing import assert_close

from einloom.torch import program

INDICES = {
    "row": torch.tensor([3, 0, 3, 1, 3]),
    "column": torch.tensor([2, 2, 0, 5, 1], dtype=torch.int32),
    "one": torch.tensor(2),
}
ROW, COLUMN = INDICES["row"], INDICES["column"]
POOLING = "y[j] = max[i](x[2*j + i])"

# The text, the shapes of the inputs that have gradients, and the same in PyTorch.
CASES = {
    "gather": ("y[n,f] = x[row[n], f]", {"x": (4, 2)}, lambda x: x[ROW]),
    "nested": ("y[n] = x[column[row[n]]]", {"x": (6,)}, lambda x: x[COLUMN[ROW]]),
    "scalar_index": ("y[] = s[] * x[one[] + 1]", {"s": (), "x": (4,)}, lambda s, x: s * x[3]),
    "scatter": (
        "y[row[n], f] += v[n] * x[column[n], f]",
        {"y": (4, 2), "v": (5,), "x": (6, 2)},
        lambda y, v, x: y.index_add(0, ROW, v[:, None] * x[COLUMN]),
    ),
    "formula": (
        "y[row[n]] -= tanh(x[column[n]] * y[row[n]])",
        {"y": (4,), "x": (6,)},
        lambda y, x: y.index_add(0, ROW, torch.tanh(x[COLUMN] * y[ROW]), alpha=-1),
    ),
    "difference": ("d[i] = (x[i+1] - x[i])**2", {"x": (5,)}, lambda x: x.diff() ** 2),
    "reversal": ("y[i] = x[4 - i] * x[i+0]", {"x": (5,)}, lambda x: x.flip(0) * x),
    "convolution": (
        "o[n,k,p] = x[n, c, 2*p + r] * w[k,c,r]",
        {"x": (2, 2, 8), "w": (3, 2, 3)},
        lambda x, w: functional.conv1d(x, w, stride=2),
    ),
    "diagonal": ("m[i,i] += d[i]", {"m": (3, 3), "d": (3,)}, lambda m, d: m + d.diag()),
    "constants": ("y[n] = a[n,0] * a[n,2]", {"a": (2, 3)}, lambda a: a[:, 0] * a[:, 2]),
}


def sample(*shape, dtype=torch.float64):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, dtype=dtype, generator=generator).requires_grad_()


def with_gradients(output, leaves):
    return output, *grad(output, leaves, sample(*output.shape, dtype=output.dtype).detach())


def function_of(name):
    text, shapes, _ = CASES[name]
    step = program(text)
    indices = {key: INDICES[key] for key in step.inputs if key in INDICES}
    return lambda *leaves: step(dict(zip(shapes, leaves, strict=True)), **indices)[0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex128])
@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name, dtype):
    _, shapes, plain = CASES[name]
    leaves = [sample(*shape, dtype=dtype) for shape in shapes.values()]
    ours = function_of(name)(*leaves)
    assert_close(with_gradients(ours, leaves), with_gradients(plain(*leaves), leaves))


@pytest.mark.parametrize("name", CASES)
def test_finite_differences(name):
    ours, leaves = function_of(name), [sample(*shape) for shape in CASES[name][1].values()]
    assert gradcheck(ours, leaves) and gradgradcheck(ours, leaves)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.int64])
def test_an_index_array_does_not_promote(dtype):
    x = sample(4, dtype=torch.bfloat16)
    ours = program("y[n] = x[row[n]]")(x=x, row=ROW.to(dtype)).y
    assert_close(with_gradients(ours, x), with_gradients(x[ROW], x), atol=0.02, rtol=0.02)


def test_bound_and_python_indices():
    x = sample(4, 3)
    step = program("y[n] = x[row[n], k[]]")
    bound = pickle.loads(pickle.dumps(step.bind(row=ROW, k=1)))
    for ours in (bound(x=x).y, step(x=x, row=ROW, k=1).y):
        assert_close(with_gradients(ours, x), with_gradients(x[ROW, 1], x))
    assert step.explain(x=(4, 3), row=(5,), k=()) == step.explain(x=x, row=ROW, k=INDICES["one"])


def test_a_place_that_the_program_finds():
    x, w = sample(3, 4), sample(4, 2)
    ours = program("best[n] = argmax[c](x[n,c]); y[n,f] = w[best[n], f]")(x=x.detach(), w=w).y
    assert_close(with_gradients(ours, w), with_gradients(w[x.argmax(1)], w))


def test_sizes_reach_the_backward_pass_and_pickles():
    x, sizes = sample(6), {"i": 2}
    step = program(POOLING, sizes=sizes)
    sizes["i"] = 3
    for twin in (step, pickle.loads(pickle.dumps(step))):
        assert_close(with_gradients(twin(x=x).y, x), with_gradients(x.view(3, 2).amax(1), x))


def test_sizes_may_name_any_label():
    step = program("s[] = x[i] * x[i0] * c[]", sizes={"i": 3, "i0": 3})
    assert gradcheck(lambda x, c: step(x=x, c=c), [sample(3), sample()])


@pytest.mark.parametrize(("folder", "expected"), [("v4", [6.0, 2, 8, 2]), ("v5", [3.0, 4])])
def test_released_pickles_open(folder, expected):
    stored = (CHECKOUT / "support/released" / folder / "torch_program.pickle").read_bytes()
    assert pickle.loads(stored)(x=torch.tensor([3.0, 1, 4, 1])).y.tolist() == expected


def test_transforms_map_over_an_index_array():
    x, step = sample(4).detach(), program("s[] = sum[n](x[row[n]]**2)")
    slopes = torch.vmap(torch.func.grad(lambda x, row: step(x=x, row=row).s), (None, 0))
    assert_close(slopes(x, ROW[:, None]), 2 * x * functional.one_hot(ROW))


def test_refusals():
    x, row, step = sample(4), ROW.clone(), program("y[n] = x[row[n]]")
    with pytest.raises(IndexError, match=r"row\[0\] is 3"):
        step(x=x[:3], row=row)
    with pytest.raises(TypeError, match="'row' is an index array"):
        step(x=x, row=row.double())
    with pytest.raises(TypeError, match="sizes must map"):
        program(POOLING, sizes=[2])
    total = step(x=x, row=row).y.sum()
    row.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        total.backward()
