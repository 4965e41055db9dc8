"""Plain text."""

from collections.abc import Sequence

from race.libraries import LOOP, OURS
from race.report.document import Block, Table
from race.report.wording import ABSENT, factor, full_name, outcome, printable
from race.results import CaseResult


def case_line(case: CaseResult, name_width: int) -> str:
    faults = "".join(
        f"  [{library} {timing.status}: {timing.detail}]"
        for library, timing in case.timings.items()
        if timing.status == "wrong" or (library == OURS and timing.status != "ok")
    )
    loop = f"  {factor(case.ratio(LOOP)):>7} {LOOP} {outcome(case, LOOP):>8}"
    return printable(
        f"{full_name(case):{name_width}} {factor(case.ratio()):>7}  {OURS} {outcome(case, OURS):>8}"
        f"  {case.best_peer or ABSENT:>13} {outcome(case, case.best_peer):>8}"
        f"{loop if LOOP in case.timings else ''}{faults}"
    )


def render(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_render, blocks))


def _render(block: Block) -> str:
    if not isinstance(block, Table):
        return printable(block if isinstance(block, str) else block.text)
    rows = [block.header, *block.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(printable("  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)
