"""The kernel's call of SciPy."""

from importlib import import_module

from race.libraries import Call, KernelJob

VERSION = import_module("scipy").__version__


def prepare_kernel(job: KernelJob) -> Call:
    return job.by_expert("scipy")
