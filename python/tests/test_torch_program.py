"""einloom.torch.program against plain PyTorch and finite differences."""

# ruff: noqa: E402 (the imports follow the skip)

import copy
import pickle

import pytest

torch = pytest.importorskip("torch")
from torch.autograd import forward_ad, grad, gradcheck, gradgradcheck
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

from einloom.torch import program

LAYER = """
    h[n,j] = tanh(sum[k](x[n,k] * w[k,j]) / 4) * scale[]
    total[] = h[n,j] * conj(x[n,j])
    norm[n] = sqrt(sum[j](abs(h[n,j])**2))  # A comment ends the text."""
SHAPES = {"x": (3, 2), "w": (2, 2), "scale": ()}
layer = program(LAYER, outputs=["h", "total", "norm"])


def plain_layer(x, w, scale):
    h = torch.tanh(x @ w.to(x.dtype) / 4) * scale
    return h, (h * x.conj()).sum(), h.abs().square().sum(1).sqrt()


def our_layer(x, w, scale):
    return layer(x=x, w=w, scale=scale)


def sample(*shape, dtype=torch.float64, seed=0):
    generator = torch.Generator().manual_seed(seed + sum(shape))
    return torch.randn(shape, dtype=dtype, generator=generator).requires_grad_()


def layer_inputs(dtype=torch.float64):
    return [sample(*shape, dtype=dtype) for shape in SHAPES.values()]


def with_gradients(outputs, leaves):
    upstream = [sample(*y.shape, dtype=y.dtype, seed=9).detach() for y in outputs]
    return *outputs, *grad(outputs, leaves, upstream)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.complex64, torch.complex128])
def test_all_outputs_are_differentiated_together(dtype):
    inputs = layer_inputs(dtype)
    assert_close(
        with_gradients(our_layer(*inputs), inputs), with_gradients(plain_layer(*inputs), inputs)
    )


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("check", [gradcheck, gradgradcheck])
def test_finite_differences(check, dtype):
    assert check(our_layer, layer_inputs(dtype))


def test_real_inputs_of_a_complex_program():
    inputs = [sample(3, 2, dtype=torch.complex128), sample(2, 2), sample()]
    assert gradcheck(our_layer, inputs) and gradgradcheck(our_layer, inputs)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_halves_round_only_their_results(dtype):
    inputs = [x.detach().to(dtype).requires_grad_() for x in layer_inputs()]
    wide = [x.double() for x in inputs]
    expected = with_gradients([y.to(dtype) for y in plain_layer(*wide)], inputs)
    assert_close(with_gradients(our_layer(*inputs), inputs), expected)


def test_a_scaled_loss_keeps_small_gradients_of_float16():
    x = torch.ones(4, dtype=torch.float16, requires_grad=True)
    (loss,) = program("loss[] = sum[i](x[i]**2) / 2**30")(x=x)
    loss.backward(torch.tensor(2.0**15, dtype=torch.float16))
    assert x.grad.tolist() == [2.0**-14] * 4


def test_attention():
    attend = program("""
        s[i,j] = where(index(j) <= index(i), sum[d](q[i,d] * k[j,d]) / 4, -inf)
        o[i,e] = exp(s[i,j] - logsumexp[j](s[i,j])) * v[j,e]
    """)
    q, k, v = inputs = [sample(70, 16, seed=seed) for seed in range(3)]
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    assert_close(with_gradients(attend(q=q, k=k, v=v), inputs), with_gradients([expected], inputs))


def test_sums_of_products_updates_and_broadcasts():
    step = program("x[i,j] += a[i,i] * b[i,j] * b[k,j]; x[i,j] -= 2 * c[] * x[j,i]")

    def run(*tensors):
        return step(dict(zip(step.inputs, tensors, strict=True)))

    inputs = [sample(3, 3), sample(3, 3, seed=1), sample(1, 3), sample()]
    assert gradcheck(run, inputs) and gradgradcheck(run, inputs)


