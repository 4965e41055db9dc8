"""Random tensor networks, and the cost of an order worked out without the engine."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import chain, combinations

import einloom

# The engine's exchange rate between memory traffic and arithmetic.
PRODUCTS_PER_ELEMENT = 12


@dataclass
class Network:
    inputs: list
    output: list
    sizes: list

    @property
    def shapes(self):
        return [self.shape_of(term) for term in self.inputs]

    def shape_of(self, term):
        return tuple(self.sizes[label] for label in term)

    def arguments(self, operands):
        return [*chain(*zip(operands, self.inputs, strict=True)), self.output]

    def plan(self, **options):
        return einloom.plan(*self.arguments(self.shapes), **options)

    def cost(self, path, objective):
        """Compares as the objective does. A label that one operand has is summed beforehand."""
        holders = Counter(chain(self.output, *self.inputs))
        live = [{label for label in term if holders[label] > 1} for term in self.inputs]
        total = largest = 0
        for step in path:
            pair = [live.pop(position) for position in sorted(step, reverse=True)]
            touched = set.union(*pair)
            live.append(touched & set(self.output).union(*live))
            products, *moved = (math.prod(self.shape_of(t)) for t in (touched, *pair, live[-1]))
            total += products + (PRODUCTS_PER_ELEMENT * sum(moved) if objective == "time" else 0)
            largest = max(largest, moved[-1])
        assert len(live) == 1
        return (largest if objective == "size" else 0), total


def random_network(random, operands, labels, sizes):
    """With hyper-edges, labels in one operand, and at times 0-d operands and separate parts."""
    inputs = [[] for _ in range(operands)]
    for label in range(labels):
        for holder in random.sample(inputs, min(operands, random.choice([1, 2, 2, 2, 2, 3, 4]))):
            holder.insert(random.randint(0, len(holder)), label)
    output = random.sample(range(labels), random.randint(0, min(3, labels)))
    return Network(inputs, output, [random.choice(sizes) for _ in range(labels)])


def all_paths(operands):
    if operands == 1:
        return [[]]
    rests = all_paths(operands - 1)
    return [[pair, *rest] for pair in combinations(range(operands), 2) for rest in rests]
