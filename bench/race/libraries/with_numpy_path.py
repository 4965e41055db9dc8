"""numpy.einsum with a precomputed path, which sends its steps to BLAS."""

from functools import partial

import numpy as np

from race.cases.case import Case
from race.cases.labels import LETTERS
from race.cases.operands import as_called, squeezed
from race.cases.steps import follow, peers_path, steps_of
from race.cases.term_by_term import Einsum, term_by_term
from race.libraries import Call, Job, ProgramJob, refuse_bfloat16, refuse_result_dtype
from race.libraries.layout import in_demanded_layout

_BLAS = np.show_config(mode="dicts").get("Build Dependencies", {}).get("blas", {})
VERSION = f"{np.__version__} ({_BLAS.get('name')} {_BLAS.get('version')})"


def prepare(job: Job) -> Call:
    case = job.case
    refuse_bfloat16(case)
    refuse_result_dtype(case)
    if len(case.sizes) <= len(LETTERS):
        path = ["einsum_path", *job.path]
        call: Call = partial(
            np.einsum, case.equation, *as_called(case, job.operands), optimize=path
        )
        return in_demanded_layout(case, call)
    # One call takes no more labels than there are letters.
    steps, operands = steps_of(case, job.path), squeezed(case, job.operands)
    einsum = partial(np.einsum, optimize=True)
    return in_demanded_layout(case, lambda: follow(steps, operands, einsum)[0])


def prepare_program(job: ProgramJob) -> Call:
    def einsum_for(term: Case) -> Einsum:
        refuse_bfloat16(term)
        path = len(term.shapes) > 1 and ["einsum_path", *peers_path(term)]
        return partial(np.einsum, term.equation, optimize=path)

    return partial(term_by_term(job.case, einsum_for), job.inputs)
