"""Networks as problems of order search: labels, sizes and a published cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from race import workload
from race.cases import labels
from race.cases.case import Case
from race.cases.steps import walk


@dataclass(frozen=True)
class Network:
    name: str
    inputs: Sequence[labels.Labels]
    output: labels.Labels
    sizes: dict[int, int]
    published: float | None = None  # In log2 multiply-adds.

    @property
    def shapes(self) -> list[labels.Shape]:
        return [tuple(self.sizes[label] for label in term) for term in self.inputs]

    @property
    def equation(self) -> str:
        return labels.spell(self.inputs, self.output)

    @property
    def in_characters(self) -> tuple[list[list[str]], list[str], dict[str, int]]:
        """The inputs, output and sizes as cotengrust takes them."""
        name = {label: chr(ord("A") + number) for number, label in enumerate(self.sizes)}
        return (
            [[name[label] for label in term] for term in self.inputs],
            [name[label] for label in self.output],
            {name[label]: size for label, size in self.sizes.items()},
        )

    def log2_cost(self, path: Sequence[Sequence[int]]) -> float:
        """Of the sum, over the steps, of the product of the sizes of all the step's labels."""
        total = sum(
            math.prod(self.sizes[label] for label in set(chain(*terms)))
            for _, terms, _ in walk(self.inputs, self.output, path)
        )
        return math.log2(total)

    def largest_and_peak(self, path: Sequence[Sequence[int]]) -> tuple[int, int]:
        """The elements of the largest temporary, and of the most that are live at once."""
        live = [0] * len(self.inputs)
        largest = peak = held = 0
        for positions, _, made in list(walk(self.inputs, self.output, path))[:-1]:
            live.append(math.prod(self.sizes[label] for label in made))
            largest, peak = max(largest, live[-1]), max(peak, held + live[-1])
            held += live[-1] - sum(live.pop(position) for position in reversed(positions))
        return largest, max(peak, held)


def read(path: Path, filters: Sequence[str]) -> list[Network]:
    cases = workload.read_networks(path)
    wanted = workload.matching_names([case.name for case, _ in cases], filters, "network")
    return [_network(case, published) for case, published in cases if case.name in wanted]


def _network(case: Case, published: workload.Published) -> Network:
    network = Network(case.name, case.labels, case.output, case.sizes)
    costs = [*published.costs, *map(network.log2_cost, published.paths)]
    return replace(network, published=min(costs, default=None))
