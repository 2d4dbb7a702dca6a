"""All that a profiled launch leaves behind, and the views of it that the reports share."""

import linecache
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendkit.hardware.units import Pipe
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import Kind
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.report.footprints import Footprints, Operand
from ascendkit.report.launch import LineCost
from ascendkit.report.usage import pipe_name
from ascendkit.timing.result import Step, Timing


class Tally(NamedTuple):
    """The instructions of one shape that one line issued, over all cores."""

    site: Site
    step: Step
    instructions: int
    cores: int
    cycles: float


class Conflict(NamedTuple):
    """The bank conflicts of one kind on one line."""

    site: Site
    kind: str
    instructions: int
    lost_us: float
    """For a core that runs the line."""
    operands: tuple[Operand, ...]
    """Of one such instruction; () if none was sampled."""


class Recording:
    """The timeline of a launch, its buffers, and its source as it was then."""

    def __init__(self, spec: LaunchSpec, timing: Timing, footprints: Footprints) -> None:
        assert timing.timeline is not None
        footprints.finish()
        self.part = spec.part
        self.site = spec.site
        self.timing = timing
        self.timeline = timeline = timing.timeline
        self.footprints = footprints
        self.cores = [totals.core for totals in timing.cores]
        files = dict.fromkeys(site.file for site in timeline.sites)
        self.sources = {file: linecache.getlines(file) for file in files}
        self.pipe = np.array([step.pipe for step in timeline.steps], np.int8)[timeline.step]
        self.kind = np.array([step.kind for step in timeline.steps], np.int8)[timeline.step]

    @property
    def duration(self) -> NDArray[np.float64]:
        return self.timeline.end - self.timeline.start

    def source_line(self, site: Site) -> str:
        lines = self.sources.get(site.file, ())
        return lines[site.line - 1].strip() if 0 < site.line <= len(lines) else ""

    @cached_property
    def tallies(self) -> list[Tally]:
        timeline = self.timeline
        shapes = len(timeline.steps)
        pairs, pair = np.unique(
            timeline.site.astype(np.int64) * shapes + timeline.step, return_inverse=True
        )
        columns = pairs, np.bincount(pair), np.bincount(pair, self.duration)
        cores = self._count_cores(pair, len(pairs))
        return [
            Tally(timeline.sites[key // shapes], timeline.steps[key % shapes], count, used, cycles)
            for key, count, cycles, used in zip(
                *map(np.ndarray.tolist, columns), cores, strict=True
            )
        ]

    def line_costs(self) -> list[LineCost]:
        timeline, mhz = self.timeline, self.timing.clock_mhz
        duration, sites = self.duration, len(timeline.sites)
        core_kind = np.array([core.kind for core in self.cores], np.int8)[timeline.core]
        busy: defaultdict[int, dict[str, float]] = defaultdict(dict)
        wait = np.zeros(sites)
        for kind in sorted({core.kind for core in self.cores}):
            rows = core_kind == kind
            site, pipe = timeline.site[rows], self.pipe[rows]
            # Sorting the other kind's rows into a spare bin keeps them out of the count.
            cores = self._count_cores(np.where(rows, timeline.site, sites), sites + 1)[:sites]
            scale = 1 / (mhz * np.maximum(cores, 1))
            bins = site.astype(np.int64) * len(Pipe) + pipe
            waits = self.kind[rows] == Kind.WAIT
            worked, waited = (
                np.bincount(bins, duration[rows] * chosen, sites * len(Pipe)).reshape(-1, len(Pipe))
                for chosen in (~waits, waits)
            )
            worked[:, Pipe.S] += np.bincount(site, timeline.issue[rows], sites)
            wait = np.maximum(wait, waited.max(axis=1) * scale)
            for index in np.flatnonzero(cores).tolist():
                for used in Pipe:
                    if worked[index, used] or used is Pipe.S:
                        cost = worked[index, used] * scale[index]
                        busy[index][pipe_name(kind, used)] = float(cost)
        counts = np.bincount(timeline.site, minlength=sites).tolist()
        costs = []
        for index, by_pipe in busy.items():
            line = timeline.sites[index]
            text = self.source_line(line)
            costs.append(LineCost(line, text, counts[index], by_pipe, float(wait[index])))
        return sorted(costs, key=lambda cost: (-cost.cost_us, cost.site))

    def conflicts(self) -> list[Conflict]:
        """The lines with bank conflicts, the costliest first."""
        groups: defaultdict[tuple[Site, str], list[Tally]] = defaultdict(list)
        for tally in self.tallies:
            if tally.step.conflict_cycles:
                groups[tally.site, tally.step.conflict].append(tally)
        conflicts = []
        for (site, kind), tallies in groups.items():
            lost = sum(tally.instructions * tally.step.conflict_cycles for tally in tallies)
            lost /= max(tally.cores for tally in tallies) * self.timing.clock_mhz
            count = sum(tally.instructions for tally in tallies)
            operands = next(self._operands(site, kind), ())
            conflicts.append(Conflict(site, kind, count, lost, operands))
        return sorted(conflicts, key=lambda conflict: -conflict.lost_us)

    def _operands(self, site: Site, conflict: str) -> Iterator[tuple[Operand, ...]]:
        timeline = self.timeline
        for slot, serial, operands in self.footprints.samples[site].values():
            row = int(np.searchsorted(timeline.core, slot)) + serial
            # A deadlock leaves gaps in a core's rows, so the row may be another instruction's.
            if row < len(timeline.core) and timeline.sites[timeline.site[row]] == site:
                step = timeline.steps[timeline.step[row]]
                if step.conflict_cycles and step.conflict == conflict:
                    yield operands

    def _count_cores(self, group: NDArray[np.integer], groups: int) -> list[int]:
        """On how many cores each group of rows ran."""
        ran = np.zeros((groups, len(self.cores)), bool)
        ran[group, self.timeline.core] = True
        counts: list[int] = ran.sum(axis=1).tolist()
        return counts
