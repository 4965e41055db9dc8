"""The kernel's fused layers of oneDNN, through PyTorch."""

from race.libraries import Call, KernelJob
from race.libraries.tensors import TORCH_VERSION, torch

if not torch.backends.mkldnn.is_available():
    raise ImportError("this PyTorch has no oneDNN")
VERSION = f"in PyTorch {TORCH_VERSION}"


def prepare_kernel(job: KernelJob) -> Call:
    return job.by_expert("onednn")
