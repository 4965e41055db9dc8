"""What PyTorch's dispatcher would do with a call, as far as its public interface tells."""

import contextlib
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

library = torch.library.Library("einloom", "DEF")

# Before PyTorch 2.5 an operator can have neither its own rule for vmap nor a kernel that passes the
# call on. Gradients, and what must go through the dispatcher, are then computed by PyTorch.
HAS_RULES = hasattr(torch.library, "register_vmap")

# The dispatcher answers this itself: each mode, transform, tracer and wrapper has a key, and the
# first of those that applies picks the kernel.
library.define("are_plain(Tensor[] tensors) -> bool")
library.impl("are_plain", lambda _: True, "CPU")
for _key in ("Autograd", "Conjugate"):
    library.impl("are_plain", torch.library.fallthrough_kernel, _key)
for _key in (
    "AutocastCPU",
    "Batched",
    "CompositeExplicitAutograd",
    "FuncTorchDynamicLayerBackMode",
    "FuncTorchDynamicLayerFrontMode",
    "FuncTorchGradWrapper",
    "Functionalize",
    "Negative",
    "NestedTensorCPU",
    "PreDispatch",
    "Python",
    "PythonDispatcher",
    "PythonTLSSnapshot",
    "Tracer",
    "VmapMode",
    "ZeroTensor",
):
    # A key that this version lacks cannot apply.
    with contextlib.suppress(RuntimeError):
        library.impl("are_plain", lambda _: False, _key)
_are_plain = torch.ops.einloom.are_plain.default


def are_plain(tensors: Sequence[Any]) -> bool:
    """Whether a call would go through autograd straight to the CPU kernel."""
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            return False
    return bool(_are_plain(tensors))


def check_dense(role: str, operand: Any, alternative: str) -> None:
    """Refuses all but dense CPU tensors. `alternative` is what else to do on another device."""
    if not isinstance(operand, Tensor):
        raise TypeError(f"{role} must be a Tensor, not {type(operand).__name__}")
    if operand.device.type != "cpu":
        raise ValueError(
            f"{role} is on the device '{operand.device}', but einloom runs only on "
            f"the CPU: move it with .cpu(), {alternative}"
        )
    if operand.layout != torch.strided:
        raise TypeError(f"{role} has the layout {operand.layout}, but must be dense")
    if operand.is_nested:
        raise TypeError(f"{role} is nested, but must be dense")


def is_transformed(tensor: Tensor) -> bool:
    """Whether it stands for another under `torch.func` or a vmap, and so has no storage."""
    try:
        tensor.untyped_storage()
    except RuntimeError:
        return True
    return False
