from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias, final

from numpy.typing import ArrayLike, DTypeLike, NDArray

from einloom._types import Casting, Optimize, Order, Scalar

_Labels: TypeAlias = Sequence[SupportsIndex | EllipsisType]

__version__: str

def einsum(
    *operands: ArrayLike | _Labels,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Casting = "safe",
    optimize: Optimize = "auto",
    alpha: Scalar = 1,
    beta: Scalar = 0,
    threads: int | None = None,
    memory_limit: float | None = None,
) -> Any: ...
def plan(
    *equation_and_shapes: str | _Labels,
    dtype: DTypeLike = "float64",
    optimize: Optimize = "auto",
    minimize: str = "time",
    search_seconds: float | None = None,
    memory_limit: float | None = None,
) -> Plan: ...
def isa() -> str: ...

@final
class Plan:
    def __call__(
        self,
        *operands: ArrayLike,
        out: NDArray[Any] | None = None,
        alpha: Scalar = 1,
        beta: Scalar = 0,
        threads: int | None = None,
    ) -> Any: ...
    @property
    def path(self) -> list[tuple[int, ...]]: ...
    @property
    def workspace_bytes(self) -> int: ...
