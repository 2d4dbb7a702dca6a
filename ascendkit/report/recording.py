"""All that a profiled launch leaves behind, and the views of it that the reports share."""

import linecache
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import Kind
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.machine.memory import Array
from ascendkit.report.footprints import Footprints, Operand
from ascendkit.report.line_cost import LineCost
from ascendkit.report.text import pipe_name
from ascendkit.timing.result import Step, Timing


class Tally(NamedTuple):
    """The instructions of one shape that one line issued, over all cores."""

    site: Site
    step: Step
    instructions: int
    cycles: float


class Conflict(NamedTuple):
    """The bank conflicts of one kind on one line."""

    site: Site
    kind: str
    instructions: int
    lost_us: float
    """As the mean over all Vector cores, so that the lines add up to the launch's figure."""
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
        callers = (caller for site in timeline.chains for caller in site.callers)
        self.lines = list(dict.fromkeys([*timeline.sites, *callers]))
        """The timeline's sites, in their order, and then the lines that only call helpers."""
        files = dict.fromkeys(site.file for site in self.lines)
        self.sources = {file: linecache.getlines(file) for file in files}
        self.names = {step.name: spec.front_end.name(step.name) for step in timeline.steps}
        """Each operation as the kernel's language spells it."""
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
        return [
            Tally(timeline.sites[key // shapes], timeline.steps[key % shapes], count, cycles)
            for key, count, cycles in zip(*map(np.ndarray.tolist, columns), strict=True)
        ]

    def on_busiest_core(self, chosen: Callable[[Step], bool]) -> tuple[float, int]:
        """The most time that any core spends on the chosen steps, and how many it runs."""
        timeline = self.timeline
        rows = np.array([chosen(step) for step in timeline.steps], np.bool_)[timeline.step]
        cycles = np.bincount(timeline.core[rows], self.duration[rows], 1)
        return float(cycles.max()), int((timeline.core[rows] == cycles.argmax()).sum())

    def costs(self) -> tuple[list[LineCost], list[LineCost]]:
        """What each line's own instructions cost, and what each call of a helper does."""
        timeline = self.timeline
        shape = len(timeline.chains), len(self.cores), len(Pipe)
        by_core = timeline.chain.astype(np.int64) * shape[1] + timeline.core

        def summed(pipe: NDArray[np.int8] | int, weights: Array | None) -> Array:
            bins = by_core * shape[2] + pipe
            return np.bincount(bins, weights, math.prod(shape)).reshape(shape)

        waits = self.kind == Kind.WAIT
        worked = summed(self.pipe, self.duration * ~waits) + summed(Pipe.S, timeline.issue)
        totals = summed(self.pipe, None), worked, summed(self.pipe, self.duration * waits)
        own: defaultdict[Site, list[int]] = defaultdict(list)
        called: defaultdict[Site, list[int]] = defaultdict(list)
        # The costliest chain comes first, and so gives each line its callers.
        for chain in np.argsort(-worked.sum(axis=(1, 2)), kind="stable").tolist():
            site = timeline.chains[chain]
            own[site].append(chain)
            for caller in dict.fromkeys(site.callers):
                outer = site.callers[site.callers.index(caller) + 1 :]
                called[caller.called_from(outer)].append(chain)
        lines, calls = (
            sorted(
                (
                    self._cost(site, [t[chains].sum(axis=0) for t in totals])
                    for site, chains in group.items()
                ),
                key=lambda cost: (-cost.cost_us, cost.site),
            )
            for group in (own, called)
        )
        return lines, calls

    def _cost(self, site: Site, totals: Sequence[Array]) -> LineCost:
        """`totals` are the counts, the work and the waits, each by core and pipe."""
        counts, worked, waited = totals
        kinds = np.array([core.kind for core in self.cores])
        busy: dict[str, float] = {}
        wait = 0.0
        for kind in CoreKind:
            ran = counts.any(axis=1) & (kinds == kind)
            if ran.any():
                means = worked[ran].mean(axis=0) / self.timing.clock_mhz
                used = (pipe for pipe in Pipe if means[pipe] or pipe is Pipe.S)
                busy |= {pipe_name(kind, pipe): float(means[pipe]) for pipe in used}
                wait = max(wait, float(waited[ran].mean(axis=0).max()) / self.timing.clock_mhz)
        return LineCost(site, self.source_line(site), int(counts.sum()), busy, wait)

    def conflicts(self) -> list[Conflict]:
        """The lines with bank conflicts, the costliest first."""
        groups: defaultdict[tuple[Site, str], list[Tally]] = defaultdict(list)
        for tally in self.tallies:
            if tally.step.conflict_cycles:
                groups[tally.site, tally.step.conflict].append(tally)
        conflicts = []
        for (site, kind), tallies in groups.items():
            lost = sum(tally.instructions * tally.step.conflict_cycles for tally in tallies)
            lost /= sum(core.kind is CoreKind.AIV for core in self.cores) * self.timing.clock_mhz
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
