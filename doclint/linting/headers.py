"""Getting the library that the headers declare: from the cache, or by reading them."""

import contextlib
import os
import stat
from functools import partial
from pathlib import Path

from doclint.config.schema import Config, Source
from doclint.fs.textfile import with_lf
from doclint.fs.tree import FileTree
from doclint.index.cache import CacheFile, digest
from doclint.linting.workers import Job, read_all
from doclint.source.library import Library, merge, pack

_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".cuh")
_LARGEST = 20_000_000


def _read_batch(jobs: list[Job], settings: Source) -> list[bytes]:
    from doclint.source.parse import read_header  # A cached run never loads the parser.

    # A comment in another encoding must not hide a header's declarations.
    texts = ((path, with_lf(data.decode("utf-8-sig", "replace"))) for path, data in jobs)
    return [pack(read_header(path, text, settings)) for path, text in texts]


class Headers:
    """Headers are many and seldom change, so their sizes and times stand for their content."""

    def __init__(self, settings: Source, cache_folder: Path | None) -> None:
        self._settings = settings
        self._merged_file = CacheFile(cache_folder, "library", settings)
        self._each_file = CacheFile(cache_folder, "headers", settings)
        self._each: dict[str, tuple[tuple[int, ...], bytes]] = {}
        self._merged: tuple[bytes, bytes] | None = None
        self._changed = False

    def _stamps(self, tree: FileTree) -> dict[str, tuple[int, ...]]:
        found = {}
        for top in (*self._settings.headers, *self._settings.implementation):
            below = tree.walk(top, (), gitignore=False)
            for path in [top, *(path for path in below if path.endswith(_SUFFIXES))]:
                with contextlib.suppress(OSError):
                    status = os.stat(f"{tree.root}/{path}")
                    if stat.S_ISREG(status.st_mode) and status.st_size < _LARGEST:
                        found[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return dict(sorted(found.items()))

    def library(self, config: Config) -> Library:
        stamps = self._stamps(FileTree(config.root))
        key = digest(ascii(stamps).encode())
        self._merged = self._merged or self._merged_file.load()
        if not self._merged or self._merged[0] != key:
            each = self._each or self._each_file.load() or {}
            stale = [path for path in stamps if path not in each or each[path][0] != stamps[path]]
            jobs = [(path, (config.root / path).read_bytes()) for path in stale]
            read = partial(_read_batch, settings=self._settings)
            with contextlib.closing(read_all(read, jobs, "headers")) as results:
                each |= {
                    path: (stamps[path], new) for new, path in zip(results, stale, strict=True)
                }
            self._each = {path: each[path] for path in stamps}
            packed = ((path, each[path][1]) for path in stamps)
            self._merged, self._changed = (key, merge(packed, self._settings)), True
        return Library(self._settings, list(stamps), self._merged[1])

    def save(self) -> None:
        if self._changed:
            self._each_file.save(self._each)
            self._merged_file.save(self._merged)
        self._changed = False
