"""The form in which a kernel is written, and helpers for writing one."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

# An array or a scalar of NumPy, JAX or PyTorch.
Value = Any
Inputs = dict[str, Value]
Timed = Callable[[], Any]


class Recipe:
    """A kernel is a subclass, named as its case is.

    text, outputs       the program
    constants           the inputs that a user would bind once
    inputs(rng, small)  the arrays by name; small ones have tiny, odd sizes
    plain(xp, ...)      what a NumPy user would write, for numpy or jax.numpy
    by_NAME(...)        an expert's way. It prepares, which may use the constants only, and returns
                        the call to time. It may use algebra and fast-math that einloom may not
    """

    text: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]
    constants: ClassVar[tuple[str, ...]] = ()
    plain: Callable[..., Any]

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        raise NotImplementedError

    @classmethod
    def experts(cls) -> dict[str, Callable[..., Timed]]:
        return {name[3:]: getattr(cls, name) for name in vars(cls) if name.startswith("by_")}


def normal(rng: Generator, *shape: int, scale: float = 1.0) -> Value:
    return rng.standard_normal(shape) * scale


def normal32(rng: Generator, *shape: int, scale: float = 1.0) -> Value:
    return rng.standard_normal(shape, np.float32) * np.float32(scale)


def to_torch(*arrays: Value) -> tuple[Any, ...]:
    """PyTorch itself, then the arrays as its tensors."""
    torch = import_module("torch")
    return torch, *(torch.as_tensor(x) for x in arrays)
