"""numpy.einsum with no options: one loop over all labels."""

from functools import partial

import numpy as np

from race.libraries import Call, Job
from race.libraries.layout import in_demanded_layout
from race.operands import as_called

VERSION = np.__version__


def prepare(job: Job) -> Call:
    call: Call = partial(np.einsum, job.case.equation, *as_called(job.case, job.operands))
    return in_demanded_layout(job.case, call)
