"""Programs against their own terms run one at a time, and the time to plan them."""

import random
import re
import timeit
from collections.abc import Callable, Sequence
from functools import partial

from race.cases.operands import make_inputs
from race.cases.program import Program
from race.cases.term_by_term import term_by_term

import einloom

TURNS = 7


def _least_seconds(*calls: Callable[[], object]) -> list[float]:
    turns = [[min(timeit.repeat(call, number=1, repeat=3)) for call in calls] for _ in range(TURNS)]
    return [min(times) for times in zip(*turns, strict=True)]


def compare(cases: Sequence[Program]) -> None:
    print(f"{'':24}{'program ms':>12}{'terms ms':>12}{'ratio':>8}{'plan ms':>10}{'workspace':>11}")
    for case in cases:
        inputs = make_inputs(case)
        free = {name: array for name, array in inputs.items() if name not in case.constants}
        program = einloom.program("\n".join(case.lines), outputs=case.outputs)
        program = program.bind({name: inputs[name] for name in case.constants})
        terms = term_by_term(case, lambda term: partial(einloom.einsum, term.equation))
        whole, apart, planning = _least_seconds(
            partial(program, free), partial(terms, inputs), partial(program.explain, free)
        )
        workspace = int(re.findall(r"workspace: (\d+)", program.explain(free))[-1])
        share = workspace / sum(array.nbytes for array in inputs.values())
        times = f"{1e3 * whole:12.2f}{1e3 * apart:12.2f}{apart / whole:8.2f}{1e3 * planning:10.1f}"
        print(f"{case.name:24}{times}{share:11.0%}", flush=True)


def _generated(terms: int) -> tuple[str, dict[str, tuple[int, ...]]]:
    """As from a code generator: integrals times up to three amplitudes, added to 50 residuals."""
    draw, sizes = random.Random(0), {"o": 10, "v": 48}
    shapes: dict[str, tuple[int, ...]] = {}

    def mention(name: str, labels: Sequence[str]) -> str:
        name += "".join(label[0] for label in labels)
        shapes[name] = tuple(sizes[label[0]] for label in labels)
        return f"{name}[{','.join(labels)}]"

    lines: list[str] = []
    while len(lines) < terms:
        amplitudes = [
            [f"{kind}{number}{axis}" for kind in "ov" for axis in range(draw.randint(1, 2))]
            for number in range(draw.randint(1, 3))
        ]
        labels = [label for amplitude in amplitudes for label in amplitude]
        summed = draw.sample(labels, draw.randint(1, min(4, len(labels))))
        integral = summed + [f"{draw.choice('ov')}x{axis}" for axis in range(4 - len(summed))]
        output = sorted(set(labels) ^ set(integral), key=lambda x: (x[0], draw.random()))
        if "".join(label[0] for label in output) not in ("ov", "oovv"):
            continue
        factors = [mention("g", sorted(integral)), *(mention("t", x) for x in amplitudes)]
        target = mention(f"r{draw.randrange(25)}", output)
        lines.append(f"{target} += {draw.choice((1, 0.5, -2))} * {' * '.join(factors)}")
    return "\n".join(lines), shapes


def planning() -> None:
    print(f"\n{'generated terms':24}{'plan s':>12}")
    for terms in (1000, 4000, 16000):
        text, shapes = _generated(terms)
        program = einloom.program(text)
        plan = partial(program.explain, {name: shapes[name] for name in program.inputs})
        print(f"{terms:<24}{timeit.timeit(plan, number=1):12.2f}", flush=True)
