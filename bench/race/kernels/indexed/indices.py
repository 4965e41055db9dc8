"""Making and following index arrays in NumPy."""

from typing import Any

import numpy as np
from numpy.random import Generator

from race.kernels.recipe import Value


def scatter(xp: Any, like: Value, index: Value, values: Value) -> Value:
    """Zeros, with the values added at the index."""
    if xp is not np:
        return xp.zeros_like(like).at[index].add(values)
    total = np.zeros_like(like)
    np.add.at(total, index, values)
    return total


def distinct(x: Value) -> Value:
    """As np.unique, whose hashing is slow on millions of integers."""
    x = np.sort(x)
    return x[np.diff(x, prepend=-1) > 0]


def graph(rng: Generator, nodes: int, edges: int) -> list[Value]:
    """Distinct edges by row, with uneven degrees. Most neighbours are near; a fifth are hubs."""
    weights = rng.lognormal(0, 0.8, nodes)
    row = np.repeat(np.arange(nodes), rng.multinomial(edges, weights / weights.sum()))
    near = (row + rng.normal(0, 2 + nodes / 200, edges).astype(int)) % nodes
    column = np.where(
        rng.random(edges) < 0.8,
        near,
        rng.permutation(nodes)[(nodes * rng.random(edges) ** 3).astype(int)],
    )
    return [x.astype(np.int32) for x in np.divmod(distinct(row * nodes + column), nodes)]


def starts(row: Value, rows: int) -> Value:
    """Where each row begins in a sorted list of rows."""
    return np.searchsorted(row, np.arange(rows + 1)).astype(np.int32)
