"""The named tuples that programs return."""

from collections import namedtuple
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast
from unicodedata import is_normalized

if TYPE_CHECKING:
    _Output = TypeVar("_Output", covariant=True)

    class Results(tuple[_Output, ...]):
        """What a type checker can know of them without the program's text."""

        @property
        def _fields(self) -> tuple[str, ...]: ...
        def _asdict(self) -> dict[str, _Output]: ...
        def __getattr__(self, name: str) -> _Output: ...


@lru_cache(maxsize=256)
def results_type(outputs: tuple[str, ...]) -> Any:
    """An output whose name cannot be a field's, such as `lambda`, gets `_` and its place."""
    # Python would read two spellings of one letter as the same argument.
    fields = [name if is_normalized("NFKC", name) else "_" for name in outputs]
    made = cast(Any, namedtuple("Results", fields, rename=True, module="einloom"))
    made.__reduce__ = _as_plain_tuple
    made.__getattr__ = _refuse_attribute
    return made


def _refuse_attribute(results: Any, name: str) -> NoReturn:
    raise AttributeError(
        f"a program returns a tuple of its outputs {results._fields}, which has no {name!r}; take "
        f"one first, as in results.{results._fields[0]}, or list another in the option outputs"
    )


def _as_plain_tuple(results: tuple[Any, ...]) -> tuple[Any, ...]:
    """So that a pickle of results opens where there is no einloom."""
    return tuple, (tuple(results),)
