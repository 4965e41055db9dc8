"""The files that a race's results are written to."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from race.files import InputError, require_writable, write_whole
from race.report import markdown
from race.report.wording import printable
from race.results import Results, to_json

_PLAIN = {".json": to_json, ".md": markdown.report}
# Modules, imported late: the peers' interpreter may be the user's own, and lack Matplotlib.
_DRAWN = {".html": "race.report.page", ".svg": "race.report.overview"}
OUTPUT_HELP = "write STEM.json, .md, .html and .svg"


def output_files(stem: Path | None, inputs: list[Path]) -> list[Path]:
    """Refuses now what could not be written after the race."""
    if stem is None:
        return []
    suffixes = [*_PLAIN, *_DRAWN]
    name = str(stem.with_suffix("") if stem.suffix in suffixes else stem)
    if not find_spec("matplotlib"):
        suffixes = list(_PLAIN)
        advice = f"{sys.executable} -m pip install matplotlib"
        print(f"No .html or .svg will be written. For them, run: {advice}", file=sys.stderr)
    files = [Path(name + suffix) for suffix in suffixes]
    for file in files:
        if file.exists() and any(file.samefile(source) for source in inputs):
            raise InputError(f"{file} is also an input")
        require_writable(file)
    return files


def write_reports(results: Results, files: list[Path]) -> None:
    for file in files:
        suffix = "." + file.name.rpartition(".")[2]
        render = _PLAIN.get(suffix) or import_module(_DRAWN[suffix]).report
        write_whole(file, render(results))


def name_reports(files: list[Path]) -> None:
    for file in files:
        print(f"wrote {printable(str(file))}")
