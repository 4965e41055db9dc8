"""cotengra's contractions of arrays, which are quimb's too."""

from collections.abc import Hashable, Iterable, Sequence
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from einloom._accelerate.patches import Patches
from einloom._accelerate.recipe import Array, Left, Recipe, recipe_for, route
from einloom._network import Labels, interleaved
from einloom._optimizer import register_with_cotengra

# The searches that einloom's own may replace. The rest take long, on purpose, or keep state.
_SEARCHES = {"auto", "auto-hq", "greedy", "eager", "opportunistic", "optimal", "dp", "einloom"}
_DEFAULTS = {
    "strip_exponent": False,
    "check_zero": False,
    "prefer_einsum": False,
    "cache": True,
    "cache_expression": True,
}

# quimb asks for a tree by the name of a search, and then passes it. Each has its first nodes.
_found_by_name: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def adapt(package: ModuleType, patches: Patches) -> None:
    def contract(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return _contract(*arguments, **keywords) if len(arguments) in (2, 3) else "its arguments"

    def search(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        optimize = arguments[4] if len(arguments) > 4 else keywords.get("optimize", "auto")
        tree = find_tree.__wrapped__(*arguments, **keywords)
        if type(optimize) is str and optimize in _SEARCHES:
            _found_by_name[tree] = dict(tree.children)
        return tree

    patches.on_undo(register_with_cotengra())
    patches.replace(
        "cotengra.array_contract", package.array_contract, "arrays inputs output", contract
    )
    find_tree = patches.replace(
        None, package.array_contract_tree, "inputs output size_dict shapes optimize", search
    )


def _contract(
    arrays: Sequence[Array],
    inputs: Iterable[Iterable[Hashable]],
    output: Iterable[Hashable] | None = None,
    optimize: Any = "auto",
    backend: str | None = None,
    **rest: Any,
) -> Any:
    if backend not in (None, "numpy") or any(
        _DEFAULTS.get(name, ...) is not x for name, x in rest.items()
    ):
        return "a backend, or other keywords"
    if hasattr(optimize, "sliced_inds"):
        if optimize.sliced_inds or type(optimize).__name__ != "ContractionTree":
            return "a sliced or compressed tree"
        optimize = (
            "auto" if _found_by_name.get(optimize) == optimize.children else optimize.get_path()
        )
    # quimb's labels are new at every call.
    numbers: dict[Hashable, int] = {}
    terms = [[numbers.setdefault(x, len(numbers)) for x in term] for term in inputs]
    kept = None if output is None else [numbers.get(x, -1) for x in output]
    return _attempt((arrays, terms, kept, optimize), {})


def _decide(
    arrays: Sequence[Array], inputs: list[Labels], output: Labels | None, optimize: Any
) -> Recipe:
    if len(arrays) == 1:
        raise Left("one operand")
    if output is None:
        labels = [label for term in inputs for label in term]
        output = tuple(label for label in labels if labels.count(label) == 1)
    recipe = recipe_for(interleaved(arrays, inputs, output))._replace(keeps_0d_array=True)
    if len(arrays) == 2 or (type(optimize) is str and optimize in _SEARCHES):
        return recipe
    if type(optimize) is str or not all(type(step) in (list, tuple) for step in optimize):
        raise Left(f"optimize={optimize!r:.40}")
    return recipe._replace(optimize=optimize)


_attempt = route(_decide)
