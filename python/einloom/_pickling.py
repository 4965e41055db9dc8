"""Pickles of plans, programs and block tensors name these functions, so they cannot move.

Plans of versions 1 and 2 and programs of version 1 are from before `casting`. They stay unchecked:
any `out` is written, and a number that the dtype cannot hold is converted all the same.
Programs have `sizes` from version 3 on.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from einloom._engine import BlockTensor, Plan, Program, _stored_plan, _unchecked_program, program


def restore_plan(
    arguments: tuple[Any, ...],
    dtype: DTypeLike,
    path: list[tuple[int, ...]],
    memory_limit: int | None,
) -> Plan:
    """Version 1, which carried no number."""
    keywords = {"dtype": dtype, "optimize": path, "memory_limit": memory_limit}
    return restore_numbered_plan(2, arguments, keywords)


def restore_numbered_plan(
    version: int, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Plan:
    if version not in (2, 3):
        raise ValueError(f"the plan was pickled in version {version}; this einloom reads 1 to 3")
    return _stored_plan(*arguments, **keywords, is_unchecked=version == 2)


def restore_block_tensor(version: int, *state: Any) -> BlockTensor:
    if version != 1:
        raise ValueError(f"the block tensor was pickled in version {version}; this einloom reads 1")
    return BlockTensor(*state)


def restore_program(version: int, *state: Any) -> Program:
    if version not in (1, 2, 3):
        raise ValueError(f"the program was pickled in version {version}; this einloom reads 1 to 3")
    return _program_of(version, *state)


def _program_of(
    version: int,
    arguments: tuple[Any, ...],
    gradients: list[tuple[str, tuple[str, ...]]],
    constants: dict[str, tuple[NDArray[Any], tuple[int, ...]] | complex],
) -> Program:
    restored = program(*arguments)
    if version == 1:
        restored = _unchecked_program(restored)
    for output, wrt in gradients:
        restored = restored.gradient(output, wrt)
    return restored.bind(
        {name: np.broadcast_to(*x) if isinstance(x, tuple) else x for name, x in constants.items()}
    )
