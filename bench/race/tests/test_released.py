"""Files of released formats still open."""

from pathlib import Path

from race import native, workload
from race.cases.jitter import jittered
from race.command_line import main
from race.results import read_results

V1 = Path(__file__).resolve().parents[3] / "support/released/v1"
V2 = V1.with_name("v2")


def test_a_race_opens_and_still_matches_its_workload(tmp_path):
    race = read_results(V1 / "race.json")
    assert race.peaks and all(case.ratio() for case in race.cases)
    # compare and --peers-from find a case by this key.
    keys = {(case.name, case.fingerprint) for case in workload.read(V1 / "workload.json")}
    assert {case.key for case in race.cases} == keys
    assert main(["compare", str(V1 / "race.json"), str(V1 / "race.json")]) == 0
    assert main(["report", str(V1 / "race.json"), "-o", str(tmp_path / "again")]) == 0
    assert read_results(tmp_path / "again.json") == race


def test_a_jittered_race_of_version_2_opens_and_still_matches_its_workload(tmp_path):
    race = read_results(V2 / "race.json")
    assert (race.jitter, race.peers_isa) == (1, "avx2")
    cases = [jittered(case, 1) for case in workload.read(V2 / "workload.json")]
    assert {case.key for case in race.cases} == {(case.name, case.fingerprint) for case in cases}
    assert main(["report", str(V2 / "race.json"), "-o", str(tmp_path / "again")]) == 0
    assert read_results(tmp_path / "again.json") == race


def test_a_report_of_einloom_bench_opens():
    peaks, reference_seconds = native.read_report(V1 / "einloom-bench.json")
    assert min(peaks.float32_gflops, peaks.float64_gflops, peaks.copy_gb_per_second) > 0
    assert set(reference_seconds) == {"matmul", "ring"}
