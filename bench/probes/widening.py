"""A few float32 rows times a narrow matrix in main memory, against the speed of reading it."""

from functools import partial

import numpy as np
from race.cases.dtypes import numpy_dtype

import einloom
from probes.timing import least_seconds

MATRIX_BYTES = 1 << 28
SUMMANDS = 4096
ROWS = (1, 2, 4, 8, 16)
REST_SECONDS = 0.15  # OpenBLAS's threads spin for a tenth of a second.


def compare() -> bool:
    """False if any results are wrong."""
    print(f"On {einloom.isa()} kernels: the narrow bytes a second, as a share of the read speed")
    print(f"{'rows':24}{'GB/s read':>10}" + "".join(f"{rows:7}" for rows in ROWS))
    generator = np.random.default_rng(0)
    all_right = True
    for name in ("bfloat16", "float16", "int8"):
        dtype = numpy_dtype(name)
        columns = MATRIX_BYTES // dtype.itemsize // SUMMANDS
        stored = generator.integers(1, 4, MATRIX_BYTES // dtype.itemsize, np.int8).astype(dtype)
        same_bytes = stored.view(np.float32).reshape(-1, SUMMANDS)
        reads = [
            partial(einloom.einsum, "ij->", same_bytes),
            partial(np.matmul, same_bytes, np.ones(SUMMANDS, np.float32)),
        ]
        for labels, shape in [("nk", (columns, SUMMANDS)), ("kn", (SUMMANDS, columns))]:
            equation, matrix = f"mk,{labels}->mn", stored.reshape(shape)
            inputs = [generator.integers(-3, 4, (n, SUMMANDS)).astype(np.float32) for n in ROWS]
            calls = [partial(einloom.einsum, equation, x, matrix) for x in inputs]
            corner = (matrix[:64].T if labels == "nk" else matrix[:, :64]).astype(np.float32)
            for x, call in zip(inputs, calls, strict=True):
                all_right &= np.array_equal(call()[:, :64], x @ corner)
            seconds = least_seconds([*reads, *calls], REST_SECONDS)
            read = min(seconds[: len(reads)])
            shares = "".join(f"{read / ours:7.2f}" for ours in seconds[len(reads) :])
            print(f"{name:10}{equation:14}{MATRIX_BYTES / read / 1e9:10.1f}{shares}", flush=True)
    if not all_right:
        print("RESULTS DIFFER")
    return all_right
