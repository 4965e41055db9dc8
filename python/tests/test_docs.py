"""The documentation's Python runs, its sessions print what they show, and its excerpts are true."""

import doctest
import json
import re
import runpy
import subprocess
import sys
import textwrap

import pytest

import einloom
from support import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.M | re.S)


def examples():
    for page in PAGES:
        text = page.read_text()
        for block in FENCE.finditer(text):
            line = text.count("\n", 0, block.start(3))
            if block[1] == "python" and not block[2]:
                yield pytest.param(page, "\n" * line + block[3], id=f"{page.name}:{line}")


def excerpts():
    """A block may name, after its language, the file that it quotes."""
    for page in PAGES:
        for _, file, code in FENCE.findall(page.read_text()):
            if file:
                yield pytest.param(file, code, id=f"{page.name}:{file}")


@pytest.mark.parametrize(("page", "code"), list(examples()))
def test_example(page, code):
    if "import torch" in code:
        pytest.importorskip("torch")
    exec(compile(code, page, "exec"), {})


@pytest.mark.parametrize(
    "page", [x for x in PAGES if "```pycon" in x.read_text()], ids=lambda x: x.name
)
def test_session(page):
    # A closing fence would be read as output.
    text = re.sub(r"^```$", "", page.read_text(), flags=re.M)
    session = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(session)
    assert attempted > 0 and failed == 0


@pytest.mark.parametrize(("file", "code"), list(excerpts()))
def test_excerpt(file, code):
    source = (CHECKOUT / file).read_text()
    assert any(textwrap.indent(code, " " * depth) in source for depth in (0, 2, 4))


def test_the_numpy_tutorial(capsys):
    runpy.run_path(str(CHECKOUT / "examples/mixture_model.py"), run_name="__main__")
    assert "step 1" in capsys.readouterr().out


def test_the_tutorial_of_a_whole_job():
    pytest.importorskip("pgmpy")
    page = (CHECKOUT / "docs/tutorial-job.md").read_text()
    runs = [
        subprocess.run(
            [sys.executable, *command.split()],
            cwd=CHECKOUT,
            capture_output=True,
            text=True,
            check=True,
        )
        for command in re.findall(r"^\$ python (.*)", page, re.M)
    ]
    unaided, profiled, aided = runs
    values = [json.loads(run.stdout)["value"] for run in runs]
    assert values == pytest.approx([values[0]] * 3, rel=1e-12)
    assert re.search(r"Run by einloom: .* in 12 calls\n.*\n.*opt_einsum.contract", profiled.stderr)
    assert "Run by einloom" not in unaided.stderr + aided.stderr


def test_the_reference_has_every_name():
    page = (CHECKOUT / "scripts/site/python-reference.rst").read_text()
    listed = re.findall(r"^.. auto(?:function|class):: einloom\.(\w+)", page, re.M)
    assert sorted(listed) == sorted(einloom.__all__)
