"""Races the libraries on one case."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from race.cases.case import Case, ContractionPath
from race.cases.kernel import Kernel
from race.cases.program import Program
from race.cases.steps import count_bytes, count_flops, peers_path, steps_of
from race.libraries import LOOP, NAIVE, OURS, takes_part
from race.machine import core_count
from race.results import CaseResult, Status, Timing
from race.timing.contender import Contender
from race.timing.process import WorkerError

# Multiples of the best peer's time, past which a peer gets no more rounds, gets no round after
# its first call, or has its first call cut off.
BEHIND, FAR_BEHIND, HOPELESS = 2, 3, 5
# A shorter first call is mostly start-up, and says little of the warm time.
LONG_CALL_SECONDS = 0.1
# A second round of a shorter call costs little, and one round may have been disturbed.
SHORT_CALL_SECONDS = 0.02
# Less than plain numpy.einsum ever takes, so no winner is skipped.
NAIVE_SECONDS_PER_TERM = 5e-11
EXPECTATION_TIMEOUT = 600.0


@dataclass(frozen=True)
class Method:
    rounds: int = 5
    case_seconds: float = 0.6
    timeout: float = 60.0
    cut_off: bool = True
    scaling: bool = True
    memory: bool = True


def race_case(
    case: Case | Program | Kernel, contenders: Sequence[Contender], judge: Contender, method: Method
) -> CaseResult:
    contenders = [contender for contender in contenders if takes_part(contender.name, case)]
    einsums = _einsums_of(case)
    paths = [peers_path(einsum) for einsum in einsums]
    path = paths[0] if paths else ()
    result = CaseResult(
        workload=case.workload,
        name=case.name,
        equation=case.equation,
        dtype=case.dtype,
        operands=len(case.shapes),
        fingerprint=case.fingerprint,
        flops=sum(count_flops(x, steps_of(x, own)) for x, own in zip(einsums, paths, strict=True)),
        bytes=0 if isinstance(case, Kernel) else count_bytes(case),
        shapes=", ".join("x".join(map(str, shape)) or "()" for shape in case.shapes),
    )
    try:
        expectation = judge.ask("expect", case, path, timeout=EXPECTATION_TIMEOUT)
    except WorkerError as fault:
        status: Status = "skipped" if fault.status == "skipped" else "failed"
        for contender in contenders:
            result.timings[contender.name] = Timing(status, f"no expected result: {fault}")
        return result

    heat = _Heat(case, path, expectation, method, result)
    for contender in contenders:
        heat.first_call(contender)
    for number in range(method.rounds):
        # Taken before the round, so that no first call is held against a warm one.
        to_beat = {contender.name: heat.time_to_beat(contender.name) for contender in contenders}
        # Nobody always runs after the same library.
        for contender in reversed(contenders) if number % 2 else contenders:
            heat.round(contender, to_beat[contender.name])
    for contender in contenders:
        if method.scaling and contender.name == OURS:
            heat.scale(contender)
        contender.unload()
    return result


def _einsums_of(case: Case | Program | Kernel) -> list[Case]:
    """A kernel has none: each contestant does it with other operations, so none are counted."""
    if isinstance(case, Kernel):
        return []
    return case.einsums if isinstance(case, Program) else [case]


class _Heat:
    def __init__(
        self,
        case: Case | Program | Kernel,
        path: ContractionPath,
        expectation: object,
        method: Method,
        result: CaseResult,
    ) -> None:
        self._case, self._path, self._expectation = case, path, expectation
        self._method, self._result = method, result
        self._spent: dict[str, float] = defaultdict(float)

    def first_call(self, contender: Contender) -> None:
        method, name = self._method, contender.name
        timing = self._result.timings[name] = Timing()
        with self._recording_faults(name):
            best = self.time_to_beat(name)
            limit = min(method.timeout, max(LONG_CALL_SECONDS, FAR_BEHIND * best))
            terms = 0 if isinstance(self._case, Kernel) else self._case.terms
            if name == NAIVE and terms > limit / NAIVE_SECONDS_PER_TERM:
                exponent = math.log10(terms)
                raise WorkerError("skipped", f"one loop over 10^{exponent:.1f} terms")
            planning = contender.ask(
                "prepare", self._case, self._path, self._expectation, timeout=method.timeout
            )
            # A cut-off costs a new process, so waiting that long is free.
            timeout = min(method.timeout, HOPELESS * best + contender.start_seconds)
            seconds, timing.peak_bytes = contender.ask("first_call", method.memory, timeout=timeout)
            timing.seconds, timing.first_call_seconds = seconds, planning + seconds

    def round(self, contender: Contender, best: float) -> None:
        name = contender.name
        timing = self._result.timings[name]
        if timing.seconds is None or not deserves_round(
            timing, best, self._spent[name], self._method
        ):
            return
        with self._recording_faults(name):
            seconds = contender.ask("round", timeout=self._method.timeout)
            self._spent[name] += seconds
            timing.seconds = min(timing.seconds, seconds)
            timing.rounds += 1

    def scale(self, contender: Contender) -> None:
        seconds, cores = self._result.seconds(OURS), core_count()
        if seconds is None:
            return
        with self._recording_faults(OURS):
            for threads in (2**power for power in range((cores - 1).bit_length())):
                timeout = self._method.timeout * cores / threads
                contender.ask("cap_threads", threads, timeout=timeout)
                self._result.seconds_by_threads[str(threads)] = contender.ask(
                    "round", timeout=timeout
                )
            self._result.seconds_by_threads[str(cores)] = seconds

    def time_to_beat(self, name: str) -> float:
        """Peers are held to the best peer, never to einloom, so a ratio always has its peer."""
        peer = self._result.best_peer
        if name in (OURS, LOOP) or peer is None or not self._method.cut_off:
            return math.inf
        return self._result.seconds(peer) or math.inf

    @contextmanager
    def _recording_faults(self, name: str) -> Iterator[None]:
        try:
            yield
        except WorkerError as fault:
            self._result.timings[name] = Timing(fault.status, str(fault))


def deserves_round(timing: Timing, best: float, spent: float, method: Method) -> bool:
    seconds = timing.seconds or 0.0
    if timing.rounds == 0:
        return seconds <= max(LONG_CALL_SECONDS, FAR_BEHIND * best)
    if timing.rounds == 1 and seconds < SHORT_CALL_SECONDS:
        return True
    return seconds <= BEHIND * best and spent < method.case_seconds
