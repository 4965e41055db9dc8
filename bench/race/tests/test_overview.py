import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

from race.join import join
from race.report import overview
from race.report.plot import ORANGE
from race.results import read_results
from race.tests.support import results_of, timed_case

SVG = "{http://www.w3.org/2000/svg}"


def test_losses_lie_left_of_level_and_names_stay_text():
    cases = [
        timed_case("<b>&\x01", einloom=2.0, numpy=1.0),
        timed_case("won", einloom=1.0, numpy=8.0),
        timed_case("broken", einloom="wrong", numpy=1.0),
    ]
    picture = ElementTree.fromstring(overview.report(results_of(*cases)))
    level = float(picture.find(f".//{SVG}g[@class='level']/{SVG}path").get("d").split()[1])
    dots = {
        mark.findtext(f"{SVG}title"): mark.find(f".//{SVG}use")
        for mark in picture.iterfind(f".//{SVG}g[{SVG}title]")
    }
    assert list(dots) == ["broken: wrong", "<b>& : 0.50x", "won: 8.00x"]
    broken, loss, win = (float(dot.get("x")) for dot in dots.values())
    assert broken < loss < level < win
    assert [ORANGE in dot.get("style") for dot in dots.values()] == [True, True, False]
    words = " ".join(picture.itertext())
    assert "2.00x, 2 of 3 lost" in words
    assert "cases without a ratio" in words


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["$x^$ and $y$", "<script>&amp;", "\\frac_{", "\u884c\u5217"])
def test_a_workloads_name_is_drawn_as_written(name):
    results = results_of(replace(timed_case("one", einloom=1.0, numpy=2.0), workload=name))
    with matplotlib.rc_context({"text.usetex": True}):
        text = overview.report(results)
    assert name in [element.text for element in ElementTree.fromstring(text).iter(f"{SVG}text")]
    assert text == overview.report(results)


def test_whole_jobs_join_a_race_of_any_seed(tmp_path):
    job = tmp_path / "mine.py"
    job.write_text(f"print({json.dumps({'seconds': 2, 'value': 1})!r})")
    path = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-m", "jobs", job, "--rounds", "1", "-o", tmp_path / "jobs"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
    jobs = read_results(tmp_path / "jobs.json")
    race = results_of(timed_case("one", einloom=1.0, numpy=2.0))
    joined = join([jobs, replace(race, machine=jobs.machine | {"Python": "3.0"}, jitter=7)])
    assert joined.jitter == 7
    assert joined.machine["Python"] == jobs.machine["Python"] + " / 3.0"
    assert [(case.name, case.ratio()) for case in joined.cases] == [("mine", 1), ("one", 2)]
    assert "whole jobs" in overview.report(joined)
