"""A library in the race, whose process is started again after a crash or a cut-off."""

from time import perf_counter
from typing import Any

from race.timing.process import Process, WorkerError

START_TIMEOUT = 120.0


class Contender:
    def __init__(self, name: str, module: str) -> None:
        self.name = name
        self.version = ""
        self.start_seconds = 0.0
        self._module = module
        self._process: Process | None = None
        self._start_fault: WorkerError | None = None

    def start(self) -> Process:
        if self._start_fault:
            raise self._start_fault.with_traceback(None)
        if self._process is None or not self._process.alive:
            began = perf_counter()
            self._process = Process()
            try:
                self.version = self._process.ask("start", self._module, timeout=START_TIMEOUT)
            except WorkerError as fault:
                self._start_fault = fault
                self.close()
                raise
            self.start_seconds = perf_counter() - began
        return self._process

    def ask(self, method: str, *arguments: object, timeout: float) -> Any:
        return self.start().ask(method, *arguments, timeout=timeout)

    def unload(self) -> None:
        if self._process and self._process.alive:
            try:
                self._process.ask("unload", timeout=START_TIMEOUT)
            except WorkerError:
                self.close()

    def close(self) -> None:
        if self._process:
            self._process.close()
