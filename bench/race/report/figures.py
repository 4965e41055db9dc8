"""Figures derived from the times."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from race.libraries import OURS
from race.results import CaseResult, Peaks, Results


@dataclass(frozen=True)
class Standing:
    cases: int
    mean: float
    worst: float
    worst_case: str
    losses: int


def standing(cases: Sequence[CaseResult], peer: str | None = None) -> Standing | None:
    """Over the cases that both sides finished; by default against each case's fastest peer."""
    ratios = sorted((ratio, case.name) for case in cases if (ratio := case.ratio(peer)))
    if not ratios:
        return None
    mean = geometric_mean(ratio for ratio, _ in ratios)
    return Standing(len(ratios), mean, *ratios[0], sum(ratio < 1 for ratio, _ in ratios))


def by_workload(results: Results) -> dict[str, list[CaseResult]]:
    groups = defaultdict(list)
    for case in results.cases:
        groups[case.workload].append(case)
    return groups


def by_workload_and_operands(results: Results) -> dict[str, list[CaseResult]]:
    groups = {}
    for workload, cases in by_workload(results).items():
        groups[workload] = cases
        few = [case for case in cases if case.operands <= 2]
        many = [case for case in cases if case.operands > 2]
        if few and many:
            groups |= {f"{workload}, 1-2 operands": few, f"{workload}, 3+ operands": many}
    return groups


def worst_first(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """einloom's failures lead, and cases that no peer finished come last."""
    return sorted(cases, key=lambda c: (c.ratio() or float("inf")) if c.seconds(OURS) else 0.0)


def peak_gflops(dtype: str, peaks: Peaks) -> float:
    wide = dtype in ("float64", "complex128", "int64", "uint64")
    return peaks.float64_gflops if wide else peaks.float32_gflops


def share_of_roofline(case: CaseResult, peaks: Peaks | None) -> float | None:
    seconds = case.seconds(OURS)
    if not (seconds and peaks and case.bytes and all(vars(peaks).values())):
        return None
    least = max(case.flops / peak_gflops(case.dtype, peaks), case.bytes / peaks.copy_gb_per_second)
    return least / 1e9 / seconds


def thread_speedups(case: CaseResult) -> dict[str, float]:
    times = case.seconds_by_threads
    if not times.get("1"):
        return {}
    return {
        threads: times["1"] / time for threads, time in times.items() if time and threads != "1"
    }
