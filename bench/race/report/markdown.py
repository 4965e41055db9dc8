"""The Markdown summary."""

import re

from race.report import figures, sections
from race.report.document import Block, Caution, Heading, Table
from race.report.wording import printable
from race.results import Results


def report(results: Results) -> str:
    blocks = [
        *sections.cautions(results),
        *sections.summary(results),
        *sections.against_each_peer(results),
        *sections.absences(results, most_names=3),
        *sections.scaling(results),
        *sections.setting(results),
    ]
    for workload, cases in figures.by_workload(results).items():
        table = sections.ratios(results, figures.worst_first(cases))
        blocks += [Heading(f"Cases of {workload}, worst first"), table]
    return "\n\n".join([f"# {sections.TITLE}", *map(_render, blocks)]) + "\n"


def _render(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_escape(text)}"
        case Caution(text):
            return f"> **{_escape(text)}**"
        case Table(header, rows):
            lines = [header, ["---"] * len(header), *rows]
            return "\n".join(f"| {' | '.join(map(_escape, line))} |" for line in lines)
        case _:
            return _escape(block)


def _escape(text: str) -> str:
    # An underscore inside a word is no markup.
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
