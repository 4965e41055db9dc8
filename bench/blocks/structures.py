"""Matrix products with no symmetry: planning against the pairs of blocks, and large blocks against
the dense product. It is `./dev bench block-structures`."""

import timeit

import numpy as np

import einloom

# The sections on each axis, the share of the blocks that are stored, and a section's size.
STRUCTURES = [
    (107, 0.5, 3),
    (230, 0.5, 3),
    (900, 0.02, 4),
    (1960, 0.02, 4),
    (100, 0.2, 16),
    (40, 0.3, 64),
    (8, 0.5, 256),
    (2, 1.0, 1024),
]
DENSE_SIZE = 2048


def row(sections: int, share: float, size: int, dense_rate: float) -> str:
    random = np.random.default_rng(0)
    operands = []
    for _ in range(2):
        keys = np.argwhere(random.random((sections, sections)) < share).tolist()
        operands.append(einloom.BlockTensor.zeros([[size] * sections] * 2, keys))
        operands[-1].flat()[:] = 1
    start = timeit.default_timer()
    plan = einloom.plan("ij,jk->ik", *operands)
    planning = timeit.default_timer() - start
    pairs = plan.multiply_adds / size**3
    rate = plan.multiply_adds / min(timeit.repeat(lambda: plan(*operands), number=1, repeat=4))
    return (
        f"{sections:8} {share:6} {size:5} {pairs:10.0f} {1e9 * planning / pairs:20.0f} "
        f"{rate / dense_rate:20.2f}"
    )


def main() -> None:
    x = np.ones((DENSE_SIZE, DENSE_SIZE))
    seconds = min(timeit.repeat(lambda: einloom.einsum("ij,jk", x, x), number=1, repeat=4))
    print("sections  share  size      pairs  planning ns a pair  share of dense rate")
    for structure in STRUCTURES:
        print(row(*structure, DENSE_SIZE**3 / seconds), flush=True)


if __name__ == "__main__":
    main()
