"""The command line of ./dev probe."""

import argparse
import math
import sys
from pathlib import Path

from race import workload
from race.cases.case import Case
from race.cases.program import Program
from race.files import InputError

from probes import blas, calls, installed, programs, semirings, widening
from probes.search import first_calls, networks, orders, slices


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="./dev probe",
        description="Each probe prints ratios within one run.",
        epilog="Six more are in C++: `small-call` times a planned call against a triple loop, "
        "`machine` measures this CPU's profile, `model` checks the cost model on a workload, "
        "`scaling` predicts its speed on many cores, `record` stores this CPU's timings, and "
        "`replay` judges the planner by the stored ones.",
    )
    probes = top.add_subparsers(dest="probe", required=True)
    probes.add_parser("blas", help="a large matrix product against numpy.matmul")
    probes.add_parser("calls", help="tiny calls and new shapes against numpy.einsum")
    probes.add_parser("install", help="BLAS, LAPACK and tiny calls with and without install()")
    probes.add_parser("programs", help="programs against their terms, and their planning time")
    probes.add_parser("semirings", help="products in other semirings against the ordinary one")
    probes.add_parser("widening", help="a few rows times a narrow matrix against reading it")
    probes.add_parser("language-model", help="distilgpt2 in bfloat16 against stock PyTorch")
    greedy = probes.add_parser("greedy", help="a large greedy plan against opt_einsum's")
    greedy.add_argument("--operands", type=positive, default=5000)
    probes.add_parser("dask", help="inputs past a cluster's memory, against dask.array.einsum")
    torch = probes.add_parser("torch", help="forward and backward against torch.einsum")
    torch.add_argument("--filter", nargs="+", default=[], help="parts of the names to take")
    order = probes.add_parser("orders", help="annealed orders against published costs and cotengra")
    first = probes.add_parser("first-calls", help="calls with no options against opt_einsum")
    sliced = probes.add_parser("slices", help="sliced orders against a fixed order and cotengra")
    limited = probes.add_parser("limits", help="run times with a memory limit, and strip_exponent")
    for probe in (order, first, sliced, limited):
        probe.add_argument("file", type=Path, help="a workload file of networks")
        probe.add_argument("--filter", nargs="+", default=[], help="parts of the names to take")
    for probe in (order, sliced):
        probe.add_argument("--seconds", type=positive, default=10, help="for each search (10)")
        probe.add_argument("--max-operands", type=positive, default=math.inf)
        probe.add_argument("--cotengra", action="store_true", help="give cotengra the same time")
    sliced.add_argument("--divisor", type=positive, default=256, help="of the unsliced peak (256)")
    sliced.add_argument("--limit", type=positive, help="in bytes, in place of --divisor")
    limited.add_argument("--divisor", type=positive, default=16, help="of the workspace (16)")
    first.add_argument("--timeout", type=positive, default=120, help="seconds a call (120)")
    first.add_argument("--memory", type=positive, default=8, help="GiB a process (8)")
    return top


def einsums_of(file: Path, filters: list[str]) -> list[Case]:
    chosen = workload.select(workload.read(file), filters, [])
    return [case for case in chosen if isinstance(case, Case)]


def main() -> int:
    options = parser().parse_args()
    try:
        if options.probe == "blas":
            return 0 if blas.compare() else 1
        elif options.probe == "calls":
            calls.warm_calls()
            calls.new_shapes()
        elif options.probe == "install":
            installed.run()
        elif options.probe == "programs":
            built_in = workload.read(workload.locate("programs"))
            programs.compare([case for case in built_in if isinstance(case, Program)])
            programs.planning()
        elif options.probe == "greedy":
            orders.time_greedy(max(3, int(options.operands)))
        elif options.probe == "dask":
            from probes import cluster

            return 0 if cluster.compare() else 1
        elif options.probe == "torch":
            from probes import gradients

            cases = einsums_of(workload.locate("applications"), options.filter)
            all_right = gradients.compare([case for case in cases if case.dtype == "float32"])
            gradients.tiny_calls()
            return 0 if all_right else 1
        elif options.probe == "language-model":
            from probes import language_model

            language_model.compare()
        elif options.probe == "widening":
            return 0 if widening.compare() else 1
        elif options.probe == "semirings":
            return 0 if semirings.compare() else 1
        elif options.probe == "limits":
            slices.compare_times(einsums_of(options.file, options.filter), options.divisor)
        elif options.probe in ("orders", "slices"):
            chosen = networks.read(options.file, options.filter)
            chosen = [network for network in chosen if len(network.inputs) <= options.max_operands]
            if options.probe == "orders":
                orders.compare(chosen, options.seconds, options.cotengra)
            else:
                slices.compare_costs(
                    chosen, options.seconds, options.divisor, options.limit, options.cotengra
                )
        else:
            cases = einsums_of(options.file, options.filter)
            return 0 if first_calls.compare(cases, options.timeout, options.memory) else 1
    except InputError as error:
        print(f"probe: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
