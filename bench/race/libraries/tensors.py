"""Hands operands to PyTorch, for the libraries that use it."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from race.cases.case import Case
from race.cases.dtypes import BFLOAT16
from race.cases.operands import Array
from race.libraries import Call
from race.machine import core_count

torch = import_module("torch")
torch.set_num_threads(core_count())
torch.set_grad_enabled(False)
TORCH_VERSION = f"{torch.__version__} ({torch.backends.cpu.get_cpu_capability()})"


def as_tensors(arrays: Sequence[Array]) -> list[Any]:
    """On the same memory. An array that comes twice gives the same tensor twice."""
    tensors = {id(array): _as_tensor(array) for array in arrays}
    return [tensors[id(array)] for array in arrays]


def in_demanded_layout(case: Case, call: Call) -> Call:
    return (lambda: call().contiguous()) if case.row_major_result else call


def _as_tensor(array: Array) -> Any:
    if array.dtype.name == BFLOAT16:
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)
