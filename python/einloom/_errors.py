"""Exceptions that the extension raises."""


class UnknownSearchError(ValueError, KeyError):
    """`optimize` names no search. It is a KeyError too, since NumPy raises that."""

    def __str__(self) -> str:
        return str(self.args[0])
