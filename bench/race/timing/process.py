"""A worker process that runs only while it is being asked something."""

import os
import signal
import subprocess
import sys
import tempfile
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from race.results import Status
from race.timing.isa import holding_variables

# These would hold a library to older kernels or to fewer cores.
_HANDICAPS = (
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "EINLOOM_THREADS",
    *(f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "TBLIS")),
)
_LONGEST_MESSAGE = 200


class WorkerError(Exception):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(" ".join(message.split())[:_LONGEST_MESSAGE])
        self.status = status


def unhindered_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HANDICAPS}


class Process:
    def __init__(self) -> None:
        environment = unhindered_environment() | holding_variables()
        folders = (str(Path(__file__).resolve().parents[2]), environment.get("PYTHONPATH"))
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        self._connection, theirs = Pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            # In a group of its own a worker is spared Ctrl-C, and if this process is killed the
            # system wakes it to hang up, where it would otherwise stay stopped for good.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "race.timing.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=environment,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )

    @property
    def alive(self) -> bool:
        return not self._connection.closed

    def ask(self, method: str, *arguments: object, timeout: float) -> Any:
        """Calls a method of `worker.Runner`. A crash or a timeout ends the process."""
        self._child.send_signal(signal.SIGCONT)
        try:
            self._connection.send((method, arguments))
            if not self._connection.poll(timeout):
                self.close()
                raise WorkerError("too slow", f"cut off after {timeout:.3g} s")
            status, answer = self._connection.recv()
        except (EOFError, OSError) as error:
            raise WorkerError("failed", self._describe_crash()) from error
        # Idle thread pools spin, and would take cores from the next library.
        self._child.send_signal(signal.SIGSTOP)
        if status != "ok":
            raise WorkerError(status, answer)
        return answer

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        self._connection.close()
        self._log.close()

    def _describe_crash(self) -> str:
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        code = self._child.returncode
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return f"crashed ({cause}) {last_words}"
