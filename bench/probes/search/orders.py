"""The quality and the speed of order searches."""

import importlib
import random
import statistics
import time
from collections.abc import Sequence
from typing import Any

import einloom
from probes.search.isolated import Failure, run_isolated
from probes.search.networks import Network

# Up to this many operands, the search is held to the published costs.
MODERATE_OPERANDS = 1000


def _cotengra_path(network: Network, seconds: float) -> Any:
    search = importlib.import_module("cotengra").HyperOptimizer(
        minimize="flops", max_time=seconds, max_repeats=10**6, parallel=True
    )
    return search.search(*network.in_characters).get_path()


def _cotengra_text(network: Network, seconds: float) -> str:
    # It ends the trial that it has begun, however long that takes.
    answer = run_isolated(_cotengra_path, (network, seconds), timeout=30 + 3 * seconds)
    if isinstance(answer, Failure):
        return f"  {answer.cause}"
    return f"{network.log2_cost(answer.value):10.2f}{answer.seconds:7.1f}"


def compare(networks: Sequence[Network], seconds: float, with_cotengra: bool) -> None:
    print("Costs are log2 multiply-adds.")
    print(
        f"{'network':54}{'operands':>9}{'published':>10}{'einloom':>9}{'s':>7}{'excess':>8}"
        + (f"{'cotengra':>10}{'s':>7}" if with_cotengra else "")
    )
    excesses: dict[str, list[float]] = {"up to": [], "over": []}
    for network in networks:
        equation, shapes = network.equation, network.shapes
        start = time.perf_counter()
        plan = einloom.plan(
            equation, *shapes, optimize="anneal", minimize="flops", search_seconds=seconds
        )
        taken = time.perf_counter() - start
        cost = network.log2_cost(plan.path)
        published = excess = "-"
        if network.published is not None:
            group = "up to" if len(shapes) <= MODERATE_OPERANDS else "over"
            excesses[group].append(cost - network.published)
            published, excess = f"{network.published:.2f}", f"{excesses[group][-1]:+.2f}"
        print(
            f"{network.name:54}{len(shapes):9}{published:>10}{cost:9.2f}{taken:7.1f}{excess:>8}"
            + (_cotengra_text(network, seconds) if with_cotengra else ""),
            flush=True,
        )
    for group, values in excesses.items():
        if values:
            print(
                f"{len(values)} networks of {group} {MODERATE_OPERANDS} operands: "
                f"mean excess {statistics.mean(values):+.2f}, worst {max(values):+.2f}"
            )


def _large_networks(operands: int) -> list[Network]:
    links: list[tuple[int, ...]] = [(number, number + 1) for number in range(operands)]
    # A ring with random chords: three labels an operand.
    partners = random.Random(1).sample(range(operands), operands)
    graph = [(n, (n + 1) % operands, operands + partners[n] // 2) for n in range(operands)]
    sizes = dict.fromkeys(range(2 * operands), 2)
    return [Network("chain", links, (0, operands), sizes), Network("graph", graph, (), sizes)]


def time_greedy(operands: int) -> None:
    """einloom makes a whole plan; opt_einsum only finds its order."""
    greedy = importlib.import_module("opt_einsum.paths").greedy
    for network in _large_networks(operands):
        equation, shapes = network.equation, network.shapes
        terms = [frozenset(term) for term in network.inputs]
        start = time.perf_counter()
        our_path = einloom.plan(equation, *shapes, optimize="greedy").path
        middle = time.perf_counter()
        their_path = greedy(terms, frozenset(network.output), network.sizes)
        ours, theirs = middle - start, time.perf_counter() - middle
        print(
            f"{network.name} of {operands}: einloom {ours:.3f} s, opt_einsum {theirs:.3f} s, "
            f"opt_einsum / einloom {theirs / ours:.2f}; log2 multiply-adds "
            f"{network.log2_cost(our_path):.1f} and {network.log2_cost(their_path):.1f}"
        )
