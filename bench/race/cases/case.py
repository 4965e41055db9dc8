"""One contraction to race."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cached_property

from race.cases.labels import Labels, Shape
from race.cases.views import PLAIN, stored_axes

ContractionPath = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Case:
    """`shapes` and `labels` have an entry for each operand, as seen through its view."""

    workload: str
    name: str
    equation: str
    shapes: tuple[Shape, ...]
    labels: tuple[Labels, ...]
    output: Labels
    dtype: str
    row_major_result: bool = False
    zero_strides: bool = False
    stored_path: ContractionPath | None = None
    # For each operand, the number of a stored array and a view of it. Empty if each is its own.
    sources: tuple[tuple[int, str], ...] = ()
    asked_dtype: str | None = None
    by_hand: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for term, shape in zip(self.labels, self.shapes, strict=True):
            if len(term) != len(shape):
                raise ValueError(f"the shape {list(shape)} has {len(term)} labels")
        for term, shape in zip(self.labels, self.shapes, strict=True):
            for label, extent in zip(term, shape, strict=True):
                if extent not in (1, self.sizes[label]):
                    raise ValueError(f"a label has the sizes {extent} and {self.sizes[label]}")
        if len(set(self.output) & set(self.sizes)) != len(self.output):
            raise ValueError("an output label is repeated, or is in no operand")

    @cached_property
    def sizes(self) -> dict[int, int]:
        sizes: dict[int, int] = {}
        for term, shape in zip(self.labels, self.shapes, strict=True):
            for label, extent in zip(term, shape, strict=True):
                sizes[label] = max(extent, sizes.get(label, 1))
        return sizes

    @cached_property
    def inputs(self) -> tuple[Labels, ...]:
        """Each operand's labels without its broadcast axes."""
        return tuple(
            tuple(
                label
                for label, extent in zip(term, shape, strict=True)
                if extent == self.sizes[label]
            )
            for term, shape in zip(self.labels, self.shapes, strict=True)
        )

    @property
    def operand_sources(self) -> tuple[tuple[int, str], ...]:
        return self.sources or tuple((number, PLAIN) for number in range(len(self.shapes)))

    @property
    def stored_shapes(self) -> list[Shape]:
        shapes = {}
        for (array, view), shape in zip(self.operand_sources, self.shapes, strict=True):
            pairs = zip(stored_axes(view, len(shape)), shape, strict=True)
            shapes[array] = tuple(extent for _, extent in sorted(pairs))
        return [shapes[array] for array in sorted(shapes)]

    @property
    def result_dtype(self) -> str:
        return self.asked_dtype or self.dtype

    def shape_of(self, labels: Labels) -> Shape:
        return tuple(self.sizes[label] for label in labels)

    @property
    def terms(self) -> int:
        """How many products one loop over all labels makes."""
        return math.prod(self.sizes.values())

    @property
    def is_view(self) -> bool:
        """Whether a library may answer without touching an element."""
        sums = len(self.output) < len(self.sizes)
        copies = self.row_major_result or self.result_dtype != self.dtype
        return len(self.labels) == 1 and not sums and not copies

    @property
    def fingerprint(self) -> str:
        """Equal for cases whose times may be compared."""
        problem = (self.labels, self.output, self.shapes, self.dtype)
        demands = (self.row_major_result, self.zero_strides, self.stored_path)
        later = (self.sources, self.asked_dtype, sorted(self.by_hand.items()))
        # A case without the keys of version 2 must still match the results of version 1.
        whole = (problem, demands, later) if any(later) else (problem, demands)
        return hashlib.sha256(repr(whole).encode()).hexdigest()[:16]
