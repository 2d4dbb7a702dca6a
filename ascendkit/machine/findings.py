"""What a launch has to say about a kernel, and where in the source it says it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
Code = Literal[
    "race",
    "uninitialized-read",
    "out-of-bounds",
    "misaligned",
    "capacity",
    "deadlock",
    "unpaired-flag",
    "queue-misuse",
    "constraint",
    "portability",
    "unsupported",
]


class Site(NamedTuple):
    """A line of the user's source."""

    file: str
    line: int


class Note(NamedTuple):
    """Another line that takes part in a finding, and its role there."""

    site: Site
    text: str


@dataclass
class Finding:
    """One fault in a kernel, however often and on however many cores it happened."""

    code: Code
    message: str
    site: Site
    severity: Severity = "error"
    fix: str = ""
    doc: str = ""
    """The manual's page on this fault, relative to the root of the docs."""
    notes: tuple[Note, ...] = ()
    cores: list[str] = field(default_factory=list)
    count: int = 1

    def __post_init__(self) -> None:
        self.doc = self.doc or f"programming_guide/checking.md#{self.code}"

    @property
    def file(self) -> str:
        return self.site.file

    @property
    def line(self) -> int:
        return self.site.line


class FindingLog:
    """Collects findings, folding the repeats of one fault into its first occurrence."""

    def __init__(self) -> None:
        self._findings: dict[Hashable, Finding] = {}

    def add(self, finding: Finding, core: str = "", topic: Hashable = None) -> Finding:
        """Record `finding`, and return the one that stands for it.

        `topic` tells apart different faults with one code on one line.
        """
        lines = frozenset((finding.site, *(note.site for note in finding.notes)))
        first = self._findings.setdefault((finding.code, topic, lines), finding)
        if first is not finding:
            first.count += 1
        if core and core not in first.cores:
            first.cores.append(core)
        return first

    def collected(self) -> list[Finding]:
        """The findings in the order in which they first happened."""
        return list(self._findings.values())
