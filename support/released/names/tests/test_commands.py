"""The released commands, flags, variables and CMake options."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[4]
BUILD = Path(os.environ["EINLOOM_BUILD"])
PROGRAMS = {
    "einloom": [BUILD / "cli/einloom"],
    "einloom-bench": [BUILD / "bench/einloom-bench"],
    "einloom-model": [BUILD / "bench/einloom-model"],
    "einloom-conformance": [BUILD / "conformance/einloom-conformance"],
    "einloom-differential": [BUILD / "conformance/differential/einloom-differential"],
    "python": [sys.executable],
    "dev": [CHECKOUT / "dev"],
}
OFFERS = {
    "einloom": "--version run explain bench check",
    "einloom bench": "--blas --dtype --explain --filter --html -o --json --markdown --named "
    "--no-blas --no-one-thread --no-reference --reference-budget --reuse-output --rounds --search "
    "--threads",
    "einloom check": "--case --engine --list-results --require-isa",
    "einloom run": "--check --engine --memory-limit --named --output -o --threads --semiring "
    "--strip-exponent --size",
    "einloom explain": "--dot --dtype --loops --memory-limit --named --output -o --semiring --size",
    "einloom-bench": "--dtype --explain --filter --json --markdown --no-one-thread --no-reference "
    "--reference-budget --reuse-output --rounds --search --threads",
    "einloom-model": "machine model scaling",
    "einloom-conformance": "--case --engine --list-results --require-isa",
    "einloom-differential": "--break-tail --cases --filter --first-seed --isa --max-failures "
    "--max-terms --seed --verbose --workload --narrow --programs EINLOOM_DIFFERENTIAL_CASES "
    "EINLOOM_DIFFERENTIAL_SEED",
    "python -m einloom": "--profile -m -c",
    "python -m race": "--case-seconds --dtype --einloom-bench --extras --filter --libraries "
    "--no-cut-off --output -o --peers-from --quick --rounds --time-limit --timeout --jitter",
    "python -m race compare": "--threshold",
    "python -m race report": "--output -o",
    "python -m jobs": "--rounds --output -o",
    "python -m probes": "blas calls greedy orders first-calls torch dask install programs "
    "semirings widening language-model slices limits",
    "python -m probes greedy": "--operands",
    "python -m probes torch": "--filter",
    "python -m probes orders": "--filter --seconds --max-operands --cotengra",
    "python -m probes slices": "--filter --seconds --max-operands --cotengra --divisor --limit",
    "python -m probes limits": "--filter --divisor",
    "python -m probes first-calls": "--filter --timeout --memory",
}
VERBS = """bench demo format fuzz lint probe sanitize test test-clang test-conda test-emulated
test-installs test-torch wheel test-hosts test-threads test-portable"""
CMAKE_OPTIONS = """BUILD_PYTHON BUILD_TESTS BUILD_TOOLS INSTALL SANITIZE WARNINGS_AS_ERRORS
SANITIZE_THREADS DOWNLOAD PORTABLE_PLATFORM"""


def run(command, *arguments, **variables):
    program, *rest = command.split()
    words = [*PROGRAMS[program], *rest, *arguments]
    return subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize("command", OFFERS)
def test_help_offers(command):
    done = run(command, "--help")
    assert done.returncode == 0, done.stderr
    # Flags and variables count anywhere, and subcommands only at the head of an entry.
    offered = re.findall(
        r"(?<![\w-])-[\w-]+|EINLOOM_\w+|(?<=^  )[\w-]+|(?<=^    )[\w-]+", done.stdout, re.M
    )
    assert set(OFFERS[command].split()) <= set(offered)


def test_verbs():
    assert set(VERBS.split()) <= set(re.findall(r"^  (\S+)", run("dev help").stdout, re.M))


def test_cmake_options():
    options = re.findall(r"^option\(EINLOOM_(\w+)", (CHECKOUT / "CMakeLists.txt").read_text(), re.M)
    assert set(CMAKE_OPTIONS.split()) <= set(options)


@pytest.mark.parametrize("variable", ["EINLOOM_ISA", "EINLOOM_THREADS"])
def test_the_library_reads(variable):
    done = run("python -c", "import einloom; einloom.einsum('i,i', [1], [1])", **{variable: "?"})
    assert done.returncode != 0
    assert variable in done.stderr


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("EINLOOM_NO_INSTALL", "scripts"),
        ("EINLOOM_PEERS_PYTHON", "scripts"),
        ("EINLOOM_TBB_LICENCES", "scripts"),
        ("EINLOOM_HOSTS_PYTHON", "scripts"),
        ("EINLOOM_SHARE_THREADS", "python/einloom"),
    ],
)
def test_scripts_read(variable, folder):
    scripts = [*(CHECKOUT / folder).rglob("*.sh"), *(CHECKOUT / folder).rglob("*.py")]
    reading = re.compile(rf'\$\{{{variable}\b|environ\.get\("{variable}"')
    assert any(reading.search(script.read_text()) for script in scripts)
