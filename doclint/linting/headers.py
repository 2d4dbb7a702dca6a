"""Getting the library that the headers declare: from the cache, or by reading them."""

import contextlib
import os
import stat
from functools import partial
from pathlib import Path
from typing import Any

from doclint.config.schema import Config, Source
from doclint.fs.textfile import with_lf
from doclint.fs.tree import FileTree
from doclint.index.cache import CacheFile, digest
from doclint.linting.workers import Job, read_all
from doclint.source.library import Library, merge, pack

_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".cuh")
_LARGEST = 20_000_000
# Each is worked out from the one before, and a run loads no more of them than it needs.
_PARTS = ("headers", "library", "answers")
Stamps = dict[str, tuple[int, ...]]


def _read_batch(jobs: list[Job], settings: Source) -> list[bytes]:
    from doclint.source.parse import read_header  # A cached run never loads the parser.

    # A comment in another encoding must not hide a header's declarations.
    texts = ((path, with_lf(data.decode("utf-8-sig", "replace"))) for path, data in jobs)
    return [pack(read_header(path, text, settings)) for path, text in texts]


class Headers:
    """Headers are many and seldom change, so their sizes and times stand for their content."""

    def __init__(self, settings: Source, cache_folder: Path | None) -> None:
        self._settings = settings
        self._files = {name: CacheFile(cache_folder, name, settings) for name in _PARTS}
        self._values: dict[str, Any] = {}
        self._changed: set[str] = set()
        self._answered = 0

    def _get(self, part: str) -> Any:
        if part not in self._values:
            self._values[part] = self._files[part].load()
        return self._values[part]

    def _set(self, part: str, value: Any) -> None:
        self._values[part] = value
        self._changed.add(part)

    def _stamps(self, tree: FileTree) -> Stamps:
        found: Stamps = {}
        for top in (*self._settings.headers, *self._settings.implementation):
            below = tree.walk(top, (), gitignore=False)
            for path in [top, *(path for path in below if path.endswith(_SUFFIXES))]:
                with contextlib.suppress(OSError):
                    status = os.stat(f"{tree.root}/{path}")
                    if stat.S_ISREG(status.st_mode) and status.st_size < _LARGEST:
                        found[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return dict(sorted(found.items()))

    def _merged(self, root: Path, stamps: Stamps, key: bytes) -> bytes:
        known, merged = self._get("library") or (b"", b"")
        if known != key:
            each = self._get("headers") or {}
            stale = [path for path in stamps if path not in each or each[path][0] != stamps[path]]
            jobs = [(path, (root / path).read_bytes()) for path in stale]
            read = partial(_read_batch, settings=self._settings)
            with contextlib.closing(read_all(read, jobs, "headers")) as results:
                each |= {p: (stamps[p], new) for new, p in zip(results, stale, strict=True)}
            merged = merge(((path, each[path][1]) for path in stamps), self._settings)
            self._set("headers", {path: each[path] for path in stamps})
            self._set("library", (key, merged))
        return bytes(merged)

    def library(self, config: Config) -> Library:
        stamps = self._stamps(FileTree(config.root))
        key = digest(ascii(stamps).encode())
        known, answers = self._get("answers") or (b"", {})
        self._values["answers"] = key, (answers := answers if known == key else {})
        self._answered = len(answers)
        load = partial(self._merged, config.root, stamps, key)
        return Library(self._settings, list(stamps), load, answers)

    def save(self) -> None:
        if "answers" in self._values and len(self._values["answers"][1]) > self._answered:
            self._changed.add("answers")
        while self._changed:
            part = self._changed.pop()
            self._files[part].save(self._values[part])
