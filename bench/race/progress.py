"""A progress bar below the lines that a race prints."""

import shutil
import sys
from time import monotonic

_CELLS = 24


class Progress:
    def __init__(self, total: int) -> None:
        self._total = total
        self._start = monotonic()

    def show(self, done: int, label: str) -> None:
        filled = _CELLS * done // self._total
        minutes, seconds = divmod(int(monotonic() - self._start), 60)
        bar = "#" * filled + "-" * (_CELLS - filled)
        self._draw(f"[{bar}] {done}/{self._total} {minutes}:{seconds:02} {label}")

    def clear(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{line[:width]}", end="", file=sys.stderr, flush=True)
