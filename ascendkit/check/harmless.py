"""Finds out whether a race in GM did any harm in this run, so that its finding can say so."""

from collections import defaultdict

import numpy as np

from ascendkit.check.geometry import cell_indices
from ascendkit.check.shadows import Shadow
from ascendkit.machine.findings import Finding
from ascendkit.machine.instruction import UNDEFINED, Instruction
from ascendkit.machine.launch import Launch
from ascendkit.machine.memory import Array, Memory, Region

_MOST_KEPT = 20_000
_MOST_FOLLOWED = 8
_RACED = 255
_EQUAL = "In this run both stored the same values, so it is harmless if they always do."
_DROPPED = "In this run the lanes read from those bytes reach no result, so it is harmless."

_Reads = defaultdict[tuple[int, int], list[Region]]
"""For each racing read, by its core and serial, the regions that it races with."""


class Harm:
    """Judges each occurrence of a race. One that does harm, or is in doubt, settles its finding."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.log: list[Instruction] = []
        """The instructions that moved data. A read is often known to race only much later."""
        self.room = 0 if launch.spec.timing_only else _MOST_KEPT
        """How many more it takes. Past that, no read is followed."""
        self._findings: dict[int, Finding] = {}
        self._harmful: set[int] = set()
        self._reads: dict[int, _Reads] = {}

    def unknown(self, finding: Finding) -> None:
        self._harmful.add(id(finding))

    def two_writes(self, finding: Finding, earlier: Region, later: Instruction) -> None:
        """`later` has not been applied yet."""
        self._findings[id(finding)] = finding
        if id(finding) not in self._harmful and not self._stores_the_same(earlier, later):
            self.unknown(finding)

    def read(self, finding: Finding, slot: int, serial: int, written: Region) -> None:
        if self.room:
            self._findings[id(finding)] = finding
            self._reads.setdefault(id(finding), defaultdict(list))[slot, serial].append(written)
        else:
            self.unknown(finding)

    def finish(self) -> None:
        followed = 0
        for key, finding in self._findings.items():
            if key in self._harmful:
                continue
            if key in self._reads:
                followed += 1
                if not self.room or followed > _MOST_FOLLOWED or self._matter(self._reads[key]):
                    continue
            finding.message += f" {_DROPPED if key in self._reads else _EQUAL}"
            finding.fix += "; or waive it with the comment ascendkit: ignore[race]"

    def _stores_the_same(self, earlier: Region, later: Instruction) -> bool:
        if self._launch.spec.timing_only or later.op.compute is None or len(later.writes) != 1:
            return False
        self._launch.bursts.update_memories_before(later)
        (region,) = later.writes
        held = np.array(region.open(region.memory.data))
        stored = held.copy()
        sources = [each.open(each.memory.data) for each in later.reads]
        later.op.compute(stored, *sources, *later.args)
        shared = _shared_elements(region, [earlier])
        return bool(held[shared].tobytes() == stored[shared].tobytes())

    def _matter(self, reads: _Reads) -> bool:
        """Whether what those reads took from the raced bytes reaches GM or the Scalar unit."""
        shadows: dict[Memory, Shadow] = {}

        def tags_of(region: Region) -> Array:
            shadow = shadows.get(region.memory)
            return shadow.element_tags(region) if shadow else np.zeros(region.shape, np.uint8)

        for step in self.log:
            sources = [tags_of(region) for region in step.reads]
            if raced := reads.get((step.core.slot, step.serial)):
                for region, tags in zip(step.reads, sources, strict=True):
                    tags[_shared_elements(region, raced)] = _RACED
            results = [tags_of(region) for region in step.writes]
            tainted = any(tags.any() for tags in sources)
            # What a flow does may depend on values, which are no longer those of that time.
            if tainted and (not results or step.op.flow is None or _holds_array(step)):
                return True
            if tainted or any(tags.any() for tags in results):
                if step.op.flow is None:
                    results = [np.zeros_like(tags) for tags in results]
                else:
                    step.op.flow(*results, *sources, *step.args)
                for region, tags in zip(step.writes, results, strict=True):
                    if region.memory.owner is None and (tags == _RACED).any():
                        return True
                    if region.memory not in shadows:
                        shadows[region.memory] = Shadow(region.memory, 0)
                    shadows[region.memory].store(region, tags * (tags > UNDEFINED))
        return False


def _holds_array(instruction: Instruction) -> bool:
    return any(isinstance(each, np.ndarray | Region) for each in instruction.args)


def _shared_elements(region: Region, others: list[Region]) -> Array:
    touched = [cell_indices(other) for other in others if other.memory is region.memory]
    own = region.element_starts()[..., None] + np.arange(region.dtype.itemsize)
    return np.asarray(np.isin(own, np.concatenate([*touched, np.empty(0, np.int64)])).any(axis=-1))
