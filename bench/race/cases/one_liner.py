"""The expressions under a case's "by_hand". They come from a file, so few forms are allowed."""

import ast
import builtins
from collections.abc import Callable, Sequence
from string import ascii_lowercase
from types import CodeType, FunctionType, ModuleType
from typing import Any

MODULE_NAMES = {"numpy": "np", "torch": "torch"}

_LONGEST = 200
_TRANSPOSES = ("T", "mT")
_AXIS_KEYWORDS = ("axis", "axes", "dim", "dims")
# By the number of tensors that each takes. Only axes may follow, so none can be given an `out`.
_METHODS = {
    **dict.fromkeys(("sum", "any", "trace", "diagonal", "conj", "ravel"), 0),
    **dict.fromkeys(("transpose", "permute", "swapaxes", "copy", "clone", "contiguous"), 0),
    "dot": 1,
}
_PRODUCTS = ("outer", "inner", "dot", "vdot", "matmul", "tensordot", "linalg.vecdot")
_FUNCTIONS = {
    "numpy": {f"np.{name}" for name in (*_PRODUCTS, "vecdot")},
    "torch": {
        f"torch.{name}"
        for name in (*_PRODUCTS, "mm", "mv", "bmm", "_int_mm", "nn.functional.linear")
    },
}


def parse(text: str, library: str, operands: int) -> ast.expr:
    """Raises ValueError, with the form at fault, unless all of the text is allowed."""
    if library not in MODULE_NAMES:
        raise ValueError(f"the library must be {' or '.join(MODULE_NAMES)}")
    if len(text) > _LONGEST:
        raise ValueError(f"longer than {_LONGEST} characters")
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError) as error:
        raise ValueError(f"{text!r} is not an expression") from error
    _require_tensor(tree, list(ascii_lowercase[:operands]), _FUNCTIONS[library])
    return tree


def build(text: str, module: ModuleType, operands: Sequence[Any]) -> Callable[[], Any]:
    """The bytecode of `lambda: text`. Walking the tree at each call would slow a short one."""
    library = module.__name__
    shell = ast.parse("lambda: None", mode="eval")
    assert isinstance(shell.body, ast.Lambda)
    shell.body.body = parse(text, library, len(operands))
    constants = compile(shell, "<by_hand>", "eval").co_consts
    (code,) = (constant for constant in constants if isinstance(constant, CodeType))
    names = dict(zip(ascii_lowercase, operands, strict=False))
    # The tree cannot name a builtin, but NumPy imports lazily through its caller's.
    return FunctionType(code, {**names, MODULE_NAMES[library]: module, "__builtins__": builtins})


def _require_tensor(node: ast.expr, names: list[str], functions: set[str]) -> None:
    match node:
        case ast.Name(name) if name in names:
            parts = []
        case ast.BinOp(left, ast.MatMult() | ast.Mult(), right):
            parts = [left, right]
        case ast.Attribute(tensor, name) if name in _TRANSPOSES:
            parts = [tensor]
        case ast.Subscript(tensor, index) if _only_adds_axes(index):
            parts = [tensor]
        case ast.Call(function) if ast.unparse(function) in functions:
            parts = _tensor_arguments(node, 2)
        case ast.Call(ast.Attribute(tensor, name)) if name in _METHODS and _is_own(tensor):
            parts = [tensor, *_tensor_arguments(node, _METHODS[name])]
        case _:
            raise _refusal(node)
    for part in parts:
        _require_tensor(part, names, functions)


def _is_own(node: ast.expr) -> bool:
    """False for a module, so that the refusal of `np.sum(a)` names the call and not `np`."""
    return ast.unparse(node) not in MODULE_NAMES.values()


def _tensor_arguments(call: ast.Call, count: int) -> list[ast.expr]:
    axes = [*call.args[count:], *(keyword.value for keyword in call.keywords)]
    known = all(keyword.arg in _AXIS_KEYWORDS for keyword in call.keywords)
    if len(call.args) < count or not known or not all(map(_is_axes, axes)):
        raise _refusal(call)
    return call.args[:count]


def _is_axes(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value) | ast.UnaryOp(ast.USub(), ast.Constant(value)):
            return type(value) is int
        case ast.Tuple(items) | ast.List(items):
            return all(map(_is_axes, items))
    return False


def _only_adds_axes(index: ast.expr) -> bool:
    items = index.elts if isinstance(index, ast.Tuple) else [index]
    return all(ast.unparse(item) in (":", "None", "...") for item in items)


def _refusal(node: ast.expr) -> ValueError:
    return ValueError(f"{ast.unparse(node)!r} is not an allowed form")
