"""What a memory limit costs: in multiply-adds against cotengra, and in time."""

import importlib
import math
import statistics
import time
from collections.abc import Sequence
from functools import partial

from race.cases.case import Case
from race.cases.operands import as_called, make_operands

import einloom
from probes.search.isolated import Failure, run_isolated
from probes.search.networks import Network
from probes.timing import least_seconds

ELEMENT_BYTES = 8

# A limit below this is mostly a matter of buffers.
LEAST_LIMIT = 1 << 16

# cotengra ends the trial that it has begun, however long that takes.
PATIENCE = 4


def _cotengra_cost(network: Network, largest: float, seconds: float) -> float:
    search = importlib.import_module("cotengra").HyperOptimizer(
        minimize="flops",
        max_time=seconds,
        max_repeats=10**6,
        parallel=True,
        slicing_reconf_opts={"target_size": largest},
    )
    return math.log2(search.search(*network.in_characters).total_flops())


def compare_costs(
    networks: Sequence[Network],
    seconds: float,
    divisor: float,
    limit: float | None,
    with_cotengra: bool,
) -> None:
    """The unsliced order's peak, and for cotengra its largest tensor, are divided alike."""
    print("Costs are log2 multiply-adds, and the limit is log2 bytes, in complex64.")
    print(
        f"{'network':54}{'unsliced':>9}{'limit':>7}{'fixed':>8}{'joint':>8}{'s':>6}"
        + (f"{'cotengra':>10}{'s':>6}" if with_cotengra else "")
    )
    excesses = []
    for network in networks:
        plan = partial(
            einloom.plan, network.equation, *network.shapes, dtype="complex64", minimize="flops"
        )
        path = plan(optimize="anneal", search_seconds=seconds / 4).path
        largest, peak = network.largest_and_peak(path)
        allowed = limit or peak * ELEMENT_BYTES / divisor
        if not LEAST_LIMIT <= allowed < 2**48:
            continue
        fixed = math.log2(plan(optimize=path, memory_limit=allowed).multiply_adds)
        start = time.perf_counter()
        joint = math.log2(
            plan(optimize="anneal", search_seconds=seconds, memory_limit=allowed).multiply_adds
        )
        line = (
            f"{network.name:54}{network.log2_cost(path):9.2f}{math.log2(allowed):7.1f}"
            f"{fixed:8.2f}{joint:8.2f}{time.perf_counter() - start:6.1f}"
        )
        if with_cotengra:
            target = largest * allowed / (peak * ELEMENT_BYTES)
            answer = run_isolated(_cotengra_cost, (network, target, seconds), PATIENCE * seconds)
            if isinstance(answer, Failure):
                line += f"  {answer.cause}"
            else:
                line += f"{answer.value:10.2f}{answer.seconds:6.1f}"
                excesses.append(joint - answer.value)
        print(line, flush=True)
    if excesses:
        mean, worst = statistics.mean(excesses), max(excesses)
        print(f"over cotengra on {len(excesses)}: mean {mean:+.2f}, worst {worst:+.2f}")


def compare_times(cases: Sequence[Case], divisor: float) -> None:
    print(f"{'network':54}{'ms':>9}{'workspace':>12}{'limited':>9}{'stripped':>10}")
    limited_ratios, stripped_ratios = [], []
    for case in cases:
        operands = as_called(case, make_operands(case))
        plan = partial(einloom.plan, case.equation, *(x.shape for x in operands), dtype=case.dtype)
        whole = plan(optimize="anneal")
        plans = [whole, plan(optimize=whole.path, strip_exponent=True)]
        if whole.workspace_bytes / divisor >= LEAST_LIMIT:
            plans.append(plan(optimize="anneal", memory_limit=whole.workspace_bytes / divisor))
        plain, stripped, *limited = least_seconds([partial(each, *operands) for each in plans])
        stripped_ratios.append(stripped / plain)
        limited_ratios += [seconds / plain for seconds in limited]
        shown = f"{limited[0] / plain:.2f}" if limited else "-"
        print(
            f"{case.name:54}{plain * 1e3:9.2f}{whole.workspace_bytes:12}{shown:>9}"
            f"{stripped / plain:10.2f}",
            flush=True,
        )
    for name, ratios in [("limited", limited_ratios), ("stripped", stripped_ratios)]:
        if ratios:
            mean, worst = statistics.geometric_mean(ratios), max(ratios)
            print(f"{name} over plain, on {len(ratios)}: mean {mean:.2f}, worst {worst:.2f}")
