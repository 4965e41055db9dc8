"""einloom.torch on tensors with no plain memory, and under modes."""

# ruff: noqa: E402 (the imports follow the skip)

import contextlib
import gc
import weakref

import pytest

torch = pytest.importorskip("torch")
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.testing import assert_close
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from einloom.torch import einsum, tensordot
from torch_cases import assert_as_pytorch, each_kind, product, samples, with_gradients


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.calls.append(function)
        return function(*args, **kwargs or {})


plain_and_dispatched = pytest.mark.parametrize("mode", [contextlib.nullcontext, Recorder])


@each_kind
def test_fake_tensors_inside_and_outside_their_mode(equation, shapes):
    expected = einsum(equation, *samples(shapes))
    with FakeTensorMode():
        fakes = [torch.empty(shape, dtype=torch.float64) for shape in shapes]
        inside, gradients = with_gradients(lambda *xs: einsum(equation, *xs), fakes)
    for result in (inside, einsum(equation, *fakes)):
        assert type(result) is type(fakes[0])
        assert (result.shape, result.stride()) == (expected.shape, expected.stride())
    assert [gradient.shape for gradient in gradients] == shapes


def test_fake_tensors_meet_the_same_refusals():
    with FakeTensorMode():
        with pytest.raises(ValueError, match="'j'"):
            product(torch.ones(2, 3), torch.ones(4, 2))
        with pytest.raises(ValueError, match="device 'meta'"):
            product(torch.ones(2, 2), torch.ones(2, 2, device="meta"))


def test_the_operator_takes_meta_tensors_and_refuses_bad_calls():
    contract = torch.ops.einloom.contract
    result = contract("ij->j", [torch.empty(2, 3, device="meta")], torch.float64)
    assert (result.is_meta, result.shape, result.dtype) == (True, (3,), torch.float64)
    for equation in ("i,i", "i,i->j", "i,j->ii", "...,i->", "ij,i->", "i->", "i,i->"):
        with pytest.raises(ValueError, match="'"):
            contract(equation, [torch.ones(1), torch.ones(3)], torch.float32)


@each_kind
def test_slices_of_a_wrapper_subclass(equation, shapes):
    longer = [(2, *shape) for shape in shapes]
    wrappers = [
        TwoTensor(*pair)[1] for pair in zip(samples(longer), samples(longer, seed=1), strict=True)
    ]

    def use(function):
        result, gradients = with_gradients(function, wrappers)
        return [(tensor.a, tensor.b) for tensor in (result, *gradients)]

    assert_as_pytorch(use, equation)


def test_a_gradient_may_be_a_wrapper_when_the_operands_were_not():
    x, y, upstream = samples([(2, 3), (3, 4), (2, 4)])
    result = product(x.requires_grad_(), y)
    (gradient,) = torch.autograd.grad(result, x, TwoTensor(upstream, 2 * upstream))
    assert_close(gradient.b, 2 * upstream @ y.T)


def test_a_subclass_is_kept():
    class Tagged(torch.Tensor):
        pass

    x, y = samples([(2, 3), (3, 4)])
    result = product(x.as_subclass(Tagged), torch.nn.Parameter(y))
    assert type(result) is Tagged
    assert_close(result.as_subclass(torch.Tensor), x @ y)


def test_a_dispatch_mode_sees_one_call_even_of_conjugates():
    (z,) = samples([(3, 3)], torch.complex128)
    conjugate = z.conj()
    with Recorder() as recorder:
        result = einsum("ij,jk,kl", z, conjugate, z)
    assert recorder.calls == [torch.ops.einloom.contract.default]
    assert_close(result, z @ conjugate @ z)


