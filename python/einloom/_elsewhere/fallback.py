"""Calls that the engine passes on: on dtypes that it lacks, and on other libraries' arrays."""

from typing import Any

import numpy as np
from numpy import einsum as numpy_einsum

from einloom._elsewhere import tensors
from einloom._engine import (
    _check_scale,
    _check_store,
    _library_of,
    _refuse_cast,
    check_named_shapes,
    einsum,
    plan,
)
from einloom._named import named
from einloom._numpy.calls import in_letters, known_shapes, operands_of, shape_of, with_operands
from einloom._numpy.path import given_steps, numpy_path
from einloom._sparse.call import einsum_with_sparse
from einloom._types import Casting, Optimize


def einsum_elsewhere(
    *arguments: Any,
    out: Any = None,
    optimize: Optimize = "auto",
    alpha: Any = 1,
    beta: Any = 0,
    threads: int | None = None,
    memory_limit: float | None = None,
    semiring: str = "sum_product",
    strip_exponent: bool = False,
    is_unchecked: bool = False,
    **keywords: Any,
) -> Any:
    """`keywords` holds those of dtype, order and casting that the caller gave.

    `is_unchecked` is for a plan from an old pickle: see `_pickling`.
    """
    operands = operands_of(arguments)
    library = _library_of(*operands, out)
    if (semiring != "sum_product" and library != "scipy") or strip_exponent:
        asked = "strip_exponent" if strip_exponent else f"the semiring {semiring}"
        raise TypeError(f"{asked} needs NumPy arrays of a dtype that einloom has")
    if beta != 0 and out is None:
        raise ValueError("a beta other than 0 needs out")
    if library == "scipy":
        return einsum_with_sparse(
            arguments, out, alpha, beta, threads, memory_limit, semiring, **keywords
        )
    if library != "torch":
        storing: Casting = "unsafe" if is_unchecked else keywords.get("casting", "safe")
        return _by_numpy(arguments, out, optimize, alpha, beta, storing, keywords)
    if not isinstance(out, np.ndarray):
        return tensors.einsum(arguments, out, alpha, beta, is_unchecked, **keywords)
    # The caller asks for a NumPy result, so the tensors are read as NumPy reads them.
    return einsum(
        *with_operands(arguments, map(np.asarray, operands)),
        out=out,
        optimize=optimize,
        alpha=alpha,
        beta=beta,
        threads=threads,
        memory_limit=memory_limit,
        **keywords,
    )


def call_plan_elsewhere(
    planned: tuple[Any, ...],
    operands: tuple[Any, ...],
    dtype: np.dtype[Any],
    casting: Casting,
    **keywords: Any,
) -> Any:
    """`planned` is what `plan` was given. Its shapes and dtype bind every library."""
    for index, (operand, shape) in enumerate(zip(operands, operands_of(planned), strict=True)):
        if shape_of(operand) != shape:
            raise ValueError(
                f"operand {index} has shape {shape_of(operand)}, but the plan is for {shape}"
            )
        own = getattr(operand, "dtype", None)
        if isinstance(own, np.dtype) and not np.can_cast(own, dtype, casting):
            _refuse_cast(index, str(own), str(dtype), casting, np.can_cast(own, dtype, "same_kind"))
    # Other libraries need not know the keyword unless it is used.
    if casting != "safe":
        keywords["casting"] = casting
    return einsum_elsewhere(*with_operands(planned, operands), dtype=dtype, **keywords)


