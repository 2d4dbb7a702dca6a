"""What the cycle model says about a launch. Times are core cycles unless a name says otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendkit.hardware.units import Pipe, Space
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import CoreId, Kind

Route = tuple[Space, Space]
"""The memory that a copy reads, and the one that it writes."""


class Step(NamedTuple):
    """What all instructions of one shape have in common."""

    name: str
    kind: Kind
    pipe: Pipe
    route: Route | None = None
    nbytes: int = 0
    """Bytes that a copy moves; for a copy to or from GM, as counted in GM."""
    burst_bytes: int = 0
    """For a copy to or from GM, the length of each contiguous run there."""
    unaligned: bool = False
    """Whether those runs straddle more GM requests than aligned ones would."""
    flops: int = 0
    """Two for each multiply-add on the Cube, one for each vector lane."""
    ideal_cycles: float = 0.0
    """What the arithmetic alone takes at the unit's peak rate for this type."""
    conflict_cycles: float = 0.0
    """What UB bank conflicts add."""
    conflict: str = ""
    """The kind of bank conflict: "read/read", "write/write", "read/write" or ""."""
    messages: int = 0


@dataclass(frozen=True)
class CoreTotals:
    """One core's share of a launch."""

    core: CoreId
    start: float
    end: float
    busy: Mapping[Pipe, float]
    """Time in which each pipe had work in flight. On S that includes issuing, but no waiting."""
    steps: Mapping[Step, int] = field(repr=False)
    """How often each shape of instruction ran."""


class MemoryTotals(NamedTuple):
    """What the launch asked of the memories that all cores share, in bytes."""

    l2_hit_bytes: int = 0
    """Reads that L2 served."""
    l2_miss_bytes: int = 0
    """Reads that L2 had to fetch. Reads that bypass it are neither hits nor misses."""
    hbm_read_bytes: int = 0
    hbm_write_bytes: int = 0
    """Writes that bypassed L2, and those of this launch or an earlier one that it evicted."""
    contention_cycles: float = 0.0
    """What copies lost, over all cores, to other cores that used the same lines."""


class Leftovers(NamedTuple):
    """What a launch leaves in L2. A later one that needs the room pays for the write-backs."""

    clean_bytes: int = 0
    dirty_bytes: int = 0


EMPTY_L2 = Leftovers()


@dataclass(frozen=True)
class Timeline:
    """Every instruction as a row of parallel arrays, by core and then in program order."""

    steps: tuple[Step, ...]
    sites: tuple[Site, ...]
    chains: tuple[Site, ...]
    """Each site once for each way in which it was called."""
    flags: tuple[str, ...]
    core: NDArray[np.int32]
    """The core's slot."""
    step: NDArray[np.int32]
    """An index into `steps`, which also gives the pipe."""
    site: NDArray[np.int32]
    chain: NDArray[np.int32]
    flag: NDArray[np.int32]
    """For a set or a wait, an index into `flags`; otherwise -1."""
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    """Spans on one pipe never overlap: an instruction that is pipelined behind another starts
    where that one ends. A wait spans the time for which it held up an idle pipe."""
    issue: NDArray[np.float64]
    """The cycles that S spent on issuing the instruction, which no span shows."""
    cause: NDArray[np.int64]
    """For a wait, the row of the last set that it needed. For a set, the row of the last
    instruction with a duration before it on its pipe. Otherwise -1."""


@dataclass(frozen=True)
class Timing:
    """The modelled time of a launch, and where it went."""

    cycles: float
    """From the launch to the end of the last core, which includes starting the cores."""
    clock_mhz: int
    cores: tuple[CoreTotals, ...]
    memory: MemoryTotals
    timeline: Timeline | None = None
    """Present when the launch was profiled."""
    prologue: float = 0.0
    """From each core's start to its first instruction. It counts as busy time of S."""
    leftovers: Leftovers = EMPTY_L2

    @property
    def time_us(self) -> float:
        return self.cycles / self.clock_mhz
