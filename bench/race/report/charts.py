"""The report's charts. Each is SVG, or empty where there is nothing to draw."""

from collections.abc import Callable, Sequence

from race.libraries import OURS
from race.report import figures
from race.report.plot import Axis, Plot
from race.report.wording import factor, full_name
from race.results import CaseResult, Peaks

Point = tuple[float, float]
Locator = Callable[[CaseResult, str], Point | None]

_LEGEND = {"ours": OURS, "peer": "fastest peer"}


def ratios(cases: Sequence[CaseResult]) -> str:
    bars = [(ratio, case) for case in figures.worst_first(cases) if (ratio := case.ratio())]
    if not bars:
        return ""
    axis = Axis("fastest peer's time over einloom's", [1, *(ratio for ratio, _ in bars)])
    plot = Plot("cases, worst first; point at a bar for its name", axis)
    width = 1 / max(len(bars), 20)
    for place, (ratio, case) in enumerate(bars):
        span = ((place + 0.1) * width, (place + 0.9) * width)
        hint = f"{case.name}: {factor(ratio)} against {case.best_peer}"
        plot.bar(span, ratio, "ours" if ratio >= 1 else "peer", hint)
    plot.line((0, 1), (1, 1))
    plot.legend({"ours": "einloom wins", "peer": "a peer wins"})
    return plot.svg()


def roofline(cases: Sequence[CaseResult], peaks: Peaks | None) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        seconds = case.seconds(library)
        if not (seconds and case.flops and case.bytes):
            return None
        return case.flops / case.bytes, case.flops / seconds / 1e9

    titles = ("operations a byte of operands and result", "GFLOP/s")
    if not peaks or not all(vars(peaks).values()):
        return _svg(_scatter(cases, locate, titles))
    bandwidth = peaks.copy_gb_per_second
    ridges = [(roof / bandwidth, roof) for roof in (peaks.float64_gflops, peaks.float32_gflops)]
    scatter = _scatter(cases, locate, titles, ridges)
    if scatter:
        plot, x_axis, y_axis = scatter
        start = max(x_axis.low, y_axis.low / bandwidth)
        plot.line((start, start * bandwidth), max(ridges))
        for ridge in ridges:
            plot.line(ridge, (x_axis.high, ridge[1]))
    return _svg(scatter)


def bandwidth(cases: Sequence[CaseResult], peaks: Peaks | None) -> str:
    """For cases without arithmetic, which a roofline cannot show."""

    def locate(case: CaseResult, library: str) -> Point | None:
        seconds = case.seconds(library)
        if not seconds or case.flops or not case.bytes:
            return None
        return case.bytes / 2**20, case.bytes / seconds / 1e9

    roof = peaks.copy_gb_per_second if peaks else 0
    titles = ("MiB read and written", "GB/s of cases without arithmetic")
    scatter = _scatter(cases, locate, titles, [(100, roof)] if roof else [])
    if scatter and roof:
        plot, x_axis, _ = scatter
        plot.line((x_axis.low, roof), (x_axis.high, roof))
    return _svg(scatter)


def scaling(cases: Sequence[CaseResult]) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        speedups = list(figures.thread_speedups(case).values())
        if library != OURS or not speedups:
            return None
        return case.seconds_by_threads["1"] * 1e3, speedups[-1]

    return _svg(_scatter(cases, locate, ("ms on one thread", "gain from all cores"), [(1, 1)]))


def first_calls(cases: Sequence[CaseResult]) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        seconds, first = case.seconds(library), case.timings[library].first_call_seconds
        return (seconds * 1e3, first * 1e3) if seconds and first else None

    return _svg(_scatter(cases, locate, ("warm call, ms", "first call with planning, ms")))


def memory(cases: Sequence[CaseResult]) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        peak = case.timings[library].peak_bytes
        if peak is None or case.bytes < 2**20:
            return None
        return case.bytes / 2**20, max(peak / 2**20, 0.1)

    titles = ("MiB of operands and result", "MiB added at the peak (0.1 stands for less)")
    return _svg(_scatter(cases, locate, titles))


def _scatter(
    cases: Sequence[CaseResult],
    locate: Locator,
    titles: tuple[str, str],
    also_in_view: Sequence[Point] = (),
) -> tuple[Plot, Axis, Axis] | None:
    dots = [
        (point, "ours" if library == OURS else "peer", f"{full_name(case)}: {library}")
        for case in cases
        for library in (case.best_peer, OURS)
        if library and library in case.timings and (point := locate(case, library))
    ]
    if not dots:
        return None
    xs, ys = zip(*(point for point, _, _ in dots), *also_in_view, strict=True)
    x_axis, y_axis = Axis(titles[0], xs), Axis(titles[1], ys)
    plot = Plot(x_axis, y_axis)
    for point, style, hint in dots:
        plot.dot(*point, style, hint)
    plot.legend(
        {style: name for style, name in _LEGEND.items() if any(d[1] == style for d in dots)}
    )
    return plot, x_axis, y_axis


def _svg(scatter: tuple[Plot, Axis, Axis] | None) -> str:
    return scatter[0].svg() if scatter else ""
