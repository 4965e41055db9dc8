"""The case's one-liner for NumPy, or the kernel's expert way with it."""

import numpy as np

from race.cases import one_liner
from race.cases.operands import as_called
from race.libraries import Call, Job, KernelJob, refuse_bfloat16
from race.libraries.layout import in_demanded_layout

VERSION = np.__version__


def prepare(job: Job) -> Call:
    refuse_bfloat16(job.case)
    operands = as_called(job.case, job.operands)
    return in_demanded_layout(job.case, one_liner.build(job.case.by_hand["numpy"], np, operands))


def prepare_kernel(job: KernelJob) -> Call:
    return job.by_expert("numpy-by-hand")