def test_a_function_mode_sees_one_call():
    calls = []

    class Watcher(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            calls.append(function)
            return function(*args, **kwargs or {})

    x, y = samples([(2, 3), (3, 4)])
    with Watcher():
        result = product(x, y)
    assert calls == [einsum]
    assert_close(result, x @ y)


def test_the_default_device_does_not_move_the_result():
    x, y = samples([(2, 3), (3, 4)])
    with torch.device("meta"):
        result = with_gradients(product, (x, y))
    assert_close(result, with_gradients(torch.mm, (x, y)))


@pytest.mark.parametrize(
    ("equation", "shapes", "forward", "with_backward"),
    [
        ("ij,jk->ik", [(2, 3), (3, 2)], 24, 72),
        ("bij,bjk->bik", [(5, 2, 3), (5, 3, 4)], 240, 720),
        ("ij,jk,kl->il", [(2, 30), (30, 30), (30, 40)], 8400, 25200),
        ("ij,ij->ij", [(2, 3), (2, 3)], 0, 0),
    ],
)
def test_flops_are_counted(equation, shapes, forward, with_backward):
    with FlopCounterMode(display=False) as counter:
        einsum(equation, *samples(shapes))
    assert counter.get_total_flops() == forward
    with FlopCounterMode(display=False) as counter:
        einsum(equation, *samples(shapes, requires_grad=True)).sum().backward()
    assert counter.get_total_flops() == with_backward


@plain_and_dispatched
def test_autocast_has_no_effect(mode):
    operands = samples([(2, 3), (3, 4)], torch.float32)
    with torch.autocast("cpu"), mode():
        result = with_gradients(product, operands)
    assert_close(result, with_gradients(torch.mm, operands))


@plain_and_dispatched
def test_inference_mode(mode):
    x, y = samples([(2, 3), (3, 4)], requires_grad=True)
    with torch.inference_mode(), mode():
        result = product(x, y)
    assert result.is_inference() and not result.requires_grad
    with mode():
        assert_close(product(result, result.T), x @ y @ y.T @ x.T)


@plain_and_dispatched
def test_negated_conjugated_and_zero_tensors(mode):
    (z,) = samples([(3, 3)], torch.complex128)
    for lazy in (z.conj().imag, torch._neg_view(z.conj()), torch._efficientzerotensor((3, 3))):
        with mode():
            result = product(lazy, z)
        assert_close(result, (lazy + torch.zeros_like(z)) @ z)


def test_a_functional_tensor():
    x, y = samples([(2, 3), (3, 4)])
    wrapped = torch._to_functional_tensor(x)
    assert_close(torch._from_functional_tensor(product(wrapped, y)), x @ y)


@plain_and_dispatched
@pytest.mark.parametrize("elements_left", [0, 1, 15])
@pytest.mark.parametrize(
    "view",
    [lambda z: z, lambda z: z[3:], lambda z: z.mH, lambda z: z.conj().imag],
    ids=["whole", "offset", "conjugated", "negated"],
)
def test_a_freed_or_shrunk_storage_is_refused(mode, elements_left, view):
    z = torch.ones(4, 4, dtype=torch.complex64)
    operand = view(z)
    z.untyped_storage().resize_(8 * elements_left)
    with mode(), pytest.raises(RuntimeError, match="storage"):
        einsum("ij->", operand)


def test_a_storage_freed_before_backward_is_refused():
    x, y = samples([(2, 3), (3, 4)])
    result = product(x.requires_grad_(), y)
    y.untyped_storage().resize_(0)
    with pytest.raises(RuntimeError, match="freed or shrunk"):
        result.sum().backward()


def test_what_remains_of_a_shrunk_storage_can_be_read():
    x = torch.ones(4, 4)
    kept, nothing = x[:2], x[3:, :0]
    x.untyped_storage().resize_(32)
    assert (einsum("ij->", kept), einsum("ij->", nothing)) == (8, 0)


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_a_nested_tensor_is_refused():
    with pytest.raises(TypeError, match="must be dense"):
        einsum("ij->", torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("side", [2, 1500])
def test_a_result_is_an_ordinary_tensor(dtype, side):
    ones = torch.ones(side, dtype=dtype)
    result = einsum("i,j->ij", ones, ones)
    assert result._base is None and result.untyped_storage().resizable()
    assert result.resize_(side + 1, side)[:side].eq(1).all()


def test_a_result_too_large_is_a_memory_error():
    long = torch.ones(1).expand(2**24)
    with pytest.raises(MemoryError):
        einsum("i,j->ij", long, long)


@plain_and_dispatched
def test_an_operand_that_no_gradient_needs_is_not_kept(mode):
    x, y = samples([(2, 3), (3, 4)])
    operand = x.requires_grad_() * 2
    alive = weakref.ref(operand)
    with mode():
        result = product(operand, y)
    del operand
    gc.collect()
    assert result.requires_grad and alive() is None


def test_an_unaligned_tensor_is_read_from_a_copy():
    memory = bytearray(b"\0" + torch.arange(100.0, dtype=torch.float64).numpy().tobytes())
    vector = torch.frombuffer(memory, dtype=torch.float64, offset=1)[10::2]
    assert einsum("i,i->", vector, vector) == sum(x * x for x in range(10, 100, 2))


def test_an_operands_own_handler_sees_pytorchs_functions():
    class Special(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            if function is torch.einsum:
                return args[0]
            if function is torch.tensordot:
                return kwargs["dims"]
            return super().__torch_function__(function, types, args, kwargs)

    x = torch.ones(2, 2)
    special = x.as_subclass(Special)
    assert einsum("ij,jk", [x, special]) == "ij,jk"
    assert einsum(special, [0, 1], x, [1, 2], [2]) == "AB,BC->C"
    assert tensordot(x, special, (0, 1)) == ([0], [1])
    assert einsum("ij,jk", x.double(), special).tolist() == [[2, 2], [2, 2]]


def test_a_handler_that_declines_pytorchs_function_is_offered_einlooms():
    class Handler:
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            return "handled" if function is einsum else NotImplemented

    assert einsum("i,i", Handler(), torch.ones(2)) == "handled"
    with pytest.raises(TypeError, match="no implementation"):
        tensordot(Handler(), torch.ones(2), 1)
