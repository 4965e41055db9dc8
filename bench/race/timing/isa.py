"""Holds the peers to AVX2 when EINLOOM_ISA holds einloom to it."""

import os

import numpy as np

from race import machine


def peers_isa() -> str | None:
    return "avx2" if os.environ.get("EINLOOM_ISA") == "avx2" else None


def holding_variables() -> dict[str, str]:
    if peers_isa() is None:
        return {}
    return {
        "OPENBLAS_CORETYPE": "Haswell",
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        # For TBLIS. Both have AVX2 kernels, with block sizes for their maker's caches.
        "BLIS_ARCH_TYPE": "zen3" if machine.is_amd() else "haswell",
        "NPY_DISABLE_CPU_FEATURES": " ".join(_wide_features_of_numpy()),
        # YNNPACK cannot be held, so XLA is told to use oneDNN in its place.
        "XLA_FLAGS": f"{os.environ.get('XLA_FLAGS', '')} --xla_cpu_max_isa=AVX2 "
        "--xla_cpu_experimental_ynn_fusion_type=".strip(),
    }


def _wide_features_of_numpy() -> list[str]:
    """Asked of NumPy, since its names for them changed in 2.4."""
    features = np.show_config(mode="dicts").get("SIMD Extensions", {})
    names = [*features.get("found", []), *features.get("not found", [])]
    return [name for name in names if name == "X86_V4" or name.startswith("AVX512")]
