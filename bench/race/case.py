"""One contraction to race."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

from race.labels import Labels, Shape

ContractionPath = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Case:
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
        return len(self.labels) == 1 and not sums and not self.row_major_result

    @property
    def fingerprint(self) -> str:
        """Equal for cases whose times may be compared."""
        problem = (self.labels, self.output, self.shapes, self.dtype)
        demands = (self.row_major_result, self.zero_strides, self.stored_path)
        return hashlib.sha256(repr((problem, demands)).encode()).hexdigest()[:16]
