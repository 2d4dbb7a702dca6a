"""Guesses the name that a misspelt one stands for."""

from collections.abc import Iterable


def closest(name: str, known: Iterable[str]) -> str | None:
    """The entry of `known` whose last part is most like `name`, in any case, if one is near."""
    from difflib import get_close_matches

    by_letters: dict[str, str] = {}
    for entry in known:
        by_letters.setdefault(_letters(entry.rpartition(".")[2]), entry)
    matches = get_close_matches(_letters(name), by_letters, n=1, cutoff=0.8)
    return by_letters[matches[0]] if matches else None


def _letters(name: str) -> str:
    """What Ascend C's `DataCopy` and the language's `data_copy` have in common."""
    return name.replace("_", "").lower()
