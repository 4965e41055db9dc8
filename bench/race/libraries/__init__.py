"""One module for each library, imported only in that library's own process.

A module has `VERSION` and `prepare(job)`, which does all the planning that the library allows and
returns the call to time; `prepare_program(job)` does the same for a program. An ImportError marks
the library as missing, and an UnsupportedError the case as skipped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from race.cases.case import Case, ContractionPath
from race.cases.dtypes import BFLOAT16, UnsupportedError
from race.cases.operands import Array, operands_from
from race.cases.program import Program

OURS = "einloom"
NAIVE = "numpy"
# The key of "by_hand" that each of these runs.
ONE_LINERS = {"numpy-by-hand": "numpy", "torch-by-hand": "torch"}

# The usual winners come first, so that their times can cut off the others.
MODULES = {
    OURS: "race.libraries.with_einloom",
    "numpy-by-hand": "race.libraries.with_numpy_by_hand",
    "torch-by-hand": "race.libraries.with_torch_by_hand",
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


def takes_part(library: str, case: Case | Program) -> bool:
    if isinstance(case, Program):
        return library not in (NAIVE, *ONE_LINERS)
    return library not in ONE_LINERS or ONE_LINERS[library] in case.by_hand


def refuse_bfloat16(case: Case) -> None:
    if BFLOAT16 in (case.dtype, case.result_dtype):
        raise UnsupportedError("it has no bfloat16")


def refuse_result_dtype(case: Case) -> None:
    if case.result_dtype != case.dtype:
        raise UnsupportedError("it cannot be asked for a result's dtype")
