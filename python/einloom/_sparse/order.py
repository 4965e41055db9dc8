"""Which dense products come before the pass over the entries, and which after it.

The engine orders the factors of that pass, but to it a gathered tensor has a row for each entry. It
cannot see that in "ij,jk,kl->il" the dense product is needed only once for each row.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from einloom._network import Labels, Network

# Divided by the square of the number of operands. Up to six of them, no order is dropped.
_SEARCH_WIDTH = 4096


class Pattern(NamedTuple):
    """What an order knows of the sparse operand."""

    place: int
    entries: int
    sorted_axis: int


class Factor(NamedTuple):
    operands: frozenset[int]  # Those that went into it.
    labels: Labels


class Product(NamedTuple):
    target: Factor
    factors: tuple[Factor, ...]
    has_entries: bool = False  # Whether the sparse operand is one more factor.


class _Partial(NamedTuple):
    """An order so far."""

    cost: int
    products: tuple[Product, ...]
    waiting: tuple[Factor, ...]
    gathered: tuple[Factor, ...] | None  # For the pass over the entries. None once that is done.
    per_entry: frozenset[int] = frozenset()  # The dense labels that their product has.


def one_pass(network: Network, sparse: int) -> tuple[Product, ...]:
    """The order that needs no temporary."""
    whole = Factor(frozenset(range(len(network.inputs))), network.output)
    return (Product(whole, _dense_operands(network, sparse), has_entries=True),)


def cheapest(network: Network, pattern: Pattern, may_defer: bool) -> tuple[Product, ...]:
    """A beam search over pairs. With `may_defer`, products may follow the pass over the entries."""
    search = _Search(network, pattern, may_defer)
    width = max(1, _SEARCH_WIDTH // len(network.inputs) ** 2)
    beam = list(search.with_passes([search.start()]))
    for _ in network.inputs[1:]:
        best: dict[frozenset[Factor], _Partial] = {}
        longer = search.with_passes(x for partial in beam for x in search.pairs(partial))
        for partial in sorted(longer, key=lambda x: x.cost):
            best.setdefault(frozenset(partial.waiting), partial)
        beam = list(best.values())[:width]
    return beam[0].products


def _dense_operands(network: Network, sparse: int) -> tuple[Factor, ...]:
    inputs = enumerate(network.inputs)
    return tuple(Factor(frozenset([place]), labels) for place, labels in inputs if place != sparse)


class _Search:
    """A cost counts multiply-adds and the elements that are written."""

    def __init__(self, network: Network, pattern: Pattern, may_defer: bool) -> None:
        self.network = network
        self.sparse = pattern.place
        self.sparse_labels = frozenset(network.inputs[pattern.place])
        self.sorted_label = network.inputs[pattern.place][pattern.sorted_axis]
        self.entries = pattern.entries
        self.may_defer = may_defer

    def start(self) -> _Partial:
        """A label that only one dense operand has is summed first."""
        terms = (*self.network.inputs, self.network.output)
        uses = Counter(label for labels in terms for label in set(labels))
        products, waiting = [], []
        for operand in _dense_operands(self.network, self.sparse):
            kept = tuple(sorted({label for label in operand.labels if uses[label] > 1}))
            is_summed = self.size(set(operand.labels) - set(kept)) > 1
            waiting.append(Factor(operand.operands, kept) if is_summed else operand)
            if is_summed:
                products.append(Product(waiting[-1], (operand,)))
        return _Partial(0, tuple(products), tuple(waiting), ())

    def pairs(self, partial: _Partial) -> Iterator[_Partial]:
        for first, second in itertools.combinations(partial.waiting, 2):
            is_joined = not set(first.labels).isdisjoint(second.labels)
            if is_joined or self.sparse in first.operands or self.sparse in second.operands:
                yield from self.multiplied(partial, first, second)
        if partial.gathered is None:
            return
        for factor in partial.waiting:
            waiting = tuple(x for x in partial.waiting if x is not factor)
            labels = partial.per_entry.union(factor.labels) - self.sparse_labels
            yield _Partial(
                partial.cost + self.entries * self.size(labels),
                partial.products,
                waiting,
                (*partial.gathered, factor),
                labels & self.needed(waiting),
            )

    def multiplied(self, partial: _Partial, first: Factor, second: Factor) -> Iterator[_Partial]:
        waiting = tuple(x for x in partial.waiting if x is not first and x is not second)
        labels = {*first.labels, *second.labels}
        needed = self.needed(waiting)
        if partial.gathered is not None:
            # Only the entries join their labels, or the product would span the dense shape.
            if not any(labels & self.sparse_labels <= set(x.labels) for x in (first, second)):
                return
            needed |= self.sparse_labels | partial.per_entry
        target = self.factor(first.operands | second.operands, labels & needed)
        yield partial._replace(
            cost=partial.cost + self.size(labels) + self.size(target.labels),
            products=(*partial.products, Product(target, (first, second))),
            waiting=(*waiting, target),
        )

    def with_passes(self, partials: Iterable[_Partial]) -> Iterator[_Partial]:
        """Each as it is, and with the pass over the entries done now."""
        for partial in partials:
            if partial.waiting:
                yield partial
            if partial.gathered is None:
                continue
            kept = (self.sparse_labels | partial.per_entry) & self.needed(partial.waiting)
            is_smaller = self.size(self.sparse_labels - kept) > 1
            if partial.waiting and not (self.may_defer and is_smaller):
                continue
            operands = frozenset([self.sparse]).union(*(x.operands for x in partial.gathered))
            target = self.factor(operands, kept)
            # Only along sorted places does a sum stay in registers.
            is_in_order = self.sorted_label in kept or kept.isdisjoint(self.sparse_labels)
            stores = 0 if is_in_order else self.entries * self.size(partial.per_entry)
            yield _Partial(
                partial.cost + 2 * self.size(kept) + stores,
                (*partial.products, Product(target, partial.gathered, has_entries=True)),
                (*partial.waiting, target),
                None,
            )

    def factor(self, operands: frozenset[int], labels: Iterable[int]) -> Factor:
        """The entries' labels go first, so that a gather or a scatter moves whole rows."""
        if len(operands) == len(self.network.inputs):
            return Factor(operands, self.network.output)
        ordered = sorted(labels, key=lambda label: (label not in self.sparse_labels, label))
        return Factor(operands, tuple(ordered))

    def needed(self, waiting: Iterable[Factor]) -> set[int]:
        return set(self.network.output).union(*(x.labels for x in waiting))

    def size(self, labels: Iterable[int]) -> int:
        return math.prod(self.network.sizes[label] for label in labels)
