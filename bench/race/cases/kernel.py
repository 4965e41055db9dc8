"""A whole kernel to race."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

import numpy as np

from race.cases.labels import Shape
from race.kernels.recipe import Inputs, Recipe


@dataclass(frozen=True)
class Kernel:
    workload: str
    recipe: type[Recipe]
    small: bool = False

    def make_inputs(self) -> Inputs:
        """The same in every process."""
        return self.recipe.inputs(np.random.default_rng(0), self.small)

    @cached_property
    def _tensors(self) -> dict[str, tuple[Shape, str]]:
        return {name: (x.shape, x.dtype.name) for name, x in self.make_inputs().items()}

    @property
    def name(self) -> str:
        return self.recipe.__name__

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.recipe.outputs

    @property
    def equation(self) -> str:
        return "; ".join(" ".join(line.split()) for line in self.recipe.text.strip().splitlines())

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(shape for shape, _ in self._tensors.values())

    @property
    def dtype(self) -> str:
        """That of the arithmetic, which labels and indices do not widen."""
        dtypes = [dtype for _, dtype in self._tensors.values()]
        return np.result_type(*([x for x in dtypes if np.dtype(x).kind in "fc"] or dtypes)).name

    @property
    def fingerprint(self) -> str:
        whole = (self.equation, self._tensors, self.outputs, self.recipe.constants)
        return hashlib.sha256(repr(whole).encode()).hexdigest()[:16]


def kernels_of(family: str) -> list[Kernel]:
    return [Kernel(family, recipe) for recipe in import_module(f"race.kernels.{family}").CASES]
