"""The timeline as it is drawn: one lane for each pipe of each core that has something to show."""

from typing import NamedTuple

import numpy as np

from ascendkit.hardware.units import Pipe
from ascendkit.machine.instruction import CoreId, Kind
from ascendkit.report.recording import Recording
from ascendkit.report.text import route_name, size
from ascendkit.timing.result import Step

PIPE_COLOURS = {
    Pipe.S: "#e3c84e",
    Pipe.MTE2: "#5aa9f0",
    Pipe.MTE1: "#4cc9c0",
    Pipe.M: "#f2994a",
    Pipe.V: "#6fcf70",
    Pipe.FIX: "#ee82b0",
    Pipe.MTE3: "#b197fc",
}
"""In the order in which data flows. Each shows on light and on dark, and takes dark text."""

_FLOW_ORDER = list(PIPE_COLOURS)


class Lane(NamedTuple):
    core: CoreId
    pipe: Pipe
    first: int
    stop: int


class Label(NamedTuple):
    """What the events of one shape, line and flag have in common."""

    name: str
    role: str
    """"work", "wait" or "set"."""
    pipe: Pipe
    chain: int
    """An index into the timeline's chains."""
    detail: str


class Lanes:
    """Events as parallel arrays, by lane and then by time. Links are indices, or -1.

    Waits that held nothing up, and the sets of those, are left out.
    """

    def __init__(self, recording: Recording) -> None:
        timeline = recording.timeline
        shown = recording.duration > 0
        waits = shown & (recording.kind == Kind.WAIT) & (timeline.cause >= 0)
        shown[timeline.cause[waits]] = True
        rank = np.argsort(_FLOW_ORDER)[recording.pipe]
        lane = timeline.core.astype(np.int64) * len(Pipe) + rank
        rows = np.flatnonzero(shown)
        rows = rows[np.argsort(lane[rows], kind="stable")]

        self.start, self.end = timeline.start[rows], timeline.end[rows]
        self.lanes: list[Lane] = []
        keys, firsts, counts = np.unique(lane[rows], return_index=True, return_counts=True)
        for key, first, count in zip(keys.tolist(), firsts.tolist(), counts.tolist(), strict=True):
            core, pipe = recording.cores[key // len(Pipe)], _FLOW_ORDER[key % len(Pipe)]
            self.lanes.append(Lane(core, pipe, first, first + count))

        # The spare last entry maps a link of -1 to -1.
        index = np.full(len(shown) + 1, -1)
        index[rows] = np.arange(len(rows))
        set_row = np.where(waits[rows], timeline.cause[rows], -1)
        self.set = index[set_row]
        """For a wait, the set that released it."""
        self.cause = index[np.where(set_row >= 0, timeline.cause[set_row], -1)]
        """For a wait, what that set had to let finish."""

        shape = (len(timeline.steps), len(timeline.chains), len(timeline.flags) + 1)
        columns = timeline.step[rows], timeline.chain[rows], timeline.flag[rows] + 1
        keys = (columns[0].astype(np.int64) * shape[1] + columns[1]) * shape[2] + columns[2]
        _, examples, self.label = np.unique(keys, return_index=True, return_inverse=True)
        self.labels = [
            _label(timeline.steps[step], chain, timeline.flags[flag - 1] if flag else "")
            for step, chain, flag in zip(*(c[examples].tolist() for c in columns), strict=True)
        ]
        self.labels = [each._replace(name=recording.names[each.name]) for each in self.labels]


def _label(step: Step, chain: int, flag: str) -> Label:
    details = [flag] if flag else []
    if step.route is not None:
        details.append(f"{size(step.nbytes)} {route_name(step.route)}")
    if 0 < step.burst_bytes < step.nbytes:
        details.append(f"in runs of {size(step.burst_bytes)}")
    if step.unaligned:
        details.append("unaligned")
    if step.flops:
        details.append(f"{step.flops:,} flop")
    if step.conflict_cycles:
        details.append(f"{step.conflict_cycles:,.0f} cycles of {step.conflict} bank conflict")
    role = {Kind.WAIT: "wait", Kind.SET: "set"}.get(step.kind, "work")
    return Label(step.name, role, step.pipe, chain, ", ".join(details))
