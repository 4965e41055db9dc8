"""Running the engine on tensors' memory, and on PyTorch's OpenMP threads."""

import sys
from collections.abc import Sequence

import torch
from torch import Tensor

from einloom._engine import Program, _dtype_names, _finds_openmp, _Torch
from einloom._torch.contraction import Contraction

DTYPES = tuple(getattr(torch, name) for name in _dtype_names)
_CPU = torch.device("cpu")

# PyTorch's idle threads spin, so the engine gives them its work instead of competing with them.
SHARES_THREADS = _finds_openmp("libtorch_cpu." + ("dylib" if sys.platform == "darwin" else "so"))


def _allocate(shape: tuple[int, ...], strides: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    try:
        if 0 in shape:
            # Its strides mean nothing, but must be those that the fake rule gives.
            return torch.empty(shape, dtype=dtype, device=_CPU)
        return torch.empty_strided(shape, strides, dtype=dtype, device=_CPU)
    except RuntimeError as error:
        raise MemoryError(f"cannot allocate a result of shape {shape}: {error}") from None


_engine = _Torch(DTYPES, torch.get_num_threads)
_run = _engine.run
adapt_program = _engine.adapt_program
bind_program = _engine.bind_program
explain_program = _engine.explain_program


def evaluate(contraction: Contraction, tensors: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
    """For tensors with memory of their own, not lazily negated. Leaves no record for autograd."""
    return _run(contraction.einsum, tensors, dtype, _allocate)


def evaluate_program(
    program: Program, tensors: Sequence[Tensor], numbers: Sequence[str] = ()
) -> list[Tensor]:
    """As `evaluate`, on tensors in the order of the program's inputs.

    `numbers` names those that stand for Python's scalars, and so do not promote the dtype.
    """
    return _engine.run_program(program, tensors, numbers, _allocate)


def bound_tensors(program: Program) -> dict[str, Tensor | complex]:
    """Copies of its constants. NumPy could not hold those in bfloat16."""
    return _engine.bound_tensors(program, _allocate)
