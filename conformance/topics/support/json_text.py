"""Lays JSON out for reading: what fits on a line stays on one, and long lists of values wrap."""

import json
import textwrap

WIDTH = 100


def _inline(value: object, comma: str = ", ") -> str:
    return json.dumps(value, allow_nan=False, separators=(comma, ": "))


def to_text(value: object, indent: str = "", key: str = "") -> str:
    line = indent + key + _inline(value)
    inner = indent + " "
    if len(line) < WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        body = ",\n".join(to_text(item, inner, f'"{name}": ') for name, item in value.items())
        return f"{indent}{key}{{\n{body}\n{indent}}}"
    if any(isinstance(item, dict) or " " in _inline(item, ",") for item in value):
        body = ",\n".join(to_text(item, inner) for item in value)
    else:
        words = ", ".join(_inline(item, ",") for item in value)
        lines = textwrap.wrap(
            words, WIDTH - len(inner), break_long_words=False, break_on_hyphens=False
        )
        body = textwrap.indent("\n".join(lines), inner)
    return f"{indent}{key}[\n{body}\n{indent}]"
