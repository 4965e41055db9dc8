"""One picture of a whole race: a row for each workload, and a dot for each case."""

from race.libraries import OURS
from race.report import figures
from race.report.plot import BLUE, GREY, ORANGE, Chart, styled
from race.report.wording import factor, outcome, printable
from race.results import CaseResult, Results

_ROW_INCHES = 0.36


@styled
def report(results: Results) -> str:
    rows = figures.by_workload(results)
    height = max(len(rows), 1)
    title = "The fastest peer's time over einloom's; orange is a loss"
    chart = Chart(title, "x", inches=(8, _ROW_INCHES * height))
    ratios = [1.0, *(ratio for case in results.cases if (ratio := case.ratio()))]
    left = min(ratios) / 1.3
    chart.axes.set(xlim=(left, max(ratios) * 1.3), ylim=(height - 0.5, -0.5))
    chart.axes.set_xlabel(printable(_conditions(results)), loc="left")
    chart.axes.axvline(1, color=GREY, gid="level")
    tallies = []
    for row, cases in enumerate(rows.values()):
        ranked = _ranked(cases)
        for place, (ratio, hint) in enumerate(ranked):
            # Neighbours take turns at five heights, so that fewer hide each other.
            y = row + 0.12 * ((2 * place + 2) % 5 - 2)
            chart.dot(max(ratio, left), y, BLUE if ratio >= 1 else ORANGE, hint)
        tally = f"{sum(ratio < 1 for ratio, _ in ranked)} of {len(ranked)} lost"
        if standing := figures.standing(cases):
            chart.axes.vlines(standing.mean, row - 0.4, row + 0.4, GREY, linewidth=3, zorder=3)
            tally = f"{factor(standing.mean)}, {tally}"
        tallies.append(tally)
    chart.axes.set_yticks(range(len(rows)), map(printable, rows))
    chart.axes.secondary_yaxis("right").set_yticks(range(len(rows)), tallies)
    chart.axes.set_title("geometric mean", loc="right", x=1.01, horizontalalignment="left")
    return chart.svg() + "\n"


def _conditions(results: Results) -> str:
    words = [
        f"{results.machine.get('cores', '?')} cores of {results.machine.get('processor', '?')}"
    ]
    if results.peers_isa:
        words.append(f"held to {results.peers_isa.upper()}")
    if results.peers_from:
        words.append("NOT ONE RUN")
    if results.notes or any(not case.ratio() for case in results.cases):
        words.append("see the report for cautions and for cases without a ratio")
    return "; ".join(words)


def _ranked(cases: list[CaseResult]) -> list[tuple[float, str]]:
    """Each case's ratio and hint. One that only a peer finished is lost, with a ratio of 0."""
    return sorted(
        (ratio, f"{case.name}: {factor(ratio)}")
        if (ratio := case.ratio())
        else (0, f"{case.name}: {outcome(case, OURS)}")
        for case in cases
        if case.best_peer and OURS in case.timings
    )
