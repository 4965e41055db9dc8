"""The searches for a contraction order, and the text that explains a plan."""

import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest

import einloom
from networks import Network, all_paths, random_network
from support import assert_same, integers

OBJECTIVES = ["time", "flops", "size"]
SEARCHES = ["auto", "greedy", "optimal", "anneal"]


def run_python(code, **environment):
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = os.environ | environment | {"PYTHONPATH": paths}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


def network_of(equation, shapes):
    terms, output = equation.split("->")
    letters = sorted(set(terms) - {","})
    sizes = dict(zip(terms.replace(",", ""), sum(shapes, ()), strict=True))
    inputs = [[letters.index(letter) for letter in term] for term in terms.split(",")]
    return Network(inputs, [*map(letters.index, output)], [sizes[letter] for letter in letters])


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_exact_search_equals_brute_force(objective):
    for seed, operands in enumerate([3, 4, 5] * 20 + [6] * 3):
        random = Random(seed)
        network = random_network(random, operands, random.randint(1, 10), range(1, 12))
        found = network.plan(optimize="optimal", minimize=objective).path
        best = min(network.cost(path, objective) for path in all_paths(operands))
        assert network.cost(found, objective) == best, network


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_auto_is_never_worse_than_greedy(objective):
    wins = 0
    for seed in range(60):
        random = Random(seed)
        operands = random.randint(3, 24)
        network = random_network(random, operands, operands + random.randint(0, 8), [2, 3, 4, 7])
        auto, greedy = (
            network.cost(network.plan(optimize=search, minimize=objective).path, objective)
            for search in ("auto", "greedy")
        )
        assert auto <= greedy, network
        wins += auto < greedy
    assert wins >= 20


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_annealing_comes_near_the_exact_order(objective):
    network = random_network(Random(3), 15, 26, [2, 3, 4])
    annealed, exact = (
        network.cost(network.plan(optimize=search, minimize=objective).path, objective)
        for search in ("anneal", "optimal")
    )
    assert exact <= annealed <= (2 * exact[0], 2 * exact[1])


def test_the_order_does_not_depend_on_the_threads():
    code = """
from random import Random
from networks import random_network
for seed, search in enumerate(["auto", "auto", "anneal"]):
    print(random_network(Random(seed), 30, 48, [2, 3, 4]).plan(optimize=search).path)
"""
    assert run_python(code, EINLOOM_THREADS="1") == run_python(code, EINLOOM_THREADS="4")


@pytest.mark.parametrize("seconds", [0, 0.02])
def test_a_search_on_the_clock_is_never_worse_than_greedy(seconds):
    network = random_network(Random(1), 40, 60, [2, 3])
    timed = network.plan(optimize="anneal", minimize="flops", search_seconds=seconds).path
    greedy = network.plan(optimize="greedy").path
    assert network.cost(timed, "flops") <= network.cost(greedy, "flops")


@pytest.mark.parametrize("search", SEARCHES)
def test_hyper_edges_and_outer_products_give_numpys_result(search):
    for seed in range(25):
        random = Random(seed)
        network = random_network(random, random.randint(3, 11), random.randint(1, 8), [1, 2, 3])
        arguments = network.arguments([integers(*shape) + 4 for shape in network.shapes])
        assert_same(einloom.einsum(*arguments, optimize=search), np.einsum(*arguments))


def test_an_outer_product_is_taken_where_it_is_cheapest():
    plan = einloom.plan("i,j,ijk->k", (2,), (2,), (2, 2, 1000), minimize="flops")
    assert plan.path == [(0, 1), (0, 1)]


def test_5000_operands_and_deep_trees_need_little_stack():
    # In a process of its own, since an overflow would end it.
    code = """
import threading
import numpy as np
import einloom
from networks import Network

count = 5000
shear = np.array([[1.0, 1], [0, 1]])
chain = Network([[i, i + 1] for i in range(count)], [0, count], [2] * (count + 1))
star = Network([[0]] * count, [], [2])
comb = [(0, 1)] + [(0, left - 1) for left in range(count - 1, 1, -1)]

def contract():
    for optimize in ("greedy", "auto", comb):
        print(einloom.einsum(*chain.arguments([shear] * count), optimize=optimize)[0, 1])
    print(einloom.einsum(*chain.arguments([shear] * count), optimize=comb, memory_limit=1e5)[0, 1])
    print(einloom.einsum(*star.arguments([np.ones(2)] * count)) * count / 2)
    print(float(len(chain.plan(optimize="anneal", search_seconds=0.05).path) + 1))

threading.stack_size(256 << 10)
threading.Thread(target=contract).start()
"""
    assert run_python(code).split() == ["5000.0"] * 6


