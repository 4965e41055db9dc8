import numpy as np
import pytest

from race import workload
from race.cases.operands import make_inputs
from race.files import InputError
from race.libraries import ProgramJob, with_numpy_path
from race.tests.support import write_workload
from race.timing import check

NODE = {
    "name": "mine",
    "program": [
        "t[i,j] = a[j,i] - 2e-1 * a[i,j] + x[j]",
        "t[i,j] -= conj(a[i,k]) * t[k,j] * -3",
        "r[i] = t[i,i]",
    ],
    "tensors": {"a": [4, 4], "x": [4]},
    "outputs": ["t", "r"],
    "dtype": "complex128",
}


def test_peers_run_the_terms_and_leave_the_inputs_alone(tmp_path):
    (program,) = workload.read(write_workload(tmp_path, NODE))
    inputs = make_inputs(program)
    a, x = (array.copy() for array in inputs.values())
    t = a.T - 0.2 * a + x
    t = t + 3 * a.conj() @ t
    results = with_numpy_path.prepare_program(ProgramJob(program, inputs))()
    np.testing.assert_allclose(results[0], t)
    np.testing.assert_array_equal(inputs["a"], a)

    expectations = check.expect_outputs(program)
    assert check.find_output_fault(program, expectations, (t, np.diag(t))) is None
    assert "in r, element" in check.find_output_fault(program, expectations, (t, t[0]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"program": ["t[i] = (x[i])"]}, "not a sum of products"),
        ({"program": ["t[i] = y[i]"]}, "no shape"),
        ({"outputs": ["q"]}, "no output or constant 'q'"),
        ({"tensors": {"a": [4, 4], "x": [5]}}, "sizes"),
    ],
)
def test_a_bad_program_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        workload.read(write_workload(tmp_path, NODE | change))
