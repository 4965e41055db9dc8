"""The program in each library's process: it answers calls of `Runner`'s methods."""

import gc
import math
import resource
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any

from race import machine
from race.cases.case import Case, ContractionPath
from race.cases.dtypes import UnsupportedError
from race.cases.kernel import Kernel
from race.cases.operands import make_inputs, make_stored
from race.cases.program import Program
from race.libraries import ONE_LINERS, Call, Job, KernelJob, ProgramJob
from race.timing import check

# Long enough to warm the caches and wake the threads after another library's turn.
ROUND_SECONDS = 0.01
# Quicker calls are timed in batches, so that reading the clock does not count.
BATCH_SECONDS = 1e-4


class WrongResultError(Exception):
    pass


@dataclass
class _Loaded:
    job: Job | ProgramJob | KernelJob
    find_fault: Callable[[Any], str | None]
    call: Call
    batch: int = 1


class Runner:
    _library: Any
    _loaded: _Loaded

    def start(self, module: str) -> str:
        """Loads the library and its thread pool, which no case's first call should pay for."""
        self._library = import_module(module)
        shapes = ((300, 300), (300, 300))
        case = Case("", "", "ik,kj->ij", shapes, ((0, 1), (1, 2)), (0, 2), "float32")
        case = replace(case, by_hand=dict.fromkeys(ONE_LINERS.values(), "a @ b"))
        if hasattr(self._library, "prepare"):
            self._library.prepare(Job(case, ((0, 1),), make_stored(case)))()
        gc.freeze()
        return str(self._library.VERSION)

    def expect(self, case: Case | Program | Kernel, path: ContractionPath) -> Any:
        if isinstance(case, Kernel):
            return check.expect_kernel(case)
        return check.expect_outputs(case) if isinstance(case, Program) else check.expect(case, path)

    def prepare(
        self, case: Case | Program | Kernel, path: ContractionPath, expectation: Any
    ) -> float:
        job: Job | ProgramJob | KernelJob
        if isinstance(case, Kernel):
            job = KernelJob(case, case.make_inputs())
            find_fault = partial(check.find_output_fault, case, expectation)
        elif isinstance(case, Program):
            job = ProgramJob(case, make_inputs(case))
            find_fault = partial(check.find_output_fault, case, expectation)
        else:
            job = Job(case, path, make_stored(case))
            find_fault = partial(check.find_fault, case, expectation)
        start = perf_counter()
        self._loaded = _Loaded(job, find_fault, self._call_for(job))
        return perf_counter() - start

    def _call_for(self, job: Job | ProgramJob | KernelJob) -> Call:
        names = {Job: "prepare", ProgramJob: "prepare_program", KernelJob: "prepare_kernel"}
        call: Call = getattr(self._library, names[type(job)])(job)
        return call

    def first_call(self, watch_memory: bool) -> tuple[float, int | None]:
        """Its seconds, and the bytes by which it raised the resident memory."""
        before = machine.reset_peak_memory() if watch_memory else None
        start = perf_counter()
        result = self._loaded.call()
        seconds = perf_counter() - start
        peak = machine.peak_memory() if watch_memory else None
        self._check(result)
        return seconds, None if before is None or peak is None else max(0, peak - before)

    def round(self) -> float:
        """The least seconds a call."""
        loaded = self._loaded
        call = loaded.call
        least, spent = math.inf, 0.0
        while spent < ROUND_SECONDS:
            start = perf_counter()
            for _ in range(loaded.batch - 1):
                call()
            result = call()
            seconds = perf_counter() - start
            spent += seconds
            if seconds / loaded.batch < least:
                least = seconds / loaded.batch
                self._check(result)
            del result
            loaded.batch = math.ceil(BATCH_SECONDS / max(least, 1e-8))
        return least

    def cap_threads(self, threads: int) -> None:
        self._loaded.call = self._call_for(replace(self._loaded.job, threads=threads))

    def unload(self) -> None:
        if hasattr(self, "_loaded"):
            del self._loaded
        gc.collect(1)

    def _check(self, result: Any) -> None:
        if fault := self._loaded.find_fault(result):
            raise WrongResultError(fault)


def cap_memory() -> None:
    """A library that asks for over half the machine's memory fails alone, and the race goes on."""
    half = machine.memory_bytes() // 2
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and (soft == resource.RLIM_INFINITY or soft > half):
        resource.setrlimit(resource.RLIMIT_DATA, (half, hard))


def serve(connection: Connection) -> None:
    cap_memory()
    runner = Runner()
    while True:
        try:
            method, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send(("ok", getattr(runner, method)(*arguments)))
        except WrongResultError as error:
            connection.send(("wrong", str(error)))
        except UnsupportedError as error:
            connection.send(("skipped", str(error)))
        except Exception as error:
            missing = method == "start" and isinstance(error, ImportError)
            connection.send(
                ("missing" if missing else "failed", f"{type(error).__name__}: {error}")
            )


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
