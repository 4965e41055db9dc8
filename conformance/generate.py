"""Writes conformance/cases/*.json. Needs NumPy, PyTorch and ml_dtypes, and never einloom."""

import argparse
import sys
from pathlib import Path

from topics import (
    broadcasting,
    casting,
    documented,
    dtypes,
    equations,
    errors,
    exponents,
    ieee,
    large,
    limits,
    narrow,
    output,
    pitfalls,
    programs,
    promotion,
    ranges,
    scaling,
    semirings,
    strides,
)
from topics.support.json_text import to_text

TOPICS = (
    broadcasting,
    casting,
    documented,
    dtypes,
    equations,
    errors,
    exponents,
    ieee,
    large,
    limits,
    narrow,
    output,
    pitfalls,
    programs,
    promotion,
    ranges,
    scaling,
    semirings,
    strides,
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a stale file")
    check = parser.parse_args().check

    stale = []
    for topic in TOPICS:
        path = Path(__file__).parent / "cases" / f"{topic.__name__.rpartition('.')[2]}.json"
        about = f"{topic.__doc__} Written by conformance/generate.py."
        # The oldest that has its keys, so that older runners read all that they can.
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
