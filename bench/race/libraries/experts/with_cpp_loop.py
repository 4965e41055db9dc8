"""The kernel's C++ loop, on OpenMP's threads."""

import shutil
import subprocess

from race.kernels.cpp_loop import COMPILER, compiler_flags
from race.libraries import LOOP, Call, KernelJob

if not shutil.which(COMPILER):
    raise ImportError(f"there is no {COMPILER}")
_RELEASE = subprocess.check_output([COMPILER, "-dumpfullversion", "-dumpversion"], text=True)
VERSION = " ".join([COMPILER, _RELEASE.strip(), *compiler_flags()])


def prepare_kernel(job: KernelJob) -> Call:
    return job.by_expert(LOOP)
