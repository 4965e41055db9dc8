"""Einsums and whole kernels in index notation, on NumPy's arrays."""

import importlib as _importlib
import sys as _sys

# Under `python -m einloom` this runs with the user's folder first in the path. It imports little.
TYPE_CHECKING = False

__all__ = [
    "BlockPlan",
    "BlockTensor",
    "Plan",
    "Program",
    "allowed_blocks",
    "einsum",
    "einsum_path",
    "install",
    "isa",
    "named",
    "optimizer",
    "plan",
    "program",
    "release_memory",
    "tensordot",
    "transpose",
    "uninstall",
]


def load_ipython_extension(_shell: object) -> None:
    """For `%load_ext einloom`."""
    _importlib.import_module("einloom._accelerate").install()


def unload_ipython_extension(_shell: object) -> None:
    _importlib.import_module("einloom._accelerate").uninstall()


def _import_interface() -> None:
    interface = _importlib.import_module("einloom._interface")
    globals().update({name: getattr(interface, name) for name in interface.__all__})


if TYPE_CHECKING:
    from einloom._interface import (
        BlockPlan,
        BlockTensor,
        Plan,
        Program,
        allowed_blocks,
        einsum,
        einsum_path,
        install,
        isa,
        named,
        optimizer,
        plan,
        program,
        release_memory,
        tensordot,
        transpose,
        uninstall,
    )
    from einloom._interface import __version__ as __version__
else:
    del TYPE_CHECKING

    # Hidden from type checkers, which would otherwise accept any name on this module.
    def __getattr__(name: str) -> object:
        if name in __all__ or name == "__version__":
            _import_interface()
            return globals()[name]
        if name.startswith("_"):
            raise AttributeError(f"module 'einloom' has no attribute {name!r}")
        return _importlib.import_module("einloom._elsewhere.backend").lend_from_numpy(name)

    # A program under `python -m einloom` may set variables for NumPy before it imports that.
    if _sys.argv[:1] != ["-m"] or _sys.orig_argv[-len(_sys.argv)] not in ("einloom", "-meinloom"):
        _import_interface()
