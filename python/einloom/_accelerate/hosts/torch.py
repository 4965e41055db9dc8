"""PyTorch's operator `aten::einsum` on plain CPU tensors, outside autocast and any mode.

Its kernel is overridden, so `torch.einsum` stays the function that compilers know.
"""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import disable_saved_tensors_hooks, saved_tensors_hooks

from einloom._accelerate import replacement
from einloom._accelerate.miniature import miniature_of
from einloom._accelerate.patches import Patches

_DTYPES = {torch.float32, torch.float64, torch.complex64, torch.complex128}
# With fewer elements in two operands, einloom's autograd function costs more than it saves.
_SMALL = 1 << 14
_MAX_RANK = 12

_original = torch.ops.aten.einsum.default.decompose


_attempts: list[replacement.Attempt] = []


def adapt(_: ModuleType, patches: Patches) -> None:
    replacement.is_traced = torch.compiler.is_dynamo_compiling
    _override()
    _attempts.append(patches.watched("torch.einsum", _attempt, _original))
    patches.on_undo(_attempts.clear)


@functools.cache
def _override() -> Any:
    """For good: torch.compile remembers that there is such a kernel, and would drop the gradient
    without it. After `uninstall` it only calls PyTorch's own.
    """
    library = torch.library.Library("aten", "IMPL")
    # The second serves inference mode. A kernel for "CPU" would keep `export` from decomposing.
    for key in ("AutogradCPU", "BackendSelect"):
        library.impl("einsum", _kernel, key)
    return library


def _kernel(*call: Any, **keywords: Any) -> Any:
    for attempt in _attempts:
        if type(result := attempt(call, keywords)) is not str:
            return result
    return _original(*call, **keywords)


def _attempt(call: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    equation, tensors = call
    elements = 0
    for tensor in tensors:
        if type(tensor) is not Tensor and type(tensor) is not torch.nn.Parameter:
            return "a subclass"
        elements += tensor.numel()
    if len(tensors) == 1 or (len(tensors) == 2 and elements < _SMALL):
        return "small, or one operand"
    try:
        if not _are_plain()(tensors) or not all(tensor.is_cpu for tensor in tensors):
            return "autocast, a mode, a transform or another layout"
        needs = [torch.is_grad_enabled() and tensor.requires_grad for tensor in tensors]
        if any(needs) and not hasattr(torch.library, "register_vmap"):
            return "gradients, before PyTorch 2.5"
        # A checkpoint must save the same tensors twice, and only one pass may be under a mode.
        if any(needs) and _has_hooks_on_saved_tensors():
            return "a checkpoint, or other hooks on saved tensors"
        run = _decide(
            equation,
            tuple(keywords.get("path") or ()),
            *[(x.dtype, x.shape, x.stride(), need) for x, need in zip(tensors, needs, strict=True)],
        )
    except (LookupError, RuntimeError, TypeError, ValueError):
        return "it is refused"
    return run if isinstance(run, str) else run(tensors)


def _has_hooks_on_saved_tensors() -> bool:
    try:
        with disable_saved_tensors_hooks("einloom only looks whether there are any"):
            return False
    except RuntimeError:
        return True


@functools.cache
def _are_plain() -> Callable[[Sequence[Tensor]], bool]:
    """Imported at the first large call, since registering the operators takes a while."""
    import einloom.torch  # noqa: F401
    from einloom._torch.dispatch import are_plain

    return are_plain


@functools.lru_cache(maxsize=4096)
def _decide(
    equation: str, flat_path: tuple[int, ...], *layouts: Any
) -> Callable[[Sequence[Tensor]], Tensor] | str:
    from einloom._network import bind
    from einloom._torch.autograd import contract_plain
    from einloom._torch.contraction import Contraction, left_to_right

    dtypes, shapes, _, needs = zip(*layouts, strict=True)
    dtype = dtypes[0]
    if len(set(dtypes)) > 1 or dtype not in _DTYPES:
        return "its dtypes"
    _, network = bind((equation, *shapes), tuple)
    if 0 in network.sizes or len(network.sizes) > _MAX_RANK + network.sizes.count(1):
        return "an empty operand, or many labels"
    axes, is_kept = _as_pytorch_would(equation, flat_path, layouts)
    back = [axes.index(axis) for axis in range(len(axes))]
    # PyTorch's order is followed. Without a path, that is from left to right.
    path = [flat_path[at : at + 2] for at in range(0, len(flat_path), 2)]
    path = path or left_to_right(len(layouts))
    whole = Contraction(network.inputs, tuple(network.output[axis] for axis in axes), path)
    steps = whole.pairs(shapes) if any(needs) else []

    # Where PyTorch keeps a copy for the backward pass, a program may go on to change the operand.
    copies = set()
    waiting: list[tuple[int | None, bool]] = [*enumerate(needs)]
    for step, _ in steps:
        pair = step.take(waiting)
        for (index, _), (_, is_saved) in zip(pair, reversed(pair), strict=True):
            if is_saved and index is not None and not is_kept[index]:
                copies.add(index)
        waiting.append((None, any(need for _, need in pair)))

    def run(tensors: Sequence[Tensor]) -> Tensor:
        operands = [x.clone() if index in copies else x for index, x in enumerate(tensors)]
        for step, contraction in steps:
            operands.append(contract_plain(contraction, step.take(operands), dtype))
        result = operands[0] if steps else contract_plain(whole, operands, dtype)
        return result if back == sorted(back) else result.permute(back)

    return run


def _as_pytorch_would(
    equation: str, path: tuple[int, ...], layouts: Sequence[Any]
) -> tuple[list[int], list[bool]]:
    """The result's axes from the outermost, and which operands it keeps. Or else its refusal."""
    saved: list[Tensor] = []
    with torch.inference_mode(False), saved_tensors_hooks(saved.append, lambda _: None):
        miniatures = []
        for _, shape, strides, need in layouts:
            small, small_strides, count = miniature_of(
                shape, strides, {x: min(x, 2) for x in shape}
            )
            memory = torch.zeros(count, dtype=torch.float32, device="cpu")
            miniatures.append(memory.as_strided(small, small_strides).requires_grad_(need))
        model = _original(equation, miniatures, path=list(path) or None)
    kept = {tensor.untyped_storage().data_ptr() for tensor in saved}
    return (
        sorted(range(model.ndim), key=lambda axis: -model.stride(axis)),
        [miniature.untyped_storage().data_ptr() in kept for miniature in miniatures],
    )
