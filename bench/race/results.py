"""What a race measured, and its JSON form."""

import json
import typing
from dataclasses import asdict, dataclass, field, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal

from race.files import InputError, read_json
from race.libraries import LOOP, OURS

FORMAT = "einloom-race"
VERSION = 2
# The workload of `./dev bench jobs`.
WHOLE_JOBS = "whole jobs"

Status = Literal["ok", "missing", "failed", "wrong", "too slow", "skipped"]


@dataclass
class Timing:
    status: Status = "ok"
    detail: str = ""
    seconds: float | None = None
    first_call_seconds: float | None = None
    rounds: int = 0
    peak_bytes: int | None = None


@dataclass
class CaseResult:
    workload: str
    name: str
    equation: str
    dtype: str
    operands: int
    fingerprint: str
    flops: float
    bytes: float
    timings: dict[str, Timing] = field(default_factory=dict)
    seconds_by_threads: dict[str, float] = field(default_factory=dict)
    reference_seconds: float | None = None
    shapes: str | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.fingerprint

    def seconds(self, library: str) -> float | None:
        timing = self.timings.get(library)
        return timing.seconds if timing and timing.status == "ok" else None

    @property
    def best_peer(self) -> str | None:
        """The fastest other library, which a kernel's C++ loop is not."""
        times = [(self.seconds(name), name) for name in self.timings if name not in (OURS, LOOP)]
        return min((pair for pair in times if pair[0]), default=(None, None))[1]

    def ratio(self, peer: str | None = None) -> float | None:
        """The peer's time over ours; by default the fastest peer's."""
        peer = peer or self.best_peer
        theirs, ours = self.seconds(peer) if peer else None, self.seconds(OURS)
        return theirs / ours if theirs and ours else None


@dataclass
class Peaks:
    float32_gflops: float
    float64_gflops: float
    copy_gb_per_second: float


@dataclass
class Results:
    date: str
    machine: dict[str, str]
    method: dict[str, str]
    libraries: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    peers_from: list[str] = field(default_factory=list)
    jitter: int | None = None
    peers_isa: str | None = None
    peaks: Peaks | None = None
    cases: list[CaseResult] = field(default_factory=list)

    @property
    def peers(self) -> list[str]:
        return [name for name in self.libraries if name != OURS]


def require_same_sizes(first: Results, second: Results) -> None:
    if first.jitter != second.jitter:
        seeds = (
            f"--jitter {race.jitter}" if race.jitter is not None else "no --jitter"
            for race in (first, second)
        )
        raise InputError("the races have different sizes: one has {}, the other {}".format(*seeds))


def require_same_conditions(first: Results, second: Results) -> None:
    """For races whose times are to stand in one report."""
    require_same_sizes(first, second)
    if first.peers_isa != second.peers_isa:
        isa = first.peers_isa or second.peers_isa
        raise InputError(f"only one of the races has its peers held by EINLOOM_ISA={isa}")


def to_json(results: Results) -> str:
    tree = {"format": FORMAT, "version": VERSION, **asdict(results)}
    return json.dumps(tree, indent=1, allow_nan=False) + "\n"


def read_results(path: Path) -> Results:
    tree = read_json(path)
    if not isinstance(tree, dict) or tree.get("format") != FORMAT:
        raise InputError(f"{path} is not the result of a race")
    # Version 1 only lacks keys that may be null.
    if (version := tree.get("version")) not in range(1, VERSION + 1):
        raise InputError(f"{path}: this program reads versions 1 to {VERSION}, not {version}")
    results: Results = _decode(Results, tree, f"{path}: results")
    return results


def _decode(kind: Any, node: Any, place: str) -> Any:
    """Builds a value of the annotated type, so that a damaged file fails here and says where."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is UnionType:
        return None if node is None else _decode(arguments[0], node, place)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(node, dict):
        hints = typing.get_type_hints(kind).items()
        return kind(**{key: _decode(hint, node.get(key), f"{place}.{key}") for key, hint in hints})
    if origin is dict and isinstance(node, dict):
        return {key: _decode(arguments[1], item, f"{place}.{key}") for key, item in node.items()}
    if origin is list and isinstance(node, list):
        return [_decode(arguments[0], item, f"{place}[{n}]") for n, item in enumerate(node)]
    if origin is Literal and node in arguments:
        return node
    if kind is str and type(node) is str:
        return node
    if kind in (int, float) and type(node) in (int, kind) and (node == 0 or 1e-100 < node < 1e100):
        return kind(node)
    raise InputError(f"{place} is missing or malformed")
