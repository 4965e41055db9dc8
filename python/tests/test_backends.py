"""`tensordot`, `transpose`, and the libraries that call them."""

import cotengra
import numpy as np
import opt_einsum
import pytest

import einloom
from einloom._numpy import axes as numpy_axes
from support import assert_same, integers

EQUATION = "abc,cd,bde,ef,af->fa"
OPERANDS = [integers(*shape) for shape in [(2, 3, 4), (4, 5), (3, 5, 6), (6, 7), (2, 7)]]


@pytest.mark.parametrize(
    "axes", [0, 1, np.array(1), (0, 2), ([2, 1], [0, -2]), ((), ()), [[0, 1, 2], range(2, -1, -1)]]
)
@pytest.mark.parametrize("dtype", ["f4", object])
def test_tensordot(axes, dtype):
    a, b = integers(2, 3, 4, dtype=dtype), integers(4, 3, 2, dtype=dtype)
    result = einloom.tensordot(a, b, axes)
    assert_same(result, np.tensordot(a, b, axes))
    assert result.flags.c_contiguous


@pytest.mark.parametrize(
    ("error", "axes"),
    [
        (ValueError, 1),
        (ValueError, ([0], [])),
        (ValueError, ([0, 0], [1, 1])),
        (IndexError, (2, 0)),
    ],
)
def test_tensordot_refuses(error, axes):
    with pytest.raises(error):
        einloom.tensordot(np.ones((2, 1)), np.ones((3, 2)), axes)


def test_transpose():
    result = einloom.transpose(OPERANDS[0], (1, -1, 0))
    assert_same(result, OPERANDS[0].transpose(1, 2, 0))
    assert np.shares_memory(result, OPERANDS[0])


@pytest.fixture
def tensordots(monkeypatch):
    """Shows that the backend was used, though the libraries keep the functions they look up."""
    calls = []

    def einsum(*arguments, **keywords):
        calls.append(arguments)
        return einloom.einsum(*arguments, **keywords)

    monkeypatch.setattr(numpy_axes, "einsum", einsum)
    return calls


def test_opt_einsum(tensordots):
    expected = np.einsum(EQUATION, *OPERANDS)
    assert_same(opt_einsum.contract(EQUATION, *OPERANDS, backend="einloom"), expected)
    assert tensordots
    expression = opt_einsum.contract_expression(EQUATION, *(array.shape for array in OPERANDS))
    assert_same(expression(*OPERANDS, backend="einloom", out=np.zeros((7, 2))), expected)


@pytest.mark.parametrize("sliced", ["", "d", "ad"])
def test_cotengra(tensordots, sliced):
    expected = np.einsum(EQUATION, *OPERANDS)
    tree = cotengra.einsum_tree(
        EQUATION, *(array.shape for array in OPERANDS), optimize="greedy", canonicalize=False
    )
    for label in sliced:
        tree.remove_ind_(label)
    assert_same(tree.contract(OPERANDS, backend="einloom"), expected)
    assert tensordots
    assert_same(cotengra.einsum(EQUATION, *OPERANDS, backend="einloom"), expected)
    mantissa, exponent = tree.contract(OPERANDS, backend="einloom", strip_exponent=True)
    np.testing.assert_allclose(mantissa * 10**exponent, expected, atol=1e-9)


@pytest.mark.parametrize("equation", ["abc->abc", "abc->cab", "abc->b"])
def test_cotengra_on_one_operand(equation):
    result = cotengra.einsum(equation, OPERANDS[0], backend="einloom")
    assert_same(result, np.einsum(equation, OPERANDS[0]))
