"""What every format is given, and what several of them need."""

import hashlib
import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from doclint.fs import tree
from doclint.fs.textfile import write_bytes
from doclint.index.record import Finding
from doclint.linting.baseline import Key, key_of
from doclint.output.escape import inert_json


@dataclass
class Report:
    findings: list[Finding]
    root: Path
    colour: bool = False
    _shown: dict[str, str] = field(default_factory=dict)

    def shown(self, path: str) -> str:
        """A path of the project, relative to the working folder."""
        if path not in self._shown:
            self._shown[path] = tree.shown(self.root / path)
        return self._shown[path]

    def fingerprinted(self) -> Iterator[tuple[Finding, str]]:
        """Each finding with an id that is unique in the report and free of line numbers."""
        seen = Counter[Key]()
        for finding in self.findings:
            seen[key := key_of(finding)] += 1
            yield finding, hashlib.sha256(ascii((key, seen[key])).encode()).hexdigest()[:32]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def to_json(value: object) -> str:
    return inert_json(json.dumps(value, ensure_ascii=False, indent=2)) + "\n"


def emit(text: str, file: Path | None) -> None:
    if file is None or str(file) == "-":
        sys.stdout.write(text)
        sys.stdout.flush()
    else:
        write_bytes(file, text.encode(errors="backslashreplace"))
