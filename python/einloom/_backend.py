"""What cotengra asks of a backend besides contractions. None of it is einloom's interface."""

from typing import Any

import numpy as np

# For joining slices of the output, for `strip_exponent`, and for an einsum that changes nothing.
_LENT = frozenset({"abs", "array", "log10", "max", "stack"})


def lend_from_numpy(name: str) -> Any:
    if name not in _LENT:
        raise AttributeError(f"module 'einloom' has no attribute {name!r}")
    return getattr(np, name)
