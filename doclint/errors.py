"""The error for what the user must put right, and near-miss hints for its messages."""

from bisect import bisect_left
from collections.abc import Iterable


class UsageError(Exception):
    """Bad arguments, configuration or baseline. The command prints it and exits with 2."""


def nearest(word: str, choices: Iterable[str], likeness: float = 0.7) -> str | None:
    import difflib

    close = difflib.get_close_matches(word[:200], sorted(choices), n=1, cutoff=likeness)
    return close[0] if close else None


class NearMisses:
    """`nearest` for many questions. A word only meets those that start or end like it."""

    _NEIGHBOURS = 6

    def __init__(self, choices: Iterable[str]) -> None:
        self._forwards = sorted((self._letters(choice), choice) for choice in set(choices))
        self._backwards = sorted((key[::-1], choice) for key, choice in self._forwards)

    @staticmethod
    def _letters(word: str) -> str:
        return "".join(filter(str.isalnum, word.lower()))

    def nearest(self, word: str, likeness: float = 0.7) -> str | None:
        key, close = self._letters(word), set[str]()
        for ordered, wanted in ((self._forwards, key), (self._backwards, key[::-1])):
            start = min(bisect_left(ordered, (wanted,)), len(ordered) - self._NEIGHBOURS)
            start = max(start - self._NEIGHBOURS, 0)
            close.update(choice for _, choice in ordered[start : start + 2 * self._NEIGHBOURS])
        return nearest(word, close, likeness)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    close = nearest(word, choices)
    return f"; did you mean '{close}'?" if close else ""
