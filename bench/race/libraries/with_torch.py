"""torch.einsum, step by step, since its public form takes no path."""

from functools import partial

from race.cases.case import Case
from race.cases.operands import as_called, squeezed
from race.cases.steps import follow, peers_path, steps_of
from race.cases.term_by_term import Einsum, term_by_term
from race.libraries import Call, Job, ProgramJob, refuse_result_dtype
from race.libraries.tensors import TORCH_VERSION, as_tensors, in_demanded_layout, torch

VERSION = TORCH_VERSION


def prepare(job: Job) -> Call:
    refuse_result_dtype(job.case)
    return in_demanded_layout(job.case, _contraction(job))


def _contraction(job: Job) -> Call:
    case = job.case
    if len(job.operands) <= 2:
        return partial(torch.einsum, case.equation, *as_tensors(as_called(case, job.operands)))
    steps, operands = steps_of(case, job.path), as_tensors(squeezed(case, job.operands))
    return lambda: follow(steps, operands, torch.einsum)[0]


def prepare_program(job: ProgramJob) -> Call:
    def einsum_for(term: Case) -> Einsum:
        steps = steps_of(term, peers_path(term))
        return lambda *operands: follow(steps, operands, torch.einsum)[0]

    run = term_by_term(job.case, einsum_for, lambda total, x, value: total.add_(value, alpha=x))
    return partial(run, dict(zip(job.inputs, as_tensors([*job.inputs.values()]), strict=True)))
