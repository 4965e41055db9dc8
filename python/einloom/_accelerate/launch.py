"""Running a program as `python` would: in a lasting `__main__`, with nothing of ours around it."""

import builtins
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader, SourcelessFileLoader
from types import CodeType, ModuleType
from typing import Any


def first_folder(option: str | None, program: str) -> str:
    """What Python would put first in `sys.path`."""
    if option is not None:
        return os.getcwd() if option == "-m" else ""
    path = os.path.abspath(program)
    return path if _is_package(path) else os.path.dirname(os.path.realpath(path))


def run(option: str | None, program: str) -> None:
    """Pickle and exit handlers look in `__main__` after the last line, when `runpy`'s is gone."""
    sys.modules["__main__"] = ModuleType("__main__")
    names = vars(sys.modules["__main__"])
    names["__builtins__"] = builtins
    if sys.version_info < (3, 14):
        names["__annotations__"] = {}
    path = os.path.abspath(program)
    code: CodeType | str = program
    if option == "-m":
        code = _code_of(_spec_of_module(program), program, names)
        sys.argv[0] = names["__file__"]
    elif option is None and _is_package(path):
        code = _code_of(PathFinder.find_spec("__main__", [path]), "__main__", names)
    elif option is None and path.endswith(".pyc"):
        compiled: Any = SourcelessFileLoader("__main__", path)
        names.update(__file__=path, __cached__=None, __loader__=compiled)
        code = compiled.get_code("__main__")
    elif option is None:
        loader = SourceFileLoader("__main__", path)
        names.update(__file__=path, __cached__=None, __loader__=loader)
        code = compile(loader.get_data(path), path, "exec", dont_inherit=True)
    exec(code, names)


def _is_package(path: str) -> bool:
    return os.path.isdir(path) or path.endswith((".zip", ".pyz"))


def _spec_of_module(name: str) -> ModuleSpec | None:
    spec = importlib.util.find_spec(name)
    is_package = spec is not None and spec.submodule_search_locations is not None
    return importlib.util.find_spec(f"{name}.__main__") if is_package else spec


def _code_of(spec: Any, name: str, names: dict[str, Any]) -> CodeType:
    if spec is None:
        sys.exit(f"{sys.executable}: No module named {name}")
    names.update(__file__=spec.origin, __cached__=spec.cached, __loader__=spec.loader)
    names.update(__package__=spec.parent, __spec__=spec)
    code: CodeType = spec.loader.get_code(spec.name)
    return code
