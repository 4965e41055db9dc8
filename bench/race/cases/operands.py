"""Makes the same operands in every process, at the speed of a copy."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from race.cases import views
from race.cases.case import Case
from race.cases.dtypes import kind_of, numpy_dtype
from race.cases.labels import Shape
from race.cases.program import Program

Array = NDArray[Any]

# A prime, so that no stride lines up with the repetition and hides a wrong index.
PERIOD = 65521


def make_operands(case: Case) -> list[Array]:
    return operands_from(case, make_stored(case))


def make_stored(case: Case) -> list[Array]:
    # Keeps the result's variance at 1, so that deep networks neither overflow nor vanish.
    summed = sum(math.log(size) for label, size in case.sizes.items() if label not in case.output)
    deviation = math.exp(-summed / (2 * len(case.shapes)))
    return [
        _tile(_random_block(seed, min(PERIOD, math.prod(shape)), case.dtype, deviation), shape)
        for seed, shape in enumerate(case.stored_shapes)
    ]


def make_inputs(program: Program) -> dict[str, Array]:
    return {
        name: _tile(_random_block(seed, min(PERIOD, math.prod(shape)), program.dtype, 0.5), shape)
        for seed, (name, shape) in enumerate(program.tensors.items())
    }


def operands_from(case: Case, stored: Sequence[Any]) -> list[Any]:
    """Operands with one source are one object, as in `einsum("ki,kj", a, a)`."""
    sources = case.operand_sources
    made = {(array, view): views.apply(view, stored[array]) for array, view in sources}
    return [made[source] for source in sources]


def as_called(case: Case, operands: Sequence[Array]) -> list[Array]:
    """The operands that go with `case.equation`."""
    if not case.zero_strides:
        return list(operands)
    # PyTorch warns of the read-only arrays that broadcast_to gives.
    wholes = [
        np.broadcast_to(operand, case.shape_of(term))
        for operand, term in zip(operands, case.labels, strict=True)
    ]
    return [
        operand if operand.shape == whole.shape else as_strided(operand, whole.shape, whole.strides)
        for operand, whole in zip(operands, wholes, strict=True)
    ]


def squeezed(case: Case, operands: Sequence[Array]) -> list[Array]:
    """The operands that go with `case.inputs`."""
    return [
        operand if operand.ndim == len(term) else operand.reshape(case.shape_of(term))
        for operand, term in zip(operands, case.inputs, strict=True)
    ]


def _random_block(seed: int, length: int, dtype: str, deviation: float) -> Array:
    random = np.random.default_rng(seed)
    kind = kind_of(dtype)
    if kind in "biu":
        return random.integers(-3 if kind == "i" else 0, 2 if kind == "b" else 4, length).astype(
            dtype
        )
    # Both signs, or all long sums would be alike; nothing near 0, or long products would vanish.
    values = deviation * random.uniform(0.5, 1.5, length) * random.choice((-1, 1), length)
    if kind == "c":
        return np.asarray(values * np.exp(1j * random.uniform(0, np.pi, length)), dtype)
    return np.asarray(values, numpy_dtype(dtype))


def _tile(block: Array, shape: Shape) -> Array:
    # NumPy's own allocation gets huge pages, as a user's arrays do; shared memory would not.
    array = np.empty(shape, block.dtype)
    flat = array.reshape(-1)
    rest = flat.size % block.size
    flat[: flat.size - rest].reshape(-1, block.size)[:] = block
    flat[flat.size - rest :] = block[:rest]
    return array
