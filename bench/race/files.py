"""Reads JSON with clear faults, and writes files whole or not at all."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, NoReturn

MAX_JSON_BYTES = 16 << 20


class InputError(Exception):
    """A bad argument or file."""


def read_json(path: Path) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not a JSON number")

    try:
        with path.open("rb") as file:
            data = file.read(MAX_JSON_BYTES + 1)
        if len(data) > MAX_JSON_BYTES:
            raise ValueError(f"larger than the limit of {MAX_JSON_BYTES} bytes")
        return json.loads(data.decode("utf-8-sig"), parse_constant=refuse)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def require_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        # A file's name need not be UTF-8.
        with draft.open("w", encoding="utf-8", errors="replace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
