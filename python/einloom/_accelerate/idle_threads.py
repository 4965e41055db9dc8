"""Idle threads of other pools spin, on the cores that einloom's need. These variables shorten that.

Each library reads its own when it loads, and cannot be told later. So only `python -m einloom` sets
them, and `install()`, which must be undone, does not.
"""

import os
import sys

# As a power of two, the cycles that OpenBLAS spins. With fewer, LAPACK has to wake it too often.
_OPENBLAS = "OPENBLAS_THREAD_TIMEOUT", "19"


def shorten_spinning() -> str:
    """Gives a sentence for the profile. `os.environ` stays as the program was given it."""
    name, value = _OPENBLAS
    if os.environ.get("EINLOOM_SHARE_THREADS") == "0":
        return "OpenBLAS's idle threads compete with them, since EINLOOM_SHARE_THREADS is 0."
    if name in os.environ:
        return f"OpenBLAS's idle threads spin for as long as your {name} says."
    if "numpy" in sys.modules:
        return f"OpenBLAS's idle threads compete with them: NumPy was loaded before {name} was set."
    os.putenv(name, value)
    return f"OpenBLAS's idle threads give way to them, by {name}={value}."
