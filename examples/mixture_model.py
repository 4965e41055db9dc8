"""The expectation step of a Gaussian mixture, in NumPy and as one einloom program.

docs/tutorial-numpy.md walks through this file. It fails if the two disagree.
"""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import einloom

Array = NDArray[np.float64]


def with_numpy(x: Array, mean: Array, scale: Array, bias: Array) -> tuple[Array, ...]:
    z = (x[:, None, :] - mean) * scale
    score = bias - 0.5 * (z**2).sum(axis=2)
    top = score.max(axis=1, keepdims=True)
    total = top + np.log(np.exp(score - top).sum(axis=1, keepdims=True))
    share = np.exp(score - total)
    return total.sum(), share.sum(axis=0), share.T @ x


expectation = einloom.program(
    """
    score[n,k]  = bias[k] - 0.5 * sum[d](((x[n,d] - mean[k,d]) * scale[k,d])**2)
    total[n]    = logsumexp[k](score[n,k])
    share[n,k]  = exp(score[n,k] - total[n])
    fit[]       = total[n]
    count[k]    = share[n,k]
    moment[k,d] = share[n,k] * x[n,d]
    """
)


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def main() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=(50_000, 16))
    mean, scale = random.normal(size=(32, 16)), random.uniform(0.5, 2, size=(32, 16))
    bias = np.log(scale).sum(axis=1)

    results = expectation(x=x, mean=mean, scale=scale, bias=bias)
    for ours, theirs in zip(results, with_numpy(x, mean, scale, bias), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)

    print(expectation.explain(x=x, mean=mean, scale=scale, bias=bias))

    inputs = {"x": x, "mean": mean, "scale": scale, "bias": bias}
    before = seconds(lambda: with_numpy(**inputs))
    print(f"NumPy: {before * 1e3:.1f} ms")
    for name, threads in [("one thread", 1), ("all threads", None)]:
        after = seconds(partial(expectation, inputs, threads=threads))
        print(f"einloom on {name}: {after * 1e3:.1f} ms, {before / after:.1f} times as fast")


if __name__ == "__main__":
    main()
