"""What a launch has to say about a kernel, and where in the source it says it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ascendkit.machine.site import Site as Site
from ascendkit.machine.waivers import Waiver, Waivers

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
    "crash",
]
MEANINGS: dict[Code, str] = {
    "race": "Two accesses to one byte, one of them a write, in no fixed order",
    "uninitialized-read": "Data that nobody wrote reaches a result",
    "out-of-bounds": "An access leaves its buffer",
    "misaligned": "An address or a length is off the memory's grid",
    "capacity": "The buffers do not fit",
    "deadlock": "A wait or a loop never ends",
    "unpaired-flag": "A flag is set twice, or never awaited",
    "queue-misuse": "A queue's steps are out of order, or a tensor is used after it is freed",
    "constraint": "Any other documented limit of an API is broken",
    "portability": "The vendor's translator would reject the code or change its meaning",
    "unsupported": "The kernel uses something that the kit does not model",
    "crash": "The kernel's own code faults, aborts or exits",
}
_CAUSES: dict[Code, tuple[Code, ...]] = {
    "race": ("queue-misuse",),
    "uninitialized-read": ("constraint", "capacity", "out-of-bounds", "misaligned"),
    "out-of-bounds": ("capacity",),
}
"""The errors that tend to cause each code, as a refused write leaves bytes unwritten."""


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
    waiver: Waiver | None = None
    """The comment that waives it."""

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
        self.waivers = Waivers()
        self.remarks: list[str] = []
        """Facts about the kernel that are no faults."""
        self._findings: dict[Hashable, Finding] = {}

    def add(self, finding: Finding, core: str = "", topic: Hashable = None) -> Finding:
        """Record `finding`, and return the one that stands for it.

        `topic` tells apart different faults with one code on one line.
        """
        sites = (finding.site, *(note.site for note in finding.notes))
        waiver = finding.waiver = self.waivers.covering(finding.code, sites)
        first = self._findings.setdefault((finding.code, topic, frozenset(sites), waiver), finding)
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
        errors = (
            other
            for other in self._findings.values()
            if other.severity == "error" and not other.waiver
        )
        return next((e for e in errors if e.code in codes and e.file == finding.file), None)

    def collected(self) -> list[Finding]:
        """The findings in the order in which they first happened."""
        return list(self._findings.values())
