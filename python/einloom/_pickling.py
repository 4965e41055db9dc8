"""Pickles of plans name this function, so it cannot move."""

from typing import Any

from numpy.typing import DTypeLike

from einloom._engine import Plan, plan


def restore_plan(
    arguments: tuple[Any, ...],
    dtype: DTypeLike,
    path: list[tuple[int, ...]],
    memory_limit: int | None,
) -> Plan:
    return plan(*arguments, dtype=dtype, optimize=path, memory_limit=memory_limit)
