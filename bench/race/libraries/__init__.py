"""One module for each library, imported only in that library's own process.

A module has `VERSION` and `prepare(job)`, which does all the planning that the library allows and
returns the call to time; `prepare_program(job)` and `prepare_kernel(job)` do the same for a program
and a kernel. It needs only those for the cases that it takes part in. An ImportError marks the
library as missing, and an UnsupportedError the case as skipped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from race.cases.case import Case, ContractionPath
from race.cases.dtypes import BFLOAT16, UnsupportedError
from race.cases.kernel import Kernel
from race.cases.operands import Array, operands_from
from race.cases.program import Program

OURS = "einloom"
NAIVE = "numpy"
# The key of "by_hand" that each of these runs.
ONE_LINERS = {"numpy-by-hand": "numpy", "torch-by-hand": "torch"}
# A kernel's own C++ loop. It is no library, so it has a ratio of its own.
LOOP = "c++"
# The expert of a kernel that each of these runs.
EXPERTS = {
    LOOP: "c",
    "numpy-by-hand": "blas",
    "torch-by-hand": "torch",
    "onednn": "onednn",
    "lax": "lax",
    "scipy": "scipy",
    "sklearn": "sklearn",
}

# The usual winners come first, so that their times can cut off the others.
MODULES = {
    OURS: "race.libraries.with_einloom",
    "numpy-by-hand": "race.libraries.with_numpy_by_hand",
    "torch-by-hand": "race.libraries.with_torch_by_hand",
    LOOP: "race.libraries.experts.with_cpp_loop",
    "onednn": "race.libraries.experts.with_onednn",
    "lax": "race.libraries.experts.with_lax",
    "scipy": "race.libraries.experts.with_scipy",
    "sklearn": "race.libraries.experts.with_sklearn",
    "numpy-path": "race.libraries.with_numpy_path",
    "pytblis": "race.libraries.with_pytblis",
    "torch": "race.libraries.with_torch",
    "opt_einsum": "race.libraries.with_opt_einsum",
    "jax": "race.libraries.with_jax",
    NAIVE: "race.libraries.with_numpy",
}

Call = Callable[[], Any]


@dataclass(frozen=True)
class Job:
    case: Case
    path: ContractionPath
    stored: list[Array]
    threads: int | None = None

    @cached_property
    def operands(self) -> list[Array]:
        return operands_from(self.case, self.stored)


@dataclass(frozen=True)
class ProgramJob:
    case: Program
    inputs: dict[str, Array]
    threads: int | None = None


@dataclass(frozen=True)
class KernelJob:
    case: Kernel
    inputs: dict[str, Any]
    threads: int | None = None

    def by_expert(self, library: str) -> Call:
        return self.case.recipe.experts()[EXPERTS[library]](**self.inputs)


def takes_part(library: str, case: Case | Program | Kernel) -> bool:
    if isinstance(case, Kernel):
        return library in (OURS, NAIVE, "jax") or EXPERTS.get(library) in case.recipe.experts()
    if library in EXPERTS and library not in ONE_LINERS:
        return False
    if isinstance(case, Program):
        return library not in (NAIVE, *ONE_LINERS)
    return library not in ONE_LINERS or ONE_LINERS[library] in case.by_hand


def refuse_bfloat16(case: Case) -> None:
    if BFLOAT16 in (case.dtype, case.result_dtype):
        raise UnsupportedError("it has no bfloat16")


def refuse_result_dtype(case: Case) -> None:
    if case.result_dtype != case.dtype:
        raise UnsupportedError("it cannot be asked for a result's dtype")
