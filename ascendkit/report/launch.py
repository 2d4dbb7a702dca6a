"""The report of one launch."""

from dataclasses import dataclass, field

from ascendkit.machine.findings import Finding


@dataclass
class LaunchReport:
    """What one launch found, and how long the cycle model says that it takes."""

    kernel: str
    device: str
    blocks: int
    time_us: float = 0.0
    """Modelled time. For a launch that did not complete, only of the part that ran."""
    findings: list[Finding] = field(default_factory=list)
    instructions: int = 0
    completed: bool = False

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]
