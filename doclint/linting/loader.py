"""Getting the record of each page: from the cache, or by reading it on every core."""

import os
import signal
import stat
import sys
from collections.abc import Generator, Iterable
from contextlib import closing

from doclint.config.schema import Config
from doclint.index.cache import Cache, digest, pack, unpack
from doclint.index.record import Record
from doclint.markdown import snippets
from doclint.rules import all_rules

Job = tuple[str, bytes]

# Below this much text, starting workers costs more than it saves.
_PARALLEL_BYTES = 400_000
_PAGES_PER_BATCH = 24


def _read_batch(jobs: list[Job], config: Config, names: frozenset[str]) -> list[bytes]:
    from doclint.linting.reading import read_page  # A fully cached run never loads the parser.

    rules = tuple(rule for name, rule in all_rules().items() if name in names)
    return [pack(read_page(path, data, config, rules)) for path, data in jobs]


def _start_worker() -> None:
    import multiprocessing
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Ctrl-C reaches the whole process group, and only the parent should answer it. If the parent
    # is killed outright, a worker would otherwise wait for work for ever.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _read_all(
    jobs: list[Job], config: Config, names: frozenset[str]
) -> Generator[bytes, None, None]:
    workers = min(_cores(), sum(len(data) for _, data in jobs) // (_PARALLEL_BYTES // 2))
    if workers < 2:
        yield from _read_batch(jobs, config, names) if jobs else ()
        return
    from concurrent.futures import ProcessPoolExecutor
    from functools import partial

    batches = [jobs[at : at + _PAGES_PER_BATCH] for at in range(0, len(jobs), _PAGES_PER_BATCH)]
    pool = ProcessPoolExecutor(min(workers, 61), initializer=_start_worker)
    show_progress = sys.stderr.isatty()
    try:
        done = 0
        for batch in pool.map(partial(_read_batch, config=config, names=names), batches):
            yield from batch
            done += len(batch)
            if show_progress:
                print(f"\rReading pages: {done}/{len(jobs)}", end="", file=sys.stderr, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
        if show_progress:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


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
        with closing(_read_all(jobs, self._config, self._cache.rules)) as results:
            for packed, (path, data) in zip(results, jobs, strict=True):
                records[path] = unpack(packed)
                self._cache.put(path, digest(data), self._included(records[path]), packed)
        self._loaded.update(records)
        return dict(sorted(records.items()))

    def save(self) -> None:
        self._cache.save(self._loaded)
