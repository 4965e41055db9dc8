from collections.abc import Callable, Iterable, Mapping, Sequence
from types import EllipsisType
from typing import Any, Generic, Literal, SupportsIndex, TypeAlias, final, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import TypeVar

from einloom._named import named
from einloom._results import Results
from einloom._types import Casting, Optimize, Order, Scalar

_Labels: TypeAlias = Sequence[SupportsIndex | EllipsisType]
_Integers: TypeAlias = Iterable[Iterable[SupportsIndex]]
_Output = TypeVar("_Output", covariant=True, default=NDArray[Any])

__version__: str

def einsum(
    *operands: ArrayLike | BlockTensor | named | _Labels,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Casting = "safe",
    optimize: Optimize = "auto",
    alpha: Scalar = 1,
    beta: Scalar = 0,
    threads: int | None = None,
    memory_limit: float | None = None,
    semiring: str = "sum_product",
    strip_exponent: bool = False,
) -> Any: ...
@overload
def plan(  # type: ignore[overload-overlap]
    *equation_and_shapes: str | named | _Labels,
    dtype: DTypeLike | None = None,
    optimize: Optimize = "auto",
    minimize: str = "time",
    search_seconds: float | None = None,
    memory_limit: float | None = None,
    semiring: str = "sum_product",
    strip_exponent: bool = False,
    casting: Casting = "safe",
) -> Plan: ...
@overload
def plan(
    *equation_and_operands: str | named | _Labels | BlockTensor | NDArray[Any],
    dtype: DTypeLike | None = None,
    optimize: Optimize = "auto",
    minimize: str = "time",
    search_seconds: float | None = None,
    memory_limit: float | None = None,
    casting: Casting = "safe",
) -> BlockPlan: ...
@overload
def program(
    text: str | bytes,
    outputs: str | Iterable[str] | None = None,
    dtype: DTypeLike | None = None,
    optimize: str | bool | None = "auto",
    memory_limit: float | None = None,
    casting: Casting = "safe",
    semiring: str = "sum_product",
    strip_exponent: Literal[False] = False,
    search_seconds: float | None = None,
    sizes: Mapping[str, SupportsIndex] | None = None,
) -> Program: ...
@overload
def program(
    text: str | bytes,
    outputs: str | Iterable[str] | None = None,
    dtype: DTypeLike | None = None,
    optimize: str | bool | None = "auto",
    memory_limit: float | None = None,
    casting: Casting = "safe",
    semiring: str = "sum_product",
    *,
    strip_exponent: Literal[True],
    search_seconds: float | None = None,
    sizes: Mapping[str, SupportsIndex] | None = None,
) -> Program[tuple[NDArray[Any], float]]: ...
@overload
def program(
    text: str | bytes,
    outputs: str | Iterable[str] | None = None,
    dtype: DTypeLike | None = None,
    optimize: str | bool | None = "auto",
    memory_limit: float | None = None,
    casting: Casting = "safe",
    semiring: str = "sum_product",
    strip_exponent: bool = False,
    search_seconds: float | None = None,
    sizes: Mapping[str, SupportsIndex] | None = None,
) -> Program[Any]: ...
def _stored_plan(*equation_and_shapes: Any, **keywords: Any) -> Plan: ...
def _unchecked_program(program: Program, /) -> Program: ...
def _check_store(result: str, out: str, casting: Casting, /) -> None: ...
def _check_scale(name: str, value: Any, dtype: str, /) -> None: ...
def _refuse_cast(
    index: int, source: str, target: str, rule: Casting, is_same_kind: bool, /
) -> None: ...
def check_named_shapes(equation: named, shapes: Sequence[Sequence[int]], /) -> None: ...
def _terms(arguments: tuple[Any, ...], /) -> tuple[list[list[str]], list[str]]: ...
def _allowed_blocks(
    charges: Sequence[Sequence[Sequence[SupportsIndex]]],
    directions: Sequence[SupportsIndex],
    moduli: Sequence[SupportsIndex],
    total: Sequence[SupportsIndex],
    /,
) -> list[tuple[int, ...]]: ...
def isa() -> str: ...
def release_memory() -> None: ...
def _library_of(*arrays: Any) -> Literal["numpy", "torch", "scipy"] | None: ...
def _take_float_flags() -> bool: ...
def _report_float_errors(over: bool, under: bool, invalid: bool) -> None: ...
def _bind(
    arguments: tuple[Any, ...], shape_of: Callable[[Any], Sequence[int]], /
) -> tuple[tuple[Any, ...], list[tuple[int, ...]], tuple[int, ...], tuple[int, ...]]: ...
def _main_slices(
    arguments: tuple[Any, ...], dtype: DTypeLike, path: Optimize, memory_limit: float, /
) -> tuple[list[tuple[int, int]], float, float]: ...
def _numpy_axis_order(arguments: tuple[Any, ...], /) -> tuple[int, ...]: ...
def _finds_openmp(library: str, /) -> bool: ...
def _cache_arrays(is_on: bool, /) -> None: ...

