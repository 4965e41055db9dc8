"""Equations with words for labels. Pickles name this class, so it cannot move."""

import dataclasses
from typing import final


@final
@dataclasses.dataclass(frozen=True, repr=False)
class named:
    """An equation whose labels are words: `named("row inner, inner column -> row column")`.

    It is parsed, and its faults reported, by the call that uses it.
    """

    # Held, not inherited from: another library would take a str for letters, without complaint.
    text: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"named() takes a str, not {type(self.text).__name__}")

    def __repr__(self) -> str:
        return f"einloom.named({self.text!r})"
