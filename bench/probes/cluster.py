"""einloom.dask against dask.array.einsum, on inputs larger than the workers' memory."""

import logging
import tempfile
import time
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from einloom.dask import einsum

WORKERS = 2
WORKER_BYTES = 1 << 30
ROWS = 1 << 20

# The equation, and each operand's shape and chunks.
CASES: list[tuple[str, list[Any]]] = [
    ("ki,kj->ij", [((ROWS, 256), (1 << 14, 256))] * 2),
    ("kab,kbc->ac", [((ROWS, 16, 16), (1 << 14, 16, 16))] * 2),
    (
        "ki,ij,kj->k",
        [((ROWS, 256), (1 << 14, 256)), ((256, 256), -1), ((ROWS, 256), (1 << 14, 256))],
    ),
]


def _seconds(function: Any, equation: str, operands: list[Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(equation, *operands, optimize=True).compute()
    return time.perf_counter() - start, result


def compare() -> bool:
    """False if any results differ."""
    print(f"{WORKERS} workers of one thread and {WORKER_BYTES / 2**30:g} GiB")
    print(f"{'equation':16}{'inputs GiB':>12}{'einloom s':>12}{'Dask s':>10}{'ratio':>8}")
    all_right = True
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=folder,
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster),
    ):
        for equation, layouts in CASES:
            operands = [
                da.random.default_rng(seed).random(shape, chunks=chunks)
                for seed, (shape, chunks) in enumerate(layouts)
            ]
            turns = [[_seconds(f, equation, operands) for f in (einsum, da.einsum)] for _ in "123"]
            ours, theirs = (min(turn[side][0] for turn in turns) for side in (0, 1))
            agree = np.allclose(turns[0][0][1], turns[0][1][1], rtol=1e-10, atol=0)
            all_right &= agree
            gib = sum(operand.nbytes for operand in operands) / 2**30
            figures = f"{gib:12.1f}{ours:12.2f}{theirs:10.2f}{theirs / ours:8.2f}"
            print(f"{equation:16}{figures}{'' if agree else '  RESULTS DIFFER'}", flush=True)
    return all_right
