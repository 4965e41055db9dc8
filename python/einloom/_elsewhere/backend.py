"""What cotengra asks of a backend besides contractions. None of it is einloom's interface."""

import functools
from typing import Any

import numpy as np

from einloom._elsewhere import tensors
from einloom._engine import _library_of

# For joining slices of the output, for `strip_exponent`, and for an einsum that changes nothing.
_LENT = frozenset({"abs", "array", "log10", "max", "stack"})


def lend_from_numpy(name: str) -> Any:
    if name not in _LENT:
        raise AttributeError(f"module 'einloom' has no attribute {name!r}")
    return functools.partial(_apply, name)


def _apply(name: str, first: Any, /, *arguments: Any, **keywords: Any) -> Any:
    is_listed = name == "stack" and isinstance(first, list | tuple)
    library = _library_of(*first) if is_listed else _library_of(first)
    # numpy.array alone would not pass the call on, but convert.
    if library and name == "array" and not arguments and not keywords:
        return first
    if library == "torch" and name != "array":
        return tensors.apply(name, first, *arguments, **keywords)
    return getattr(np, name)(first, *arguments, **keywords)
