"""opt_einsum.contract_expression on NumPy arrays."""

from functools import partial
from importlib import import_module

from race.cases.case import Case
from race.cases.operands import as_called
from race.cases.steps import peers_path
from race.cases.term_by_term import Einsum, term_by_term
from race.libraries import Call, Job, ProgramJob, refuse_bfloat16, refuse_result_dtype
from race.libraries.layout import in_demanded_layout

opt_einsum = import_module("opt_einsum")
VERSION = opt_einsum.__version__


def prepare(job: Job) -> Call:
    refuse_bfloat16(job.case)
    refuse_result_dtype(job.case)
    operands = as_called(job.case, job.operands)
    shapes = [operand.shape for operand in operands]
    expression = opt_einsum.contract_expression(job.case.equation, *shapes, optimize=list(job.path))
    return in_demanded_layout(job.case, partial(expression, *operands, backend="numpy"))


def prepare_program(job: ProgramJob) -> Call:
    def einsum_for(term: Case) -> Einsum:
        refuse_bfloat16(term)
        path = list(peers_path(term))
        expression = opt_einsum.contract_expression(term.equation, *term.shapes, optimize=path)
        return partial(expression, backend="numpy")

    return partial(term_by_term(job.case, einsum_for), job.inputs)
