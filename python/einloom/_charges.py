"""Which blocks a symmetry allows."""

from collections.abc import Iterable, Sequence
from typing import SupportsIndex, TypeAlias

from einloom._engine import _allowed_blocks

_Charge: TypeAlias = SupportsIndex | Iterable[SupportsIndex]


def allowed_blocks(
    charges: Iterable[Iterable[_Charge]],
    directions: Sequence[SupportsIndex],
    modulus: _Charge = 0,
    total: _Charge | None = None,
) -> list[tuple[int, ...]]:
    """The keys of the blocks whose charges, each times its axis's direction, add up to `total`.

    `charges` has a list for each axis, with a charge for each section: an integer, or a tuple for a
    product of groups. `modulus` is n for Z_n and 0 for U(1), for all parts of a charge or for each.
    """
    axes = [[_parts(charge) for charge in axis] for axis in charges]
    totals = () if total is None else _parts(total)
    count = next((len(charge) for axis in axes for charge in axis), len(totals))
    moduli = _parts(modulus)
    return _allowed_blocks(axes, directions, moduli * count if len(moduli) == 1 else moduli, totals)


def _parts(charge: _Charge) -> tuple[SupportsIndex, ...]:
    return tuple(charge) if isinstance(charge, Iterable) else (charge,)
