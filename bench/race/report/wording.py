"""Figures and names as text."""

from race.results import CaseResult

ABSENT = "-"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= size:
            return f"{number(seconds / size)} {unit}"
    return f"{number(seconds * 1e9)} ns"


def factor(value: float | None) -> str:
    if value is None:
        return ABSENT
    return f"{value:.2f}x" if 0.1 <= value < 10 else f"{number(value)}x"


def mebibytes(count: float | None) -> str:
    return ABSENT if count is None else f"{count / 2**20:,.1f}"


def full_name(case: CaseResult) -> str:
    return f"{case.workload}/{case.name}"


def outcome(case: CaseResult, library: str | None) -> str:
    """The library's time, or why it has none."""
    timing = case.timings.get(library) if library else None
    if timing is None:
        return ABSENT
    return duration(timing.seconds) if timing.status == "ok" else timing.status
