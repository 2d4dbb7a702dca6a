"""Records kept between runs, keyed by the content of their page.

The file is a checksum and then marshal data, which unlike a pickle can't run code. It is thrown
away whenever it is damaged or was made by other code, other settings or fewer rules.
"""

import contextlib
import hashlib
import marshal
import sys
import zlib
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


def _code_identity() -> bytes:
    """Changes with doclint's own source and with the parser, whatever their version numbers say."""
    from importlib.util import find_spec

    parser = find_spec("markdown_it")
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    sources += [Path(parser.origin)] if parser and parser.origin else []
    return b"".join(source.read_bytes() for source in sources)


class Cache:
    def __init__(self, config: Config, rules: frozenset[str], *, on_disk: bool) -> None:
        self._file = config.root / FOLDER / "pages" if on_disk else None
        self._key = digest(f"{sys.version}{config!r}".encode(errors="replace") + _code_identity())
        self.rules = rules
        """The rules that the records cover: those asked for, and any that earlier runs added."""
        self._entries: dict[str, tuple[bytes, bytes, bytes]] = {}
        self._changed = False
        with contextlib.suppress(OSError, ValueError, EOFError, TypeError):
            self._load()

    def _load(self) -> None:
        data = memoryview(self._file.read_bytes() if self._file else b"")
        if zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
            return
        key, rules, entries = marshal.loads(data[4:])
        if key == self._key:
            self._entries = entries if rules >= self.rules else {}
            self.rules |= rules

    def get(self, path: str, content: bytes) -> tuple[bytes, Record | None]:
        """The digest of what the page included, and its record, if it had this content."""
        stored, included, packed = self._entries.get(path, (b"", b"", b""))
        return included, unpack(packed) if stored == content else None

    def put(self, path: str, content: bytes, included: bytes, packed: bytes) -> None:
        self._entries[path] = content, included, packed
        self._changed = True

    def save(self, paths: set[str]) -> None:
        """Keep the records of these paths. A folder that can't be written only costs time."""
        if not (self._file and self._changed):
            return
        entries = {path: entry for path, entry in self._entries.items() if path in paths}
        data = marshal.dumps((self._key, self.rules, entries))
        with contextlib.suppress(OSError):
            if not (self._file.is_symlink() or self._file.parent.is_symlink()):
                write_bytes(self._file, zlib.crc32(data).to_bytes(4) + data)
                with (self._file.parent / ".gitignore").open("x") as ignore:
                    ignore.write("*\n")
        self._changed = False
