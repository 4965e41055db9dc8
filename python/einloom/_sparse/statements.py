"""The program for an order. "ij,jk,kl->il" may become:

t0[l0,l2] = 0
t0[axis0[n],l2] += values[n] * operand1[axis1[n],l2]
result[l0,l3] = operand2[l2,l3] * t0[l0,l2]
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from einloom._engine import Program, program
from einloom._network import Network
from einloom._sparse.entries import Entries
from einloom._sparse.order import Factor, Product

# These semirings' programs take no numbers.
_EMPTY_SUMS = {"max_plus": -np.inf, "min_plus": np.inf, "log": -np.inf}


class Options(NamedTuple):
    dtype: np.dtype[Any]
    memory_limit: float | None
    semiring: str


class Lowered(NamedTuple):
    program: Program
    dense: dict[str, int]  # The places of the dense operands, by their names.
    axes: dict[str, int]  # Of the sparse operand, by the names of their index arrays.
    deferred: frozenset[int]  # The operands that are multiplied after the pass over the entries.

    def run(
        self,
        operands: Sequence[Any],
        entries: Entries,
        out: NDArray[Any] | None,
        threads: int | None,
    ) -> Any:
        inputs = {name: operands[place] for name, place in self.dense.items()}
        for name, axis in self.axes.items():
            inputs[name] = entries.places(axis)
        outs = None if out is None else {"result": out}
        return self.program(inputs, values=entries.values, out=outs, threads=threads)[0]


def lowered(
    network: Network, sparse: int, products: Sequence[Product], options: Options
) -> Lowered:
    labels = network.inputs[sparse]
    gathers = {label: f"axis{labels.index(label)}[n]" for label in labels}
    dense = {f"operand{place}": place for place in range(len(network.inputs)) if place != sparse}
    names = {Factor(frozenset([x]), network.inputs[x]): name for name, x in dense.items()}

    def written(factor: Factor, subscripts: Mapping[int, str]) -> str:
        return f"{names[factor]}[{','.join(subscripts.get(x, f'l{x}') for x in factor.labels)}]"

    lines, sizes = [], {}
    for number, (target, factors, has_entries) in enumerate(products):
        names[target] = "result" if number == len(products) - 1 else f"t{number}"
        subscripts = gathers if has_entries else {}
        term = ["values[n]"] * has_entries + [written(x, subscripts) for x in factors]
        scatters = any(label in subscripts for label in target.labels)
        if scatters:
            zero = "empty_sum[]" if options.semiring in _EMPTY_SUMS else "0"
            lines.append(f"{written(target, {})} = {zero}")
            sizes = {f"l{label}": network.sizes[label] for label in target.labels}
        lines.append(
            f"{written(target, subscripts)} {'+=' if scatters else '='} {' * '.join(term)}"
        )

    # The casts have been checked by the rules of `einsum`.
    made = program("\n".join(lines), "result", casting="unsafe", sizes=sizes, **options._asdict())
    if "empty_sum" in made.inputs:
        made = made.bind(empty_sum=_EMPTY_SUMS[options.semiring])
    passed = next(product.target for product in products if product.has_entries)
    return Lowered(
        made,
        dense,
        {f"axis{axis}": axis for axis in range(len(labels)) if f"axis{axis}" in made.inputs},
        frozenset(dense.values()) - passed.operands,
    )
