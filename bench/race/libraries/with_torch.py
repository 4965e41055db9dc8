"""torch.einsum, step by step, since its public form takes no path."""

from functools import partial
from importlib import import_module

from race.libraries import Call, Job
from race.machine import core_count
from race.operands import as_called, squeezed
from race.steps import follow, steps_of

torch = import_module("torch")
torch.set_num_threads(core_count())
torch.set_grad_enabled(False)
VERSION = str(torch.__version__)


def prepare(job: Job) -> Call:
    call = _contraction(job)
    return (lambda: call().contiguous()) if job.case.row_major_result else call


def _contraction(job: Job) -> Call:
    case = job.case
    if len(job.operands) <= 2:
        tensors = map(torch.from_numpy, as_called(case, job.operands))
        return partial(torch.einsum, case.equation, *tensors)
    steps = steps_of(case, job.path)
    operands = [torch.from_numpy(operand) for operand in squeezed(case, job.operands)]
    return lambda: follow(steps, operands, torch.einsum)[0]
