import os
import re
from xml.etree import ElementTree

import pytest

from race.files import InputError, write_whole
from race.report import figures, markdown, page, sections, terminal
from race.results import Peaks, read_results, to_json
from race.tests.support import results_of, timed_case


def test_standing_takes_the_fastest_peer_that_finished():
    cases = [
        timed_case("won", einloom=1.0, jax=8.0, torch=32.0),
        timed_case("lost", einloom=2.0, jax="wrong", torch=1.0),
        timed_case("broken", einloom="failed", jax=1.0, torch=1.0),
    ]
    assert figures.standing(cases) == figures.Standing(2, pytest.approx(2), 0.5, "lost", 1)
    assert figures.standing(cases, "torch").mean == pytest.approx(4)
    assert figures.standing(cases, "jax").cases == 1
    assert [case.name for case in figures.worst_first(cases)] == ["broken", "lost", "won"]
    assert "no time on 1 cases" in markdown.report(results_of(*cases))


def test_users_text_is_escaped_in_every_format():
    name = "<b>a|b</b> *c*\x1b\n"
    results = results_of(timed_case(name, einloom=1.0, jax=2.0, torch="failed"))
    results.cases[0].workload = results.cases[0].equation = results.machine["cores"] = name
    assert "<b>" not in page.report(results)
    assert "&lt;b&gt;a|b" in page.report(results)
    assert r"\<b\>a\|b\</b\> \*c\*" in markdown.report(results)
    assert "a|b" not in markdown.report(results)
    assert "\x1b" not in terminal.render(sections.for_terminal(results))


def test_page_holds_every_chart_and_fetches_nothing():
    product, copy = (timed_case(name, einloom=1.0, jax=2.0) for name in ("product", "copy"))
    copy.flops = 0.0
    product.seconds_by_threads = {"1": 1.75, "2": 1.0}
    product.reference_seconds = 77.0
    results = results_of(product, copy)
    results.peaks = Peaks(400.0, 200.0, 30.0)
    text = page.report(results)
    charts = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", text, re.DOTALL)]
    assert len({chart.get("aria-label") for chart in charts}) == 6
    assert "<title>load/copy: jax</title>" in text
    assert "1.75x" in text and "77.0 s" in text and "2.00 s / 1.00 s" in text
    assert not re.search(r'src=|href="(?!#)|url\((?!#)|<script', text)


def test_results_survive_json_and_damage_is_located(tmp_path):
    results = results_of(timed_case("a", einloom=1.0, jax="missing"))
    results.peaks = Peaks(4.0, 2.0, 1.0)
    file = tmp_path / "results.json"
    file.write_text(to_json(results))
    assert read_results(file) == results
    for old, new, message in [
        ('"seconds": 1.0', '"seconds": "1"', r"cases\[0\].timings.einloom.seconds"),
        ('"version": 2', '"version": 3', "1 to 2, not 3"),
        ("einloom-race", "other", "not the result of a race"),
    ]:
        file.write_text(to_json(results).replace(old, new))
        with pytest.raises(InputError, match=message):
            read_results(file)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    file = tmp_path / "report.md"
    file.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space"):
        write_whole(file, "new")
    assert file.read_text() == "old"
    assert list(tmp_path.iterdir()) == [file]
