"""Every Python block of the documentation runs."""

import re

import pytest

from support import CHECKOUT


def examples():
    for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```python\n(.*?)^```", text, re.M | re.S):
            line = text.count("\n", 0, block.start(1))
            yield pytest.param(page, "\n" * line + block[1], id=f"{page.name}:{line}")


@pytest.mark.parametrize(("page", "code"), list(examples()))
def test_example(page, code):
    if "import torch" in code:
        pytest.importorskip("torch")
    exec(compile(code, page, "exec"), {})
