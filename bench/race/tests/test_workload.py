import numpy as np
import pytest
from probes.search import networks

from race import workload
from race.cases.operands import PERIOD, as_called, make_operands, squeezed
from race.cases.steps import count_bytes, count_flops, follow, peers_path, steps_of
from race.files import InputError
from race.tests.support import case_node, make_case, write_workload


@pytest.mark.parametrize("name", workload.BUILT_IN)
def test_built_in_workloads_are_valid(name):
    assert workload.select(workload.read(workload.locate(name)), [], [])


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ba,Ca", [(2, 3), (4, 3)]),
        ("...ij,j...->i...", [(5, 1, 2, 3), (3, 4)]),
        ("iij,,j", [(3, 3, 2), (), (1,)]),
        ("ab,bc,cd,b->da", [(2, 3), (3, 4), (4, 5), (3,)]),
    ],
)
def test_steps_give_what_the_equation_means(tmp_path, equation, shapes):
    case = make_case(tmp_path, equation, shapes, dtype="float64")
    operands = make_operands(case)
    (result,) = follow(steps_of(case, peers_path(case)), squeezed(case, operands), np.einsum)
    np.testing.assert_allclose(result, np.einsum(equation, *operands), strict=True)


def test_peers_get_the_cheapest_path(tmp_path):
    case = make_case(tmp_path, "ab,bc,c", [(100, 100), (100, 100), (100,)])
    assert count_flops(case, steps_of(case, peers_path(case))) == 2 * 2 * 100 * 100


def test_work_counts_lone_sums_first_and_only_a_diagonal(tmp_path):
    case = make_case(tmp_path, "aab,ac->", [(2, 2, 3), (2, 5)])
    assert count_flops(case, steps_of(case, peers_path(case))) == 6 + 10 + 2 * 2
    assert count_bytes(case) == 4 * (6 + 10 + 1)


def test_network_follows_opt_flops_and_skips_what_is_not_executed(tmp_path):
    network = {
        "name": "chain",
        "inputs": [[0, 1], [1, 2], [2, 3]],
        "output": [3, 0],
        "sizes": {"0": 2, "1": 3, "2": 4, "3": 5},
        "paths": {"a": {"path": [[0, 1], [0, 1]]}, "opt_flops": {"path": [[1, 2], [0, 1]]}},
    }
    (case,) = workload.read(write_workload(tmp_path, network, case_node(execute=False)))
    assert (case.equation, case.dtype) == ("ab,bc,cd->da", "float64")
    assert peers_path(case) == ((1, 2), (0, 1))


def test_a_network_costs_the_least_of_its_paths(tmp_path):
    network = {
        "inputs": [[0, 1], [1, 2], [2, 3]],
        "output": [3, 0],
        "sizes": {"0": 2, "1": 3, "2": 4, "3": 5},
        "paths": {"dear": {"path": [[1, 2], [0, 1]]}, "cheap": {"path": [[0, 1], [0, 1]]}},
    }
    file = write_workload(tmp_path, network | {"name": "one"}, network | {"name": "two"})
    (chosen,) = networks.read(file, ["tw"])
    assert (chosen.name, chosen.published) == ("two", np.log2(24 + 40))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shapes": [[6, 7], [5, 8]]}, "sizes 5 and 7"),
        ({"shapes": [[6, 7]]}, "2 operands"),
        ({"shapes": [[6, 7], [7]]}, "has 2 labels"),
        ({"shapes": [[6, 7], [7, -1]]}, "at least 1"),
        ({"equation": "ik,kj->iz"}, "in no operand"),
        ({"equation": "i!,kj"}, "not a list of labels"),
        ({"dtype": "float7"}, "float7"),
        ({"name": 3}, '"name" must be'),
        ({"result_layout": "F"}, "result_layout"),
        ({"operands": [0, 2]}, "each of the 2"),
        ({"operands": [0, 1, 1]}, "2 operands"),
        ({"views": ["x"]}, "each of the 2 operands"),
        ({"views": ["x", "x[::2]"]}, "is not x followed"),
        ({"result_dtype": "float7"}, "float7"),
        ({"by_hand": {"jax": "a @ b"}}, "numpy or torch"),
        ({"paths": {"a": {"path": [[0, 2]]}}}, "below 2"),
    ],
)
def test_faults_name_their_case(tmp_path, change, message):
    with pytest.raises(InputError, match=rf"cases\[1\].*{message}"):
        workload.read(write_workload(tmp_path, case_node(), case_node() | change))


def test_selection_filters_and_overrides_dtypes(tmp_path):
    cases = workload.read(write_workload(tmp_path, case_node(), case_node(name="two")))
    chosen = workload.select(cases, ["tw"], ["float64", "int8"])
    assert [(case.name, case.dtype) for case in chosen] == [("two", "float64"), ("two", "int8")]
    assert chosen[0].fingerprint != chosen[1].fingerprint
    with pytest.raises(InputError, match="'three'"):
        workload.select(cases, ["tw", "three"], [])
    with pytest.raises(InputError, match="2 cases named"):
        workload.select(cases * 2, [], [])


