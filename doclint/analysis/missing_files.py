"""Where a file that a link misses may be."""

import posixpath
from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import unquote

from doclint.errors import NearMisses
from doclint.fs.patterns import nfc
from doclint.fs.renames import Renames
from doclint.index.site import Site
from doclint.index.urls import destination


class Guess(NamedTuple):
    path: str
    reason: str = ""
    """Why this is surely the file that was meant. Empty for a mere resemblance."""


def _tails(path: str) -> list[str]:
    """The path, and what is left of it as each leading folder is dropped."""
    steps = nfc(path).split("/")[-20:]
    return ["/".join(steps[start:]) for start in range(len(steps))]


class MissingFiles:
    """Each answer takes the same time however large the site is."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._renames = Renames(site.config.root)
        self._earlier = cache(self._renames.earlier)
        self._stems = cache(self._stems_in)

    def guess(self, source: str, target: str, url: str = "") -> Guess | None:
        """What a link of `source`, which is written as `url`, may mean by `target`."""
        if certain := self._respelt(target) or self._moved(source, target, url):
            return certain
        namesakes = (file for tail in _tails(target) for file in self._by_tail.get(tail, ()))
        close = next((file for file in namesakes if file != source), None) or self._alike(target)
        return Guess(close) if close else None

    def _respelt(self, target: str) -> Guess | None:
        tree = self._site.tree
        if "\\" in target and (found := tree.find(posixpath.normpath(target.replace("\\", "/")))):
            return Guess(found, "links need forward slashes")
        found = tree.find_in_any_case(target)
        return Guess(found, "only the case differs") if found else None

    def _moved(self, source: str, target: str, url: str) -> Guess | None:
        if "\0" in target:
            return None
        for place, text in self._earlier(source) if url else ():
            if unquote(url) not in unquote(text):
                break  # The link was written after this move.
            before, _ = destination(url, place, self._site.config)
            if before and before != target and (found := self._renames.now_at(before)):
                return Guess(found, "git records that this page has moved")
        found = self._renames.now_at(target)
        return Guess(found, "git records its move") if found and found != target else None

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for file in self._site.files:
            for tail in _tails(file):
                found[tail].append(file)
        return found

    def _stems_in(self, folder: str) -> tuple[dict[str, str], dict[str, NearMisses]]:
        """A file for each stem in a folder, and the stems by suffix."""
        names, by_suffix = {}, defaultdict(list)
        for name in sorted(self._site.tree.listing(folder)):
            stem, suffix = posixpath.splitext(name)
            names[stem] = name
            by_suffix[suffix].append(stem)
        return names, {suffix: NearMisses(stems) for suffix, stems in by_suffix.items()}

    def _alike(self, target: str) -> str | None:
        folder, name = posixpath.split(nfc(target))
        if not (parent := self._site.tree.find(folder or ".")):
            return None
        # Compared with their suffixes, short names would all look alike.
        stem, suffix = posixpath.splitext(name)
        names, stems = self._stems(parent)
        if stem in names:
            return posixpath.normpath(f"{parent}/{names[stem]}")
        close = stems[suffix].nearest(stem) if suffix in stems else None
        return posixpath.normpath(f"{parent}/{close}{suffix}") if close else None
