"""Block tensors, whose absent blocks are zeros that are never multiplied."""

import itertools
from collections.abc import Iterator, Sequence
from math import inf, nan
from typing import NamedTuple

import numpy as np

from .support.cases import by_hand, case, refusal
from .support.programs import spelled
from .support.tensors import DTYPES, Array, Json, Tensor, filled, given, patterned

VERSION = 6

Key = tuple[int, ...]
SECTIONS = {"i": [2, 1, 3], "j": [1, 4], "k": [3, 0, 2], "l": [2, 2], "b": [1, 2]}


class Blocks(NamedTuple):
    """With no sections, it is dense."""

    dense: Tensor
    sections: Sequence[Sequence[int]] | None = None
    keys: Sequence[Key] = ()

    def to_json(self) -> Json:
        cut = {"sections": self.sections, "blocks": [list(key) for key in self.keys]}
        return self.dense.to_json() | ({} if self.sections is None else cut)

    def array(self) -> Array:
        if self.sections is None:
            return self.dense.array()
        starts = [np.cumsum([0, *sizes]) for sizes in self.sections]
        kept = np.zeros(self.dense.shape, self.dense.array().dtype)
        for key in self.keys:
            part = tuple(slice(own[n], own[n + 1]) for own, n in zip(starts, key, strict=True))
            kept[part] = self.dense.array()[part]
        return kept


def _even(labels: str, period: int, dtype: str = "float64") -> Blocks:
    """The blocks that a Z2 symmetry allows."""
    sections = [SECTIONS[label] for label in labels]
    keys = [key for key in np.ndindex(*map(len, sections)) if sum(key) % 2 == 0]
    return Blocks(patterned([sum(sizes) for sizes in sections], dtype, period), sections, keys)


def _reached(equation: str, operands: Sequence[Blocks]) -> list[list[int]]:
    inputs, output = equation.split("->")
    labels = sorted(set(inputs) - {","})
    terms = [(x, y) for x, y in zip(inputs.split(","), operands, strict=True) if y.sections]
    cut = {
        x: len(sizes) for term, y in terms for x, sizes in zip(term, y.sections or (), strict=True)
    }
    found = set()
    for choice in itertools.product(*(range(cut.get(label, 1)) for label in labels)):
        section = dict(zip(labels, choice, strict=True))
        if all(tuple(section[x] for x in term) in operand.keys for term, operand in terms):
            found.add(tuple(section[x] for x in output))
    return [list(key) for key in sorted(found)]


def _with(entry: Json, operands: Sequence[Blocks]) -> Json:
    return entry | {"operands": [operand.to_json() for operand in operands]}


def _einsum(name: str, equation: str, *operands: Blocks, known: Array | None = None) -> Json:
    dense = [given(x.array(), x.dense.dtype) for x in operands]
    entry = case(name, equation, *dense, known=None if known is None else by_hand(known))
    return _with(entry, operands) | {"result_blocks": _reached(equation, operands)}


def _program(name: str, text: str, known: Array, keys: list[list[int]], **inputs: Blocks) -> Json:
    dense = [x.dense for x in inputs.values()]
    entry = case(name, spelled(text, list(inputs), "r"), *dense, known=("numpy", known))
    return _with(entry, list(inputs.values())) | {"result_blocks": keys}


def _refused(
    name: str, equation: str | Json, *operands: Blocks, kind: str, says: list[str]
) -> Json:
    dense = [x.dense for x in operands]
    return _with(refusal(name, equation, *dense, kind=kind, mentions=says), operands)


def _einsums() -> Iterator[Json]:
    for name, equation in {
        "product": "ij,jl->il",
        "sections_of_size_zero": "ik,kj->ij",
        "transpose": "ijk->kij",
        "trace": "ii->",
        "diagonal": "iji->ij",
        "partial_trace_then_product": "ijj,il->l",
        "inner_product": "ijk,ijk->",
        "outer_product": "ij,l->jli",
        "batch": "bij,bjl->bil",
        "elementwise": "ij,ij->ij",
        "chain": "ij,jk,kl,lb->bi",
        "label_in_three_operands": "ij,lj,bj->ilb",
    }.items():
        terms = equation.split("->")[0].split(",")
        yield _einsum(name, equation, *map(_even, terms, (7, 11, 13, 17)))
    for dtype in DTYPES:
        yield _einsum(
            f"product_in_{dtype}", "ij,jl->li", _even("ij", 7, dtype), _even("jl", 11, dtype)
        )
    z = _even("ij", 7, "complex128")
    yield _einsum("conjugated", "ij,ilj->l", z._replace(dense=z.dense.conj()), _even("ilj", 11))
    yield _einsum("dense_is_cut_to_fit", "ij,jx->ix", _even("ij", 7), Blocks(patterned([5, 3])))
    yield _einsum("dense_is_broadcast", "ij,ij->ij", _even("ij", 7), Blocks(patterned([1, 5])))


def _ieee() -> Iterator[Json]:
    square = [[1, 1], [1, 1]]
    a, b = given([[nan, inf], [inf, 2]]), given([[inf, nan], [nan, 3]])
    apart = Blocks(a, square, [(0, 0)]), Blocks(b, square, [(1, 1)])
    yield _einsum("blocks_that_never_meet", "ij,jk->ik", *apart, known=np.zeros((2, 2)))
    near = Blocks(a, square, [(0, 0), (1, 1)]), apart[1]
    yield _einsum("absent_blocks_hide_nothing", "ij,jk->ik", *near, known=np.diag([0.0, 6]))
    for name, powers in {"overflow": (600, 600, -700), "underflow": (-600, -600, 700)}.items():
        factors = [Blocks(given(np.eye(2) * 2.0**x), square, [(0, 0), (1, 1)]) for x in powers]
        entry = _einsum(
            f"temporary_would_{name}",
            "ij,jk,kl->il",
            *factors,
            known=np.eye(2) * 2.0 ** sum(powers),
        )
        yield entry | {"path": [[0, 1], [0, 1]]}


def _programs() -> Iterator[Json]:
    a, b = _even("ij", 7), _even("jl", 11)
    c = _even("il", 13)._replace(keys=[(0, 1)])
    text = "t[i,l] = a[i,j] * b[j,l]; r[l,i] = 2 * t[i,l] - c[i,l]"
    known = (2 * a.array() @ b.array() - c.array()).T
    yield _program(
        "sum_has_the_blocks_of_all_terms",
        text,
        known,
        [[0, 0], [0, 2], [1, 0], [1, 1]],
        a=a,
        b=b,
        c=c,
    )
    v = _even("j", 11)
    keys = [[0, 0], [1, 0], [1, 1], [2, 0]]
    yield _program(
        "term_is_broadcast", "r[i,j] = a[i,j] + v[j]", a.array() + v.array(), keys, a=a, v=v
    )


def _refusals() -> Iterator[Json]:
    v = Blocks(filled([25]), [[12, 13]], [(0,)])
    other = v._replace(sections=[[11, 14]])
    yield _refused(
        "unlike_sections", "i,i", v, other, kind="shape", says=["sections", "(12, 13)", "(11, 14)"]
    )
    yield _refused(
        "block_out_of_range", "i", v._replace(keys=[(2,)]), kind="shape", says=["block (2)"]
    )
    yield _refused("ellipsis", "...i", v, kind="equation", says=["ellipsis"])
    formula = spelled("r[i] = exp(v[i])", ["v"], "r")
    yield _refused("formula", formula, v, kind="equation", says=["sums of products"])


def cases() -> Iterator[Json]:
    for group in (_einsums, _ieee, _programs, _refusals):
        yield from group()
