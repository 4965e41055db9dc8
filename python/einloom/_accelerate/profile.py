"""`python -m einloom --profile`: time by equation and call site, and what was left to the host."""

import string
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NamedTuple

from einloom._accelerate.replacement import Attempt

_ROWS = 25
_EQUATION_WIDTH = 48
# A call site in one of these says nothing of the program.
_GO_BETWEENS = {"einloom", "numpy", "opt_einsum", "cotengra", "autoray", "torch"}


class _Row(NamedTuple):
    function: str
    equation: str
    site: str
    reason: str | None  # Why it was left to the host.


class Profile:
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._seconds: dict[_Row, float] = {}
        self._calls: Counter[_Row] = Counter()
        self._lock = threading.Lock()
        self._thread = threading.local()

    def wrap(self, function: str, attempt: Attempt, original: Callable[..., Any]) -> Attempt:
        def timed(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            # A call that is left may make others, whose time is their own.
            outer = getattr(self._thread, "nested", 0.0)
            self._thread.nested = 0.0
            reason = None
            start = time.perf_counter()
            try:
                result = attempt(arguments, keywords)
                if type(result) is str:
                    reason = result
                    result = original(*arguments, **keywords)
            finally:
                seconds = time.perf_counter() - start
                row = _Row(function, _equation_of(arguments), _site_of(sys._getframe()), reason)
                with self._lock:
                    self._seconds[row] = self._seconds.get(row, 0) + seconds - self._thread.nested
                    self._calls[row] += 1
                self._thread.nested = outer + seconds
            return result

        return timed

    def seconds(self) -> float:
        return sum(self._seconds.values())

    def report(self, notes: Sequence[str], spinning: str) -> str:
        whole = time.perf_counter() - self._start
        rows = sorted(self._seconds, key=lambda row: -self._seconds[row])
        ours = [row for row in rows if row.reason is None]
        left = [row for row in rows if row.reason is not None]
        lines = [
            f"einloom: the program took {whole:.3f} s, "
            f"of which {self.seconds() / whole:.0%} was in contractions",
            *_threads({row.function for row in ours}, spinning),
        ]
        lines += self._table("Run by einloom", ours) + self._table("Left to the host", left)
        if notes:
            lines += ["", "Stepped aside:", *(f"  {_one_line(note)}" for note in notes)]
        return "\n".join(lines)

    def _table(self, title: str, rows: list[_Row]) -> list[str]:
        def sums(some: list[_Row]) -> tuple[float, int]:
            return sum(self._seconds[x] for x in some), sum(self._calls[x] for x in some)

        lines = ["", "{}: {:.3f} s in {} calls".format(title, *sums(rows))]
        if not rows:
            return lines
        table = [
            ["seconds", "calls", "function", "equation", "called at", "why" * bool(rows[0].reason)]
        ]
        for row in rows[:_ROWS]:
            table.append(
                [
                    f"{self._seconds[row]:.4f}",
                    str(self._calls[row]),
                    *(_one_line(x or "") for x in row),
                ]
            )
        if rest := rows[_ROWS:]:
            seconds, calls = sums(rest)
            table.append([f"{seconds:.4f}", str(calls), f"{len(rest)} more", "", "", ""])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for cells in table:
            aligned = [
                cell.rjust(width) if column < 2 else cell.ljust(width)
                for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
            ]
            lines.append("  " + "  ".join(aligned).rstrip())
        return lines


def _threads(functions: set[str], spinning: str) -> list[str]:
    lines = []
    if "torch.einsum" in functions:
        lines.append(
            "Threads are shared with PyTorch: its contractions ran on its OpenMP team."
            if sys.modules["einloom._torch.memory"].SHARES_THREADS
            else "Threads are not shared with PyTorch, since no OpenMP runtime was found."
        )
    if not lines or len(functions) > 1:
        lines.append(
            "Threads are not shared with NumPy, whose BLAS has no public way to lend them, "
            "so einloom uses its own."
        )
        lines.append(spinning)
    return lines


def _one_line(text: str) -> str:
    return "".join(x if x.isprintable() else " " for x in text)


def _equation_of(arguments: tuple[Any, ...]) -> str:
    """Or else the operands' shapes, or their number."""
    texts = [x for x in arguments[:2] if type(x) is str]
    sublists = [*arguments[1::2], *arguments[len(arguments) // 2 * 2 :]]
    if 2 < len(arguments) < 16 and all(
        type(x) in (list, tuple) and {*map(type, x)} <= {int} for x in sublists
    ):
        terms = ["".join(string.ascii_letters[label % 52] for label in x) for x in sublists]
        texts = [
            ",".join(terms) if len(arguments) % 2 == 0 else f"{','.join(terms[:-1])}->{terms[-1]}"
        ]
    if texts:
        return texts[-1][:_EQUATION_WIDTH] + "..." * (len(texts[-1]) > _EQUATION_WIDTH)
    items = [y for x in arguments for y in (x if type(x) in (list, tuple) else [x])]
    shapes = [x.shape for x in items if hasattr(type(x), "shape")]
    if len(shapes) > 3:
        return f"{len(shapes)} operands"
    return ", ".join(f"rank {len(x)}" if len(x) > 5 else "x".join(map(str, x)) for x in shapes)


def _site_of(frame: FrameType) -> str:
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in _GO_BETWEENS:
        frame = frame.f_back
    return f"{frame.f_code.co_filename.rpartition('site-packages/')[2]}:{frame.f_lineno}"
