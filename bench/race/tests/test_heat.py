from contextlib import closing

import pytest

from race.libraries import MODULES
from race.results import Timing
from race.tests.support import make_case
from race.timing.contender import Contender
from race.timing.heat import Method, deserves_round, race_case

UNRULY = "race.tests.unruly_library"
PATIENT = Method(rounds=2, case_seconds=1e5, cut_off=False)


@pytest.fixture(scope="module")
def judge():
    with closing(Contender("judge", MODULES["numpy"])) as contender:
        yield contender


@pytest.fixture(scope="module")
def unruly():
    with closing(Contender("unruly", UNRULY)) as contender:
        yield contender


@pytest.mark.parametrize(
    ("name", "status", "detail"),
    [
        ("raises", "failed", "no such kernel"),
        ("crashes", "failed", "crashed"),
        ("wrong when warm", "wrong", "element"),
        ("hangs", "too slow", "cut off"),
    ],
)
def test_a_fault_is_listed_and_the_next_case_runs(tmp_path, judge, unruly, name, status, detail):
    method = Method(timeout=0.5) if name == "hangs" else PATIENT
    timing = race_case(make_case(tmp_path, name=name), [unruly], judge, method).timings["unruly"]
    assert (timing.status, timing.seconds) == (status, None)
    assert detail in timing.detail
    timing = race_case(make_case(tmp_path), [unruly], judge, PATIENT).timings["unruly"]
    assert (timing.status, timing.rounds) == ("ok", 2)


def test_a_missing_library_is_listed(tmp_path, judge):
    absent = Contender("absent", "race.tests.absent_library")
    result = race_case(make_case(tmp_path), [absent], judge, PATIENT)
    assert result.timings["absent"].status == "missing"


def test_plain_numpy_is_skipped_where_numpy_with_a_path_runs(tmp_path, judge):
    case = make_case(tmp_path, "ab,bc,cd,de,ef,fg,gh->ha", [(60, 60)] * 7, result_layout="C")
    with closing(Contender("numpy-path", MODULES["numpy-path"])) as with_path:
        result = race_case(case, [with_path, Contender("numpy", MODULES["numpy"])], judge, PATIENT)
    assert [timing.status for timing in result.timings.values()] == ["ok", "skipped"]


@pytest.mark.parametrize(("isa", "core_type"), [("avx512", "unhindered"), ("avx2", "Haswell")])
def test_only_einlooms_isa_sets_the_workers_core_type(monkeypatch, isa, core_type):
    monkeypatch.setenv("EINLOOM_ISA", isa)
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    with closing(Contender("unruly", UNRULY)) as contender:
        contender.start()
        assert contender.version == core_type


@pytest.mark.parametrize(
    ("seconds", "rounds", "best", "spent", "deserved"),
    [
        (2.5, 0, 1.0, 0.0, True),
        (3.5, 0, 1.0, 0.0, False),
        (0.05, 0, 1e-6, 0.0, True),
        (0.01, 1, 1e-6, 0.01, True),
        (0.01, 2, 1e-6, 0.02, False),
        (0.19, 1, 0.1, 0.19, True),
        (0.21, 1, 0.1, 0.21, False),
        (0.4, 2, 0.4, 0.8, False),
    ],
)
def test_who_gets_another_round(seconds, rounds, best, spent, deserved):
    timing = Timing(seconds=seconds, rounds=rounds)
    assert deserves_round(timing, best, spent, Method()) == deserved
