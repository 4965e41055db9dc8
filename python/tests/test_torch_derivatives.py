"""einloom.torch under batched backward, forward mode and torch.func."""

# ruff: noqa: E402 (the imports follow the skip)

import math

import pytest

torch = pytest.importorskip("torch")
from torch import func
from torch.autograd import forward_ad, functional
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from einloom.torch import einsum
from torch_cases import assert_as_pytorch, each_kind, product, samples, with_gradients


@each_kind
@pytest.mark.parametrize("strategy", ["reverse-mode", "forward-mode"])
def test_vectorized_jacobians_and_hessians(equation, shapes, strategy):
    operands = tuple(samples(shapes))

    def scalar(function):
        return lambda *xs: function(*xs).sin().sum()

    def ours(*xs):
        return einsum(equation, *xs)

    def theirs(*xs):
        return torch.einsum(equation, *xs)

    jacobian = functional.jacobian(ours, operands, vectorize=True, strategy=strategy)
    assert_close(jacobian, functional.jacobian(theirs, operands))
    hessian = functional.hessian(
        scalar(ours), operands, vectorize=True, outer_jacobian_strategy=strategy
    )
    assert_close(hessian, functional.hessian(scalar(theirs), operands))


@pytest.mark.parametrize("count", [1, 3])
def test_a_batched_gradient_can_be_differentiated(count):
    x, y, upstream = samples([(2, 3), (3, 4), (count, 2, 4)], requires_grad=True)

    def second(function):
        (first,) = torch.autograd.grad(
            function(x, y), x, upstream, is_grads_batched=True, create_graph=True
        )
        return first, torch.autograd.grad(first.square().sum(), (y, upstream))

    assert_close(second(product), second(torch.mm))


def test_autograds_vmap_nests():
    from torch._vmap_internals import _vmap

    xs, ys = samples([(2, 3, 4), (5, 4, 6)])
    assert_close(_vmap(lambda x: _vmap(lambda y: product(x, y))(ys))(xs), xs[:, None] @ ys)


@each_kind
@pytest.mark.parametrize("outer", [func.jacrev, func.jacfwd])
@pytest.mark.parametrize("inner", [func.jacrev, func.jacfwd])
def test_transforms_nest(equation, shapes, outer, inner):
    operands = samples(shapes)
    every = tuple(range(len(shapes)))

    def second(function):
        return outer(inner(lambda *xs: function(*xs).sin(), every), every)(*operands)

    assert_as_pytorch(second, equation)


@each_kind
def test_vmap_over_any_axis_of_some_operands(equation, shapes):
    operands = samples([(*shapes[0], 5, 1), *shapes[1:]])
    axes = (-1, *[None] * (len(shapes) - 1))

    def mapped(function):
        return with_gradients(torch.vmap(torch.vmap(function, axes), axes), operands)

    assert_as_pytorch(mapped, equation)


def test_vmap_is_one_contraction():
    xs, y = samples([(5, 2, 3), (3, 4)])
    graph = make_fx(torch.vmap(product, (0, None)))(xs, y.float())
    assert_close(graph(2 * xs, y.float()), 2 * xs @ y.float().double())
    assert graph.code.count("einloom.contract") == 1


@each_kind
def test_functionalize_and_a_pullback_used_later(equation, shapes):
    operands = samples(shapes)

    def use(function):
        result, pullback = func.vjp(function, *operands)
        return func.functionalize(function)(*operands), pullback(result)

    assert_as_pytorch(use, equation)


def test_no_grad_inside_a_transform():
    def loss(x):
        with torch.no_grad():
            constant = einsum("i,i", x, x)
        return constant * x.sum()

    assert func.grad(loss)(torch.tensor([1.0, 2.0])).tolist() == [5, 5]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("requires_grad", [False, True])
def test_an_absent_tangent_is_not_a_zero(count, requires_grad):
    x, ones = torch.tensor([1.0, math.inf]), torch.ones(2, requires_grad=requires_grad)

    def call(x):
        return einsum("i," * count + "i->i", x, *[ones] * count)

    with forward_ad.dual_level():
        result = call(forward_ad.make_dual(x, torch.ones(2)))
        assert forward_ad.unpack_dual(result).tangent.tolist() == [1, 1]
        assert forward_ad.unpack_dual(call(x)).tangent is None
        result = call(forward_ad.make_dual(x, torch._efficientzerotensor(2)))
        assert forward_ad.unpack_dual(result).tangent.tolist() == [0, 0]
    assert func.jvp(call, (x,), (torch.ones(2),))[1].tolist() == [1, 1]


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpointing(use_reentrant):
    x, y = samples([(2, 3), (3, 4)], requires_grad=True)
    checkpoint(product, x, y, use_reentrant=use_reentrant).sum().backward()
    assert_close(x.grad, y.sum(1).expand(2, 3))


@pytest.mark.parametrize("equation", ["nij,njk,nkl->nil", "nij,njk,nki->"])
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("needs", [(True, True, True), (True, False, True), (False, True, False)])
def test_large_gradients_run_as_one_program(equation, dtype, needs):
    operands = [torch.randn(40_001, 3, 3, dtype=dtype, requires_grad=need) for need in needs]
    leaves = [operand for operand in operands if operand.requires_grad]
    ours, theirs = einsum(equation, *operands), torch.einsum(equation, *operands)
    assert len(ours.grad_fn.next_functions) == len(operands)
    upstream = torch.randn_like(theirs)
    for create_graph in (False, True):
        options = {"retain_graph": True, "create_graph": create_graph}
        found, expected = (
            torch.autograd.grad(x, leaves, upstream, **options) for x in (ours, theirs)
        )
        assert_close(found, expected)
