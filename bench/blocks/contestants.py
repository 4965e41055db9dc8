"""Each library's way to compute a case. Its tensors are built outside the clock."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocks.cases import Case, Key


class Contestant(NamedTuple):
    call: Callable[[], Any]
    blocks_of: Callable[[Any], Iterable[tuple[Key, NDArray[Any]]]]


def pair_by_pair(case: Case, tensors: list[Any], tensordot: Callable[..., Any]) -> Any:
    """Along the case's path. The last transpose is as lazy as the library makes it."""
    left = list(zip(case.terms, tensors, strict=True))
    for pair in case.path:
        (first, a), (second, b) = (left[place] for place in pair)
        left = [entry for place, entry in enumerate(left) if place not in pair]
        shared = [label for label in first if label in second]
        axes = [first.index(x) for x in shared], [second.index(x) for x in shared]
        left.append(("".join(x for x in first + second if x not in shared), tensordot(a, b, axes)))
    [(labels, result)] = left
    order = tuple(labels.index(label) for label in case.output)
    return result if labels == case.output else result.transpose(order)


def with_einloom(case: Case) -> Contestant:
    import einloom

    tensors = [einloom.BlockTensor(*operand) for operand in case.arrays()]
    return Contestant(lambda: einloom.einsum(case.equation, *tensors), lambda t: t.blocks.items())


def with_tenpy(case: Case) -> Contestant:
    import tenpy.linalg.np_conserved as npc
    from tenpy.tools.optimization import set_level

    set_level("skip_arg_checks")
    group = npc.ChargeInfo([case.modulus or 1] * len(case.operands[0][0].charges[0]))
    tensors = []
    for legs, (_, blocks) in zip(case.operands, case.arrays(), strict=True):
        charged = [
            npc.LegCharge.from_qind(group, np.cumsum([0, *x.sizes]), x.charges, x.direction)
            for x in legs
        ]
        tensor = npc.zeros(charged, case.dtype)
        for key, block in blocks.items():
            tensor.get_block(np.array(key), insert=True)[...] = block
        tensor.isort_qdata()
        tensors.append(tensor)
    return Contestant(
        lambda: pair_by_pair(case, tensors, npc.tensordot),
        lambda t: ((tuple(key.tolist()), block) for block, _, _, key in t),
    )


def with_symmray(case: Case, is_packed: bool = False) -> Contestant:
    import symmray as sr

    parts = len(case.operands[0][0].charges[0])
    if parts > 2:
        raise NotImplementedError("symmray has no group of more than two factors")
    kind = getattr(sr, ("Z2" if case.modulus else "U1") * parts + "Array")
    charges: Mapping[str, list[Any]] = {
        label: [charge if parts > 1 else charge[0] for charge in own]
        for label, own in case.charges.items()
    }
    tensors = []
    for term, legs, (_, blocks) in zip(case.terms, case.operands, case.arrays(), strict=True):
        indices = [
            sr.BlockIndex(dict(zip(charges[label], leg.sizes, strict=True)), leg.direction < 0)
            for label, leg in zip(term, legs, strict=True)
        ]
        sectors = {
            tuple(charges[x][n] for x, n in zip(term, key, strict=True)): block
            for key, block in blocks.items()
        }
        tensor = kind(indices=indices, blocks=sectors)
        tensors.append(tensor.to_packed() if is_packed else tensor)

    def blocks_of(result: Any) -> Iterable[tuple[Key, NDArray[Any]]]:
        for sector, block in (result.to_blocksparse() if is_packed else result).blocks.items():
            yield (
                tuple(charges[x].index(q) for x, q in zip(case.output, sector, strict=True)),
                block,
            )

    return Contestant(lambda: pair_by_pair(case, tensors, sr.tensordot), blocks_of)


CONTESTANTS: dict[str, Callable[[Case], Contestant]] = {
    "einloom": with_einloom,
    "tenpy": with_tenpy,
    "symmray": with_symmray,
    "symmray_numba": lambda case: with_symmray(case, is_packed=True),
}
