import numpy as np
import pytest

from race.cases.operands import make_operands
from race.cases.steps import peers_path
from race.tests.support import make_case
from race.timing.check import expect, find_fault


def fault_of(case, result):
    return find_fault(case, expect(case, peers_path(case)), result)


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128", "int8", "uint64"])
def test_accepts_the_result_but_not_one_term_less_or_a_transpose(tmp_path, dtype):
    case = make_case(tmp_path, "ik,kj->ij", [(40, 50), (50, 40)], dtype=dtype)
    left, right = make_operands(case)
    assert fault_of(case, left @ right) is None
    assert "element" in fault_of(case, left[:, :-1] @ right[:-1])
    assert "element" in fault_of(case, (left @ right).T)


@pytest.mark.parametrize("corner", [(0, 0), (-1, -1)])
def test_sees_a_nan_in_a_corner(tmp_path, corner):
    case = make_case(tmp_path, "ij->ji", [(90, 70)])
    result = make_operands(case)[0].T.copy()
    result[corner] = np.nan
    assert "nan" in fault_of(case, result)


def test_holds_shape_dtype_and_layout(tmp_path):
    case = make_case(tmp_path, "ij->ji", [(9, 7)], result_layout="C")
    (operand,) = make_operands(case)
    assert fault_of(case, operand.T.copy()) is None
    assert "row-major" in fault_of(case, operand.T)
    assert "shape" in fault_of(case, operand)
    assert "dtype" in fault_of(case, operand.T.astype("float64", order="C"))


def test_holds_the_dtype_asked_for_and_its_arithmetic(tmp_path):
    case = make_case(
        tmp_path, "ki,kj", [(900, 4)], operands=[0, 0], dtype="int8", result_dtype="int32"
    )
    narrow = make_operands(case)[0]
    wide = narrow.astype("int32")
    assert fault_of(case, wide.T @ wide) is None
    assert "dtype" in fault_of(case, narrow.T @ narrow)
    assert "element" in fault_of(case, (narrow.T @ narrow).astype("int32"))


def test_deep_chain_neither_overflows_nor_passes_anything(tmp_path):
    count = 120
    case = make_case(
        tmp_path,
        inputs=[[label, label + 1] for label in range(count)],
        output=[0, count],
        sizes={str(label): 16 for label in range(count + 1)},
        paths={"any": {"path": [[0, 1]] * (count - 1)}},
    )
    result = np.linalg.multi_dot(make_operands(case))
    assert fault_of(case, result) is None
    assert fault_of(case, result * np.float32(1.01))
