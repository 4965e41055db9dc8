import os
import subprocess
import sys
from pathlib import Path

import pytest

from race.command_line import main
from race.libraries import MODULES
from race.results import read_results, to_json
from race.tests.support import case_node, results_of, timed_case, write_workload

BRIEFLY = ["--rounds=1", "--extras=none"]


@pytest.fixture(autouse=True)
def stand_in_for_einloom(monkeypatch, tmp_path):
    monkeypatch.setitem(MODULES, "einloom", "race.tests.unruly_library")
    monkeypatch.delenv("EINLOOM_ISA", raising=False)
    monkeypatch.chdir(tmp_path)


def test_race_then_race_against_stored_peers(tmp_path, capsys):
    write_workload(tmp_path, case_node(), case_node(name="resized"))
    assert main(["load.json", "--libraries=einloom,numpy", "-o", "out/old", *BRIEFLY]) == 0
    assert {file.name for file in tmp_path.glob("out/*")} == {
        f"old.{end}" for end in ("json", "md", "html", "svg")
    }
    assert "NOT ONE RUN" not in capsys.readouterr().out

    write_workload(tmp_path, case_node(), case_node(name="resized", shapes=[[2, 2], [2, 2]]))
    assert main(["load.json", "--peers-from=out/old.json", "-o", "new", *BRIEFLY]) == 0
    old, new = read_results(tmp_path / "out/old.json"), read_results(tmp_path / "new.json")
    assert new.cases[0].timings["numpy"] == old.cases[0].timings["numpy"]
    assert new.cases[1].ratio() is None
    assert "NOT ONE RUN" in capsys.readouterr().out
    assert all("NOT ONE RUN" in (tmp_path / f"new.{end}").read_text() for end in ("md", "html"))


def test_lines_count_the_cases(tmp_path, capsys):
    write_workload(tmp_path, case_node(), case_node(name="two"))
    assert main(["load.json", "--libraries=einloom", *BRIEFLY]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[:2] for line in lines[1:3]] == [["1/2", "load/one"], ["2/2", "load/two"]]


def test_without_matplotlib_the_other_reports_are_written(tmp_path):
    (tmp_path / "race").write_text(to_json(results_of(timed_case("a", einloom=1.0, jax=2.0))))
    code = "import runpy, sys; sys.modules['matplotlib'] = None; runpy.run_module('race')"
    done = subprocess.run(
        [sys.executable, "-c", code, "report", "race", "-o", "out/plain"],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "pip install matplotlib" in done.stderr
    assert {file.name for file in tmp_path.glob("out/*")} == {"plain.json", "plain.md"}


def test_the_seed_is_reported_and_seeds_do_not_mix(tmp_path, capsys):
    write_workload(tmp_path, case_node("ij->i", [(100, 100)]))
    race = ["load.json", "--libraries=einloom", *BRIEFLY]
    assert main([*race, "-o", "plain"]) == main([*race, "--jitter=0", "-o", "moved"]) == 0
    plain, moved = (read_results(tmp_path / f"{name}.json") for name in ("plain", "moved"))
    assert (plain.jitter, moved.jitter) == (None, 0)
    assert plain.cases[0].shapes == "100x100" != moved.cases[0].shapes
    reports = [(tmp_path / f"moved.{end}").read_text() for end in ("md", "html")]
    for text in (capsys.readouterr().out, *reports):
        assert "--jitter 0" in text and moved.cases[0].shapes in text
    for arguments in (
        ["compare", "plain.json", "moved.json"],
        ["report", "plain.json", "moved.json"],
        [*race, "--jitter=1", "--peers-from=moved.json"],
    ):
        assert main(arguments) == 2
        assert "different sizes" in capsys.readouterr().err
    assert main([*race, "--jitter=0", "--peers-from=moved.json"]) == 0


def test_held_peers_are_reported_and_not_lent_to_a_free_race(tmp_path, capsys, monkeypatch):
    write_workload(tmp_path, case_node())
    race = ["load.json", "--libraries=einloom", *BRIEFLY]
    monkeypatch.setenv("EINLOOM_ISA", "avx2")
    assert main([*race, "-o", "held"]) == 0
    assert "held to AVX2" in (tmp_path / "held.md").read_text()
    monkeypatch.delenv("EINLOOM_ISA")
    assert main([*race, "--peers-from=held.json"]) == 2
    assert "EINLOOM_ISA=avx2" in capsys.readouterr().err


def test_a_wrong_result_of_einloom_fails_the_race(tmp_path):
    write_workload(tmp_path, case_node(name="wrong when warm"))
    assert main(["load.json", "--libraries=einloom", *BRIEFLY]) == 1


def test_a_race_out_of_time_says_so(tmp_path):
    write_workload(tmp_path, case_node())
    main(["load.json", "--libraries=einloom", "--time-limit=1e-9", "-o", "cut", *BRIEFLY])
    assert "0 of 1 cases" in (tmp_path / "cut.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "absent.json"),
        (["load.json", "-o", "load"], "also an input"),
        (["load.json", "-o", "load.json/below"], "cannot write"),
        (["load.json", "--peers-from=load.json"], "not the result of a race"),
    ],
)
def test_bad_files_are_refused(tmp_path, capsys, arguments, message):
    write_workload(tmp_path, case_node())
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


def test_compare_lists_slowdowns_and_new_failures(tmp_path, capsys):
    names = ("steady", "slower", "broken", "faster")
    for file, outcomes in (("old", (1.0, 1.0, 1.0, 1.0)), ("new", (1.05, 1.5, "wrong", 0.5))):
        cases = [timed_case(name, einloom=time) for name, time in zip(names, outcomes, strict=True)]
        (tmp_path / file).write_text(to_json(results_of(*cases)))
    assert main(["compare", "old", "new"]) == 1
    regressions, improvements = capsys.readouterr().out.split("Improvements")
    assert regressions.index("load/broken") < regressions.index("load/slower")
    assert "steady" not in regressions and "load/faster" in improvements
    assert main(["compare", "old", "old"]) == 0


def test_report_joins_races_of_one_machine(tmp_path):
    races = {name: results_of(timed_case(name, einloom=1.0)) for name in "abc"}
    races["c"].machine = {"cores": "64"}
    for name, race in races.items():
        (tmp_path / name).write_text(to_json(race))
    assert main(["report", "a", "b", "-o", "both"]) == 0
    assert [case.name for case in read_results(tmp_path / "both.json").cases] == ["a", "b"]
    assert main(["report", "a", "c"]) == 2