def test_every_given_path_is_followed():
    equation, shapes = "ab,bc,cd,da->", [(2, 3), (3, 4), (4, 5), (5, 2)]
    operands = [integers(*shape) for shape in shapes]
    for path in all_paths(4):
        plan = einloom.plan(equation, *shapes, optimize=path)
        assert plan.path == path
        flops = 2 * network_of(equation, shapes).cost(path, "flops")[1]
        assert f"flops: {flops}," in str(plan)
        assert plan(*operands) == np.einsum(equation, *operands)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimize": [(0, 3), (0, 1)]}, "step 0 of the path names position 3"),
        ({"optimize": [(0, 1), (1, 1)]}, "step 1 of the path names position 1 twice"),
        ({"optimize": [(0, 1), (0, 1), (0, 1)]}, "only 1 operand is left"),
        ({"minimize": "speed"}, "minimize is 'speed'"),
        ({"search_seconds": -1}, "search_seconds is -1"),
        ({"search_seconds": float("nan")}, "search_seconds is nan"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        einloom.plan("i,i,i", (2,), (2,), (2,), **options)


def test_exact_search_refuses_too_many_operands():
    with pytest.raises(ValueError, match="at most 20 operands, not 21"):
        Network([[0]] * 21, [], [2]).plan(optimize="optimal")


@pytest.mark.parametrize(
    ("equation", "shapes", "most_elements"),
    [
        (
            "gfl,egh,efj,mjk,cdn,bck,bdi,oih->lmno",
            [(6, 6, 4)] * 3 + [(4, 4, 4)] + [(6, 6, 4)] * 3 + [(4, 4, 4)],
            1000,
        ),
        ("a,b,c,d,e,ab,ac,ad,bc,bd,cd,ce->", [(100,)] * 5 + [(100, 100)] * 7, 100**3),
        (
            "iP,sP,PQ,jQ,tQ,ti,sj->",
            [(300, 2000), (50, 2000), (2000, 2000), (300, 2000), (50, 2000), (50, 300), (50, 300)],
            50 * 50 * 2000,
        ),
        ("bgk,bkd,bk->bgd", [(64, 8, 4096), (64, 4096, 128), (64, 4096)], 64 * 8 * 4096),
        ("abcde,bfc,dfe->acef", [(40000, 2, 10, 2, 10), (2, 10, 10), (2, 10, 10)], 40_000_000),
    ],
)
def test_orders_that_other_libraries_got_wrong(equation, shapes, most_elements):
    network = network_of(equation, shapes)
    auto, greedy, optimal = (network.plan(optimize=search).path for search in SEARCHES[:3])
    assert network.cost(auto, "size")[0] <= most_elements
    assert network.cost(optimal, "time") <= network.cost(auto, "time")
    assert network.cost(auto, "time") <= network.cost(greedy, "time")


def test_explain_gives_the_order_and_each_steps_figures():
    plan = einloom.plan("ij,jk,kl->il", (100, 20), (20, 300), (300, 30))
    text = str(plan)
    assert "step 1: t3[j l] = " in text
    assert "step 2: result[i l] = " in text
    steps = re.findall(r"(\w+): batch 1, m (\d+), n (\d+), k (\d+); (\d+) flops, (\d+) bytes", text)
    assert [int(step[4]) for step in steps] == [2 * 20 * 300 * 30, 2 * 100 * 20 * 30]
    for strategy, *figures in steps:
        m, n, k, flops, moved = map(int, figures)
        assert strategy in ("packed", "direct", "dot", "lanes")
        assert (flops, moved) == (2 * m * n * k, 8 * (m * k + k * n + m * n))
    assert 8 * 20 * 30 <= plan.workspace_bytes < 2 * 8 * 20 * 30
    assert "workspace: " in text
    assert "flops: 480000, where the naive loop needs 54000000 (112 times as many)" in text