def test_bool_and_integer_outputs_have_no_gradient():
    x = sample(4, 5)
    results = program("up[i,j] = x[i,j] > 0; at[i] = argmax[j](x[i,j]); top[i] = max[j](x[i,j])")(
        x=x
    )
    assert_close(tuple(results), (x > 0, x.argmax(1), x.amax(1)))
    assert [y.requires_grad for y in results] == [False, False, True]
    assert_close(with_gradients([results.top], x), with_gradients([x.amax(1)], x))


def test_only_what_is_needed_is_differentiated():
    x, weights = torch.zeros(3, requires_grad=True), torch.tensor([1, 2, 3], dtype=torch.int8)
    step = program("used[i] = x[i] * w[i]; unused[i] = log(x[i]) * inf")
    step(x=x, w=weights).used.sum().backward()
    assert x.grad.tolist() == [1, 2, 3]
    assert not step(x=x.detach(), w=weights).used.requires_grad
    with torch.no_grad():
        assert not step(x=x, w=weights).used.requires_grad


@pytest.mark.parametrize(
    "view",
    [
        lambda z: z[:3, :2].conj(),
        lambda z: z.T[::2, 1::3],
        lambda z: z[0, :2].expand(3, 2),
        lambda z: z[:3, :2].conj().imag,
    ],
    ids=["conjugated", "strided", "expanded", "negated"],
)
def test_views(view):
    z, rest = sample(5, 5, dtype=torch.complex128), [sample(2, 2), sample()]
    found, expected = (f(view(z), *rest) for f in (our_layer, plain_layer))
    assert_close(with_gradients(found, [z, *rest]), with_gradients(expected, [z, *rest]))


def test_gradients_that_are_lazily_zero_or_conjugated():
    z = sample(3, dtype=torch.complex128)
    step = program("y[i] = z[i]**2; size[i] = abs(z[i])")

    def gradient(y, size):
        return grad((1j * y.conj()).real.sum() + size.sgn().sum(), z)

    assert_close(gradient(*step(z=z)), gradient(z**2, z.abs()))


def test_python_scalars_and_dtype():
    x = sample(5, dtype=torch.float32)
    found = program("y[i] = x[i] / t[] + n[]")(x=x, t=0.5, n=3)
    assert_close(with_gradients(found, x), with_gradients([2 * x + 3], x))
    found = program("y[i] = 2 * x[i]", dtype=torch.bfloat16)(x=x)
    assert_close(with_gradients(found, x), with_gradients([2 * x.bfloat16()], x))


def test_bound_tensors_are_copied_and_pickled():
    x, w, _ = layer_inputs(torch.float32)
    constant = w.detach().clone()
    bound = layer.bind(w=constant).bind(scale=0.5)
    constant.zero_()
    assert repr(bound) == (
        "<einloom.torch.TensorProgram (x) -> (h, total, norm) with w, scale bound>"
    )
    for twin in (bound, pickle.loads(pickle.dumps(bound)), copy.deepcopy(bound)):
        assert_close(with_gradients(twin(x=x), x), with_gradients(plain_layer(x, w, 0.5), x))
    assert_close(bound.bind(x=x.detach())().h, bound(x=x).h)
    with pytest.raises(ValueError, match=r"w\.detach\(\)"):
        layer.bind(w=w)


def test_a_pickle_keeps_bfloat16_broadcasts_and_weak_scalars():
    w = torch.tensor([1, 2], dtype=torch.bfloat16).expand(10**6, 2)
    step = program("y[j] = max[i](w[i,j]) * x[j] / t[]").bind(w=w, t=0.5)
    stored = pickle.dumps(step)
    assert len(stored) < 10_000
    assert_close(pickle.loads(stored)(x=w[0]).y, 2 * w[0] ** 2)


