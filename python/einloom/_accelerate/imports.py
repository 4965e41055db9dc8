"""Being told when a module has been imported, without importing it."""

import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_listeners: dict[str, Callable[[str, ModuleType], None]] = {}


def watch(names: Iterable[str], notify: Callable[[str, ModuleType], None]) -> Callable[[], None]:
    """Gives a function that ends it."""
    finder = _Finder()
    _listeners.update(dict.fromkeys(names, notify))
    sys.meta_path.insert(0, finder)

    def leave() -> None:
        _listeners.clear()
        sys.meta_path[:] = [other for other in sys.meta_path if other is not finder]

    return leave


class _Finder:
    """An entry of `sys.meta_path` that finds nothing by itself."""

    def __init__(self) -> None:
        # Another finder may ask all the rest in turn, and so this one again.
        self._sought: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _listeners or name in self._sought:
            return None
        self._sought.add(name)
        try:
            finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
            specs = (x.find_spec(name, path, target) for x in finders if hasattr(x, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._sought.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            loader: Any = _NotifyingLoader(name, spec.loader)
            spec.loader = loader
        return spec


class _NotifyingLoader:
    """Hands the module back to its own loader before any of its code runs."""

    def __init__(self, name: str, loader: Any) -> None:
        self._name = name
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return _NotifyingLoader, (self._name, self._loader)

    def exec_module(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        if spec is not None and spec.loader is self:
            module.__loader__ = spec.loader = self._loader
        self._loader.exec_module(module)
        if (notify := _listeners.get(self._name)) is not None:
            notify(self._name, sys.modules.get(self._name, module))