def _by_numpy(
    arguments: tuple[Any, ...],
    out: Any,
    optimize: Optimize,
    alpha: Any,
    beta: Any,
    storing: Casting,
    keywords: dict[str, Any],
) -> Any:
    operands = [x if _library_of(x) else np.asarray(x) for x in operands_of(arguments)]
    # NumPy's errors would speak of letters that the caller never wrote.
    if isinstance(arguments[0], named) and (shapes := known_shapes(operands)):
        check_named_shapes(arguments[0], shapes)
    # Other libraries neither let `out` take part in promotion, nor check what it loses.
    if (common := _compute_dtype(operands, out, keywords.get("dtype"))) is not None:
        _check_store(common.name, out.dtype.name, storing)
        _check_scale("alpha", alpha, common.name)
        _check_scale("beta", beta, common.name)
        if keywords.get("dtype") is None and common != np.result_type(*(x.dtype for x in operands)):
            operands = [x.astype(common) for x in operands]
    call = (in_letters(arguments), *operands)
    keywords |= _optimize_keyword(call, optimize)

    if out is None:
        result = numpy_einsum(*call, **keywords)
        return result if alpha == 1 else _scaled(result, _factor("alpha", alpha, result))

    if _library_of(*operands) and isinstance(out, np.ndarray) and not _library_of(out):
        result = numpy_einsum(*call, **keywords)
        # A sparse array refuses to become dense by conversion.
        dense = np.asarray(result.todense() if hasattr(result, "todense") else result, common)
        return einsum("...", dense, out=out, dtype=common, casting=storing, alpha=alpha, beta=beta)

    alpha, beta = _factor("alpha", alpha, out), _factor("beta", beta, out)
    # `out` is then written in one assignment, which Ctrl-C cannot leave between old and new.
    target = out if alpha == 1 and beta == 0 else out.copy()
    # Dask and sparse take `out`, but leave it unwritten.
    if (result := numpy_einsum(*call, out=target, **keywords)) is not target:
        if shape_of(result) != shape_of(out):
            raise ValueError(
                f"out has shape {shape_of(out)}, but the result has {shape_of(result)}"
            )
        target[...] = result
    if alpha != 1:
        target[...] = _scaled(target, alpha)
    if target is not out:
        out[...] = target if beta == 0 else target + _scaled(out, beta)
    return out


def _compute_dtype(operands: list[Any], out: Any, asked: Any) -> np.dtype[Any] | None:
    """Of a call that another library computes into `out`, if its arrays have NumPy's dtypes."""
    dtypes: list[Any] = [getattr(x, "dtype", None) for x in (*operands, out)]
    if not _library_of(*operands, out) or not all(isinstance(x, np.dtype) for x in dtypes):
        return None
    return np.result_type(*dtypes) if asked is None else np.dtype(asked)


def _scaled(array: Any, factor: Any) -> Any:
    """NumPy would round the factor to a 16-bit float, where it may vanish."""
    if getattr(getattr(array, "dtype", None), "name", None) in ("float16", "bfloat16"):
        return (factor * array.astype(np.float32)).astype(array.dtype)
    return factor * array


def _factor(name: str, value: Any, scaled: Any) -> Any:
    """As a Python number that does not promote the dtype of what it scales."""
    dtype = getattr(scaled, "dtype", None)
    _check_scale(name, value, getattr(dtype, "name", "object"))
    kind = getattr(dtype, "kind", "O")
    if kind not in "biufc":
        return value
    number = value.item() if hasattr(value, "item") else value
    if kind == "c" or (kind == "f" and number.imag == 0):
        return number if kind == "c" else number.real
    if number.imag != 0:
        raise TypeError(f"{name} is {number}, which the dtype {scaled.dtype} cannot hold")
    return bool(number) if kind == "b" else int(number.real)


def _optimize_keyword(call: tuple[Any, ...], optimize: Any) -> dict[str, Any]:
    """`optimize` in words that NumPy knows."""
    if (steps := given_steps(optimize)) is not None:
        return {"optimize": numpy_path(steps)}
    name = optimize if optimize is None or isinstance(optimize, bool | str) else optimize[0]
    # By default NumPy keeps the order of factors, which matters for objects.
    if name == "auto":
        return {}
    if name in (None, False, True, "greedy", "optimal"):
        return {"optimize": optimize}
    equation, *operands = call
    if (shapes := known_shapes(operands)) is None:
        return {}
    return {"optimize": numpy_path(plan(equation, *shapes, optimize=name).path)}
