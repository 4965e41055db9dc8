"""What stands in a module in place of a function that is taken over."""

from collections.abc import Callable
from types import MethodType
from typing import Any, TypeAlias

# Takes a call's positionals and keywords. Gives its result, or a `str` that says why it is left to
# the original. No original gives a `str` for the operands that einloom takes.
Attempt: TypeAlias = Callable[[tuple[Any, ...], dict[str, Any]], Any]

# torch.compile traces through Python, and is to see only the original. Its adapter sets this.
is_traced: Callable[[], bool] = bool


class Replacement:
    """Equal to the original, and with its attributes, so registries and `inspect` take it for that.

    Without an `attempt` it only calls the original, for names that stay bound after `uninstall`.
    """

    # Outside `__dict__`, which `functools.wraps` copies.
    __slots__ = ("__dict__", "__weakref__", "attempt", "leave")

    def __init__(self, original: Callable[..., Any], attempt: Attempt | None) -> None:
        self.__wrapped__ = original
        self.__module__ = original.__module__
        self.__doc__ = original.__doc__
        self.attempt = attempt
        self.leave = original

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        attempt = self.attempt
        if attempt is None or is_traced():
            return self.__wrapped__(*arguments, **keywords)
        result = attempt(arguments, keywords)
        return result if type(result) is not str else self.leave(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    def __eq__(self, other: object) -> bool:
        return other is self or self.__wrapped__ == other

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __get__(self, instance: object, _: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce_ex__(self, _: Any) -> Any:
        """By name, as a function is pickled."""
        return self.__wrapped__.__qualname__ if self.attempt else (_itself, (self.__wrapped__,))


def _itself(original: Any) -> Any:
    return original
