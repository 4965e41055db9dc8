import dis
from contextlib import closing

import numpy as np
import pytest

from race import workload
from race.cases import one_liner
from race.files import InputError
from race.libraries import MODULES
from race.tests.support import make_case
from race.timing.contender import Contender
from race.timing.heat import Method, race_case

a, b = np.arange(9.0).reshape(3, 3) * 1j, np.arange(9.0).reshape(3, 3) + 1


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("a.conj().T @ b", lambda: a.conj().T @ b),
        ("(a * b.mT).sum(axis=(0, -1))", lambda: (a * b.mT).sum(axis=(0, -1))),
        ("a[..., None] * b[:, None]", lambda: a[..., None] * b[:, None]),
        ("np.tensordot(a, b, 1).any(0)", lambda: np.tensordot(a, b, 1).any(0)),
    ],
)
def test_is_the_lambda_that_one_would_write(text, written):
    built = one_liner.build(text, np, [a, b])
    np.testing.assert_array_equal(built(), written())
    # With no extra instruction there is no overhead, and no timing is needed to show it.
    ours, theirs = ([op.opname for op in dis.get_instructions(f)] for f in (built, written))
    assert len(ours) <= len(theirs) and built.__code__.co_names == written.__code__.co_names


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("a @ c", "'c'"),
        ("a + b", "'a + b'"),
        ("print(a)", "'print(a)'"),
        ("a.__class__", "'a.__class__'"),
        ("a.fill(0)", "'a.fill(0)'"),
        ("np.sum(a)", "'np.sum(a)'"),
        ("np.T", "'np'"),
        ("torch.outer(a, b)", "'torch.outer(a, b)'"),
        ("np.matmul(a, b, a)", "'np.matmul(a, b, a)'"),
        ("a.sum(out=b)", "'a.sum(out=b)'"),
        ("a.sum(len(b))", "'a.sum(len(b))'"),
        ("a.dot(*b)", "'*b'"),
        ("(a @ b[0]).T", "'b[0]'"),
        ("a; b", "not an expression"),
        ("a" + ".T" * 100, "longer than"),
    ],
)
def test_other_forms_are_refused_by_name(tmp_path, text, form):
    with pytest.raises(InputError, match="'mine', for 'numpy'") as refusal:
        make_case(tmp_path, name="mine", by_hand={"numpy": text})
    assert form in str(refusal.value)


def test_one_liners_are_checked_peers_on_their_own_cases(tmp_path):
    with (
        closing(Contender("judge", MODULES["numpy"])) as judge,
        closing(Contender("numpy-by-hand", MODULES["numpy-by-hand"])) as by_hand,
    ):

        def race(texts, **more):
            case = make_case(tmp_path, "ik,kj->ij", [(7, 7)] * 2, by_hand=texts, **more)
            return race_case(case, [by_hand], judge, Method(rounds=1))

        assert race({"numpy": "a @ b"}).best_peer == "numpy-by-hand"
        assert race({"numpy": "b @ a"}).timings["numpy-by-hand"].status == "wrong"
        assert (
            race({"numpy": "a @ b"}, dtype="bfloat16").timings["numpy-by-hand"].status == "skipped"
        )
        assert race({"torch": "a @ b"}).timings == {}


def test_every_idiom_has_a_one_liner():
    assert all(case.by_hand for case in workload.read(workload.locate("idioms")))
