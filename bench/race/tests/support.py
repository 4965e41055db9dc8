import json
from pathlib import Path

from race import workload
from race.results import CaseResult, Results, Timing


def write_workload(folder, *cases, **top) -> Path:
    path = folder / "load.json"
    path.write_text(json.dumps({**top, "cases": list(cases)}))
    return path


def case_node(equation="ik,kj->ij", shapes=((6, 7), (7, 8)), **more):
    return {"name": "one", "equation": equation, "shapes": shapes, "dtype": "float32", **more}


def make_case(folder, *arguments, **more):
    return workload.read(write_workload(folder, case_node(*arguments, **more)))[0]


def timed_case(name, **outcomes) -> CaseResult:
    """Each library's outcome is its seconds or a status."""
    timings = {
        library: Timing(outcome, name)
        if isinstance(outcome, str)
        else Timing(seconds=outcome, first_call_seconds=2 * outcome, peak_bytes=2**22)
        for library, outcome in outcomes.items()
    }
    return CaseResult("load", name, "ij,j", "float32", 2, "0", 1e6, 4e6, timings)


def results_of(*cases) -> Results:
    libraries = {library: "1.0" for case in cases for library in case.timings}
    return Results("today", {"cores": "2"}, {}, libraries, cases=list(cases))
