"""threadpoolctl, which then lists einloom and limits it with the BLAS libraries."""

import importlib
from types import ModuleType

from einloom._accelerate.patches import Patches


def adapt(_: ModuleType, __: Patches) -> None:
    importlib.import_module("einloom._threadpool")