_dtype_names: list[str]

class _ForeignEinsum:
    def __init__(self, call: tuple[Any, ...], optimize: Any, /) -> None: ...

class _Route:
    def __init__(
        self,
        decide: Callable[..., Any],
        doubt: Callable[[Any, list[Any], bool, bool], str | None],
        host_threads: Callable[[], int] | None,
        /,
    ) -> None: ...
    def attempt(self, arguments: tuple[Any, ...], keywords: dict[str, Any], /) -> Any: ...

class _Torch:
    def __init__(self, dtypes: tuple[Any, ...], get_num_threads: Callable[[], int], /) -> None: ...
    def run(
        self,
        einsum: _ForeignEinsum,
        tensors: Sequence[Any],
        dtype: Any,
        allocate: Callable[[tuple[int, ...], tuple[int, ...], Any], Any],
        /,
    ) -> Any: ...
    def run_program(
        self,
        program: Program,
        tensors: Sequence[Any],
        numbers: Iterable[str],
        allocate: Callable[[tuple[int, ...], tuple[int, ...], Any], Any],
        /,
    ) -> list[Any]: ...
    def adapt_program(self, program: Program, dtype: Any, constants_of: Program, /) -> Program: ...
    def bind_program(
        self, program: Program, tensors: dict[str, Any], numbers: Iterable[str], /
    ) -> Program: ...
    def bound_tensors(
        self,
        program: Program,
        allocate: Callable[[tuple[int, ...], tuple[int, ...], Any], Any],
        /,
    ) -> dict[str, Any]: ...
    def explain_program(
        self, program: Program, inputs: Sequence[Any], numbers: Iterable[str], /
    ) -> str: ...

@final
class BlockTensor:
    def __init__(
        self, sections: _Integers, blocks: Mapping[Any, ArrayLike], dtype: DTypeLike | None = None
    ) -> None: ...
    @staticmethod
    def zeros(
        sections: _Integers, keys: _Integers, dtype: DTypeLike = "float64"
    ) -> BlockTensor: ...
    @staticmethod
    def from_dense(dense: ArrayLike, sections: _Integers, keys: _Integers) -> BlockTensor: ...
    @property
    def sections(self) -> tuple[tuple[int, ...], ...]: ...
    @property
    def blocks(self) -> Mapping[tuple[int, ...], NDArray[Any]]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def to_dense(self) -> NDArray[Any]: ...
    def copy(self) -> BlockTensor: ...
    def conj(self) -> BlockTensor: ...
    def flat(self) -> NDArray[Any]: ...
    def with_flat(self, vector: ArrayLike) -> BlockTensor: ...

@final
class BlockPlan:
    def __call__(self, *operands: BlockTensor | ArrayLike, threads: int | None = None) -> Any: ...
    @property
    def path(self) -> list[tuple[int, ...]]: ...
    @property
    def multiply_adds(self) -> float: ...
    @property
    def workspace_bytes(self) -> int: ...
    def explain(self) -> str: ...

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
    def multiply_adds(self) -> float: ...
    @property
    def sliced(self) -> dict[str | int, int]: ...
    @property
    def workspace_bytes(self) -> int: ...
    def explain(self) -> str: ...

@final
class Program(Generic[_Output]):
    @property
    def inputs(self) -> tuple[str, ...]: ...
    @property
    def outputs(self) -> tuple[str, ...]: ...
    @overload
    def __call__(
        self,
        named: Mapping[str, ArrayLike] | None = None,
        /,
        *,
        out: Mapping[str, NDArray[Any]] | None = None,
        threads: int | None = None,
        **inputs: ArrayLike,
    ) -> Results[_Output]: ...
    @overload
    def __call__(
        self,
        named: Mapping[str, ArrayLike | BlockTensor] | None = None,
        /,
        *,
        threads: int | None = None,
        **inputs: ArrayLike | BlockTensor,
    ) -> Results[Any]: ...
    def bind(
        self, named: Mapping[str, ArrayLike] | None = None, /, **constants: ArrayLike
    ) -> Program[_Output]: ...
    def gradient(self, output: str, wrt: str | Iterable[str]) -> Program[_Output]: ...
    def explain(
        self,
        named: Mapping[str, ArrayLike | BlockTensor] | None = None,
        /,
        **inputs: ArrayLike | BlockTensor,
    ) -> str: ...
