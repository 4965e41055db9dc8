"""A library that misbehaves as the case's name says."""

import os
import signal

import numpy as np

VERSION = os.environ.get("OPENBLAS_CORETYPE", "unhindered")


def prepare(job):
    calls = 0

    def call():
        nonlocal calls
        calls += 1
        result = np.einsum(job.case.equation, *job.operands)
        match job.case.name:
            case "raises":
                raise RuntimeError("no such kernel")
            case "crashes":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hangs":
                signal.pause()
            case "wrong when warm" if calls > 1:
                return -result
        return result

    return call
