"""Builds the JSON of a case that runs a program."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from .cases import case, refusal
from .tensors import Json, Tensor


def spelled(text: object, inputs: Sequence[str], output: str, **more: object) -> Json:
    return {"program": text, "inputs": list(inputs), "output": output, **more}


def program_case(
    name: str,
    texts: str | list[str],
    inputs: dict[str, Tensor],
    expected: ArrayLike,
    output: str = "r",
    **options: Tensor | str,
) -> Json:
    """Each text runs with no constant, with each input as one, and with all."""
    bindings = [[], *([x] for x in inputs), *([list(inputs)] if len(inputs) > 1 else [])]
    first, *others = [texts] if isinstance(texts, str) else texts
    spellings = [spelled(first, list(inputs), output, constants=x) for x in bindings]
    spellings += [spelled(text, list(inputs), output) for text in others]
    return case(name, [*spellings], *inputs.values(), known=("numpy", expected), **options)  # type: ignore[arg-type]


def program_refusal(
    name: str, text: object, inputs: dict[str, Tensor], kind: str, *mentions: str, **more: object
) -> Json:
    spelling = spelled(text, list(inputs), "r", **more)
    return refusal(name, spelling, *inputs.values(), kind=kind, mentions=mentions)
