"""pytblis, step by step: its einsum plans at each call, and leaves transposes to NumPy."""

from functools import partial
from importlib import import_module, metadata
from typing import Any

from race.cases.case import Case, ContractionPath
from race.cases.dtypes import UnsupportedError
from race.cases.operands import Array, squeezed
from race.cases.steps import follow, peers_path, steps_of
from race.cases.term_by_term import Einsum, term_by_term
from race.libraries import Call, Job, ProgramJob, refuse_result_dtype
from race.machine import core_count

pytblis = import_module("pytblis")
pytblis.set_num_threads(core_count())
VERSION = metadata.version("pytblis")


def prepare(job: Job) -> Call:
    return partial(_einsum_for(job.case, job.path), *squeezed(job.case, job.operands))


def prepare_program(job: ProgramJob) -> Call:
    run = term_by_term(job.case, lambda term: _einsum_for(term, peers_path(term)))
    return partial(run, job.inputs)


def _einsum_for(case: Case, path: ContractionPath) -> Einsum:
    if case.dtype not in ("float32", "float64", "complex64", "complex128"):
        raise UnsupportedError(f"it has no {case.dtype}")
    refuse_result_dtype(case)
    steps = steps_of(case, path)
    if case.is_view:
        return partial(pytblis.einsum, steps[0].equation)
    if len(steps) == 1:
        return partial(_einsum, steps[0].equation)
    return lambda *operands: follow(steps, operands, _einsum)[0]


def _einsum(equation: str, *operands: Array) -> Any:
    if len(operands) == 1:
        return pytblis.transpose_add(equation, *operands)
    if len(operands) == 2:
        return pytblis.contract(
            equation, *operands, allow_partial_trace=True, complex_real_contractions=False
        )
    return pytblis.einsum(equation, *operands, order="C")
