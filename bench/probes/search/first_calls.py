"""A first call with no options, order search included, against opt_einsum.contract."""

import importlib
import time
from collections.abc import Sequence

import numpy as np
from race.cases.case import Case
from race.cases.operands import Array, as_called, make_operands

from probes.search.isolated import Answer, Failure, run_isolated

SAMPLES = 1000


def _first_call(module: str, function: str, case: Case) -> tuple[float, Array]:
    """The seconds, and a sample of the result."""
    call = getattr(importlib.import_module(module), function)
    operands = as_called(case, make_operands(case))
    start = time.perf_counter()
    result = np.asarray(call(case.equation, *operands))
    seconds = time.perf_counter() - start
    places = np.linspace(0, result.size - 1, SAMPLES).astype(int)
    return seconds, np.asarray(result.flat[places], complex)


def _text(answer: Answer | Failure) -> str:
    return answer.cause if isinstance(answer, Failure) else f"{answer.value[0]:.4f}"


def compare(cases: Sequence[Case], timeout: float, gib: float) -> bool:
    """False if einloom failed, or the results differ."""
    print(f"{'network':40}{'einloom s':>14}{'opt_einsum s':>16}{'opt_einsum / einloom':>22}")
    all_right = True
    for case in cases:
        ours, theirs = (
            run_isolated(_first_call, (module, function, case), timeout, gib)
            for module, function in [("einloom", "einsum"), ("opt_einsum", "contract")]
        )
        verdict = "-"
        if isinstance(ours, Failure):
            all_right = False
        elif isinstance(theirs, Answer):
            (our_seconds, our_sample), (their_seconds, their_sample) = ours.value, theirs.value
            verdict = f"{their_seconds / our_seconds:.2f}"
            if not np.abs(our_sample - their_sample).max() <= 1e-2 * np.abs(their_sample).max():
                verdict, all_right = "RESULTS DIFFER", False
        print(f"{case.name:40}{_text(ours):>14}  {_text(theirs):>14}{verdict:>22}", flush=True)
    return all_right
