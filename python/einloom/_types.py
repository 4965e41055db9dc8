"""The types of arguments that several functions share."""

from collections.abc import Sequence
from typing import Literal, SupportsComplex, SupportsFloat, SupportsIndex, TypeAlias

Optimize: TypeAlias = (
    bool | str | tuple[str, float] | Sequence[str | Sequence[SupportsIndex]] | None
)
Order: TypeAlias = Literal["C", "F", "A", "K", "c", "f", "a", "k"] | None
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Scalar: TypeAlias = complex | SupportsComplex | SupportsFloat | SupportsIndex
