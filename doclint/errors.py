"""The error for what the user must put right, and near-miss hints for its messages."""

from collections.abc import Iterable


class UsageError(Exception):
    """Bad arguments, configuration or baseline. The command prints it and exits with 2."""


def nearest(word: str, choices: Iterable[str], likeness: float = 0.7) -> str | None:
    import difflib

    close = difflib.get_close_matches(word[:200], sorted(choices), n=1, cutoff=likeness)
    return close[0] if close else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    close = nearest(word, choices)
    return f"; did you mean '{close}'?" if close else ""
