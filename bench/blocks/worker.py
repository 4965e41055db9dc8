"""Times one library on some cases, in a process of its own, and prints a line of JSON for each."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from blocks.cases import CASES
from blocks.contestants import CONTESTANTS

SECONDS_FOR_EACH = 0.5
LEAST_CALLS = 3


def seconds_of(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main(library: str, *names: str) -> None:
    for case in (case for case in CASES if case.name in names):
        try:
            call, blocks_of = CONTESTANTS[library](case)
        except NotImplementedError:
            continue
        first = seconds_of(call)
        times: list[float] = []
        while len(times) < LEAST_CALLS or sum(times) < SECONDS_FOR_EACH:
            times.append(seconds_of(call))
        # Each place has a weight of its own, so a misplaced element shows.
        checksum = squares = 0.0
        for key, block in blocks_of(call()):
            weighted = np.sum(block * np.random.default_rng(key).uniform(-1, 1, block.shape))
            checksum += weighted.real + weighted.imag
            squares += np.sum(np.abs(block) ** 2)
        figures = {
            "seconds": min(times),
            "first": first,
            "checksum": checksum,
            "norm": squares**0.5,
        }
        print(json.dumps({"case": case.name} | figures), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
