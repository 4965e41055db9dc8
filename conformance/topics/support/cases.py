"""Builds the JSON of one case."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import oracle
from .oracle import Spelling
from .tensors import Array, Json, Tensor, encode

LONGEST_PERIOD = 1000
MOST_VALUES = 40_000
SAMPLES = 300


def labels(*inputs: Sequence[int | str], output: Sequence[int | str] | None = None) -> Json:
    terms: Json = {"inputs": [list(term) for term in inputs]}
    return terms if output is None else terms | {"output": list(output)}


def repeated(text: str, times: int, then: str) -> Json:
    return {"repeat": text, "times": times, "then": then}


def _listed(equations: Spelling | list[Spelling]) -> list[Spelling]:
    return equations if isinstance(equations, list) else [equations]


def _expected(result: Array, dtype: str) -> Json:
    """All values, as one period if they repeat; failing that, a sample of a very large result."""
    flat = result.ravel()
    head = {"dtype": dtype, "shape": list(result.shape)}
    for period in range(1, min(LONGEST_PERIOD, flat.size // 8) + 1):
        parts = (flat[: 8 * period], flat)
        if all(part[period:].tobytes() == part[:-period].tobytes() for part in parts):
            return head | {"fill": [encode(value) for value in flat[:period]]}
    if flat.size <= MOST_VALUES:
        return head | {"data": [encode(value) for value in flat]}
    drawn = np.random.RandomState(0).randint(flat.size, size=SAMPLES).tolist()
    positions = sorted({0, *drawn, flat.size - 1})
    return head | {"fill": [None], "at": [[at, encode(flat[at])] for at in positions]}


def _call(
    name: str,
    source: str,
    equations: Spelling | list[Spelling],
    operands: Sequence[Tensor],
    out: Tensor | None,
    options: Json,
) -> Json:
    entry = {
        "name": name,
        "source": source,
        "equations": _listed(equations),
        "operands": [operand.to_json() for operand in operands],
    }
    scalars = {key: encode(options[key]) for key in ("alpha", "beta") if key in options}
    return entry | ({"out": out.to_json()} if out else {}) | options | scalars


def _evaluate(equations: list[Spelling], arrays: Sequence[Array]) -> tuple[str, Array]:
    """NumPy's result, or PyTorch's where NumPy refuses. Every spelling must give the same."""
    source, einsum = "numpy", oracle.numpy_einsum
    try:
        result = einsum(equations[0], arrays)
    except ValueError:
        source, einsum = "pytorch", oracle.torch_einsum
        result = einsum(equations[0], arrays)
    for other in equations[1:]:
        np.testing.assert_array_equal(einsum(other, arrays), result, strict=True)
    return source, result


def case(
    name: str,
    equations: Spelling | list[Spelling],
    *operands: Tensor,
    out: Tensor | None = None,
    like: Spelling | None = None,
    known: tuple[str, ArrayLike] | None = None,
    result_dtype: str | None = None,
    **options: object,
) -> Json:
    """A case that succeeds. `options` are further keys of the case, such as alpha.

    `like` respells an equation that NumPy and PyTorch cannot read. `known` gives a source other
    than their einsum, and its result before scaling. `result_dtype` is for a formula, whose result
    need not have the operands' dtype.
    """
    settings: Json = options
    dtypes = [tensor.dtype for tensor in (*operands, out) if tensor]
    compute = result_dtype or settings.get("compute_dtype") or oracle.promote(dtypes)
    dtype = out.dtype if out else compute
    readable = _listed(like or equations)

    def arrays() -> list[Array]:
        return [oracle.widen(x.array(), compute) for x in operands for _ in range(x.copies)]

    source, product = known or _evaluate(readable, arrays())
    result = np.asarray(product)
    with np.errstate(all="ignore"):
        if "alpha" in settings:
            result = np.asarray(result * np.array(settings["alpha"]).astype(result.dtype))
        if out and settings.get("beta"):
            old = oracle.widen(out.array(), compute)
            result = np.asarray(result + old * np.array(settings["beta"]).astype(result.dtype))

    if any(operand.rounds for operand in operands):
        # Rounding the bound up to a power of ten leaves room to drop the digits far below it.
        digits = -math.ceil(math.log10(1.1 * oracle.error_bound(readable[0], arrays(), compute)))
        expected = _expected(np.round(result, digits + 1), dtype)
        expected |= {
            "atol": float(f"1e{-digits}"),
            "rtol": float(f"{2 * oracle.epsilon(dtype):.1e}"),
        }
    else:
        expected = _expected(oracle.convert(oracle.convert(result, compute), dtype), dtype)
    return _call(name, source, equations, operands, out, settings) | {"expected": expected}


def by_hand(values: ArrayLike) -> tuple[str, ArrayLike]:
    return "arithmetic", values


def allowing(entry: Json, *data: object) -> Json:
    """The case with these expected values, for when more than one answer is right."""
    return entry | {"source": "rule", "expected": entry["expected"] | {"data": list(data)}}


def refusal(
    name: str,
    equations: Spelling | list[Spelling],
    *operands: Tensor,
    kind: str,
    position: int | None = None,
    mentions: Sequence[str] = (),
    out: Tensor | None = None,
    peers_refuse: bool = False,
    **options: object,
) -> Json:
    """A case that must fail. With `peers_refuse`, NumPy and PyTorch are shown to refuse it too."""
    for equation in _listed(equations) if peers_refuse else []:
        for einsum in (oracle.numpy_einsum, oracle.torch_einsum):
            if oracle.accepts(einsum, equation, [operand.array() for operand in operands]):
                raise AssertionError(f"{name}: {einsum.__name__} accepts {equation!r}")
    error = {"kind": kind, "position": position, "mentions": list(mentions) or None}
    source = "numpy and pytorch" if peers_refuse else "rule"
    return _call(name, source, equations, operands, out, options) | {
        "error": {key: value for key, value in error.items() if value is not None}
    }
