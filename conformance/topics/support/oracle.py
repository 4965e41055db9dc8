"""What a call must give, worked out with NumPy and PyTorch."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from .tensors import COMPLEX, FLOATS, HALVES, INTEGERS, Array, Json, numpy_dtype

Spelling = str | Json
Einsum = Callable[[Spelling, Sequence[Array]], Array]


def _arguments(equation: Spelling, arrays: Sequence[Any]) -> list[Any]:
    if isinstance(equation, str):
        return [equation, *arrays]
    terms = [*equation["inputs"], *([equation["output"]] if "output" in equation else [])]
    lists = [[... if label == "..." else label for label in term] for term in terms]
    pairs = zip(arrays, lists, strict=False)
    return [item for pair in pairs for item in pair] + lists[len(arrays) :]


def numpy_einsum(equation: Spelling, arrays: Sequence[Array]) -> Array:
    return np.asarray(np.einsum(*_arguments(equation, arrays), optimize=False))


def torch_einsum(equation: Spelling, arrays: Sequence[Array]) -> Array:
    tensors = [torch.from_numpy(array.copy()) for array in arrays]
    return np.asarray(torch.einsum(*_arguments(equation, tensors)).numpy())


def accepts(einsum: Einsum, equation: Spelling, arrays: Sequence[Array]) -> bool:
    try:
        einsum(equation, arrays)
    except (ValueError, RuntimeError):
        return False
    return True


def promote(dtypes: Sequence[str]) -> str:
    """`numpy.result_type`, where bfloat16 acts as float16 and the two together as float32."""
    stand_in = "float32" if "float16" in dtypes else "float16"
    result = np.result_type(*(stand_in if dtype == "bfloat16" else dtype for dtype in dtypes)).name
    return "bfloat16" if result == "float16" and "bfloat16" in dtypes else result


def convert(array: Array, dtype: str) -> Array:
    """NumPy's unsafe cast, with floats going to integers by way of int64."""
    if np.iscomplexobj(array) and dtype not in (*COMPLEX, "bool"):
        array = array.real
    if array.dtype.name in FLOATS and dtype in INTEGERS:
        array = array.astype("int64")
    with np.errstate(over="ignore"):
        return array.astype(numpy_dtype(dtype), copy=False)


def widen(array: Array, compute_dtype: str) -> Array:
    """Converts to the compute dtype, then to double precision so that little more is lost."""
    wide = dict.fromkeys(FLOATS, "float64") | dict.fromkeys(COMPLEX, "complex128")
    return convert(array, compute_dtype).astype(wide.get(compute_dtype, compute_dtype), copy=False)


def epsilon(dtype: str) -> float:
    return 2.0**-7 if dtype == "bfloat16" else float(np.finfo(dtype).eps)


def error_bound(equation: Spelling, arrays: Sequence[Array], compute_dtype: str) -> float:
    """For k summed terms: 4 (sqrt(k) + operands) x epsilon x the sum of absolute products."""
    terms = numpy_einsum(equation, [np.ones(array.shape) for array in arrays]).max()
    magnitude = numpy_einsum(equation, [abs(array) for array in arrays]).max()
    unit = epsilon("float32" if compute_dtype in HALVES else compute_dtype)
    return float(4 * (math.sqrt(terms) + len(arrays)) * unit * magnitude)
