"""What a call from Python costs beyond its arithmetic."""

import math
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import einloom

TINY: list[tuple[str, list[Any]]] = [
    ("ij,jk->ik", [(3, 3)] * 2),
    ("ij,ixy,ji->xy", [(5, 5), (5, 5, 5), (5, 5)]),
    ("i,i->", [(3,)] * 2),
    ("ij->i", [(4, 4)]),
]

# The length of the keys grows with every token.
DECODING: list[tuple[str, Callable[[int], list[tuple[int, ...]]]]] = [
    ("hd,hkd->hk", lambda keys: [(8, 64), (8, keys, 64)]),
    ("hk,hkd->hd", lambda keys: [(8, keys), (8, keys, 64)]),
    ("bhqd,bhkd->bhqk", lambda keys: [(2, 12, 1, 64), (2, 12, keys, 64)]),
    ("bhgk,bhkd->bhgd", lambda keys: [(1, 4, 4, keys), (1, 4, keys, 128)]),
]


def _warm_seconds(equation: str, shapes: list[Any]) -> tuple[float, float]:
    """Of einloom and of NumPy, in turns."""
    names = {f"x{number}": np.ones(shape) for number, shape in enumerate(shapes)}
    timers = [
        timeit.Timer(f"einsum({equation!r}, {', '.join(names)})", globals=names | {"einsum": call})
        for call in (einloom.einsum, np.einsum)
    ]
    turns = [[timer.timeit(2000) / 2000 for timer in timers] for _ in range(15)]
    ours, theirs = map(min, zip(*turns, strict=True))
    return ours, theirs


def warm_calls() -> None:
    print(f"{'warm call':20}{'einloom ns':>12}{'NumPy ns':>12}{'NumPy / einloom':>18}")
    for equation, shapes in TINY:
        ours, theirs = _warm_seconds(equation, shapes)
        print(f"{equation:20}{1e9 * ours:12.0f}{1e9 * theirs:12.0f}{theirs / ours:18.2f}")


def _first_and_later(
    equation: str, shapes: list[tuple[int, ...]], memory: Any
) -> tuple[float, float]:
    # Every token's operands lie in the same memory, so a first call finds the caches no colder.
    operands = [memory[: math.prod(shape)].reshape(shape) for shape in shapes]
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        einloom.einsum(equation, *operands)
        seconds.append(time.perf_counter() - start)
    return seconds[0], statistics.median(seconds[1:])


def new_shapes() -> None:
    unit = _warm_seconds(*TINY[0])[1]
    print(f"\n{'new shape':20}{'keys':>6}{'warm us':>10}{'extra us':>10}{'in NumPy 3x3 calls':>20}")
    for equation, shapes_for in DECODING:
        for keys in (16, 256, 2048):
            tokens = [shapes_for(keys + token) for token in range(64)]
            memory = np.ones(max(map(math.prod, tokens[-1])), "float32")
            times = [_first_and_later(equation, shapes, memory) for shapes in tokens]
            warm = statistics.median(later for _, later in times)
            extra = statistics.median(first - later for first, later in times)
            print(f"{equation:20}{keys:6}{1e6 * warm:10.1f}{1e6 * extra:10.1f}{extra / unit:20.1f}")
