"""Meets a case's demand for a row-major result, for libraries that return NumPy arrays."""

import numpy as np

from race.cases.case import Case
from race.libraries import Call


def in_demanded_layout(case: Case, call: Call) -> Call:
    if not case.row_major_result:
        return call
    return lambda: np.asarray(call(), order="C")
