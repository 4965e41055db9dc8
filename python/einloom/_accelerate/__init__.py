"""Sends other libraries' contractions through einloom. docs/accelerate.md is the manual.

Nothing here imports NumPy until the program does, since it may first set that library's variables.
"""

import functools
import importlib
import sys
from types import ModuleType

from einloom._accelerate import imports
from einloom._accelerate.patches import Patches, Wrap

# For each module of another library, what to call once it is imported.
_ADAPTERS = {
    "numpy": ["numpy:adapt", "numpy:cache_arrays"],
    "threadpoolctl": ["threadpoolctl:adapt"],
    "opt_einsum": ["opt_einsum:adapt"],
    "cotengra": ["cotengra:adapt"],
    "torch": ["torch:adapt"],
    "pyscf.lib.numpy_helper": ["pyscf:adapt"],
    "pyscf.cc.rccsdt": ["pyscf:adapt_triples"],
    "ebcc": ["ebcc:adapt"],
    "tensorly": ["tensorly:adapt"],
}

_installed: list[Patches] = []


def install() -> None:
    """Send the einsums of NumPy, opt_einsum, PyTorch and programs built on them through einloom.

    It does not matter whether they are imported before or after. A second call does nothing.
    """
    install_with(None)


def uninstall() -> None:
    """Undo `install`."""
    while _installed:
        _installed.pop().undo()


def install_with(wrap: Wrap | None) -> Patches:
    if _installed:
        return _installed[0]
    patches = Patches(wrap)
    _installed.append(patches)
    patches.on_undo(imports.watch(_ADAPTERS, functools.partial(_adapt, patches)))
    for name in _ADAPTERS:
        if (module := sys.modules.get(name)) is not None:
            _adapt(patches, name, module)
    return patches


def _adapt(patches: Patches, name: str, module: ModuleType) -> None:
    for adapter in _ADAPTERS[name]:
        place, _, function = adapter.partition(":")
        # Whatever has changed in a host, the program must still run.
        try:
            getattr(importlib.import_module(f"{__name__}.hosts.{place}"), function)(module, patches)
        except Exception as error:
            patches.notes.append(f"{name}: {error}")