def test_names_may_be_those_that_the_backward_pass_would_use():
    step = program("t_total[i] = exp(t_0[i]) * d_t_0[i] + t_in_c[] * c[]")
    inputs = {"t_0": sample(2), "d_t_0": sample(2, seed=1), "t_in_c": sample(), "c": sample(seed=1)}

    def run(*tensors):
        return step(dict(zip(inputs, tensors, strict=True)))

    assert gradcheck(run, list(inputs.values())) and gradgradcheck(run, list(inputs.values()))


def test_a_changed_input_is_caught_and_a_changed_output_is_harmless():
    leaf, step = sample(3), program("y[i] = exp(x[i])")
    x = leaf + 0
    y = step(x=x).y.mul_(2)
    assert_close(grad(y.sum(), leaf, retain_graph=True), (2 * leaf.exp(),))
    x.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_a_third_derivative_and_forward_mode_are_refused():
    x, step = sample(), program("y[] = x[]**4")
    (first,) = grad(step(x=x), x, create_graph=True)
    (second,) = grad(first, x, create_graph=True)
    assert_close(second, 12 * x**2)
    with pytest.raises(RuntimeError, match="no third"):
        grad(second + x, x)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward mode"):
        step(x=forward_ad.make_dual(x.detach(), torch.ones_like(x)))


def test_transforms():
    _, w, scale = layer_inputs()
    batch = sample(4, 3, 2)

    def transformed(function):
        return torch.vmap(torch.func.jacrev(lambda x: function(x, w, scale)[2]))(batch)

    assert_close(transformed(our_layer), transformed(plain_layer))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda f: lambda *xs: checkpoint(f, *xs, use_reentrant=False),
        lambda f: lambda *xs: checkpoint(f, *xs, use_reentrant=True),
        lambda f: torch.compile(f, backend="aot_eager"),
        lambda f: torch.autocast("cpu")(f),
    ],
    ids=["checkpoint", "reentrant checkpoint", "compile", "autocast"],
)
def test_wrappers(wrap):
    def gradients(function):
        inputs = layer_inputs(torch.float32)
        sum(y.sum() for y in function(*inputs)).backward()
        return [x.grad for x in inputs]

    assert_close(gradients(wrap(our_layer)), gradients(plain_layer))


def test_a_dispatch_mode():
    inputs = layer_inputs()
    with FlopCounterMode(display=False):
        found = with_gradients(our_layer(*inputs), inputs)
    assert_close(found, with_gradients(plain_layer(*inputs), inputs))


def test_explain_takes_tensors_and_shapes():
    assert "in complex128" in layer.explain(x=sample(3, 2, dtype=torch.cfloat), w=(2, 2), scale=2.0)
    assert "tanh(" in layer.explain(SHAPES)


def test_a_semiring_has_values_but_no_gradient():
    a = sample(3, 3)
    (r,) = program("r[i,k] = a[i,j] * a[j,k]", semiring="max_plus")(a=a)
    assert_close(r, (a[:, :, None] + a).amax(1))
    with pytest.raises(ValueError, match="max_plus"):
        r.sum().backward()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p, x: p(), ValueError, "'x' is missing"),
        (lambda p, x: p(x=x, z=x), ValueError, "no input 'z'"),
        (lambda p, x: p.bind(z=x), ValueError, "no input 'z'"),
        (lambda p, x: p(x), TypeError, "by name"),
        (lambda p, x: p({"x": x}, x=x), TypeError, "'x' is given twice"),
        (lambda p, x: p(x=x.numpy()), TypeError, "'x' must be a Tensor"),
        (lambda p, x: p(x=x.to("meta")), ValueError, "'x' is on the device"),
        (lambda p, x: p(x=x.to_sparse()), TypeError, "'x' has the layout"),
        (lambda p, x: p(x=x[None]), ValueError, "'x' has 1 label"),
        (lambda p, x: p(x=2**70), TypeError, "past 64 bits"),
        (lambda p, x: program("y[] = x[]", dtype="float32"), TypeError, "PyTorch's"),
        (lambda p, x: program("y[] = exp(x[i])"), ValueError, r"sum\[i\]"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(program("y[i] = exp(x[i])"), torch.ones(3))
