"""The kernel's call of scikit-learn."""

from importlib import import_module

from race.libraries import Call, KernelJob

VERSION = import_module("sklearn").__version__


def prepare_kernel(job: KernelJob) -> Call:
    return job.by_expert("sklearn")
