"""A program to race, and its terms as the peers run them."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from race.cases.case import Case
from race.cases.labels import Labels, Shape, spell

_MENTION = r"(\w+)\s*\[([\w\s,]*)\]"
_STATEMENT = re.compile(rf"\s*{_MENTION}\s*([+-]?)=(.*)", re.DOTALL)
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_FACTOR = re.compile(rf"\s*([-+*]?)\s*(?:({_NUMBER})|conj\(\s*{_MENTION}\s*\)|{_MENTION})\s*")


@dataclass(frozen=True)
class Term:
    """`einsum` lacks those of the target's axes that are `broadcast`."""

    number: float
    factors: tuple[tuple[str, bool], ...]
    einsum: Case
    broadcast: tuple[int, ...]


@dataclass(frozen=True)
class Statement:
    target: str
    shape: Shape
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Program:
    workload: str
    name: str
    lines: tuple[str, ...]
    tensors: dict[str, Shape]
    outputs: tuple[str, ...]
    constants: tuple[str, ...]
    dtype: str

    def __post_init__(self) -> None:
        unknown = set(self.outputs) - {statement.target for statement in self.statements}
        if unknown := unknown | (set(self.constants) - set(self.tensors)):
            raise ValueError(f"the program has no output or constant {min(unknown)!r}")

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        shapes = dict(self.tensors)
        statements = []
        for line in self.lines:
            statements.append(self._read_statement(line, shapes))
            shapes[statements[-1].target] = statements[-1].shape
        return tuple(statements)

    @property
    def einsums(self) -> list[Case]:
        return [term.einsum for statement in self.statements for term in statement.terms]

    @property
    def equation(self) -> str:
        return f"{len(self.einsums)} terms"

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(self.tensors.values())

    @property
    def output_shapes(self) -> list[Shape]:
        shapes = {statement.target: statement.shape for statement in self.statements}
        return [shapes[name] for name in self.outputs]

    @property
    def terms(self) -> int:
        """How many products one loop over all labels of each term makes."""
        return sum(einsum.terms for einsum in self.einsums)

    @property
    def fingerprint(self) -> str:
        whole = (self.lines, self.tensors, self.outputs, self.constants, self.dtype)
        return hashlib.sha256(repr(whole).encode()).hexdigest()[:16]

    def _read_statement(self, line: str, shapes: Mapping[str, Shape]) -> Statement:
        if not (match := _STATEMENT.fullmatch(line)):
            raise ValueError(f"{line!r} is not one statement")
        target, words, update, text = match.groups()
        numbers: dict[str, int] = {}

        def labels_of(words: str) -> Labels:
            return tuple(numbers.setdefault(x, len(numbers)) for x in re.findall(r"\w+", words))

        output = labels_of(words)
        written = [(1.0, [(target, words, False)])] if update else []
        written += [(-x if update == "-" else x, factors) for x, factors in _read_terms(text)]
        terms = []
        for number, factors in written:
            if not factors or any(name not in shapes for name, _, _ in factors):
                raise ValueError(f"a term of {line!r} has no tensor, or one with no shape")
            inputs = tuple(labels_of(words) for _, words, _ in factors)
            kept = tuple(x for x in output if any(x in term for term in inputs))
            sizes = tuple(shapes[name] for name, _, _ in factors)
            einsum = Case("", "", spell(inputs, kept), sizes, inputs, kept, self.dtype)
            lacking = tuple(axis for axis, label in enumerate(output) if label not in kept)
            terms.append(Term(number, tuple((x, conj) for x, _, conj in factors), einsum, lacking))
        shape = tuple(max(term.einsum.sizes.get(x, 1) for term in terms) for x in output)
        for term in terms:
            if any(
                term.einsum.sizes.get(x, size) != size
                for x, size in zip(output, shape, strict=True)
            ):
                raise ValueError(f"the terms of {line!r} have unequal sizes")
        return Statement(target, shape, tuple(terms))


def _read_terms(text: str) -> Iterator[tuple[float, list[tuple[str, str, bool]]]]:
    """Each term's number, and the name, labels and conjugation of each factor."""
    number = 1.0
    factors: list[tuple[str, str, bool]] = []
    for index, match in enumerate(_factors_of(text)):
        operator, figure, conjugated, conjugated_words, name, words = match.groups()
        if operator != "*" and index > 0:
            yield number, factors
            number, factors = 1.0, []
        number *= (-1 if operator == "-" else 1) * float(figure or 1)
        if not figure:
            factors.append((name, words, False) if name else (conjugated, conjugated_words, True))
    yield number, factors


def _factors_of(text: str) -> Sequence[re.Match[str]]:
    matches = list(_FACTOR.finditer(text))
    if "".join(match[0] for match in matches) != text:
        raise ValueError(f"{text.strip()!r} is not a sum of products")
    return matches
