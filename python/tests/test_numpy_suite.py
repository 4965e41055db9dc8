"""NumPy's own installed einsum tests, run on einloom. The manual's table says which are waived."""

import importlib
import re
from unittest import mock

import numpy as np
import pytest

import einloom
from support import CHECKOUT

WAIVED = dict(
    re.findall(r"^\| `(test_\w+)` \| (.*) \|$", (CHECKOUT / "docs/python.md").read_text(), re.M)
)


def replace_numpy():
    return mock.patch.multiple(np, einsum=einloom.einsum, einsum_path=einloom.einsum_path)


# Some of the tests take the functions as parameters, when the module is imported.
with replace_numpy():
    suite = importlib.import_module("numpy._core.tests.test_einsum")
globals().update({name: test for name, test in vars(suite).items() if name[:4].lower() == "test"})


@pytest.fixture(autouse=True)
def on_einloom(request):
    if reason := WAIVED.get(request.node.originalname):
        request.applymarker(pytest.mark.xfail(reason=reason, raises=(AssertionError, TypeError)))
    with replace_numpy():
        yield


def test_the_suite_calls_einloom():
    assert suite.np.einsum is einloom.einsum
    assert suite.np.einsum_path is einloom.einsum_path


def test_each_waiver_names_a_test():
    assert set(WAIVED) <= {*dir(suite.TestEinsum), *dir(suite.TestEinsumPath)}
