"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path

from race.report import charts, figures, sections
from race.report.document import Block, Caution, Heading, Table
from race.report.wording import printable
from race.results import CaseResult, Results

_LONG_CELL = 70


def report(results: Results) -> str:
    workloads = figures.by_workload(results)
    cases = results.cases

    def folded(title: str, table_of: Callable[[Sequence[CaseResult]], Table]) -> str:
        return "\n".join(
            _fold(f"{title}: {workload}", table_of(figures.worst_first(group)))
            for workload, group in workloads.items()
        )

    body = [_render(*sections.cautions(results), *sections.summary(results))]
    for workload, group in workloads.items():
        body += [
            _render(Heading(f"Workload: {workload}")),
            charts.ratios(group),
            _fold("Ratios and rates", sections.ratios(results, figures.worst_first(group))),
            _fold(
                "Every library's time, and the reference engine's",
                sections.warm_times(results, figures.worst_first(group)),
            ),
        ]
    body += [
        _render(*sections.against_each_peer(results), *sections.absences(results, most_names=5)),
        _render(
            Heading("Roofline"),
            "The roofs are the copy bandwidth and the float64 and float32 peaks. A case that fits "
            "in the caches, or only reads, can pass the sloping roof."
            if results.peaks
            else "The machine's peaks were not measured.",
        ),
        charts.roofline(cases, results.peaks),
        charts.bandwidth(cases, results.peaks),
        _render(*sections.scaling(results)),
        (chart := charts.scaling(cases)) and chart + folded("Times", sections.thread_times),
        _render(
            Heading("Peak memory"),
            "How far the first call raised the process's resident memory, its result included. "
            "Buffers that a library keeps from earlier cases do not count.",
        ),
        charts.memory(cases),
        folded("MiB", partial(sections.peak_memory, results)),
        _render(
            Heading("First call and warm call"),
            "A first call includes planning and compiling, but not the search for the peers' path.",
        ),
        charts.first_calls(cases),
        folded("First / warm", partial(sections.first_calls, results)),
        _render(*sections.setting(results)),
    ]
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    head = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{sections.TITLE}</title>\n<style>\n{style}</style>\n<h1>{sections.TITLE}</h1>",
    ]
    return "\n".join([*head, *filter(None, body), "</html>\n"])


def _fold(title: str, table: Table) -> str:
    return f"<details><summary>{_escape(title)}</summary>\n{_render(table)}</details>"


def _render(*blocks: Block) -> str:
    return "\n".join(map(_render_block, blocks))


def _render_block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h2>{_escape(text)}</h2>"
        case Caution(text):
            return f'<p class="caution">{_escape(text)}</p>'
        case Table(header, rows):
            head = "".join(f"<th>{_escape(cell)}</th>" for cell in header)
            lines = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
            return (
                f'<div class="table"><table><thead><tr>{head}</tr></thead>\n'
                f"<tbody>{lines}</tbody></table></div>"
            )
        case _:
            return f"<p>{_escape(block)}</p>"


def _cell(text: str) -> str:
    opening = '<td class="long">' if len(text) > _LONG_CELL else "<td>"
    return f"{opening}{_escape(text)}</td>"


def _escape(text: str) -> str:
    return escape(printable(text))
