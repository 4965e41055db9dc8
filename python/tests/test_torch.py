"""einloom.torch against PyTorch itself. ./dev test-torch installs it."""

import json
import re

import pytest

import einloom
from support import CHECKOUT

torch = pytest.importorskip("torch")
from einloom.torch import einsum  # noqa: E402
from torch_cases import needs_rules, samples  # noqa: E402

DOCUMENTED = [
    (equation, [tuple(operand["shape"]) for operand in case["operands"]])
    for case in json.loads((CHECKOUT / "conformance/cases/documented.json").read_text())["cases"]
    for equation in case["equations"]
]
OTHERS = [
    ("ii", [(3, 3)]),
    ("iji,jkk->ik", [(2, 3, 2), (3, 4, 4)]),
    ("iii,i->", [(3, 3, 3), (3,)]),
    ("ij,ij->ij", [(1, 3), (2, 1)]),
    ("ij,jk->ik", [(2, 1), (3, 2)]),
    ("...ij,...j->...i", [(2, 1, 2, 3), (4, 3)]),
    ("...i,i->", [(2, 3, 2), (2,)]),
    ("ab,ac->", [(2, 3), (2, 4)]),
    ("abc,cd->a", [(2, 3, 2), (2, 4)]),
    (",i->i", [(), (3,)]),
    ("ab,bc,cd,da->", [(2, 3), (3, 2), (2, 4), (4, 2)]),
    ("bi,bj,bk,x->kb", [(2, 3), (1, 2), (2, 2), (3,)]),
    ("ik,kj->ij", [(2, 0), (0, 3)]),
]
ALL = pytest.mark.parametrize(("equation", "shapes"), DOCUMENTED + OTHERS)


def whole_numbers(shape, dtype):
    return torch.randint(0, 3, shape, generator=torch.Generator().manual_seed(0)).to(dtype)


@ALL
@pytest.mark.parametrize("dtype", ["int32", "int64", "float16", "bfloat16", "float32", "complex64"])
def test_values_and_dtypes_are_pytorchs(equation, shapes, dtype):
    operands = [whole_numbers(shape, getattr(torch, dtype)) for shape in shapes]
    try:
        expected = torch.einsum(equation, *operands)
    except RuntimeError:  # It widens one operand as it sums it, and then refuses the mixture.
        expected = torch.einsum(equation, *[operand.long() for operand in operands])
    torch.testing.assert_close(einsum(equation, *operands), expected)


@ALL
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_gradients_of_first_and_second_order(equation, shapes, dtype):
    operands = samples(shapes, dtype, requires_grad=True)
    # A whole Jacobian of the largest case has 10^9 elements: random projections check that one.
    is_large = sum(operand.numel() for operand in operands) > 300

    def call(*tensors):
        return einsum(equation, *tensors)

    assert torch.autograd.gradcheck(call, operands, fast_mode=is_large, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(call, operands, fast_mode=is_large)


def test_gradients_of_mixed_conjugated_and_repeated_operands():
    (real,) = samples([(2, 3)], torch.float64, requires_grad=True)
    (z,) = samples([(3, 3)], torch.complex128, requires_grad=True)

    def call(x, y):
        return einsum("ij,jk,lk->il", x, y.conj(), y)

    assert torch.autograd.gradcheck(call, (real, z))
    assert torch.autograd.gradgradcheck(call, (real, z))


@needs_rules
def test_large_gradients_are_pytorchs_and_need_no_torch_product():
    operands = samples([(8, 200, 64), (8, 300, 64), (8, 300, 32)], torch.float32)

    def gradients(function):
        leaves = [operand.clone().requires_grad_() for operand in operands]
        with torch.profiler.profile() as profile:
            function("bqd,bkd,bke->bqe", *leaves).square().mean().backward()
        return [leaf.grad for leaf in leaves], {event.name for event in profile.events()}

    (ours, our_calls), (theirs, their_calls) = gradients(einsum), gradients(torch.einsum)
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4)
    assert "aten::bmm" in their_calls - our_calls


def test_every_call_form():
    a, b = samples([(2, 3), (3, 4)], torch.float64)
    for call in [
        ("ik,kj", [a, b]),
        ("ik,kj", (a, b)),
        (a, [0, 1], b, [1, 2]),
        (a, [..., 1], b, [1, 2], [..., 2]),
        (einloom.named("row k, k column -> row column"), a, b),
    ]:
        torch.testing.assert_close(einsum(*call), a @ b)


def test_strided_lazy_and_offset_tensors_are_read_in_place():
    (z,) = samples([(6, 6)], torch.complex64)
    for view in (z.mT, z[1::2, 2:5], z.conj(), z.mH, z[2].expand(6, 6), z.bfloat16().mT):
        with torch.profiler.profile() as profile:
            ours = einsum("ij,kj->ik", view, view)
        assert not {"aten::copy_", "aten::clone"} & {event.name for event in profile.events()}
        torch.testing.assert_close(ours, torch.einsum("ij,kj->ik", view, view))
    negated = z.conj().imag
    torch.testing.assert_close(einsum("ij->i", negated), negated.sum(1))


