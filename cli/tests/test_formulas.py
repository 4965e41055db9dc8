"""einloom run and explain on programs with formulas."""

import numpy as np
import pytest

TEXT = """
near[point] = argmin[centre](sum[axis]((x[point,axis] - c[centre,axis])**2))
outside[point] = sqrt(sum[axis](x[point,axis]**2)) > 2
top[] = max[point,axis](x[point,axis]) / 8
"""
CALL = ["step.txt", "x=x.npy", "c=c.npy"]


@pytest.fixture(autouse=True)
def files(program, tmp_path):
    (tmp_path / "step.txt").write_text(TEXT)
    program.save(x=np.float32([[0, 1], [3, 4], [1, 0]]), c=np.float32([[4, 4], [0, 0]]))


@pytest.mark.parametrize("options", [[], ["--engine", "reference"], ["--memory-limit", "1MiB"]])
def test_each_output_is_written_in_its_own_dtype(program, options):
    expected = {
        "near": np.int64([1, 0, 1]),
        "outside": np.array([False, True, False]),
        "top": np.float32(0.5),
    }
    outputs = [word for name in expected for word in ("-o", f"{name}={name}.npy")]
    assert program.output("run", *CALL, *outputs, *options) == ""
    for name, value in expected.items():
        np.testing.assert_array_equal(program.load(name), value, strict=True)


def test_each_output_is_printed_in_its_own_dtype(program):
    printed = " ".join(program.output("run", *CALL).lower().split())
    assert printed == "near: [1, 0, 1] outside: [false, true, false] top: 0.5"


def test_explain_gives_the_dtypes_and_the_users_labels(program):
    text = program.output("explain", "step.txt", "x=1000x3", "c=20x3", "--dtype", "float32")
    assert "output near: int64 of shape (1000)" in text
    assert "output outside: bool of shape (1000)" in text
    assert "output top: float32 of shape ()" in text
    assert "min[centre](" in text and "x[point axis]" in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y[i] = exp(x[i,k] * c[i,k])", "write exp(sum[k](x[i,k] * c[i,k])); to sum the whole"),
        ("y[i,k] = tan(x[i,k])", "step.txt: line 1, column 10: there is no function 'tan'"),
        ("y[] = " + "(" * 100_000, "nested past the limit of 64"),
    ],
    ids=["guess", "unknown function", "nesting"],
)
def test_a_bad_formula_writes_nothing(program, tmp_path, text, message):
    (tmp_path / "step.txt").write_text(text)
    assert message in program.refusal("run", *CALL, "-o", "y=y.npy")
    assert not (tmp_path / "y.npy").exists()
