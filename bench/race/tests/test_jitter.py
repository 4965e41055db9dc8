from dataclasses import replace

import numpy as np
import pytest

from race import workload
from race.cases.jitter import jittered
from race.cases.operands import make_operands
from race.tests.support import make_case

SEEDS = range(40)


@pytest.mark.parametrize("name", [*workload.BUILT_IN, "small"])
def test_built_in_cases_stay_valid_and_within_30_percent(name):
    for case in workload.read(workload.locate(name)):
        for seed in range(3):
            old, new = (np.concatenate(c.shapes) for c in (case, jittered(case, seed)))
            assert np.all(10 * abs(new - old) <= 3 * old)


def test_extents_cover_the_range_and_labels_move_apart(tmp_path):
    case = make_case(tmp_path, "ij->", [(10, 10)])
    shapes = [jittered(case, seed).shapes[0] for seed in SEEDS]
    assert {rows for rows, _ in shapes} == set(range(7, 14))
    assert any(rows != columns for rows, columns in shapes)


def test_only_the_seed_and_the_name_decide(tmp_path):
    case = make_case(tmp_path, "ij->", [(1000, 1000)])
    # Stored results name a seed, so its sizes may never change.
    assert jittered(case, 7).shapes == ((1039, 714),)
    assert jittered(replace(case, dtype="int8", workload="w"), 7).shapes == jittered(case, 7).shapes
    assert jittered(replace(case, name="two"), 7).shapes != jittered(case, 7).shapes


@pytest.mark.parametrize(
    ("equation", "shapes", "more"),
    [
        ("iij->j", [(20, 20, 30)], {}),
        ("...i,...i", [(20, 1, 10), (30, 10)], {}),
        ("ki,kj->ij", [(20, 30)], {"operands": [0, 0]}),
        ("ik,kj->ij", [(20, 30)], {"operands": [0, 0], "views": ["x", "x.T"]}),
        ("ij,kl,jk", [(20, 20)], {"operands": [0, 0, 0]}),
        ("ai,bi,ab", [(1, 10), (20, 30)], {"operands": [0, 0, 1]}),
    ],
)
def test_tied_extents_stay_equal(tmp_path, equation, shapes, more):
    case = make_case(tmp_path, equation, shapes, **more)
    moved = [jittered(case, seed) for seed in SEEDS]
    assert len({each.shapes for each in moved}) > 5
    for each in moved:
        operands = make_operands(each)
        assert tuple(operand.shape for operand in operands) == each.shapes
        assert np.einsum(equation, *operands).shape == each.shape_of(each.output)


def test_a_network_moves_and_keeps_its_path():
    ring = workload.read(workload.locate("small"))[-1]
    assert any(jittered(ring, seed).shapes != ring.shapes for seed in SEEDS)
    assert jittered(ring, 1).stored_path == ring.stored_path
