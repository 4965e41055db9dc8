"""Gets from einloom-bench what Python cannot time: the machine's peaks and the reference engine."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from race.cases.case import Case
from race.cases.kernel import Kernel
from race.cases.program import Program
from race.files import InputError, read_json
from race.results import Peaks
from race.timing.process import unhindered_environment

# Terms x operands: about a tenth of a second of the reference engine.
REFERENCE_BUDGET = 10**7
TIMEOUT = 600


def find_program() -> Path | None:
    """Looks in the build tree that einloom is imported from, then on PATH."""
    package = find_spec("einloom")
    for folder in Path(package.origin).parents[:3] if package and package.origin else ():
        if (folder / "bench/einloom-bench").is_file():
            return folder / "bench/einloom-bench"
    found = shutil.which("einloom-bench")
    return Path(found) if found else None


def measure(
    program: Path, cases: Sequence[Case | Program | Kernel]
) -> tuple[Peaks, dict[str, float]]:
    """The peaks, and by fingerprint the reference's seconds on the cases within its budget."""
    # A workload may not be empty, even if only the peaks are wanted.
    problems = {"peaks": {"equation": "i->", "shapes": [[1]], "dtype": "float32"}} | {
        case.fingerprint: _as_json(case)
        for case in cases
        if isinstance(case, Case)
        and case.terms * len(case.shapes) <= REFERENCE_BUDGET
        and not case.is_view
        and not case.asked_dtype
    }
    with tempfile.TemporaryDirectory() as folder:
        workload, report = Path(folder, "workload.json"), Path(folder, "report.json")
        workload.write_text(
            json.dumps({"cases": [{"name": name, **case} for name, case in problems.items()]})
        )
        options = ["--rounds=1", "--no-one-thread", f"--reference-budget={REFERENCE_BUDGET}"]
        try:
            run = subprocess.run(
                [program.absolute(), workload, "--json", report, *options],
                capture_output=True,
                env=unhindered_environment(),
                timeout=TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"einloom-bench did not run: {error}") from error
        if not report.exists():
            raise InputError(f"einloom-bench failed: {run.stderr.decode(errors='replace').strip()}")
        return read_report(report)


def _as_json(case: Case) -> dict[str, object]:
    node: dict[str, object] = {
        "equation": case.equation,
        "shapes": case.stored_shapes,
        "dtype": case.dtype,
    }
    if case.sources:
        node["operands"], node["views"] = zip(*case.sources, strict=True)
    return node


def read_report(path: Path) -> tuple[Peaks, dict[str, float]]:
    """From einloom-bench's JSON: the peaks, and by name the reference's seconds."""
    tree = read_json(path)
    peak = tree["peaks"]["all_threads"]
    peaks = Peaks(peak["float32_gflops"], peak["float64_gflops"], peak["copy_gb_per_second"])
    seconds = {case["name"]: case["reference_seconds"] for case in tree["cases"]}
    return peaks, {name: time for name, time in seconds.items() if time}
