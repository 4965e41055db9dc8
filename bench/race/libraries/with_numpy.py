"""numpy.einsum with no options: one loop over all labels. For a kernel, its plain NumPy code."""

from functools import partial

import numpy as np

from race.cases.operands import as_called
from race.libraries import Call, Job, KernelJob, refuse_bfloat16
from race.libraries.layout import in_demanded_layout

VERSION = np.__version__


def prepare(job: Job) -> Call:
    refuse_bfloat16(job.case)
    options = {"dtype": job.case.asked_dtype} if job.case.asked_dtype else {}
    call: Call = partial(
        np.einsum, job.case.equation, *as_called(job.case, job.operands), **options
    )
    return in_demanded_layout(job.case, call)


def prepare_kernel(job: KernelJob) -> Call:
    return partial(job.case.recipe.plain, np, **job.inputs)