def test_long_operands_are_filled_to_the_end(tmp_path):
    (operand,) = make_operands(make_case(tmp_path, "i->i", [(2 * PERIOD + 9,)]))
    np.testing.assert_array_equal(operand[PERIOD:], operand[:-PERIOD])


def test_zero_strides_expand_broadcast_axes(tmp_path):
    case = make_case(tmp_path, "ij,ij->", [(1, 3), (2, 3)], zero_strides=True)
    first, _ = as_called(case, make_operands(case))
    assert (first.shape, first.strides) == ((2, 3), (0, 4))


def test_an_array_passed_twice_is_one_object_and_is_read_once(tmp_path):
    case = make_case(tmp_path, "ki,kj->ij", [(5, 3)], operands=[0, 0], zero_strides=True)
    for form in (as_called, squeezed):
        first, second = form(case, make_operands(case))
        assert first is second
    assert count_bytes(case) == 4 * (15 + 9)


def test_views_are_of_the_stored_array(tmp_path):
    views = ["x.mT.T", "x", "x.conj()"]
    case = make_case(
        tmp_path, "jki,ijk,ijk", [(2, 3, 4)], operands=[0] * 3, views=views, dtype="complex64"
    )
    turned, plain, conjugated = make_operands(case)
    assert plain.flags.c_contiguous and np.shares_memory(turned, plain)
    np.testing.assert_array_equal(turned, plain.mT.T, strict=True)
    np.testing.assert_array_equal(conjugated, plain.conj())


def test_each_later_key_changes_the_fingerprint(tmp_path):
    keys = [
        {},
        {"views": ["x.T", "x"]},
        {"result_dtype": "float64"},
        {"by_hand": {"numpy": "a @ b"}},
    ]
    cases = [make_case(tmp_path, shapes=[(3, 3)] * 2, **more) for more in keys]
    cases.append(make_case(tmp_path, shapes=[(3, 3)], operands=[0, 0]))
    assert len({case.fingerprint for case in cases}) == len(cases)


def test_in_version_1_the_later_keys_are_notes(tmp_path, capsys):
    (case,) = workload.read(write_workload(tmp_path, case_node(views="many"), version=1))
    assert case == make_case(tmp_path)
    assert '"views" is ignored' in capsys.readouterr().err
    with pytest.raises(InputError, match="1 to 3, not 4"):
        workload.read(write_workload(tmp_path, case_node(), version=4))


RING = {
    "name": "ring",
    "inputs": [[0, 1], [1, 2], [2, 0]],
    "output": [],
    "sizes": {"0": 2, "1": 4, "2": 8},
    "execute": False,
}


def test_networks_come_with_all_that_is_published(tmp_path):
    paths = {"opt_flops": {"path": [[0, 1], [0, 1]]}, "other": {"path": [[1, 2], [0, 1]]}}
    ring = RING | {"paths": paths, "published_best": {"log10_multiply_adds": 3, "note": ""}}
    ((case, published),) = workload.read_networks(write_workload(tmp_path, ring))
    assert case.shapes == ((2, 4), (4, 8), (8, 2))
    assert published.paths == [((0, 1), (0, 1)), ((1, 2), (0, 1))]
    assert [2**cost for cost in published.costs] == [pytest.approx(1000)]


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (case_node(), "a network needs"),
        (RING | {"sizes": {"0": 2}}, '"1" is missing'),
        (RING | {"published_best": {"log2_multiply_adds": "low"}}, "must be a number"),
    ],
)
def test_a_faulty_network_is_located(tmp_path, node, cause):
    with pytest.raises(InputError, match=rf"cases\[1\]: .*{cause}"):
        workload.read_networks(write_workload(tmp_path, RING, node))


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    original = workload.locate("documented")
    copy = tmp_path / original.name
    copy.write_bytes(b"\xef\xbb\xbf" + original.read_bytes().replace(b"\n", b"\r\n"))
    assert workload.read(copy) == workload.read(original)


@pytest.mark.parametrize(
    ("byte", "count", "cause"), [(b"[", 10**6, "nested too"), (b" ", 17 << 20, "larger than")]
)
def test_absurd_files_are_refused(tmp_path, byte, count, cause):
    path = tmp_path / "absurd.json"
    path.write_bytes(byte * count)
    with pytest.raises(InputError, match=cause):
        workload.read(path)


def test_a_misspelt_key_is_refused_from_version_3_on_and_named_before(tmp_path, capsys):
    node = case_node(result_layuot="C", note="")
    workload.read(write_workload(tmp_path, node, version=2))
    assert capsys.readouterr().err.endswith("'result_layuot' is ignored, since it is unknown\n")
    with pytest.raises(workload.InputError, match=r"cases\[0\]: unknown key 'result_layuot'"):
        workload.read(write_workload(tmp_path, node, version=3))
