"""Races block-sparse contractions: the fastest peer's time / einloom's, so above 1 it is ahead.

Each library runs in a process of its own, in alternating rounds, and keeps its least time. The last
column is TeNPy's first call over einloom's, which includes planning. Unequal answers are an error.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from collections import defaultdict
from statistics import geometric_mean

from blocks.cases import CASES
from blocks.contestants import CONTESTANTS

TOLERANCE = 1e-10

Figures = dict[str, float]


def run(library: str, names: list[str]) -> dict[str, Figures]:
    environment = {name: x for name, x in os.environ.items() if not name.startswith("OPENBLAS_")}
    command = [sys.executable, "-P", "-m", "blocks.worker", library, *names]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{library} failed: {done.stderr.strip()[-300:]}")
    lines = map(json.loads, done.stdout.splitlines())
    return {line.pop("case"): line for line in lines}


def main() -> int:
    every = [case.name for case in CASES]
    parser = argparse.ArgumentParser(prog="./dev bench blocks", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=every, default=every, metavar="CASE")
    parser.add_argument("--rounds", type=int, default=3, help="the least of this many counts (3)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    runs: dict[str, dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for turn in range(options.rounds):
        for library in list(CONTESTANTS)[:: -1 if turn % 2 else 1]:
            for name, figures in run(library, options.cases).items():
                runs[name][library].append(figures)

    print(f"{'case':22}", *(f"{library + ' ms':>16}" for library in CONTESTANTS), " ratio   first")
    ratios = []
    for name, libraries in runs.items():
        wanted = libraries["tenpy"][0]
        for library, own in libraries.items():
            if not abs(own[0]["checksum"] - wanted["checksum"]) <= TOLERANCE * wanted["norm"]:
                sys.exit(f"{name}: the answers of {library} and tenpy differ")
        least, first = (
            {library: min(x[key] for x in own) for library, own in libraries.items()}
            for key in ("seconds", "first")
        )
        ratios.append(min(x for peer, x in least.items() if peer != "einloom") / least["einloom"])
        times = (f"{1e3 * least.get(library, math.nan):16.3f}" for library in CONTESTANTS)
        print(f"{name:22}", *times, f"{ratios[-1]:6.2f} {first['tenpy'] / first['einloom']:7.2f}")
    print(f"geometric mean {geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
