"""Builds the JSON of a case whose program has subscripts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from .cases import case, refusal
from .programs import spelled
from .tensors import COMPLEX, FLOATS, Array, Json, Shape, Tensor, given, patterned

Sizes = dict[str, int]
PERIODS = (11, 13, 17, 19, 23)


def numbers(dtype: str = "float64", **shapes: Shape) -> dict[str, Tensor]:
    """Small integers, in another pattern for each name."""
    pairs = zip(shapes.items(), PERIODS, strict=False)
    return {name: patterned(shape, dtype, period) for (name, shape), period in pairs}


def indices(shape: Shape, places: int, dtype: str = "int32", seed: int = 0) -> Tensor:
    return given(np.random.RandomState(seed).randint(places, size=shape), dtype)


def added_at(old: Array, places: Any, values: ArrayLike, add: np.ufunc = np.add) -> Array:
    result = old.copy()
    add.at(result, places, values)
    return result


def _wide(tensor: Tensor) -> Array:
    kind = (
        "float64" if tensor.dtype in FLOATS else "complex128" if tensor.dtype in COMPLEX else None
    )
    return tensor.array().astype(kind or tensor.dtype)


def subscript_case(
    name: str,
    texts: str | list[str],
    inputs: dict[str, Tensor],
    numpy: Callable[..., ArrayLike],
    dtype: str = "float64",
    sizes: Sizes | None = None,
    tolerance: float = 0,
    **options: Any,
) -> Json:
    """`r` is what `numpy` makes of the inputs. The first text also runs with each input bound."""
    more = {"sizes": sizes} if sizes else {}
    first, *others = [texts] if isinstance(texts, str) else texts
    bindings = [[x] for x in inputs] + ([list(inputs)] if len(inputs) > 1 else [])
    spellings: list[Any] = [spelled(x, list(inputs), "r", **more) for x in (first, *others)]
    spellings += [spelled(first, list(inputs), "r", constants=x, **more) for x in bindings]
    known = "numpy", numpy(*map(_wide, inputs.values()))
    found = case(name, spellings, *inputs.values(), known=known, result_dtype=dtype, **options)
    if tolerance:
        found["expected"]["atol"] = tolerance
    return found


def subscript_refusal(
    name: str,
    text: object,
    inputs: dict[str, Tensor],
    kind: str,
    *mentions: str,
    sizes: Sizes | None = None,
    bound: Sequence[str] = (),
    **options: Any,
) -> Json:
    """It is also refused with each input in `bound` as a constant."""
    plain = spelled(text, list(inputs), "r", **({"sizes": sizes} if sizes else {}))
    spellings: list[Any] = [plain, *(plain | {"constants": [x]} for x in bound)]
    return refusal(name, spellings, *inputs.values(), kind=kind, mentions=mentions, **options)


def gradients(
    name: str, text: str, inputs: dict[str, Tensor], pytorch: Callable[..., Any], **more: object
) -> Iterator[Json]:
    """Of `r`, by each input that holds floats."""
    tensors = {key: torch.tensor(x.array()) for key, x in inputs.items()}
    varied = [key for key, x in inputs.items() if x.dtype in FLOATS + COMPLEX]
    leaves = {key: x.requires_grad_() if key in varied else x.long() for key, x in tensors.items()}
    result = pytorch(*leaves.values())
    seed = patterned(list(result.shape), inputs[varied[0]].dtype, 29)
    result.backward(torch.tensor(seed.array()))
    operands = inputs | {"d_r": seed}
    for key in varied:
        plain = spelled(
            text, list(operands), f"d_{key}", gradient={"of": "r", "wrt": varied}, **more
        )
        bound = plain | {"constants": [x for x in inputs if x not in varied]}
        yield case(
            f"gradient_of_{name}_by_{key}",
            [plain, bound],
            *operands.values(),
            known=("pytorch", leaves[key].grad.resolve_conj().numpy()),  # type: ignore[union-attr, unused-ignore]
            result_dtype=inputs[key].dtype,
            fast_only=True,
        )
