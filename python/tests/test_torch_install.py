"""Under `install`, `torch.einsum` gives what it gives without it."""

from random import Random

import pytest

from alike import Watched, random_call

torch = pytest.importorskip("torch")
from torch_cases import needs_rules  # noqa: E402

A, B = torch.randn(4, 100, 60), torch.randn(4, 60, 80)


def long_strides(tensor):
    return [stride for stride, size in zip(tensor.stride(), tensor.shape, strict=True) if size > 1]


def test_the_range_is_pytorchs():
    factors = [torch.full((10_000,), x) for x in (1e30, 1e-22, 1e-23)]
    expected = torch.einsum("i,i,i->i", *factors)
    with Watched() as watched:
        torch.testing.assert_close(torch.einsum("i,i,i->i", *factors), expected, rtol=1e-5, atol=0)
    assert watched.taken


def test_uninstall_gives_the_operator_its_kernel_back():
    with Watched() as watched, torch.inference_mode():
        torch.einsum("bij,bjk->bik", A, B)
    torch.einsum("bij,bjk->bik", A, B)
    assert (watched.taken, watched.left) == (["torch.einsum"], [])


@needs_rules
def test_random_calls_with_gradients():
    taken = 0
    for random in map(Random, range(200)):
        equation, *arrays = random_call(
            random, random.randint(2, 4), [random.choice(["f8", "c16"])], (1, 9, 14, 25)
        )
        tensors = [torch.from_numpy(x.copy("K")).requires_grad_() for x in arrays]

        def run():
            result = torch.einsum(equation, *tensors)  # noqa: B023
            return result, *torch.autograd.grad(result.abs().square().sum(), tensors)  # noqa: B023

        expected = run()
        with Watched() as watched:
            results = run()
        taken += len(watched.taken)
        for result, wanted in zip(results, expected, strict=True):
            torch.testing.assert_close(
                result, wanted, rtol=0, atol=1e-9 * wanted.abs().max().item()
            )
        assert long_strides(results[0]) == long_strides(expected[0]), equation
    assert taken > 100


@pytest.mark.parametrize(
    "call",
    [
        lambda: torch.einsum("bij,bjk->bki", [A, B]),
        lambda: torch.einsum(A, [..., 0, 1], B, [..., 1, 2]),
        lambda: torch.einsum(A, [9, 0, 70], B, [9, 70, 2]),
        lambda: torch.einsum("bij,bjk", A, B.double()),
        lambda: torch.einsum("bij,bjk", A, A),
        lambda: torch.einsum("biλ,bλk", A, B),
        lambda: torch.einsum("bij,bjk->bik", A[:1], B),
        lambda: torch.einsum("bij,bjk->bik", A.to("meta"), B.to("meta")).new_zeros(1, device="cpu"),
        lambda: torch.autocast("cpu")(torch.einsum)("bij,bjk->bik", A, B),
        lambda: torch.vmap(torch.einsum, (None, 0, 0))("ij,jk", A, B),
        lambda: torch.inference_mode()(torch.einsum)("bij,bjk->bik", A, B),
        lambda: torch.einsum("bij,bjk->kib", A, B).mul_(2),
        lambda: torch.compile(
            lambda x, y: torch.einsum("bij,bjk->bik", x, y) + 1, backend="eager", fullgraph=True
        )(A, B),
    ],
)
def test_edges(call):
    def outcome():
        try:
            return call()
        except Exception as error:
            return repr(error)

    expected = outcome()
    with Watched():
        torch.compiler.reset()
        result = outcome()
    if isinstance(expected, str):
        assert result == expected
    else:
        torch.testing.assert_close(result, expected, rtol=1e-4, atol=1e-4, check_stride=True)


@needs_rules
@pytest.mark.parametrize("is_inference", [False, True])
def test_an_operand_that_pytorch_would_copy_may_change_before_backward(is_inference):
    weights = torch.ones(16, 32, 8, requires_grad=True)
    with torch.inference_mode(is_inference):
        data = torch.ones(16, 64, 32)
    with Watched() as watched:
        result = torch.einsum("abc,adb->dc", weights, data)
    assert watched.taken
    if not is_inference:
        data.zero_()
    result.sum().backward()
    assert (weights.grad == 64).all()
