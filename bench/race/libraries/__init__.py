"""One module for each library, imported only in that library's own process.

A module has `VERSION` and `prepare(job)`, which does all the planning that the library allows and
returns the call to time. An ImportError marks the library as missing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from race.case import Case, ContractionPath
from race.operands import Array

OURS = "einloom"
NAIVE = "numpy"

# The usual winners come first, so that their times can cut off the others.
MODULES = {
    OURS: "race.libraries.with_einloom",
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
    operands: list[Array]
    threads: int | None = None
