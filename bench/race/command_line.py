"""The arguments of `python -m race`, and its exit status."""

import argparse
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from time import monotonic

from race import machine, native, workload
from race.cases import dtypes
from race.cases.jitter import MOST_PERCENT, jittered
from race.cases.kernel import Kernel
from race.compare import compare
from race.files import InputError
from race.join import join
from race.kernels import FAMILIES
from race.libraries import MODULES, OURS, takes_part
from race.publish import OUTPUT_HELP, name_reports, output_files, write_reports
from race.report import sections, terminal
from race.report.wording import printable
from race.results import Results, read_results
from race.stored_peers import StoredPeers
from race.timing import isa
from race.timing.heat import Method
from race.timing.process import WorkerError
from race.timing.run import run

EXTRAS = ("scaling", "memory", "reference", "roofline")
# Thread pools that wait by spinning lose far more than the share that is taken from them.
TOLERABLE_BUSY_CORES = 0.15
DEFAULTS = {"time_limit": math.inf, **asdict(Method())}
QUICK = {"rounds": 2, "case_seconds": 0.1, "timeout": 5.0, "time_limit": 150.0}


def main(arguments: list[str]) -> int:
    try:
        if arguments[:1] == ["compare"]:
            return _compare(arguments[1:])
        if arguments[:1] == ["report"]:
            return _report(arguments[1:])
        return _race(arguments)
    except InputError as error:
        print(f"race: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Or the flush at exit would raise it again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _race_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="race",
        description="Races einloom against other einsum libraries.",
        epilog="'race compare OLD NEW' lists regressions; 'race report RESULTS...' joins races.",
    )
    add = parser.add_argument
    add("workloads", nargs="*", default=workload.BUILT_IN, help="files, or built-in names")
    add("-o", "--output", type=Path, metavar="STEM", help=OUTPUT_HELP)
    add("--filter", action="append", default=[], metavar="TEXT", help="only names that hold this")
    add("--dtype", type=_list_of(*dtypes.NAMES), default=[], help="race in each of these")
    add("--jitter", type=_seed, metavar="SEED", help=f"move extents by up to {MOST_PERCENT}%%")
    add("--small", action="store_true", help="run kernels at tiny sizes, to check them")
    add("--libraries", type=_list_of(*MODULES), help=f"some of {','.join(MODULES)}")
    add("--peers-from", type=Path, action="append", default=[], help="reuse this race's peers")
    add("--extras", type=_list_of(*EXTRAS, "none"), help=f"none, or some of {','.join(EXTRAS)}")
    add("--quick", action="store_true", help="fewer rounds, and stop within 3 minutes")
    add("--rounds", type=_count, help="the least time of this many counts")
    add("--case-seconds", type=_positive, help="no more rounds for a library after this long")
    add("--timeout", type=_positive, help="seconds that planning or one call may take")
    add("--time-limit", type=_positive, help="start no case after this many seconds")
    add("--no-cut-off", action="store_true", help="time slow peers in full")
    add("--einloom-bench", type=Path, metavar="PROGRAM", help="measures peaks and the reference")
    return parser


def _race(arguments: list[str]) -> int:
    parser = _race_parser()
    options = parser.parse_intermixed_args(arguments)
    for name, value in (QUICK if options.quick else DEFAULTS).items():
        if getattr(options, name, None) is None:
            setattr(options, name, value)
    deadline = monotonic() + options.time_limit
    libraries = options.libraries or ([OURS] if options.peers_from else MODULES)
    if options.peers_from and libraries != [OURS]:
        parser.error(f"--peers-from times {OURS} alone")
    extras = options.extras or (() if options.peers_from else EXTRAS)
    method = Method(
        rounds=options.rounds,
        case_seconds=options.case_seconds,
        timeout=options.timeout,
        cut_off=not options.no_cut_off,
        scaling="scaling" in extras,
        memory="memory" in extras,
    )

    files = [workload.locate(name) for name in options.workloads if name not in FAMILIES]
    every_case = [case for name in options.workloads for case in workload.load(name)]
    cases = workload.select(every_case, options.filter, options.dtype)
    if options.small:
        cases = [replace(x, small=True) if isinstance(x, Kernel) else x for x in cases]
    if options.jitter is not None:
        cases = [jittered(case, options.jitter) for case in cases]
    stored = StoredPeers(options.peers_from)
    outputs = output_files(options.output, [*files, *options.peers_from])
    results = Results(
        date=machine.now(),
        machine=machine.describe(),
        method={name.replace("_", " "): str(value) for name, value in asdict(method).items()},
        jitter=options.jitter,
        peers_isa=isa.peers_isa(),
    )
    stored.require_fit(results)
    if any(isinstance(case, Kernel) and case.small for case in cases):
        results.notes.append("The kernels ran with --small, so their times say little.")

    reference: dict[str, float] = {}
    if "reference" in extras or "roofline" in extras:
        if program := options.einloom_bench or native.find_program():
            wanted = cases if "reference" in extras else []
            results.peaks, reference = native.measure(program, wanted)
        else:
            results.notes.append("No peaks or reference times: einloom-bench was not found.")

    interrupted = False
    start, others = monotonic(), machine.others_processor_seconds()
    modules = {
        name: module
        for name, module in MODULES.items()
        if name in libraries and any(takes_part(name, case) for case in cases)
    }
    try:
        run(cases, modules, method, stored, deadline, results)
    except WorkerError as fault:
        raise InputError(f"{OURS} did not start; is it on PYTHONPATH?") from fault
    except KeyboardInterrupt:
        if not results.cases:
            raise
        interrupted = True
    busy_cores = (machine.others_processor_seconds() - others) / (monotonic() - start)
    if busy_cores > TOLERABLE_BUSY_CORES:
        results.notes.append(f"Disturbed: other programs kept {busy_cores:.1f} cores busy.")
    if len(results.cases) < len(cases):
        cause = "interrupted" if interrupted else "out of time"
        results.notes.append(
            f"Incomplete: {cause} after {len(results.cases)} of {len(cases)} cases."
        )
    for result in results.cases:
        result.reference_seconds = reference.get(result.fingerprint)

    _publish(results, outputs)
    ours = [case.timings[OURS] for case in results.cases if OURS in case.timings]
    failed = any(timing.status not in ("ok", "skipped") for timing in ours)
    return 130 if interrupted else int(failed)


def _compare(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="race compare", description="Lists regressions.")
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--threshold", type=_positive, default=1.1, help="the slowdown that counts")
    options = parser.parse_args(arguments)
    if options.threshold < 1:
        parser.error("--threshold must be at least 1")
    return int(compare(read_results(options.old), read_results(options.new), options.threshold) > 0)


def _report(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="race report", description="Joins races in one report.")
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, metavar="STEM", help=OUTPUT_HELP)
    options = parser.parse_args(arguments)
    races = [read_results(file) for file in options.results]
    _publish(join(races), output_files(options.output, options.results))
    return 0


def _publish(results: Results, outputs: list[Path]) -> None:
    write_reports(results, outputs)
    print("\n" + terminal.render(sections.for_terminal(results)))
    name_reports(outputs)


def _list_of(*choices: str) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for item in text.split(","):
            if item not in choices:
                raise argparse.ArgumentTypeError(f"{item!r} is not one of {', '.join(choices)}")
        return text.split(",")

    return parse


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 1e5:
            return float(text)
    raise argparse.ArgumentTypeError("expected a number above 0 and at most 100000")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError("expected a whole number below 2^32")
    return int(text)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("expected a whole number")
    return int(_positive(text))
