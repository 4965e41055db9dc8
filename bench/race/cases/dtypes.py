"""The dtypes to race in. NumPy knows bfloat16 only through ml_dtypes, and then not as a float."""

from importlib import import_module
from typing import Any

import numpy as np

BFLOAT16 = "bfloat16"
NAMES = (
    "bool",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *(BFLOAT16, "float16", "float32", "float64", "complex64", "complex128"),
)


class UnsupportedError(Exception):
    """A library has no way to take a case's dtypes, so the case is skipped for it."""


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name != BFLOAT16:
        return np.dtype(name)
    try:
        dtype: np.dtype[Any] = np.dtype(import_module("ml_dtypes").bfloat16)
    except ImportError as error:
        raise UnsupportedError("bfloat16 needs the package ml_dtypes") from error
    return dtype


def kind_of(name: str) -> str:
    return "f" if name == BFLOAT16 else np.dtype(name).kind


def size_of(name: str) -> int:
    return 2 if name == BFLOAT16 else np.dtype(name).itemsize


def epsilon_of(name: str) -> float:
    return 2.0**-7 if name == BFLOAT16 else float(np.finfo(name).eps)
