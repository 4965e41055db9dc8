"""Writes conformance/cases/*.json. Needs NumPy, SciPy, PyTorch and ml_dtypes, and never einloom."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path
from types import ModuleType

import topics
from topics.support.json_text import to_text


def every_topic() -> list[ModuleType]:
    found = pkgutil.walk_packages(topics.__path__, "topics.")
    names = [x.name for x in found if not x.ispkg and not x.name.startswith("topics.support.")]
    return [importlib.import_module(name) for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a stale file")
    check = parser.parse_args().check

    stale = []
    for topic in every_topic():
        path = Path(__file__).parent / "cases" / f"{topic.__name__.rpartition('.')[2]}.json"
        about = f"{topic.__doc__} Written by conformance/generate.py."
        # The first version of the format that has the topic's keys.
        version = getattr(topic, "VERSION", 1)
        document = {"version": version, "about": about, "cases": list(topic.cases())}
        text = to_text(document) + "\n"
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        stale.append(path)
        print(f"{path} is out of date" if check else f"writing {path}")
        if not check:
            path.write_text(text, encoding="utf-8", newline="\n")
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
