"""Races the libraries on every case."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from time import monotonic

from race.cases.case import Case
from race.cases.kernel import Kernel
from race.cases.program import Program
from race.libraries import MODULES, NAIVE, OURS
from race.report.terminal import case_line
from race.report.wording import printable
from race.results import Results
from race.stored_peers import StoredPeers
from race.timing.contender import Contender
from race.timing.heat import Method, race_case
from race.timing.process import WorkerError


def run(
    cases: Sequence[Case | Program | Kernel],
    modules: dict[str, str],
    method: Method,
    stored: StoredPeers,
    deadline: float,
    results: Results,
) -> None:
    """Adds to `results` case by case, so that an interrupted race keeps what it has measured."""
    with ExitStack() as stack:
        # Works out the expected results. It is a worker so that its BLAS threads are paused too.
        judge = stack.enter_context(closing(Contender("judge", MODULES[NAIVE])))
        contenders = [stack.enter_context(closing(Contender(*item))) for item in modules.items()]
        for contender in contenders:
            try:
                contender.start()
                results.libraries[contender.name] = contender.version
            except WorkerError as fault:
                results.libraries[contender.name] = f"{fault.status}: {fault}"
                if contender.name == OURS:
                    raise
            finally:
                if state := results.libraries.get(contender.name):
                    print(printable(f"{contender.name}: {state}"), flush=True)
        stored.declare(results)

        name_width = max(len(case.workload) + len(case.name) + 1 for case in cases)
        for done, case in enumerate(cases, 1):
            if monotonic() > deadline:
                return
            result = race_case(case, contenders, judge, method)
            stored.lend(result)
            results.cases.append(result)
            count = f"{done:{len(str(len(cases)))}}/{len(cases)}"
            print(count, case_line(result, name_width), flush=True)
