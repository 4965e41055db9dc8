"""einloom explain: the summary, the loop nest and the tree."""

import math
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest


def test_the_summary_has_the_labels_the_shape_and_the_plan(program):
    program.save(b=np.ones((3, 5), "float32"))
    text = program.output("explain", "ik,kj->ij", "2x3", "b.npy", "--dtype", "int8")
    assert "free labels: i = 2, j = 5\nsummed labels: k = 3\n" in text
    assert "result[i j]: float32 of shape (2, 5)" in text
    assert "step 1" in text


def test_shapes_need_no_memory(program):
    huge = "1000000x1000000"
    assert "(1000000, 1000000)" in program.output("explain", "ik,kj", huge, huge)


@pytest.mark.parametrize("shape", ["2x", "2xx3", "(2,3)", "99999999999999999999x2"])
def test_a_bad_shape_is_refused(program, shape):
    assert "is not a shape such as 2x3" in program.refusal("explain", "ij", shape)


@pytest.mark.parametrize(
    ("spelling", "letters", "shapes"),
    [
        (["ik,kj->ij"], "ik,kj->ij", [(2, 3), (3, 5)]),
        (["iij,,j->"], "iij,,j->", [(3, 3, 2), (), (2,)]),
        (["...α,...α->α..."], "...a,...a->a...", [(2, 1, 3), (4, 3)]),
        (["--named", "for sum, out -> out for"], "ab,c->ca", [(2, 3), (4,)]),
    ],
)
def test_the_loops_compile_and_give_numpys_result(program, spelling, letters, shapes):
    texts = ["x".join(map(str, shape)) or "scalar" for shape in shapes]
    source, binary = program.folder / "loops.cpp", program.folder / "loops"
    source.write_text(program.output("explain", *spelling, *texts, "--loops"))
    subprocess.run([os.environ["CXX"], "-Wall", "-Werror", source, "-o", binary], check=True)
    printed = subprocess.run([binary], check=True, capture_output=True).stdout.split()
    samples = [
        (first + np.arange(math.prod(shape)).reshape(shape)) % 7
        for first, shape in enumerate(shapes, 1)
    ]
    np.testing.assert_array_equal(list(map(float, printed)), np.einsum(letters, *samples).ravel())


def test_the_tree_follows_the_cheap_order(program):
    text = program.output("explain", "ab,bc,cd->ad", "100x2", "2x100", "100x3", "--dot")
    assert text.startswith("digraph einsum {\n")
    assert 'n3 [label="[b d]\\n(2, 3)"];' in text
    edges = sorted(re.findall(r"n\d -> n\d", text))
    assert edges == ["n0 -> n4", "n1 -> n3", "n2 -> n3", "n3 -> n4"]


def test_the_manuals_commands_print_what_it_shows(program):
    program.save(a=np.arange(6).reshape(2, 3), b=np.ones((3, 5)))
    page = (Path(__file__).resolve().parents[2] / "docs/cli.md").read_text()
    commands = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", page, re.M)
    path = f"{Path(program.path).parent}:{os.environ['PATH']}"
    assert commands
    for command, shown in commands:
        done = subprocess.run(
            f"({command}) 2>&1",
            shell=True,
            cwd=program.folder,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.stdout == shown
