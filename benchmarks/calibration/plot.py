"""Draws modelled against published time, and beside it each row's error."""

from collections.abc import Sequence
from math import log10
from typing import NamedTuple

from benchmarks.calibration.results import Result
from benchmarks.calibration.tables import TOLERANCE
from tools.figures import svg

_TOP, _SIDE = 44, 290
_DECADES = {10: "10 µs", 1e2: "100 µs", 1e3: "1 ms", 1e4: "10 ms", 1e5: "100 ms", 1e6: "1 s"}
_LOWEST, _HIGHEST = log10(5), log10(2e6)
_ERRORS = (-0.5, -TOLERANCE, -0.1, 0, 0.1, TOLERANCE, 0.5)


def _along(time_us: float) -> float:
    return (log10(time_us) - _LOWEST) / (_HIGHEST - _LOWEST)


def _up(error: float) -> float:
    return min(1.0, max(0.0, error + 0.5))


class _Panel(NamedTuple):
    left: int

    def at(self, across: float, up: float) -> tuple[float, float]:
        return round(self.left + across * _SIDE, 1), round(_TOP + (1 - up) * _SIDE, 1)

    def line(self, start: tuple[float, float], end: tuple[float, float], opacity: float) -> str:
        (x1, y1), (x2, y2) = self.at(*start), self.at(*end)
        return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{svg.INK}" opacity="{opacity}"/>'

    def axes(self, title: str, levels: dict[float, str]) -> list[str]:
        middle, bottom = self.at(0.5, 0)
        shapes = [
            svg.text(self.left, _TOP - 10, title, bold=True),
            svg.text(middle, bottom + 34, "Published time", "middle"),
        ]
        for time_us, label in _DECADES.items():
            across = _along(time_us)
            shapes.append(self.line((across, 0), (across, 1), 0.2))
            shapes.append(svg.text(self.at(across, 0)[0], bottom + 16, label, "middle"))
        for up, label in levels.items():
            shapes.append(self.line((0, up), (1, up), 0.2))
            shapes.append(svg.text(self.left - 6, self.at(0, up)[1] + 4, label, "end"))
        return shapes


def _dot(x: float, y: float, left_out: bool, title: str) -> str:
    paint = f'fill="{svg.ORANGE}"' if left_out else f'fill="none" stroke="{svg.BLUE}"'
    return f'<circle cx="{x}" cy="{y}" r="3" {paint}><title>{title}</title></circle>'


def draw(results: Sequence[Result]) -> None:
    times, errors = _Panel(56), _Panel(420)
    shapes = times.axes("Modelled time", {_along(time): text for time, text in _DECADES.items()})
    shapes += errors.axes(
        "Error", {_up(error): f"{error:+.0%}" if error else "0" for error in _ERRORS}
    )
    shapes += [times.line((0, 0), (1, 1), 0.8), errors.line((0, 0.5), (1, 0.5), 0.8)]
    for left_out in (False, True):
        for result in results:
            time_us = result.unfitted_us if left_out else result.modelled_us
            across, error = _along(result.published_us), time_us / result.published_us - 1
            title = f"{result.case.name}: {error:+.1%}"
            for panel, up in ((times, _along(time_us)), (errors, _up(error))):
                shapes.append(_dot(*panel.at(across, up), left_out, title))
            if abs(error) > _ERRORS[-1]:
                x, y = errors.at(across, _up(error))
                shapes.append(svg.text(x + 6, y + (12 if error > 0 else -4), f"{error:+.0%}"))
    for x, left_out, label in ((560, True, "Left out"), (650, False, "Fitted")):
        shapes += [_dot(x, _TOP - 14, left_out, label), svg.text(x + 8, _TOP - 10, label)]
    svg.save("model_accuracy.svg", "Modelled against published time", 730, 380, shapes)
