"""Getting the record of each page: from the cache, or by reading it on every core."""

import os
import stat
from collections.abc import Iterable
from contextlib import closing
from functools import partial

from doclint.config.schema import Config
from doclint.index.cache import Cache, digest, pack, unpack
from doclint.index.record import Record
from doclint.linting.workers import Job, read_all
from doclint.markdown import snippets
from doclint.rules import all_rules


def _read_batch(config: Config, names: frozenset[str], jobs: list[Job]) -> list[bytes]:
    from doclint.linting.reading import read_page  # A fully cached run never loads the parser.

    rules = tuple(rule for name, rule in all_rules().items() if name in names)
    return [pack(read_page(path, data, config, rules)) for path, data in jobs]


class Loader:
    def __init__(self, config: Config, cache: Cache) -> None:
        self._config = config
        self._cache = cache
        self._loaded: set[str] = set()
        self.unsaved: dict[str, bytes] = {}
        """Fixed pages, read in place of their files."""

    def _bytes(self, path: str) -> bytes:
        if path in self.unsaved:
            return self.unsaved[path]
        file = os.path.join(self._config.root, path)
        status, limit = os.stat(file), self._config.limits.page_bytes
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "it is not a regular file")
        if status.st_size > limit:
            raise OSError(0, f"it has {status.st_size} bytes, and limits.page-bytes is {limit}")
        with open(file, "rb", buffering=0) as stream:
            return stream.readall()

    def _included(self, record: Record) -> bytes:
        """The digest of all that a page's includes stand for today."""
        parts = []
        for spec in record.includes:
            try:
                parts.append(repr(snippets.resolve(spec, self._config.snippet_folders)))
            except snippets.SnippetError as error:
                parts.append(repr(error))
        return digest("".join(parts).encode()) if parts else b""

    def load(self, paths: Iterable[str]) -> dict[str, Record]:
        records: dict[str, Record] = {}
        jobs: list[Job] = []
        for path in paths:
            try:
                data = self._bytes(path)
            except OSError as error:
                document = self._config.document_of(path)
                records[path] = Record.of_unreadable(path, document, 1, str(error.strerror))
                continue
            included, record = self._cache.get(path, digest(data))
            if record and included == self._included(record):
                records[path] = record
            else:
                jobs.append((path, data))
        read = partial(_read_batch, self._config, self._cache.rules)
        with closing(read_all(read, jobs, "pages")) as results:
            for packed, (path, data) in zip(results, jobs, strict=True):
                records[path] = unpack(packed)
                self._cache.put(path, digest(data), self._included(records[path]), packed)
        self._loaded.update(records)
        return dict(sorted(records.items()))

    def save(self) -> None:
        self._cache.save(self._loaded)
