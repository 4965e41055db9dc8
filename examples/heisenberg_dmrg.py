"""Two-site DMRG of the spin-1/2 Heisenberg chain, on block tensors that conserve Sz.

    python heisenberg_dmrg.py [SITES [BOND [SWEEPS]]]

A charge is 2 Sz. A state's tensor is [left, spin, right], with left + spin = right.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from einloom import BlockTensor, allowed_blocks, einsum

Vector = NDArray[Any]
SPINS = [1, -1]


def operator() -> BlockTensor:
    """[left, right, bra, ket]. The bond's states are: begun, done, Sz; then S+; then S-."""
    sz, raising = np.diag([0.5, -0.5]), np.array([[0.0, 1], [0, 0]])
    w = np.zeros((5, 5, 2, 2))
    w[0, 0] = w[1, 1] = np.eye(2)
    w[0, 2], w[0, 3], w[0, 4] = sz, raising, raising.T
    w[2, 1], w[3, 1], w[4, 1] = sz, raising.T / 2, raising / 2
    keys = allowed_blocks([[0, 2, -2], [0, 2, -2], SPINS, SPINS], [1, -1, 1, -1])
    return BlockTensor.from_dense(w, [[3, 1, 1], [3, 1, 1], [1, 1], [1, 1]], keys)


def edge(state: int) -> BlockTensor:
    """An environment, [bra, operator, ket], past an end of the chain."""
    return BlockTensor([[1], [3, 1, 1], [1]], {(0, 0, 0): np.eye(3)[state].reshape(1, 3, 1)})


def lanczos(
    apply: Callable[[Vector], Vector], start: Vector, steps: int = 20
) -> tuple[float, Vector]:
    basis = np.empty((steps + 1, start.size))
    basis[0] = start / np.linalg.norm(start)
    projected = np.zeros((steps, steps))
    for step in range(steps):
        known, residual = basis[: step + 1], apply(basis[step])
        for _ in range(2):  # One pass of Gram-Schmidt would let the basis lose its orthogonality.
            overlaps = einsum("ki,i->k", known, residual)
            projected[step, : step + 1] += overlaps
            residual -= einsum("k,ki->i", overlaps, known)
        energies, vectors = np.linalg.eigh(projected[: step + 1, : step + 1])
        norm = np.sqrt(einsum("i,i", residual, residual))
        if abs(norm * vectors[-1, 0]) < 1e-7:
            break
        basis[step + 1] = residual / norm
    return energies[0], einsum("k,ki->i", vectors[:, 0], known)


def split(
    theta: BlockTensor, left: list[int], right: list[int], bond: int, rightwards: bool
) -> tuple[BlockTensor, list[int], BlockTensor]:
    """An SVD for each charge between the two sites, of which the largest values are kept."""
    rows: dict[int, dict[tuple[int, int], None]] = {}
    columns: dict[int, dict[tuple[int, int], None]] = {}
    for a, i, j, b in theta.blocks:
        rows.setdefault(left[a] + SPINS[i], {})[a, i] = None
        columns.setdefault(right[b] - SPINS[j], {})[j, b] = None
    factors = {}
    for charge in sorted(rows):
        grid = [[theta.blocks[x + y][:, 0, 0] for y in columns[charge]] for x in rows[charge]]
        factors[charge] = np.linalg.svd(np.block(grid), full_matrices=False)
    values = np.sort(np.concatenate([s for _, s, _ in factors.values()]))
    least = max(values[-bond:][0], 1e-12)

    outer, inner = theta.sections[0], theta.sections[3]
    charges: list[int] = []
    sizes, first, second = [], {}, {}
    for charge, (u, s, v) in factors.items():
        if (kept := int(np.sum(s >= least))) == 0:
            continue
        u, s, v = u[:, :kept], s[:kept], v[:kept]
        u, v = (u, s[:, None] * v) if rightwards else (u * s, v)
        for a, i in rows[charge]:
            first[a, i, len(charges)], u = u[: outer[a], None], u[outer[a] :]
        for j, b in columns[charge]:
            second[len(charges), j, b], v = v[:, None, : inner[b]], v[:, inner[b] :]
        charges.append(charge)
        sizes.append(kept)
    return (
        BlockTensor([outer, [1, 1], sizes], first),
        charges,
        BlockTensor([sizes, [1, 1], inner], second),
    )


class Chain:
    def __init__(self, sites: int, bond: int) -> None:
        """Starts from the Neel state."""
        self.bond, self.w = bond, operator()
        self.charges = [[site % 2] for site in range(sites + 1)]
        self.state = [
            BlockTensor([[1], [1, 1], [1]], {(0, site % 2, 0): np.ones((1, 1, 1))})
            for site in range(sites)
        ]
        self.left, self.right = {0: edge(0)}, {sites: edge(1)}
        for site in range(sites - 1, 1, -1):
            self.grow_right(site)

    def grow_left(self, site: int) -> None:
        a = self.state[site]
        self.left[site + 1] = einsum("Awa,aib,wvIi,AIB->Bvb", self.left[site], a, self.w, a.conj())

    def grow_right(self, site: int) -> None:
        b = self.state[site]
        self.right[site] = einsum(
            "Bvb,aib,wvIi,AIB->Awa", self.right[site + 1], b, self.w, b.conj()
        )

    def update(self, site: int, rightwards: bool) -> float:
        left, right = self.charges[site], self.charges[site + 2]
        guess = einsum("aic,cjb->aijb", *self.state[site : site + 2])
        keys = allowed_blocks([left, SPINS, SPINS, right], [1, 1, 1, -1])
        theta = BlockTensor.zeros(guess.sections, keys)
        for key, block in guess.blocks.items():
            theta.blocks[key][...] = block

        def apply(vector: Vector) -> Any:
            operands = (
                self.left[site],
                theta.with_flat(vector),
                self.w,
                self.w,
                self.right[site + 2],
            )
            return einsum("Awa,aijb,wvIi,vuJj,Bub->AIJB", *operands).flat()

        energy, ground = lanczos(apply, theta.flat())
        parts = split(theta.with_flat(ground), left, right, self.bond, rightwards)
        self.state[site], self.charges[site + 1], self.state[site + 1] = parts
        if rightwards:
            self.grow_left(site)
        else:
            self.grow_right(site + 1)
        return energy

    def sweep(self) -> float:
        pairs = len(self.state) - 1
        for site in range(pairs - 1):
            self.update(site, rightwards=True)
        return [self.update(site, rightwards=False) for site in reversed(range(pairs))][-1]


def main(sites: int = 32, bond: int = 100, sweeps: int = 6) -> None:
    chain = Chain(sites, bond)
    for _ in range(sweeps):
        start = time.perf_counter()
        print(f"energy {chain.sweep():.12f} in {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
