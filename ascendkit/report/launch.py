"""The report of one launch. Every time in it is modelled, in microseconds."""

from dataclasses import dataclass, field

from ascendkit.machine.findings import Finding, Site
from ascendkit.machine.waivers import Waiver
from ascendkit.report.line_cost import LineCost as LineCost
from ascendkit.report.recording import Recording


@dataclass(frozen=True)
class PipeUse:
    """How much one pipe worked on the cores of one kind."""

    busy_us: float
    """The mean over those cores."""
    share: float
    """`busy_us` over those cores' mean running time, as in msprof's ratio columns."""
    longest_us: float
    """On the core where it worked most."""


@dataclass(frozen=True)
class Roofline:
    """The least time in which the whole chip could do this arithmetic and move these bytes."""

    unit: str = ""
    """"Cube" or "Vector", whichever has more to do; "" if neither has anything."""
    flops: int = 0
    gm_bytes: int = 0
    hbm_bytes: int = 0
    """The part of the traffic that reached HBM."""
    floors_us: dict[str, float] = field(default_factory=dict)
    """The least time that each of "Cube", "Vector", "L2" and "HBM" allows."""
    limit: str = ""
    """Which of those floors is the highest."""
    share: float = 0.0
    """That floor over the launch's time."""
    flops_by_unit: dict[str, int] = field(default_factory=dict)
    """The arithmetic of each unit that has any."""


@dataclass(frozen=True)
class Advice:
    """A change that the run suggests."""

    code: str
    message: str
    fix: str
    doc: str
    """The practice page on it, relative to the root of the docs."""
    site: Site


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
    cores: dict[str, int] = field(default_factory=dict)
    """How many cores of each kind ran: "AIC" and "AIV"."""
    pipes: dict[str, PipeUse] = field(default_factory=dict, repr=False)
    """Every pipe of those cores, under names such as "AIC.M" and "AIV.MTE2"."""
    bottleneck: str = ""
    """The pipe that worked longest on one core, or "launch" if starting took longer still."""
    bytes_moved: dict[str, int] = field(default_factory=dict, repr=False)
    """On all cores together, for each path that was used, such as "GM->UB"."""
    messages: int = 0
    """Matmul messages sent by all cores together."""
    bank_conflicts: int = 0
    """Vector instructions that a UB bank conflict slowed, on all cores together."""
    bank_conflict_us: float = 0.0
    """What those conflicts add to the V pipe, as the mean over the Vector cores."""
    roofline: Roofline = field(default_factory=Roofline, repr=False)
    lines: list[LineCost] = field(default_factory=list, repr=False)
    """The costliest first. Empty unless the launch was profiled."""
    calls: list[LineCost] = field(default_factory=list, repr=False)
    """As `lines`, for each line that calls a helper, with all that the call costs."""
    advice: list[Advice] = field(default_factory=list, repr=False)
    """The most promising first. Empty unless the launch was profiled."""
    arguments: dict[str, str] = field(default_factory=dict, repr=False)
    """Each argument's type and shape, or its value."""
    waived: list[Finding] = field(default_factory=list, repr=False)
    """The findings that a comment waives. They are not in `findings`."""
    waivers: list[Waiver] = field(default_factory=list, repr=False)
    """Every waiver in the files that ran, used or not."""
    remarks: list[str] = field(default_factory=list, repr=False)
    """Facts about the kernel that are no faults, such as why it cannot be exported."""
    failed: bool = False
    """Whether its findings fail it, under its device's `check` and `fail_on`."""
    _recording: Recording | None = field(default=None, repr=False, compare=False)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]
