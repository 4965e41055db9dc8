"""Running a program in a child, with and without `install`."""

import os
import subprocess
import sys
import textwrap

START = """
import os, signal, sys
import numpy as np

def install():
    if sys.argv[1] == "with":
        import einloom
        einloom.install()

def threads():
    return len(os.listdir("/proc/self/task"))

def after_fork(work):
    if os.fork() == 0:
        signal.alarm(20)
        work()
        os._exit(0)
    status = os.wait()[1]
    assert status == 0, "it hangs" if status == signal.SIGALRM else status
"""


def python(*arguments, cwd=None, **variables):
    command, env = [sys.executable, *arguments], os.environ | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{arguments[-1]}: {done.stderr[-1000:]}"
    return done


def passes_alike(code, **variables):
    """First with an `install()` that does nothing."""
    for way in ("without", "with"):
        python("-c", START + textwrap.dedent(code), way, **variables)


def profile(code):
    return python("-m", "einloom", "--profile", "-c", textwrap.dedent(code)).stderr
