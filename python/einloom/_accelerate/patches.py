"""Replacing a host's functions where its modules name them, and undoing that."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias

from einloom._accelerate.replacement import Attempt, Replacement

# Given a function's name, an attempt and the original, gives what to attempt in its place.
Wrap: TypeAlias = Callable[[str, Attempt, Callable[..., Any]], Attempt]


class Patches:
    def __init__(self, wrap: Wrap | None) -> None:
        self._wrap = wrap
        self._undoers: list[Callable[[], object]] = []
        self._replacements: list[Replacement] = []
        self.notes: list[str] = []  # Why an adapter stepped aside.

    def on_undo(self, undoer: Callable[[], object]) -> None:
        self._undoers.append(undoer)

    def undo(self) -> None:
        while self._undoers:
            self._undoers.pop()()
        for replacement in self._replacements:
            replacement.attempt = None
        # Any module may have imported one meanwhile.
        for names in _namespaces():
            if Replacement in set(map(type, names.values())):
                found = [(key, x) for key, x in list(names.items()) if type(x) is Replacement]
                names.update({key: x.__wrapped__ for key, x in found})

    def watched(self, name: str | None, attempt: Attempt, original: Callable[..., Any]) -> Attempt:
        """`name` is for the profile."""
        return (
            attempt if self._wrap is None or name is None else self._wrap(name, attempt, original)
        )

    def replace(
        self, name: str | None, function: Any, parameters: str, attempt: Attempt
    ) -> Replacement:
        """In all of the function's own package. Its parameters must begin with `parameters`."""
        # Not before a host is there: the program may have a module named as one that this needs.
        import inspect

        signature = inspect.signature(function)
        if list(signature.parameters)[: len(parameters.split())] != parameters.split():
            raise LookupError(f"{function.__name__} has the unknown signature {signature}")
        replacement = Replacement(function, None)
        replacement.attempt = self.watched(
            name, attempt, lambda *call, **keywords: replacement.leave(*call, **keywords)
        )
        self._replacements.append(replacement)
        for names in _namespaces(function.__module__.partition(".")[0]):
            names.update({key: replacement for key, x in list(names.items()) if x is function})
        return replacement


def _namespaces(package: str | None = None) -> list[dict[str, Any]]:
    # `vars` would have a lazy module load.
    return [
        object.__getattribute__(module, "__dict__")
        for name, module in list(sys.modules.items())
        if package in (None, name.partition(".")[0]) and issubclass(type(module), ModuleType)
    ]


def require_version(package: ModuleType, *known: str) -> None:
    """For an adapter that relies on private names."""
    version = package.__version__.removeprefix("v")
    if ".".join(version.split(".")[:2]) not in known:
        raise LookupError(f"version {version} is not among the known ones: {', '.join(known)}")
