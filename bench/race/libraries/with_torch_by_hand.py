"""The case's one-liner for PyTorch, or the kernel's expert way with it."""

from race.cases import one_liner
from race.cases.operands import as_called
from race.libraries import Call, Job, KernelJob
from race.libraries.tensors import TORCH_VERSION, as_tensors, in_demanded_layout, torch

VERSION = TORCH_VERSION


def prepare(job: Job) -> Call:
    operands = as_tensors(as_called(job.case, job.operands))
    return in_demanded_layout(job.case, one_liner.build(job.case.by_hand["torch"], torch, operands))


def prepare_kernel(job: KernelJob) -> Call:
    return job.by_expert("torch-by-hand")
