"""Runs a function in a fresh process, which may fail, hang or run out of memory."""

import contextlib
import multiprocessing
import os
import resource
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any


@dataclass(frozen=True)
class Answer:
    value: Any
    seconds: float


@dataclass(frozen=True)
class Failure:
    cause: str


def _serve(
    pipe: Connection, function: Callable[..., Any], arguments: tuple[Any, ...], gib: float | None
) -> None:
    os.setpgid(0, 0)  # So that any workers it starts end with it.
    if gib is not None:
        resource.setrlimit(resource.RLIMIT_DATA, (int(gib * 2**30),) * 2)
    start = time.perf_counter()
    try:
        pipe.send(Answer(function(*arguments), time.perf_counter() - start))
    except MemoryError:
        pipe.send(Failure("out of memory"))
    except Exception as error:
        pipe.send(Failure(f"{type(error).__name__}: {error}"[:80]))


def run_isolated(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    timeout: float,
    gib: float | None = None,
) -> Answer | Failure:
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(writer, function, arguments, gib))
    process.start()
    writer.close()
    try:
        answer: Answer | Failure = (
            reader.recv() if reader.poll(timeout) else Failure(f"over {timeout:g} s")
        )
    except EOFError:
        answer = Failure("crashed")
    finally:
        assert process.pid is not None
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()
    return answer
