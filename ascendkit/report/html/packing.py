"""Packs a timeline for `events.js`, at a few bytes for each instruction."""

import zlib
from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np

from ascendkit.report.lanes import Lanes
from ascendkit.report.recording import Recording
from ascendkit.report.text import line_label, printable

_FINEST_TICK = 1 / 8
_MOST_TICKS = 2**30


class Packed(NamedTuple):
    meta: dict[str, Any]
    events: str


def pack_timeline(recording: Recording) -> Packed:
    lanes, timing = Lanes(recording), recording.timing
    tick = _FINEST_TICK
    while timing.cycles / tick > _MOST_TICKS:
        tick *= 2
    start, end = np.rint(lanes.start / tick), np.rint(lanes.end / tick)
    # Differences repeat from tile to tile where times and indices do not, so they compress well.
    previous_end = np.roll(end, 1)
    previous_end[[lane.first for lane in lanes.lanes]] = 0
    index = np.arange(len(start))
    links = [np.where(link >= 0, link - index, 0) for link in (lanes.set, lanes.cause)]
    columns = np.stack([start - previous_end, end - start, lanes.label, *links]).astype("<i4")
    planes = columns.view(np.uint8).reshape(len(columns), len(start), 4).transpose(0, 2, 1)
    numbers = {site: number for number, site in enumerate(recording.lines)}
    meta = {
        "tick": tick,
        "mhz": timing.clock_mhz,
        "cycles": timing.cycles,
        "lanes": [
            {
                "core": core.name,
                "kind": core.kind.name,
                "group": core.group,
                "pipe": pipe.name,
                "first": first,
                "stop": stop,
            }
            for core, pipe, first, stop in lanes.lanes
        ],
        "steps": [label._asdict() | {"pipe": label.pipe.name} for label in lanes.labels],
        "chains": [
            [numbers[line] for line in (site, *site.callers)] for site in recording.timeline.chains
        ],
        "lines": [
            {"label": printable(line_label(*site)), "text": printable(recording.source_line(site))}
            for site in recording.lines
        ],
    }
    return Packed(meta, b64encode(zlib.compress(planes.tobytes())).decode())
