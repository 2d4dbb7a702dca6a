"""Where a file that a link misses may be."""

import posixpath
from collections import defaultdict
from typing import NamedTuple

from doclint.errors import nearest
from doclint.fs.patterns import nfc
from doclint.fs.tree import INDEX_NAMES
from doclint.index.site import Site


class Guess(NamedTuple):
    path: str
    reason: str = ""
    """Why this is surely the file that was meant. Empty for a mere resemblance."""


def _files_by_name(site: Site) -> dict[str, list[str]]:
    found = defaultdict(list)
    for file in site.files:
        found[nfc(posixpath.basename(file))].append(file)
    return found


def _shared_tail(one: str, other: str) -> int:
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), one.count("/") + 1)


def guess(site: Site, source: str, target: str) -> Guess | None:
    tree = site.tree
    if "\\" in target and (found := tree.find(posixpath.normpath(target.replace("\\", "/")))):
        return Guess(found, "links need forward slashes")
    if found := tree.find_in_any_case(target):
        return Guess(found, "only the case differs")
    folder, name = posixpath.split(nfc(target))
    namesakes = [file for file in site.shared(_files_by_name).get(name, ()) if file != source]
    if len(namesakes) == 1 and name not in INDEX_NAMES:
        return Guess(namesakes[0], "one other file has that name")
    if namesakes:
        return Guess(max(namesakes, key=lambda file: _shared_tail(file, target)))
    if parent := tree.find(folder or "."):
        # Compared with their suffixes, short names would all look alike.
        stem, suffix = posixpath.splitext(name)
        names = {
            posixpath.splitext(other)[0]: other
            for other in sorted(tree.listing(parent))
            if other.endswith(suffix) or posixpath.splitext(other)[0] == stem
        }
        if close := nearest(stem, names):
            return Guess(posixpath.normpath(f"{parent}/{names[close]}"))
    return None
