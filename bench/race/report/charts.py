"""The report's charts. Each is SVG, or empty where there is nothing to draw."""

from collections.abc import Callable, Sequence

from race.libraries import OURS
from race.report import figures
from race.report.plot import BLUE, GREY, ORANGE, Chart, styled
from race.report.wording import factor, full_name
from race.results import CaseResult, Peaks

Point = tuple[float, float]
Locator = Callable[[CaseResult, str], Point | None]


@styled
def ratios(cases: Sequence[CaseResult]) -> str:
    bars = [(ratio, case) for case in figures.worst_first(cases) if (ratio := case.ratio())]
    if not bars:
        return ""
    chart = Chart("fastest peer's time over einloom's", "y")
    chart.axes.set(xlabel="cases, worst first; point at a bar for its name", xticks=[])
    chart.axes.set_xlim(-0.5, max(len(bars), 20) - 0.5)
    chart.axes.use_sticky_edges = False
    chart.axes.axhline(1, color=GREY)
    drawn = chart.axes.bar(range(len(bars)), [ratio - 1 for ratio, _ in bars], bottom=1)
    for bar, (ratio, case) in zip(drawn, bars, strict=True):
        bar.set_color(BLUE if ratio >= 1 else ORANGE)
        chart.hint(bar, f"{case.name}: {factor(ratio)} against {case.best_peer}")
    chart.legend({BLUE: "einloom wins", ORANGE: "a peer wins"})
    return chart.svg()


@styled
def roofline(cases: Sequence[CaseResult], peaks: Peaks | None) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        seconds = case.seconds(library)
        if not (seconds and case.flops and case.bytes):
            return None
        return case.flops / case.bytes, case.flops / seconds / 1e9

    titles = ("operations a byte of operands and result", "GFLOP/s")
    chart = _scatter(cases, locate, titles)
    if chart and peaks and all(vars(peaks).values()):
        slope = peaks.copy_gb_per_second
        ridges = [(roof / slope, roof) for roof in (peaks.float64_gflops, peaks.float32_gflops)]
        chart.axes.update_datalim(ridges)
        chart.axes.autoscale_view()
        left, right = chart.axes.get_xlim()
        chart.axes.set(xlim=(left, right), ylim=chart.axes.get_ylim())
        for ridge, roof in ridges:
            chart.axes.plot([left, ridge, right], [left * slope, roof, roof], color=GREY)
    return _svg(chart)


@styled
def bandwidth(cases: Sequence[CaseResult], peaks: Peaks | None) -> str:
    """For cases without arithmetic, which a roofline cannot show."""

    def locate(case: CaseResult, library: str) -> Point | None:
        seconds = case.seconds(library)
        if not seconds or case.flops or not case.bytes:
            return None
        return case.bytes / 2**20, case.bytes / seconds / 1e9

    chart = _scatter(cases, locate, ("MiB read and written", "GB/s of cases without arithmetic"))
    if chart and peaks and peaks.copy_gb_per_second:
        chart.axes.axhline(peaks.copy_gb_per_second, color=GREY)
    return _svg(chart)


@styled
def scaling(cases: Sequence[CaseResult]) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        speedups = list(figures.thread_speedups(case).values())
        if library != OURS or not speedups:
            return None
        return case.seconds_by_threads["1"] * 1e3, speedups[-1]

    chart = _scatter(cases, locate, ("ms on one thread", "gain from all cores"))
    if chart:
        chart.axes.axhline(1, color=GREY)
    return _svg(chart)


@styled
def first_calls(cases: Sequence[CaseResult]) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        seconds, first = case.seconds(library), case.timings[library].first_call_seconds
        return (seconds * 1e3, first * 1e3) if seconds and first else None

    return _svg(_scatter(cases, locate, ("warm call, ms", "first call with planning, ms")))


@styled
def memory(cases: Sequence[CaseResult]) -> str:
    def locate(case: CaseResult, library: str) -> Point | None:
        peak = case.timings[library].peak_bytes
        if peak is None or case.bytes < 2**20:
            return None
        return case.bytes / 2**20, max(peak / 2**20, 0.1)

    titles = ("MiB of operands and result", "MiB added at the peak (0.1 stands for less)")
    return _svg(_scatter(cases, locate, titles))


def _scatter(cases: Sequence[CaseResult], locate: Locator, titles: tuple[str, str]) -> Chart | None:
    dots = [
        (point, BLUE if library == OURS else ORANGE, f"{full_name(case)}: {library}")
        for case in cases
        for library in (case.best_peer, OURS)
        if library and library in case.timings and (point := locate(case, library))
    ]
    if not dots:
        return None
    chart = Chart(titles[1], "xy")
    chart.axes.set_xlabel(titles[0])
    for point, colour, hint in dots:
        chart.dot(*point, colour, hint)
    chart.legend({colour: OURS if colour == BLUE else "fastest peer" for _, colour, _ in dots})
    return chart


def _svg(chart: Chart | None) -> str:
    return chart.svg() if chart else ""
