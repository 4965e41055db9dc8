import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import race
from race.cases.kernel import kernels_of
from race.command_line import main
from race.kernels import FAMILIES
from race.libraries import EXPERTS, LOOP
from race.report import markdown
from race.results import read_results
from race.tests.support import results_of, timed_case
from race.timing import check

KERNELS = [replace(kernel, small=True) for name in FAMILIES for kernel in kernels_of(name)]
BY_NAME = {kernel.name: kernel for kernel in KERNELS}
BRIEFLY = ["--small", "--rounds=1", "--extras=none", "--no-cut-off"]
needs_compiler = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("g++"), reason="the loops need g++ and OpenMP"
)


def raced(folder, *arguments):
    assert main([*arguments, *BRIEFLY, "-o", str(folder / "out")]) == 0
    return read_results(folder / "out.json").cases


def test_every_kernel_agrees_with_plain_numpy(tmp_path):
    cases = raced(tmp_path, *FAMILIES, "--libraries=einloom,numpy,numpy-by-hand,scipy")
    assert [case.name for case in cases] == [kernel.name for kernel in KERNELS]
    for case in cases:
        assert {timing.status for timing in case.timings.values()} == {"ok"}, case
        assert case.ratio("numpy")


@needs_compiler
def test_a_loop_is_raced_and_reported(tmp_path):
    (case,) = raced(tmp_path, "formulas", "--filter=df_mp2", f"--libraries=einloom,numpy,{LOOP}")
    assert case.ratio(LOOP)
    for suffix in ("md", "html"):
        assert "Against the C++ loops" in (tmp_path / f"out.{suffix}").read_text()


def test_a_loop_has_its_own_ratio():
    case = timed_case("one", einloom=2.0, numpy=8.0, **{LOOP: 1.0})
    assert (case.ratio(), case.ratio(LOOP)) == (4, 0.5)
    assert "| 4.00x | 2.00 s | numpy | 8.00 s | 0.50x | 1.00 s |" in markdown.report(
        results_of(case)
    )
    assert "C++" not in markdown.report(results_of(timed_case("one", einloom=2.0, numpy=8.0)))


def printed_by_loop(body, **variables):
    """The loop's result, and then half the least normal number, from a process of their own."""
    script = (
        "import sys, numpy as np; from race.kernels.cpp_loop import c_loop;"
        f"print(c_loop({body!r}, {{}}, y=np.empty(()))()[0], sys.float_info.min / 2)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(race.__file__).parents[1])} | variables
    output = subprocess.check_output([sys.executable, "-c", script], env=environment)
    return [float(word) for word in output.split()]


@needs_compiler
def test_a_loop_leaves_subnormals_alone():
    result, subnormal = printed_by_loop("y = __FAST_MATH__;")
    assert result == 1
    assert subnormal > 0


@needs_compiler
def test_a_loop_is_held_to_avx2():
    assert printed_by_loop("y = vector_bytes;", EINLOOM_ISA="avx2")[0] <= 32


def test_every_expert_has_a_library():
    assert {name for kernel in KERNELS for name in kernel.recipe.experts()} <= {*EXPERTS.values()}


def test_a_wrong_answer_is_seen():
    kernel = BY_NAME["adam_step"]
    expectations = check.expect_kernel(kernel)
    p, m, v = kernel.recipe.plain(np, **kernel.make_inputs())
    assert check.find_output_fault(kernel, expectations, (p, m, v)) is None
    assert "the shape of m" in check.find_output_fault(kernel, expectations, (p, m[1:], v))
    v[17] *= 1.01
    assert "in v, element [17]" in check.find_output_fault(kernel, expectations, (p, m, v))


@pytest.mark.parametrize("option", ["--jitter=1", "--dtype=float32"])
def test_kernels_keep_their_sizes_and_dtypes(option, capsys):
    assert main(["formulas", option]) == 2
    assert f"takes no {option.partition('=')[0]}" in capsys.readouterr().err


def differentiable_outputs():
    for kernel in KERNELS:
        for output, expectation in zip(kernel.outputs, check.expect_kernel(kernel), strict=True):
            if expectation.values.dtype.kind == "f":
                yield pytest.param(kernel, output, id=f"{kernel.name}-{output}")


@pytest.mark.parametrize(("kernel", "output"), list(differentiable_outputs()))
def test_gradients_match_central_differences(kernel, output):
    import einloom

    inputs = kernel.make_inputs()
    wrt = [name for name, x in inputs.items() if x.dtype.kind == "f"]
    inputs |= {name: np.asarray(inputs[name], np.float64) for name in wrt}
    program = einloom.program(kernel.recipe.text, outputs=kernel.outputs)

    def value(changes):
        return program(inputs | changes)[kernel.outputs.index(output)]

    random = np.random.default_rng(1)
    shape = np.shape(value({}))
    weights = random.standard_normal(shape) if shape else 1.0
    seed = {f"d_{output}": weights} if shape else {}
    gradients = program.gradient(output, wrt=wrt)(inputs | seed)
    size = np.abs(weights * value({})).sum()
    for name, gradient in zip(wrt, gradients, strict=True):
        x = inputs[name]
        scale = np.abs(x).mean() or 1  # What a scatter adds to is zero.
        for _ in range(3):
            step = 1e-6 * scale * random.standard_normal(x.shape)
            change = value({name: np.asarray(x + step)}) - value({name: np.asarray(x - step)})
            assert np.sum(gradient * step) == pytest.approx(
                np.sum(weights * change) / 2, rel=1e-6, abs=1e-14 * size
            ), name
