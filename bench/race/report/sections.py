"""The words and tables that the formats share."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import geometric_mean

from race.cases.jitter import MOST_PERCENT
from race.libraries import LOOP, OURS
from race.report import figures
from race.report.document import Block, Caution, Heading, Table
from race.report.wording import ABSENT, duration, factor, full_name, mebibytes, number, outcome
from race.results import CaseResult, Results, Timing

TITLE = "einloom against its peers"
# Shorter calls stay on one thread.
SCALING_SECONDS = 1e-3
_TERMINAL_CASES = 15
_LONGEST_CELL = 60


def cautions(results: Results) -> list[Block]:
    blocks: list[Block] = [Caution(note) for note in results.notes]
    if results.peers_from:
        sources = ", ".join(results.peers_from)
        blocks.append(Caution(f"NOT ONE RUN: the peers' times come from {sources}."))
    failures = sum(OURS in case.timings and not case.seconds(OURS) for case in results.cases)
    if failures:
        blocks.append(Caution(f"{OURS} has no time on {failures} cases; no mean counts them."))
    return blocks


def summary(results: Results) -> list[Block]:
    header = ["workload", "cases", "geometric mean", "worst", "lost", "worst case"]
    rows = [
        [name, *_standing_cells(cases, None)]
        for name, cases in figures.by_workload_and_operands(results).items()
    ]
    blocks: list[Block] = [
        Heading("Against the fastest peer on each case"),
        "A ratio is the peer's time over einloom's: above 1, einloom is faster.",
        *_conditions(results),
        Table(header, rows),
    ]
    if rows := [
        [name, *_standing_cells(cases, LOOP)]
        for name, cases in figures.by_workload(results).items()
        if _has_loops(cases)
    ]:
        blocks += [
            Heading("Against the C++ loops"),
            "Each is written for one kernel, and compiled for its shapes with -ffast-math. "
            "They do not count as the fastest peer.",
            Table(header, rows),
        ]
    return blocks


def _has_loops(cases: Sequence[CaseResult]) -> bool:
    return any(LOOP in case.timings for case in cases)


def _conditions(results: Results) -> list[Block]:
    blocks: list[Block] = []
    if results.jitter is not None:
        blocks.append(
            f"Extents were moved by up to {MOST_PERCENT}%, with --jitter {results.jitter}."
        )
    if results.peers_isa:
        blocks.append(f"einloom and the peers were held to {results.peers_isa.upper()}.")
    return blocks


def against_each_peer(results: Results) -> list[Block]:
    header = ["workload", "peer", "cases", "geometric mean", "worst", "lost", "worst case"]
    rows = [
        [name, peer, *_standing_cells(cases, peer)]
        for name, cases in figures.by_workload(results).items()
        for peer in results.peers
        if any(peer in case.timings for case in cases)
    ]
    return [
        Heading("Against each peer"),
        "Only cases that the peer finished count, so a peer that was cut off looks better than it "
        "is. A peer far behind the others gets fewer rounds, so its time is rougher.",
        Table(header, rows),
    ]


def absences(results: Results, most_names: int) -> list[Block]:
    groups = defaultdict(list)
    for case in results.cases:
        for library, timing in case.timings.items():
            if timing.status != "ok":
                groups[library, timing.status].append(f"{case.name}: {timing.detail}")
    rows = []
    for (library, status), details in sorted(groups.items()):
        more = "; ..." if len(details) > most_names else ""
        text = "; ".join(details[:most_names]) + more
        if status == "missing":
            text = results.libraries.get(library, text).removeprefix("missing: ")
        rows.append([library, status, str(len(details)), text])
    table = Table(["library", "outcome", "cases", "detail"], rows)
    return [Heading("Missing, failing and slow libraries"), table] if rows else []


def setting(results: Results) -> list[Block]:
    facts = {"date": results.date, **results.machine}
    if peaks := results.peaks:
        facts["float32 peak"] = f"{number(peaks.float32_gflops)} GFLOP/s"
        facts["float64 peak"] = f"{number(peaks.float64_gflops)} GFLOP/s"
        facts["copy bandwidth"] = f"{number(peaks.copy_gb_per_second)} GB/s"
    facts["method"] = ", ".join(f"{name} {value}" for name, value in results.method.items())
    return [
        Heading("Machine and versions"),
        Table(["fact", "value"], [list(item) for item in facts.items()]),
        Table(["library", "version"], [list(item) for item in results.libraries.items()]),
    ]


def scaling(results: Results) -> list[Block]:
    rows = []
    for workload, cases in figures.by_workload(results).items():
        speedups = defaultdict(list)
        for case in cases:
            if case.seconds_by_threads.get("1", 0) >= SCALING_SECONDS:
                for threads, speedup in figures.thread_speedups(case).items():
                    speedups[threads].append((speedup, case.name))
        for threads, pairs in speedups.items():
            mean = factor(geometric_mean(speedup for speedup, _ in pairs))
            least, name = min(pairs)
            rows.append([workload, threads, str(len(pairs)), mean, factor(least), name])
    header = ["workload", "threads", "cases", "geometric mean", "worst", "worst case"]
    return [
        Heading("Thread scaling"),
        "einloom's gain over one thread, on cases where one thread takes at least 1 ms.",
        Table(header, rows) if rows else "No such case was measured.",
    ]


def ratios(results: Results, cases: Sequence[CaseResult]) -> Table:
    header = ["case", "ratio", OURS, "best peer", "its time", "GFLOP/s", "GB/s", "roofline"]
    rows = []
    for case in cases:
        seconds = case.seconds(OURS)
        share = figures.share_of_roofline(case, results.peaks)
        rates = (case.flops, case.bytes)
        rows.append(
            [
                full_name(case),
                factor(case.ratio()),
                outcome(case, OURS),
                case.best_peer or ABSENT,
                outcome(case, case.best_peer),
                *(number(work / seconds / 1e9) if seconds and work else ABSENT for work in rates),
                ABSENT if share is None else f"{share:.0%}",
            ]
        )
    if _has_loops(cases):
        place = header.index("GFLOP/s")
        header[place:place] = ["ratio to C++", "its time"]
        for row, case in zip(rows, cases, strict=True):
            row[place:place] = [factor(case.ratio(LOOP)), outcome(case, LOOP)]
    # A name may tell of the extents before they were moved.
    if results.jitter is not None:
        header.append("shapes")
        for row, case in zip(rows, cases, strict=True):
            row.append(case.shapes if case.shapes and len(case.shapes) <= _LONGEST_CELL else ABSENT)
    return Table(header, rows)


def warm_times(results: Results, cases: Sequence[CaseResult]) -> Table:
    header = ["case", "equation", "dtype", *results.libraries, "reference"]
    rows = [
        [
            case.name,
            case.equation if len(case.equation) <= _LONGEST_CELL else f"{case.operands} operands",
            case.dtype,
            *(outcome(case, library) for library in results.libraries),
            duration(case.reference_seconds),
        ]
        for case in cases
    ]
    return Table(header, rows)


def first_calls(results: Results, cases: Sequence[CaseResult]) -> Table:
    def cell(case: CaseResult, library: str) -> str:
        first = case.timings.get(library, Timing()).first_call_seconds
        return (f"{duration(first)} / " if first else "") + outcome(case, library)

    rows = [[case.name, *(cell(case, library) for library in results.libraries)] for case in cases]
    return Table(["case", *results.libraries], rows)


def peak_memory(results: Results, cases: Sequence[CaseResult]) -> Table:
    rows = [
        [
            case.name,
            *(mebibytes(case.timings.get(name, Timing()).peak_bytes) for name in results.libraries),
        ]
        for case in cases
    ]
    return Table(["case", *results.libraries], rows)


def thread_times(cases: Sequence[CaseResult]) -> Table:
    counts = list(dict.fromkeys(count for case in cases for count in case.seconds_by_threads))
    rows = [
        [case.name, *(duration(case.seconds_by_threads.get(count)) for count in counts)]
        for case in cases
    ]
    return Table(["case", *(f"threads: {count}" for count in counts)], rows)


def for_terminal(results: Results) -> list[Block]:
    cases = figures.worst_first(results.cases)
    if not results.peers_from:
        cases = cases[:_TERMINAL_CASES]
    return [
        Heading(f"Worst first: {len(cases)} of {len(results.cases)} cases"),
        ratios(results, cases),
        *absences(results, most_names=1),
        *summary(results),
        *cautions(results),
    ]


def _standing_cells(cases: Sequence[CaseResult], peer: str | None) -> list[str]:
    standing = figures.standing(cases, peer)
    if standing is None:
        return [f"0 of {len(cases)}", *[ABSENT] * 4]
    return [
        f"{standing.cases} of {len(cases)}",
        factor(standing.mean),
        factor(standing.worst),
        str(standing.losses),
        standing.worst_case,
    ]
