"""einloom.einsum, which finds its own path unless the workload stores one."""

from functools import partial
from importlib import import_module
from typing import Any

from race.cases.dtypes import numpy_dtype
from race.cases.operands import as_called
from race.libraries import Call, Job, KernelJob, ProgramJob

einloom = import_module("einloom")
VERSION = f"{einloom.__version__} ({einloom.isa()})"


def prepare(job: Job) -> Call:
    options: dict[str, Any] = {}
    if job.case.row_major_result:
        options["order"] = "C"
    if job.case.stored_path:
        options["optimize"] = list(job.case.stored_path)
    if job.case.asked_dtype:
        options["dtype"] = numpy_dtype(job.case.asked_dtype)
    if job.threads:
        options["threads"] = job.threads
    operands = as_called(job.case, job.operands)
    return partial(einloom.einsum, job.case.equation, *operands, **options)


def prepare_program(job: ProgramJob) -> Call:
    return _bound("\n".join(job.case.lines), job.case.constants, job)


def prepare_kernel(job: KernelJob) -> Call:
    return _bound(job.case.recipe.text, job.case.recipe.constants, job)


def _bound(text: str, constants: tuple[str, ...], job: ProgramJob | KernelJob) -> Call:
    inputs = dict(job.inputs)
    program = einloom.program(text, outputs=job.case.outputs)
    program = program.bind({name: inputs.pop(name) for name in constants})
    return partial(program, inputs, threads=job.threads)
