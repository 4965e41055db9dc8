"""Compiles a kernel's C++ loop for its exact shapes."""

import ctypes
import os
import platform
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from race.kernels.recipe import Inputs, Timed, Value
from race.timing.isa import peers_isa

COMPILER = "g++"
_PRELUDE = Path(__file__).with_name("prelude.inc")
_LINE_BYTES = 64


def compiler_flags() -> list[str]:
    flags = ["-std=c++17", "-O3", "-ffast-math", "-fopenmp", "-fPIC", "-march=native"]
    if platform.machine() == "x86_64":
        flags.append("-mno-avx512f" if peers_isa() else "-mprefer-vector-width=512")
    return flags


def c_loop(body: str, inputs: Inputs, **results: Value) -> Timed:
    """Scalars among `inputs` become constants. Each call gives new arrays like `results`."""
    scalars = "".join(
        f"constexpr {x.dtype.name}_t {name} = {x.item()!r};\n"
        for name, x in inputs.items()
        if isinstance(x, np.generic)
    )
    arrays = {name: aligned(x) for name, x in inputs.items() if isinstance(x, np.ndarray)}
    parameters = [f"const {_declare(*item)}" for item in arrays.items()]
    parameters += [_declare(*item) for item in results.items()]
    run = _load(f'extern "C" void run({", ".join(parameters)}) {{\n{scalars}{body}\n}}').run

    def call() -> tuple[Value, ...]:
        made = tuple(map(_empty_aligned, results.values()))
        run(*(ctypes.c_void_p(x.ctypes.data) for x in (*arrays.values(), *made)))
        return made

    return call


def panels(w: Value) -> Value:
    """Matrices cut into panels of up to 64 columns, for the prelude's gemm."""
    return w.reshape(*w.shape[:-1], -1, np.gcd(w.shape[-1], 64)).swapaxes(-3, -2)


def aligned(x: Value) -> Value:
    if x.flags.c_contiguous and x.ctypes.data % _LINE_BYTES == 0:
        return x
    copy = _empty_aligned(x)
    copy[...] = x
    return copy


def _empty_aligned(like: Value) -> Value:
    raw = np.empty(like.nbytes + _LINE_BYTES, np.uint8)
    return np.ndarray(like.shape, like.dtype, raw.data, -raw.ctypes.data % _LINE_BYTES)


def _declare(name: str, x: Value) -> str:
    return f"{x.dtype.name}_t (&__restrict {name})" + "".join(f"[{n}]" for n in x.shape)


def _load(source: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        code, library = Path(folder, "loop.o"), Path(folder, "loop.so")
        _compile(
            *compiler_flags(), "-include", _PRELUDE, "-c", "-xc++", "-", "-o", code, text=source
        )
        # Linked with -ffast-math, it would make the process that loads it flush subnormals to zero.
        _compile("-shared", "-fopenmp", code, "-o", library)
        return ctypes.CDLL(os.fspath(library))


def _compile(*arguments: Path | str, text: str = "") -> None:
    done = subprocess.run([COMPILER, *arguments], input=text, text=True, capture_output=True)
    if done.returncode != 0:
        errors = [line for line in done.stderr.splitlines() if "error" in line]
        raise RuntimeError(errors[0] if errors else done.stderr)
