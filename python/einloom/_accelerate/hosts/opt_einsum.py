"""`opt_einsum.contract` and its expressions, and so xarray and pgmpy, which call them."""

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import opt_einsum
from opt_einsum.parser import parse_einsum_input
from opt_einsum.sharing import currently_sharing

from einloom._accelerate.patches import Patches, require_version
from einloom._accelerate.recipe import Array, Left, Recipe, recipe_for, route, scaled
from einloom._accelerate.steps import Step, laid_out, whole_call
from einloom._optimizer import register_with_opt_einsum


def adapt(package: ModuleType, patches: Patches) -> None:
    whole, stepwise = route(_contract), route(_run_steps)

    def contract(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return "shared intermediates" if currently_sharing() else whole(arguments, keywords)

    def core_contract(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if currently_sharing():
            return "shared intermediates"
        return stepwise((arguments[0], _steps_of(arguments[1]), *arguments[2:]), keywords)

    patches.on_undo(register_with_opt_einsum())
    require_version(package, "3.3", "3.4")
    patches.replace("opt_einsum.contract", package.contract, "", contract)
    # Expressions, and calls with an optimizer object, reach this with a path to follow.
    core = sys.modules["opt_einsum.contract"]._core_contract
    patches.replace("opt_einsum, on its path", core, "", core_contract)


def _steps_of(contractions: Sequence[Any]) -> list[tuple[Any, str, str]]:
    return [
        (positions, equation, "tensordot" if blas and "EINSUM" not in blas else "loop")
        for positions, _, equation, _, blas in contractions
    ]


def _contract(
    *call: Any, out: Any = None, optimize: Any = True, backend: str = "auto", **rest: Any
) -> Recipe:
    if optimize is False or type(optimize) in (list, tuple) or rest:
        raise Left("a path or other keywords, which are seen to further on")
    inputs, output, operands = parse_einsum_input(call)
    everything = Step([0] * len(operands), f"{inputs}->{output}", "loop")
    recipe = scaled(_recipe(whole_call([everything], operands), operands, backend), out)
    # opt_einsum's own order decides only the layout, and whether a 0-d result is a scalar.
    if (optimize is True or optimize in ("greedy", "auto", "einloom")) and len(output) == 1:
        return recipe
    _, steps = opt_einsum.contract_path(*call, optimize=optimize, einsum_call=True)
    return laid_out(recipe, map(Step._make, _steps_of(steps)), operands)


def _run_steps(
    operands: Sequence[Array],
    listed: Sequence[Any],
    backend: str = "auto",
    evaluate_constants: bool = False,
    out: Any = None,
    **rest: Any,
) -> Recipe:
    if evaluate_constants or rest:
        raise Left("constants, or keywords for the backend")
    steps = [*map(Step._make, listed)]
    recipe = scaled(_recipe(whole_call(steps, operands), operands, backend), out)
    return laid_out(recipe, steps, operands)._replace(optimize=[step.positions for step in steps])


def _recipe(call: list[Any], operands: Sequence[Array], backend: str | None) -> Recipe:
    if backend not in ("auto", "numpy", None):
        raise Left(f"the backend {backend}")
    if len(operands) == 1:
        raise Left("one operand, which goes to numpy.einsum")
    return recipe_for(call)
