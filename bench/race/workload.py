"""Reads workload files and selects their cases."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from race.cases import dtypes, labels, one_liner, views
from race.cases.case import Case, ContractionPath
from race.cases.kernel import Kernel, kernels_of
from race.cases.program import Program
from race.files import InputError, read_json
from race.kernels import FAMILIES

FOLDER = Path(__file__).resolve().parent.parent / "workloads"
BUILT_IN = ("applications", "documented", "idioms", "narrow", "pitfalls", "programs")
VERSION = 3
_UNSTATED_VERSION = 2
_NOTES = ("about", "note", "source")
_KEYS_OF_A_FILE = ("version", "result_layout", "cases", *_NOTES)
_KEYS_OF_A_PATH = ("path", *_NOTES)
_KEYS_OF_VERSION_2 = ("by_hand", "operands", "views", "result_dtype", "program")
_KEYS_OF_A_CASE = (
    *("name", "equation", "shapes", "dtype", "inputs", "output", "sizes", "paths"),
    *("published_best", "result_layout", "execute", "zero_strides"),
    *(*_KEYS_OF_VERSION_2, "tensors", "outputs", "constants", *_NOTES),
)
_BITS_A_UNIT = {"log2_multiply_adds": 1.0, "log10_multiply_adds": math.log2(10)}
_T = TypeVar("_T")


@dataclass(frozen=True)
class Published:
    """The orders that others found for a network, and the log2 multiply-adds that they claim."""

    paths: list[ContractionPath]
    costs: list[float]


def load(name: str) -> Sequence[Case | Program | Kernel]:
    """The cases of a family of kernels, a built-in file or a path."""
    return kernels_of(name) if name in FAMILIES else read(locate(name))


def locate(name: str) -> Path:
    built_in = FOLDER / f"{name}.json"
    return built_in if name.isidentifier() and built_in.is_file() else Path(name)


def read(path: Path) -> list[Case | Program]:
    """The cases to execute."""

    def read_one(node: Any, layout: str) -> Case | Program:
        if "program" in node:
            return _read_program(node, path.stem)
        return _read_case(node, path.stem, layout)

    if cases := _read_each(path, read_one, only_executed=True):
        return cases
    raise InputError(f"{path}: there is no case to execute")


def read_networks(path: Path) -> list[tuple[Case, Published]]:
    """Every case, executed or not, for a search of its order."""

    def read_one(node: Any, layout: str) -> tuple[Case, Published]:
        if "inputs" not in node:
            raise ValueError('a network needs "inputs", "output" and "sizes"')
        case = _read_case(node, path.stem, layout)
        return case, _read_published(node, len(case.shapes))

    return _read_each(path, read_one, only_executed=False)


def _read_each(path: Path, read_one: Callable[[Any, str], _T], only_executed: bool) -> list[_T]:
    root = read_json(path)
    place = str(path)
    cases = []
    try:
        version = _get(root, "version", int, _UNSTATED_VERSION)
        if not 1 <= version <= VERSION:
            raise ValueError(f"this program reads versions 1 to {VERSION}, not {version}")
        named: set[str] = set()

        def check_keys(node: Any, known: Sequence[str]) -> None:
            for key in node if isinstance(node, dict) else ():
                if key not in known and version >= 3:
                    raise ValueError(f"unknown key {key!r}; the keys here are {', '.join(known)}")
                if key not in known and key not in named:
                    named.add(key)
                    print(f"{place}: {key!r} is ignored, since it is unknown", file=sys.stderr)

        check_keys(root, _KEYS_OF_A_FILE)
        layout = _get(root, "result_layout", str, "any")
        for number, node in enumerate(_get(root, "cases", list)):
            place = f"{path}: cases[{number}]"
            check_keys(node, _KEYS_OF_A_CASE)
            for stored in _get(node, "paths", dict, {}).values():
                check_keys(stored, _KEYS_OF_A_PATH)
            if _get(node, "execute", bool, True) or not only_executed:
                cases.append(read_one(_known_keys(node, version, place), layout))
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error
    return cases


def matching_names(names: Sequence[str], filters: Sequence[str], kind: str) -> set[str]:
    """The names that hold any filter, or all if there is none. Each filter must match a name."""
    for text in filters:
        if not any(text in name for name in names):
            raise InputError(f"no {kind} has {text!r} in its name")
    return {name for name in names if not filters or any(text in name for text in filters)}


def select(
    cases: Sequence[Case | Program | Kernel], filters: Sequence[str], in_dtypes: Sequence[str]
) -> list[Case | Program | Kernel]:
    wanted = matching_names([case.name for case in cases], filters, "case to execute")
    chosen = [case for case in cases if case.name in wanted]
    if in_dtypes:
        chosen = [_in_dtype(case, dtype) for dtype in dict.fromkeys(in_dtypes) for case in chosen]
    for (workload, name), count in Counter((c.workload, c.name) for c in chosen).items():
        if count > 1:
            raise InputError(f"{workload} has {count} cases named {name!r}")
    return chosen


def _in_dtype(case: Case | Program | Kernel, dtype: str) -> Case | Program:
    if isinstance(case, Kernel):
        raise InputError(f"{case.workload} has its own dtypes, so it takes no --dtype")
    case = replace(case, dtype=dtype, workload=f"{case.workload} {dtype}")
    return replace(case, asked_dtype=None) if isinstance(case, Case) else case


def _known_keys(node: dict[str, Any], version: int, place: str) -> dict[str, Any]:
    """Without the keys that are only notes here."""
    known = dict(node)
    # Files of networks note how many operands there are.
    if type(known.get("operands")) is int:
        del known["operands"]
    for key in _KEYS_OF_VERSION_2:
        if version < 2 and key in known:
            print(f'{place}: "{key}" is ignored, since it needs version 2', file=sys.stderr)
            del known[key]
    return known


def _read_case(node: Any, workload: str, layout: str) -> Case:
    sources: tuple[tuple[int, str], ...] = ()
    if "inputs" in node:
        if "operands" in node or "views" in node:
            raise ValueError('a network has no "views", and its "operands" is a count')
        inputs = tuple(_integers(term, "inputs", 0) for term in _get(node, "inputs", list))
        output = _integers(_get(node, "output", list), "output", 0)
        sizes = _get(node, "sizes", dict)
        shapes = tuple(
            _integers([_get(sizes, str(label), int) for label in term], "sizes", 1)
            for term in inputs
        )
        if not inputs or not all(any(label in term for term in inputs) for label in output):
            raise ValueError('"inputs" is empty, or lacks a label of "output"')
        equation = labels.spell(inputs, output)
        dtype = _get(node, "dtype", str, "float64")
    else:
        equation = _get(node, "equation", str)
        shapes = tuple(_integers(shape, "shapes", 1) for shape in _get(node, "shapes", list))
        if "operands" in node or "views" in node:
            sources = _read_sources(node, len(shapes))
            shapes = tuple(
                tuple(shapes[array][axis] for axis in views.stored_axes(view, len(shapes[array])))
                for array, view in sources
            )
        inputs, output = labels.parse(equation, shapes)
        dtype = _get(node, "dtype", str)
    result_dtype = _get(node, "result_dtype", str, dtype)
    for name in (dtype, result_dtype):
        if name not in dtypes.NAMES:
            raise ValueError(f"there is no dtype {name!r} to race in")
    layout = _get(node, "result_layout", str, layout)
    if layout not in ("C", "any"):
        raise ValueError('"result_layout" must be "C" or "any"')
    if not _get(node, "name", str):
        raise ValueError("the name is empty")
    return Case(
        workload=workload,
        name=node["name"],
        equation=equation,
        shapes=shapes,
        labels=inputs,
        output=output,
        dtype=dtype,
        row_major_result=layout == "C",
        zero_strides=_get(node, "zero_strides", bool, False),
        stored_path=_read_stored_path(node, len(shapes)),
        sources=sources,
        asked_dtype=result_dtype if "result_dtype" in node else None,
        by_hand=_read_by_hand(node, len(shapes)),
    )


def _read_program(node: Any, workload: str) -> Program:
    if (dtype := _get(node, "dtype", str)) not in dtypes.NAMES:
        raise ValueError(f"there is no dtype {dtype!r} to race in")
    if not _get(node, "name", str):
        raise ValueError("the name is empty")
    tensors = _get(node, "tensors", dict)
    return Program(
        workload=workload,
        name=node["name"],
        lines=_strings(_get(node, "program", list), "program"),
        tensors={name: _integers(shape, "tensors", 1) for name, shape in tensors.items()},
        outputs=_strings(_get(node, "outputs", list), "outputs"),
        constants=_strings(_get(node, "constants", list, []), "constants"),
        dtype=dtype,
    )


def _strings(node: list[Any], key: str) -> tuple[str, ...]:
    if not all(isinstance(text, str) for text in node):
        raise ValueError(f'"{key}" must list strings')
    return tuple(node)


def _read_sources(node: Any, stored: int) -> tuple[tuple[int, str], ...]:
    arrays = _integers(node.get("operands", list(range(stored))), "operands", 0)
    if set(arrays) != set(range(stored)):
        raise ValueError(f'"operands" must use each of the {stored} "shapes", and no other')
    texts = _get(node, "views", list, [views.PLAIN] * len(arrays))
    if len(texts) != len(arrays) or not all(isinstance(text, str) for text in texts):
        raise ValueError(f'"views" must list a string for each of the {len(arrays)} operands')
    return tuple(zip(arrays, texts, strict=True))


def _read_by_hand(node: Any, operands: int) -> dict[str, str]:
    texts: dict[str, str] = _get(node, "by_hand", dict, {})
    for library in texts:
        try:
            one_liner.parse(_get(texts, library, str), library, operands)
        except ValueError as error:
            raise ValueError(f'"by_hand" of {node["name"]!r}, for {library!r}: {error}') from error
    return texts


def _read_published(node: Any, operands: int) -> Published:
    paths = [_read_path(stored, operands) for stored in _get(node, "paths", dict, {}).values()]
    best = _get(node, "published_best", dict, {})
    costs = []
    for key in best.keys() & _BITS_A_UNIT:
        if type(best[key]) not in (int, float):
            raise ValueError(f'"{key}" must be a number')
        costs.append(best[key] * _BITS_A_UNIT[key])
    return Published(paths, costs)


def _read_stored_path(node: Any, operands: int) -> ContractionPath | None:
    if "paths" not in node:
        return None
    if not (paths := _get(node, "paths", dict)):
        raise ValueError('"paths" is empty')
    return _read_path(paths.get("opt_flops", next(iter(paths.values()))), operands)


def _read_path(node: Any, operands: int) -> ContractionPath:
    path = tuple(_integers(step, "path", 0) for step in _get(node, "path", list))
    for step in path:
        if not step or len(set(step)) < len(step) or max(step) >= operands:
            raise ValueError(f"the step {list(step)} needs distinct positions below {operands}")
        operands -= len(step) - 1
    if operands != 1 or not path:
        raise ValueError("the path does not end in one result")
    return path


def _get(node: Any, key: str, kind: type, default: object = None) -> Any:
    if not isinstance(node, dict):
        raise ValueError(f'expected an object with "{key}"')
    if key not in node and default is None:
        raise ValueError(f'"{key}" is missing')
    value = node.get(key, default)
    if type(value) is not kind:
        raise ValueError(f'"{key}" must be of type {kind.__name__}')
    return value


def _integers(node: Any, key: str, least: int) -> tuple[int, ...]:
    if not isinstance(node, list) or any(type(n) is not int or n < least for n in node):
        raise ValueError(f'"{key}" must list integers of at least {least}')
    return tuple(node)
