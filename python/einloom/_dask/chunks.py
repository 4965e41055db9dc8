"""Where einloom.dask cuts each label. This is arithmetic on sizes: no array is touched."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeAlias

from einloom._network import Labels, Step

# The lengths of the chunks along one axis.
Lengths: TypeAlias = tuple[int, ...]
# For each label, the length of its longest chunk.
Widths: TypeAlias = Mapping[int, int]

# The scheduler spends about a millisecond on a task.
_LEAST_TASK_CYCLES = 1e7
_MOST_TASKS = 4096


class Bound(NamedTuple):
    """The most elements in a chunk of an array with these labels."""

    labels: Labels
    elements: int

    def holds(self, widths: Widths) -> bool:
        return math.prod(widths[label] for label in self.labels) <= max(1, self.elements)


def common_chunks(
    inputs: Iterable[Labels], chunks: Iterable[Sequence[Lengths]]
) -> dict[int, Lengths]:
    """Cuts each label wherever one of its axes is cut, so that no chunks need joining.

    A label of unknown size is left out.
    """
    cuts: defaultdict[int, set[int]] = defaultdict(set)
    for labels, axes in zip(inputs, chunks, strict=True):
        for label, lengths in zip(labels, axes, strict=True):
            if not math.isnan(sum(lengths)):
                cuts[label].update(accumulate(lengths, initial=0))
    return {
        label: tuple(end - start for start, end in pairwise(sorted(places))) or (0,)
        for label, places in cuts.items()
    }


def narrowed(widths: Widths, bounds: Sequence[Bound]) -> dict[int, int]:
    """Widths within the bounds. The widest gives way first, as square chunks reread the least."""
    narrow = dict(widths)
    for bound in bounds:
        while not bound.holds(narrow):
            widest = max(bound.labels, key=narrow.__getitem__)
            narrow[widest] = _pieces(narrow[widest], 2)

    # Halving overshoots, and each needless cut multiplies the tasks.
    for label in reversed(narrow):
        if narrow[label] < widths[label]:
            narrow[label] = _widest(label, widths[label], narrow, bounds)
    return narrow


def _widest(label: int, full_width: int, widths: Widths, bounds: Sequence[Bound]) -> int:
    """The width of the fewest equal pieces of one label that the bounds allow."""

    def is_too_wide(width: int) -> bool:
        trial = {**widths, label: width}
        return not all(bound.holds(trial) for bound in bounds if label in bound.labels)

    allowed = bisect_left(range(1, full_width + 1), True, key=is_too_wide)
    return _pieces(full_width, _pieces(full_width, allowed))


def cut(lengths: Lengths, width: int) -> Lengths:
    """Divides each chunk that is longer than `width` into nearly equal ones."""
    result: list[int] = []
    for length in lengths:
        count = _pieces(length, width) if length else 1
        short, longer = divmod(length, count)
        result += [short + 1] * longer + [short] * (count - longer)
    return tuple(result)


def slice_widths(
    sizes: Sequence[int], slices: Iterable[tuple[int, int]], cycles: float, other_cycles: float
) -> dict[int, int]:
    """How much of each label a task takes, given the engine's slices and their cost."""
    # Every task repeats the work that lies outside the slices.
    tasks = int(min(_MOST_TASKS, cycles / max(_LEAST_TASK_CYCLES, 4 * other_cycles)))
    widths = dict(enumerate(sizes))
    for label, width in slices:
        pieces = _pieces(sizes[label], width)
        parts = max(1, min(pieces, tasks))
        widths[label] = min(sizes[label], width * _pieces(pieces, parts))
        tasks //= parts
    return widths


def multiplications(steps: Iterable[Step], sizes: Sequence[int], widths: Widths) -> int:
    """The work of all tasks together, if each runs every step on its own chunks."""
    tasks = math.prod(_pieces(sizes[label], width) for label, width in widths.items())
    return tasks * sum(
        math.prod(widths[label] for label in set().union(*step.inputs)) for step in steps
    )


def _pieces(length: int, width: int) -> int:
    return -(-length // width)
