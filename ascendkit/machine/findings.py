"""What a launch has to say about a kernel, and where in the source it says it."""

from collections.abc import Callable, Hashable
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
_CAUSES: dict[Code, tuple[Code, ...]] = {
    "race": ("queue-misuse",),
    "uninitialized-read": ("constraint", "capacity", "out-of-bounds", "misaligned"),
    "out-of-bounds": ("capacity",),
}
"""The errors that tend to cause each code, as a refused write leaves bytes unwritten."""


class _Line(NamedTuple):
    file: str
    line: int


class Site(_Line):
    """A line of the user's source. Sites with other callers are still equal."""

    callers: tuple["Site", ...] = ()
    """The lines through which the kernel reached it, innermost first."""

    def called_from(self, callers: tuple["Site", ...]) -> "Site":
        site = Site(*self)
        site.callers = callers
        return site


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

    def __init__(self, spell: Callable[[str], str] = str) -> None:
        self._spell = spell
        self._findings: dict[Hashable, Finding] = {}

    def add(self, finding: Finding, core: str = "", topic: Hashable = None) -> Finding:
        """Record `finding`, and return the one that stands for it.

        `topic` tells apart different faults with one code on one line.
        """
        lines = frozenset((finding.site, *(note.site for note in finding.notes)))
        first = self._findings.setdefault((finding.code, topic, lines), finding)
        if first is not finding:
            first.count += 1
        else:
            self._word(finding)
        if core and core not in first.cores:
            first.cores.append(core)
        return first

    def _word(self, finding: Finding) -> None:
        finding.message, finding.fix = self._spell(finding.message), self._spell(finding.fix)
        if cause := self._likely_cause(finding):
            advice = f"fix the {cause.code} error on line {cause.line} first, as it may cause this"
            finding.fix = f"{advice}; otherwise {finding.fix}" if finding.fix else advice

    def _likely_cause(self, finding: Finding) -> Finding | None:
        codes = _CAUSES.get(finding.code, ())
        errors = (other for other in self._findings.values() if other.severity == "error")
        return next((e for e in errors if e.code in codes and e.file == finding.file), None)

    def collected(self) -> list[Finding]:
        """The findings in the order in which they first happened."""
        return list(self._findings.values())
