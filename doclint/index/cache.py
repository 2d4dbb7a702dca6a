"""Records kept between runs, keyed by the content of their page.

The file is a checksum and then marshal data, which unlike a pickle can't run code. It is thrown
away whenever it is damaged or was made by other code, other settings or fewer rules.
"""

import contextlib
import hashlib
import marshal
import os
import sys
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from doclint.config.schema import Config, NavEntry
from doclint.fs.textfile import write_bytes
from doclint.index.record import Edit, Problem, Record, Reference, Suppression

FOLDER = ".doclint_cache"


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def pack(record: Record) -> bytes:
    fields: dict[str, Any] = record._asdict()
    for name in ("references", "nav", "suppressions"):
        fields[name] = list(map(tuple, fields[name]))
    fields["problems"] = {
        rule: [(*problem[:-1], tuple(map(tuple, problem.edits))) for problem in problems]
        for rule, problems in record.problems.items()
    }
    return marshal.dumps(fields)


def unpack(packed: bytes) -> Record:
    fields = marshal.loads(packed)
    for name, kind in (("references", Reference), ("nav", NavEntry), ("suppressions", Suppression)):
        fields[name] = [tuple.__new__(kind, row) for row in fields[name]]
    for rows in fields["problems"].values():
        rows[:] = [Problem._make((*row[:-1], tuple(map(Edit._make, row[-1])))) for row in rows]
    return Record(**fields)


@cache
def _code_identity() -> bytes:
    """Changes with doclint's own source and with the parsers, whatever their versions say."""
    from importlib.util import find_spec

    parsers = filter(None, map(find_spec, ["markdown_it", "tree_sitter_cpp"]))
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    stamps = [os.stat(parser.origin).st_mtime_ns for parser in parsers if parser.origin]
    return digest(b"".join(source.read_bytes() for source in sources) + repr(stamps).encode())


class CacheFile:
    """One value, which is kept only for the same code and the same `settings`."""

    def __init__(self, folder: Path | None, name: str, settings: object) -> None:
        self._file = folder and folder / name
        self._key = digest(f"{sys.version}{settings!r}".encode(errors="replace") + _code_identity())

    def load(self) -> Any:
        with contextlib.suppress(OSError, ValueError, EOFError, TypeError):
            data = memoryview(self._file.read_bytes() if self._file else b"")
            if zlib.crc32(data[4:]).to_bytes(4) == data[:4]:
                key, value = marshal.loads(data[4:])
                return value if key == self._key else None
        return None

    def save(self, value: Any) -> None:
        """A folder that can't be written only costs time."""
        if not self._file or self._file.is_symlink() or self._file.parent.is_symlink():
            return
        data = marshal.dumps((self._key, value))
        with contextlib.suppress(OSError):
            write_bytes(self._file, zlib.crc32(data).to_bytes(4) + data)
            with (self._file.parent / ".gitignore").open("x") as ignore:
                ignore.write("*\n")


class Cache:
    def __init__(self, config: Config, rules: frozenset[str], *, on_disk: bool) -> None:
        self.folder = config.root / FOLDER if on_disk else None
        self._file = CacheFile(self.folder, "pages", config)
        covered, entries = self._file.load() or (frozenset(), {})
        self.rules: frozenset[str] = rules | covered
        """The rules that the records cover: those asked for, and any that earlier runs added."""
        self._entries: dict[str, tuple[bytes, bytes, bytes]] = entries if covered >= rules else {}
        self._changed = False

    def get(self, path: str, content: bytes) -> tuple[bytes, Record | None]:
        """The digest of what the page included, and its record, if it had this content."""
        stored, included, packed = self._entries.get(path, (b"", b"", b""))
        return included, unpack(packed) if stored == content else None

    def put(self, path: str, content: bytes, included: bytes, packed: bytes) -> None:
        self._entries[path] = content, included, packed
        self._changed = True

    def save(self, paths: set[str]) -> None:
        """Keep the records of these paths."""
        if self._changed:
            entries = {path: entry for path, entry in self._entries.items() if path in paths}
            self._file.save((self.rules, entries))
        self._changed = False