def test_a_transpose_or_diagonal_is_a_view():
    a = torch.zeros(3, 3)
    einsum("ii->i", a).fill_(1)
    assert a.equal(torch.eye(3))
    assert einsum("ij->ji", a).data_ptr() == a.data_ptr()


def test_an_operand_changed_before_backward_is_noticed():
    a, b = samples([(3,), (3,)], torch.float64)
    result = einsum("i,i", a.requires_grad_(), b)
    b += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.backward()


def test_the_bits_do_not_depend_on_pytorchs_threads():
    a, b = samples([(300, 700), (700, 300)], torch.float32)
    expected = einloom.einsum("ik,kj", a.numpy(), b.numpy())
    before = torch.get_num_threads()
    for threads in (1, 3, before):
        torch.set_num_threads(threads)
        assert (einsum("ik,kj", a, b).numpy() == expected).all()


@pytest.mark.parametrize(
    ("operand", "error", "words"),
    [
        (torch.empty(3, device="meta"), ValueError, "operand 1 is on the device 'meta'"),
        (torch.ones(3).to_sparse(), TypeError, "must be dense"),
        ([1, 2, 3], TypeError, "operand 1 must be a Tensor"),
        (torch.ones(3).to(torch.float8_e5m2), TypeError, "float8_e5m2"),
        (torch.ones(4), ValueError, "'i'"),
    ],
)
def test_refusals_name_the_cause(operand, error, words):
    with pytest.raises(error, match=words):
        einsum("i,i", torch.ones(3), operand)


def test_function_transforms_work():
    rows, matrix = torch.arange(12.0).reshape(3, 4), torch.arange(20.0).reshape(4, 5)
    mapped = torch.vmap(lambda row: einsum("j,jk->k", row, matrix))(rows)
    assert torch.equal(mapped, rows @ matrix)
    gradient = torch.func.grad(lambda x: einsum("ij,jk->", x, matrix))(rows)
    assert torch.equal(gradient, matrix.sum(1).expand(3, 4))


@pytest.mark.parametrize("outer", [1e-25, 1e25])
@pytest.mark.parametrize("needs", [(False,) * 3, (True,) * 3, (False, True, False)])
def test_the_range_is_kept_with_and_without_gradients(outer, needs):
    factors = [(64, outer), ((64, 64), 1e5 / outer), (64, outer)]
    operands = [
        torch.ones(shape).mul(x).requires_grad_(y)
        for (shape, x), y in zip(factors, needs, strict=True)
    ]
    expected = torch.full((64, 64), 1e5 * outer)
    torch.testing.assert_close(einsum("i,ij,i->ij", *operands), expected, rtol=1e-5, atol=0)


def test_a_lossy_out_is_refused():
    halves = torch.full((2,), 0.5)
    with pytest.raises(TypeError, match="int64"):
        einloom.einsum("i,i->i", halves, halves, out=torch.zeros(2, dtype=torch.int64))


@pytest.mark.parametrize("equation", ["bti,io->bto", "bti,io->tbo", "bti,io,o->b"])
def test_a_numpy_buffer_that_pytorch_would_not_keep_may_be_refilled(equation):
    def gradient(function):
        buffer, weights = torch.ones(4, 8, 3).numpy(), torch.ones(3, 2, requires_grad=True)
        operands = [torch.from_numpy(buffer)[:, :6], weights, torch.ones(2, requires_grad=True)]
        result = function(equation, *operands[: equation.count(",") + 1])
        buffer.fill(0)
        return torch.autograd.grad(result.sum(), weights)

    assert (gradient(einsum)[0] == 24).all()


def test_no_private_name_of_pytorch_is_used():
    private = re.compile(r"\btorch(\.[a-z]\w*)*\._[A-Za-z]|from torch\S* import .*\b_[A-Za-z]")
    sources = (CHECKOUT / "python/einloom").rglob("*.py")
    assert [source.name for source in sources if private.search(source.read_text())] == []


def test_an_operand_that_pytorch_would_copy_may_change_under_hooks():
    data, weights = torch.ones(16, 80, 32), torch.ones(32, 8, requires_grad=True)
    with torch.autograd.graph.save_on_cpu():
        result = einsum("bti,io->bto", data[:, :64], weights)
    data.zero_()
    assert (torch.autograd.grad(result.sum(), weights)[0] == 16 * 64).all()


@pytest.mark.parametrize(("equation", "side"), [("i,ij,i->ij", 64), ("i,jk,i->jk", 256)])
def test_the_range_is_kept_under_a_transform(equation, side):
    scale, matrix = torch.full((side,), 1e-25), torch.full((side, side), 1e30)
    result, _ = torch.func.vjp(lambda x: einsum(equation, scale, x, scale), matrix)
    torch.testing.assert_close(result, einsum(equation, scale, matrix, scale), rtol=1e-5, atol=0)
