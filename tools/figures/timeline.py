"""Draws profiled launches as an SVG timeline for the docs, all on one time axis.

with ascendkit.Device(profile=True) as device:
    add(x, y, buffers=1)
    add(x, y, buffers=2)
launches = dict(zip(["One buffer", "Two buffers"], device.launches))
save_timeline("double_buffering.svg", launches, cores=["AIV0"])
"""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from math import floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendkit import LaunchReport
from ascendkit.hardware.units import Pipe
from ascendkit.report.lanes import PIPE_COLOURS, Lanes
from tools.figures.svg import ASSETS, INK, document

_WIDTH, _LEFT, _RIGHT = 760, 92, 740
_ROW, _CORE_GAP, _HEADING, _AXIS = 17, 5, 30, 40
_WIDE_ENOUGH = 3
"""Spans narrower than this many pixels are merged with their neighbours."""


class _Scale(NamedTuple):
    first_us: float
    last_us: float

    def x(self, time_us: NDArray[np.float64] | float) -> NDArray[np.float64]:
        return np.asarray(np.interp(time_us, self, (_LEFT, _RIGHT)))


def save_timeline(
    name: str,
    launches: Mapping[str, LaunchReport],
    cores: Sequence[str] | None = None,
    window_us: tuple[float, float] | None = None,
) -> None:
    """Write `draw_timeline`'s figure to docs/assets/NAME."""
    (ASSETS / name).write_text(draw_timeline(launches, cores, window_us), encoding="utf-8")


def draw_timeline(
    launches: Mapping[str, LaunchReport],
    cores: Sequence[str] | None = None,
    window_us: tuple[float, float] | None = None,
) -> str:
    """One panel for each titled launch. `cores` are names such as "AIC0": by default, group 0."""
    scale = _Scale(*(window_us or (0, max(report.time_us for report in launches.values()))))
    shapes: list[str] = []
    y = 0
    for title, report in launches.items():
        heading = f'<tspan font-weight="600">{escape(title)}</tspan>: {report.time_us:,.1f} µs'
        shapes.append(f'<text x="0" y="{y + 20}" font-size="13">{heading}</text>')
        y += _HEADING
        previous = None
        for core, pipe, spans in _rows(report, cores, scale):
            if core != previous:
                y += _CORE_GAP if previous else 0
                shapes.append(f'<text x="0" y="{y + 11}">{core}</text>')
            previous = core
            outline = "".join(f"M{x:.1f} {y}h{w:.1f}v{_ROW - 3}h{-w:.1f}z" for x, w in spans)
            shapes += [
                f'<text x="{_LEFT - 8}" y="{y + 11}" text-anchor="end">{pipe.name}</text>',
                f'<path d="M{_LEFT} {y}H{_RIGHT}v{_ROW - 3}H{_LEFT}z" opacity=".1"/>',
                f'<path d="{outline}" fill="{PIPE_COLOURS[pipe]}"/>',
            ]
            y += _ROW
    shapes += _axis(scale, y + 4)
    return document(f"Modelled timeline: {', '.join(launches)}", _WIDTH, y + _AXIS, shapes)


def _rows(
    report: LaunchReport, cores: Sequence[str] | None, scale: _Scale
) -> Iterator[tuple[str, Pipe, list[tuple[float, float]]]]:
    recording = report._recording
    if recording is None:
        raise ValueError(f"{report.kernel} has no timeline: run it under Device(profile=True)")
    if unknown := set(cores or ()) - {core.name for core in recording.cores}:
        raise ValueError(f"{report.kernel} did not run on {', '.join(sorted(unknown))}")
    lanes, mhz = Lanes(recording), recording.timing.clock_mhz
    works = np.array([label.role == "work" for label in lanes.labels], bool)[lanes.label]
    for core, pipe, first, stop in lanes.lanes:
        events = first + np.flatnonzero(works[first:stop])
        if len(events) and (core.group == 0 if cores is None else core.name in cores):
            left, right = (scale.x(times[events] / mhz) for times in (lanes.start, lanes.end))
            yield core.name, pipe, _spans(left.tolist(), right.tolist())


def _spans(lefts: list[float], rights: list[float]) -> list[tuple[float, float]]:
    """The x and width of each box. Wide ones keep a hairline between them."""
    boxes: list[list[float]] = []
    for left, right in zip(lefts, rights, strict=True):
        if right - left >= _WIDE_ENOUGH:
            boxes.append([left, right - 0.7])
        elif boxes and left - boxes[-1][1] < 0.1:
            boxes[-1][1] = right
        elif right > left:
            boxes.append([left, right])
    return [(left, max(right - left, 0.1)) for left, right in boxes]


def _axis(scale: _Scale, y: int) -> Iterator[str]:
    least = (scale.last_us - scale.first_us) / 9
    power = 10.0 ** floor(log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    yield f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="{INK}"/>'
    for number in range(int(np.ceil(scale.first_us / step)), floor(scale.last_us / step) + 1):
        x = f"{scale.x(number * step):.1f}"
        yield f'<path d="M{x} {y}v4" stroke="{INK}"/>'
        yield f'<text x="{x}" y="{y + 16}" text-anchor="middle">{number * step:,g}</text>'
    yield f'<text x="{_RIGHT}" y="{y + 31}" text-anchor="end">modelled time (µs)</text>'
