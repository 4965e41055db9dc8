"""Sphinx's settings for `./dev docs`. Its source folder is the top of the checkout."""

import re
from typing import Any

import einloom

project = "einloom"
release = einloom.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["*.md", "docs", "docs/*.md", "scripts", "scripts/site", "scripts/site/*.rst"]

# Links to headings work as they do on GitHub.
myst_heading_anchors = 4

# The docstrings mark code with single backticks.
default_role = "literal"
autodoc_typehints = "none"

html_theme = "furo"
html_show_copyright = False
html_copy_source = False


def add_sidebar(_app: Any, page: str, source: list[str]) -> None:
    """It follows the README's tables of pages, so Sphinx refuses a page that those leave out."""
    if page != root_doc:
        return
    contents = source[0].partition("\n## Documentation\n")[2]
    tables = re.findall(r"^\| (\w[^|]*) \|.*\n\|-.*\n((?:\|.*\n)+)", contents, re.M)
    sections = {
        caption: re.findall(r"^\| \[.*?\]\((.*?)\)", rows, re.M) for caption, rows in tables
    }
    sections["Generated"] = ["scripts/site/python-reference"]
    for caption, pages in sections.items():
        source[0] += "\n".join(
            ["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```\n"]
        )


def tidy_signature(*event: Any) -> tuple[str | None, None]:
    """nanobind writes `self`, and `object` for every type. The stub has the real ones."""
    signature = event[5]
    return signature and re.sub(r"self(, )?|: (object|str)( \| None)?", "", signature), None


def setup(app: Any) -> None:
    app.connect("source-read", add_sidebar)
    app.connect("autodoc-process-signature", tidy_signature)
