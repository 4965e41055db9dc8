"""Runs a program as a careful user of another library would: an einsum for each term."""

from collections.abc import Callable, Mapping
from typing import Any

from race.cases.case import Case
from race.cases.program import Program, Term

Einsum = Callable[..., Any]
Run = Callable[[Mapping[str, Any]], tuple[Any, ...]]


def term_by_term(
    program: Program, einsum_for: Callable[[Case], Einsum], add: Einsum | None = None
) -> Run:
    """`add(total, number, value)` updates a total in place, if the library has a better way."""
    einsums = {id(term): einsum_for(term.einsum) for s in program.statements for term in s.terms}
    add = add or _add

    def value_of(term: Term, known: Mapping[str, Any], rank: int) -> Any:
        operands = [known[name].conj() if conj else known[name] for name, conj in term.factors]
        value = einsums[id(term)](*operands)
        if not term.broadcast:
            return value
        return value[tuple(None if x in term.broadcast else slice(None) for x in range(rank))]

    def run(inputs: Mapping[str, Any]) -> tuple[Any, ...]:
        known = dict(inputs)
        for statement in program.statements:
            total = None
            # A new array comes first, so that the rest can be added to it in place.
            for term in sorted(statement.terms, key=_is_no_new_array):
                value = value_of(term, known, len(statement.shape))
                number = int(term.number) if term.number.is_integer() else term.number
                if total is None:
                    is_ours = not term.einsum.is_view
                    total = value if number == 1 else _scaled(value, number, is_ours)
                    is_ours = is_ours or number != 1
                elif is_ours and tuple(total.shape) == statement.shape:
                    total = add(total, number, value)
                else:
                    total, is_ours = total + (value if number == 1 else number * value), True
            known[statement.target] = total
        return tuple(known[name] for name in program.outputs)

    return run


def _is_no_new_array(term: Term) -> bool:
    return term.einsum.is_view or bool(term.broadcast)


def _scaled(value: Any, number: float, is_ours: bool) -> Any:
    if not is_ours:
        return number * value
    value *= number
    return value


def _add(total: Any, number: float, value: Any) -> Any:
    if number == -1:
        total -= value
    else:
        total += value if number == 1 else number * value
    return total
