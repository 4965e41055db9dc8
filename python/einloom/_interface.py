"""The package's names that need NumPy."""

import contextlib

# First: under `install`, importing NumPy imports the engine, which itself imports NumPy.
import numpy  # noqa: F401

from einloom._accelerate import install, uninstall
from einloom._charges import allowed_blocks

# Now, while numpy.einsum is still NumPy's: a program may replace it with ours.
from einloom._elsewhere import fallback  # noqa: F401
from einloom._engine import (
    BlockPlan,
    BlockTensor,
    Plan,
    Program,
    __version__,
    einsum,
    isa,
    plan,
    program,
    release_memory,
)
from einloom._named import named
from einloom._numpy.axes import tensordot, transpose
from einloom._numpy.path import einsum_path
from einloom._optimizer import optimizer

__all__ = [
    "BlockPlan",
    "BlockTensor",
    "Plan",
    "Program",
    "__version__",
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

# Now, since a program may import threadpoolctl at any time. Before 3.2 it takes no other libraries.
with contextlib.suppress(ImportError, AttributeError):
    from einloom import _threadpool  # noqa: F401
