"""Programs with index arrays and shifts, and --size."""

import numpy as np
import pytest

X = np.array([3, 1, 4, 1, 5, 9], "float32")
POOL = ["pool.txt", "x=x.npy"]
COUNT = ["count.txt", "x=x.npy", "at=at.npy", "--size", "i=4"]


@pytest.fixture(autouse=True)
def files(program):
    (program.folder / "pool.txt").write_text("y[i] = max[r](x[2*i + r])")
    (program.folder / "count.txt").write_text("y[i] = 0; y[at[n]] += x[n]")
    program.save(x=X, at=np.array([2, 0, 2, 3, 0, 0]))


@pytest.mark.parametrize("options", [[], ["--engine", "reference"], ["--check"]])
@pytest.mark.parametrize("dtype", ["int64", "uint8", ">i4"])
def test_a_file_of_integers_is_an_index_array(program, dtype, options):
    program.save(at=program.load("at").astype(dtype))
    assert program.run("run", *COUNT, "-o", "y.npy", *options).returncode == 0
    np.testing.assert_array_equal(program.load("y"), np.float32([15, 0, 7, 1]), strict=True)


def test_sizes_may_come_before_the_operands(program):
    text = program.output("run", "--size", "r=2", "--size", "i=2", *POOL)
    assert text.split() == ["y:", "[3,", "4]"]


def test_explain_needs_no_data(program):
    text = program.output("explain", "count.txt", "x=60", "at=60", "--size=i=4", "--dtype=float32")
    assert "input at: int64 of shape (60)" in text and "output y: float32 of shape (4)" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (POOL, "that option is --size LABEL=N"),
        ([*POOL, "--size", "q=2"], "'q', which is no label"),
        ([*POOL, "--size", "r=2", "--size", "r=3"], "'r' is given twice"),
        *[([*POOL, "--size", x], f"'{x}' is not a label and") for x in ("2", "=2", "r=-1", "r=2x")],
        (["i->", "x.npy", "--size", "i=6"], "--size is for a program"),
        ([*COUNT[:-1], "i=3"], "at[3] is 3, but axis 0 of 'y' has size 3"),
        (["count.txt", "x=x.npy", "at=x.npy", "--size", "i=4"], "it must hold integers"),
    ],
)
def test_refusals_write_nothing(program, arguments, message):
    assert message in program.refusal("run", *arguments, "-o", "y.npy")
    assert not (program.folder / "y.npy").exists()
