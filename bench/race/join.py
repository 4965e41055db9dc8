"""Joins races of one machine into one result."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from race.files import InputError
from race.kernels import FAMILIES
from race.results import WHOLE_JOBS, Results, require_same_conditions


def join(races: Sequence[Results]) -> Results:
    """Where races share a case, the last one counts, whole."""
    if any(_host(race) != _host(races[0]) for race in races):
        raise InputError("the races ran on different machines")
    first = next(filter(_depends_on_seed, races), races[0])
    for race in races:
        seed = race.jitter if _depends_on_seed(race) else first.jitter
        require_same_conditions(first, replace(race, jitter=seed))
    cases = {(case.workload, case.name): case for race in races for case in race.cases}
    return Results(
        date=", ".join(_distinct(race.date for race in races)),
        machine=_merge([race.machine for race in races]),
        method=_merge([race.method for race in races]),
        libraries=_merge([race.libraries for race in races]),
        notes=_distinct(note for race in races for note in race.notes),
        peers_from=_distinct(source for race in races for source in race.peers_from),
        jitter=first.jitter,
        peers_isa=races[0].peers_isa,
        peaks=next((race.peaks for race in reversed(races) if race.peaks), None),
        cases=list(cases.values()),
    )


def _host(race: Results) -> dict[str, str]:
    """Whole jobs run on an interpreter of their own."""
    return {fact: value for fact, value in race.machine.items() if fact != "Python"}


def _depends_on_seed(race: Results) -> bool:
    """Whole jobs and kernels have their own sizes."""
    return any(case.workload not in (WHOLE_JOBS, *FAMILIES) for case in race.cases)


def _merge(tables: Sequence[dict[str, str]]) -> dict[str, str]:
    return {
        key: " / ".join(_distinct(table[key] for table in tables if key in table))
        for key in _distinct(key for table in tables for key in table)
    }


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
