"""Operands and `out`, each both as a NumPy array and as JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import ml_dtypes  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Json = dict[str, Any]
Shape = Sequence[int]

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
HALVES = ("float16", "bfloat16")
FLOATS = (*HALVES, "float32", "float64")
COMPLEX = ("complex64", "complex128")
DTYPES = ("bool", *INTEGERS, *FLOATS, *COMPLEX)


def numpy_dtype(name: str) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    return dtype


def encode(value: Any) -> object:
    """A Python or NumPy scalar as the case format writes it."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, complex | np.complexfloating):
        return [encode(value.real), encode(value.imag)]
    # Halves are written exactly, so that reading them needs no rounding by the code under test.
    number = float(str(value)) if isinstance(value, np.float32) else float(value)
    if not math.isfinite(number):
        return str(number)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: Shape
    values: Array
    """The storage or, if `repeats`, one period of it."""
    repeats: bool = False
    at: Mapping[int, complex] = field(default_factory=dict)
    strides: Shape | None = None
    offset: int = 0
    conjugated: bool = False
    copies: int = 1
    shares: int | None = None
    rounds: bool = False
    """Whether arithmetic on these values is inexact, so that the result needs a tolerance."""

    def view(self, shape: Shape, strides: Shape, offset: int = 0) -> "Tensor":
        return replace(self, shape=shape, strides=strides, offset=offset)

    def conj(self) -> "Tensor":
        return replace(self, conjugated=True)

    def times(self, copies: int) -> "Tensor":
        return replace(self, copies=copies)

    def of_operand(self, index: int) -> "Tensor":
        """As an `out` in the storage of that operand, which must be this tensor's."""
        return replace(self, shares=index)

    def array(self) -> Array:
        strides = self.strides or [math.prod(self.shape[a + 1 :]) for a in range(len(self.shape))]
        steps = [0 if n <= 1 else s for n, s in zip(self.shape, strides, strict=True)]
        reach = sum((n - 1) * max(s, 0) for n, s in zip(self.shape, steps, strict=True))
        length = self.offset + reach + 1
        if self.repeats:
            storage = np.tile(self.values, -(-length // len(self.values)))
        else:
            storage = self.values.copy() if len(self.values) else np.zeros(length, self.dtype)
        for position, value in self.at.items():
            storage[position] = value
        size = storage.itemsize
        view = np.ndarray(
            self.shape,
            storage.dtype,
            storage.view("uint8"),
            self.offset * size,
            [s * size for s in steps],
        )
        return view.conj() if self.conjugated else view

    def to_json(self) -> Json:
        stored = self.shares is None and (len(self.values) > 0 or not self.at)
        entry = {
            "dtype": self.dtype,
            "shape": list(self.shape),
            "strides": None if self.strides is None else list(self.strides),
            "offset": self.offset or None,
            "conjugated": self.conjugated or None,
            "copies": self.copies if self.copies > 1 else None,
            "shares": self.shares,
            "fill" if self.repeats else "data": list(map(encode, self.values)) if stored else None,
            "at": [[position, encode(value)] for position, value in self.at.items()] or None,
        }
        return {key: value for key, value in entry.items() if value is not None}


def given(values: ArrayLike, dtype: str = "float64") -> Tensor:
    array = np.array(values, numpy_dtype(dtype))
    return Tensor(dtype, array.shape, array.ravel())


def counting(shape: Shape, dtype: str = "int64", start: int = 1) -> Tensor:
    return given(np.arange(start, start + math.prod(shape)).reshape(shape), dtype)


def filled(shape: Shape, dtype: str = "float64", *period: complex) -> Tensor:
    """Ones, or else `period` over and over."""
    return replace(given(period or [1], dtype), shape=shape, repeats=True)


def patterned(shape: Shape, dtype: str = "float64", period: int = 11) -> Tensor:
    """Small integers, whose sums are exact in any order. Give each operand its own prime period."""
    draws = np.random.RandomState(period).randint(-3, 5, (2, period))
    if dtype == "bool":
        return filled(shape, dtype, *(draws[0] > 2))
    if dtype in COMPLEX:
        return filled(shape, dtype, *(draws[0] + 1j * draws[1]))
    return filled(shape, dtype, *(abs(draws[0]) if dtype.startswith("u") else draws[0]))


def sparse(shape: Shape, strides: Shape, dtype: str, at: Mapping[int, complex]) -> Tensor:
    return replace(given([], dtype), shape=shape, strides=strides, at=at)


def normal(shape: Shape, dtype: str, seed: int, decimals: int = 2) -> Tensor:
    """Normally distributed, with few decimals to keep the files small."""
    # RandomState's stream, unlike Generator's, is fixed for all versions of NumPy.
    real, imaginary = np.random.RandomState(seed).standard_normal((2, *shape)).round(decimals)
    return replace(given(real + 1j * imaginary if dtype in COMPLEX else real, dtype), rounds=True)
