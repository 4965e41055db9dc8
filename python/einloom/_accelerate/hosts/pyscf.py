"""PySCF's `lib.einsum` and `lib.contract`, and the `out`, `alpha` and `beta` of its CCSDT."""

import math
import sys
from types import ModuleType
from typing import Any

import numpy as np

from einloom._accelerate.patches import Patches, require_version
from einloom._accelerate.recipe import Array, Left, Recipe, recipe_for, route, scaled
from einloom._accelerate.steps import Method, Step, laid_out

_VERSIONS = ["2.15"]


def adapt(helper: ModuleType, patches: Patches) -> None:
    # Results' layouts follow from how `contract` works inside.
    require_version(sys.modules["pyscf"], *_VERSIONS)
    patches.replace("pyscf.lib.einsum", helper.einsum, "scripts tensors", route(_einsum, _threads))
    patches.replace(
        "pyscf.lib.contract",
        helper.contract,
        "subscripts A B alpha beta out",
        route(_contract, _threads),
    )


def adapt_triples(rccsdt: ModuleType, patches: Patches) -> None:
    require_version(sys.modules["pyscf"], *_VERSIONS)
    patches.replace(
        "pyscf.cc.rccsdt",
        rccsdt._einsum,
        "einsum_backend script tensors out alpha beta",
        route(_triples, _threads),
    )


def _einsum(equation: str, *operands: Array, optimize: Any = True, **scaling: Any) -> Recipe:
    if len(operands) < 2 or "." in equation or "->" not in equation:
        raise Left("one operand, an ellipsis or no output: numpy.einsum gets it")
    if scaling and (len(operands) > 2 or _backend() is not None):
        raise Left("keywords")
    recipe = scaled(recipe_for((equation, *operands)), **scaling)
    # As PySCF asks for them, which checks the equation too. They have fewer fields from NumPy 2.4.
    search: Any = np.einsum_path
    found = search(equation, *operands, optimize=optimize, einsum_call=True)[1]
    steps = [Step(x[0], x[1] if len(x) == 3 else x[2], _method) for x in found]
    if _backend() is not None:
        if _backend() != "pytblis" or not recipe.shape:
            raise Left(f"the backend {_backend()}")
        is_one_loop = len(operands) > 2 and steps[-1][1].count(",") != 1
        if is_one_loop or any(x.dtype != recipe.dtype for x in operands):
            raise Left("mixed dtypes, or no pairs: pytblis hands that to NumPy")
        return recipe
    if len(operands) == 2:
        steps = [Step((0, 0), equation.replace(" ", ""), _method)]
    elif type(optimize) is list:
        recipe = recipe._replace(optimize=optimize)
    return laid_out(recipe, steps, operands)


def _contract(
    equation: str, a: Array, b: Array, alpha: Any = 1, beta: Any = 0, out: Any = None
) -> Recipe:
    return _einsum(equation, a, b, alpha=alpha, beta=beta, out=out)


def _triples(backend: str, equation: str, *operands: Array, **scaling: Any) -> Recipe:
    if scaling.get("out") is None or backend not in ("numpy", "pyscf", "pytblis"):
        raise Left("no out: its backend gets it")
    return scaled(recipe_for((equation, *operands)), **scaling)


def _threads() -> int:
    return int(sys.modules["pyscf.lib"].num_threads())


def _backend() -> Any:
    return sys.modules["pyscf.lib.numpy_helper"].EINSUM_BACKEND


def _method(terms: list[str], output: str, operands: list[Any]) -> Method:
    least = sys.modules["pyscf.lib.numpy_helper"].EINSUM_MAX_SIZE
    labels = "".join(terms) + output
    is_matrix_product = (
        len(terms) == 2
        and all(math.prod(operand.shape) >= least for operand in operands)
        and all(labels.count(label) == 2 for label in labels)
        and all(
            len(set(term)) == len(term) and set() < set(term) & set(output) < set(term)
            for term in terms
        )
    )
    return "tensordot" if is_matrix_product else "loop"
