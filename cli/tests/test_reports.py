"""`einloom bench` and `einloom check`."""

import json
import re

MATRICES = [{"dtype": "float32", "shape": [9, 40]}, {"dtype": "float32", "shape": [40, 5]}]


def write_cases(program, version=6, **case):
    case = {"name": "mine", "equations": ["ik,kj->ij"], "operands": MATRICES} | case
    (program.folder / "mine.json").write_text(json.dumps({"version": version, "cases": [case]}))


def test_bench_writes_a_report_with_a_chart_and_replaces_none(program):
    (program.folder / "einloom-bench.html").write_text("older")
    shown = program.output("bench", "ijk,kl->ijl", "4x5x6", "6x7", "--rounds", "1")
    assert "1 case, 0 failed" in shown and "einloom-bench-2.html" in shown
    assert (program.folder / "einloom-bench.html").read_text() == "older"
    page = (program.folder / "einloom-bench-2.html").read_text()
    assert "ijk,kl-&#62;ijl" in page
    timed = re.findall(r">([\w ]+)</text><rect[^>]*/><text[^>]*>[\d.]+ \w?s, .*? of roofline", page)
    has_blas = "BLAS: " in shown
    assert timed == ["reference", "1 thread", "all threads"] + ["BLAS"] * has_blas + ["roofline"]


def test_bench_names_a_misspelt_key(program):
    case = {"name": "<b>", "equation": "i", "shapes": [[3]], "dtype": "int8", "exceute": False}
    workload = program.folder / "mine.json"
    workload.write_text(json.dumps({"version": 3, "cases": [case]}))
    assert 'unknown key "exceute"' in program.refusal("bench", "mine.json")
    workload.write_text(json.dumps({"cases": [case]}))
    done = program.run("bench", "mine.json", "--rounds", "1", "--no-blas", "-o", "page.html")
    assert done.returncode == 0 and '"exceute" is ignored' in done.stderr
    assert "<b>" not in (program.folder / "page.html").read_text()


def test_bench_refuses_before_it_times_or_writes(program):
    assert "label 'k'" in program.refusal("bench", "ik,kj->ij", "2x3", "4x5")
    assert "is not a shape" in program.refusal("bench", "ij", "2,3")
    assert "needs a shape for each operand" in program.refusal("bench", "ij->i")
    assert "is no BLAS" in program.refusal("bench", "i,i", "3", "3", "--blas", "absent.so")
    assert not list(program.folder.iterdir())


def test_check_finds_its_own_suite(program):
    done = program.run("check", "--case", "bilinear")
    assert (done.returncode, done.stdout) == (0, "1 case, 0 failed\n")


def test_check_compares_the_engines_where_nothing_is_expected(program):
    write_cases(program)
    assert program.run("check", "mine.json").stdout == "1 case, 0 failed\n"
    write_cases(program, equations=["ik,jk->ij"])
    done = program.run("check", "mine.json")
    assert done.returncode == 1 and "label 'k'" in done.stdout
    write_cases(program, expcted={})
    assert 'unknown key "expcted"' in program.refusal("check", "mine.json")
