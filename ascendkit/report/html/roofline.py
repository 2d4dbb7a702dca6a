"""Lays out a launch's roofline on logarithmic axes."""

from math import ceil, floor, log10
from typing import NamedTuple

from ascendkit.report.launch import LaunchReport

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 532, 14, 250
_FLOPS_IN_A_MICROSECOND_AT_A_TFLOP = 1e6

Point = tuple[float, float]


class Roof(NamedTuple):
    """One memory's slope, up to where it meets the peak, and the launch's place under it."""

    memory: str
    terabytes_per_second: float
    foot: Point
    ridge: Point
    intensity: float
    launch: Point


class Plot(NamedTuple):
    peak_tflops: float
    tflops: float
    roofs: list[Roof]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    frame: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)


def plot_roofline(report: LaunchReport, unit: str) -> Plot | None:
    """None for a launch that lacks either arithmetic or GM traffic, and so has no intensity."""
    roofline = report.roofline
    floors = roofline.floors_us
    traffic = {"L2": roofline.gm_bytes, "HBM": roofline.hbm_bytes}
    traffic = {memory: nbytes for memory, nbytes in traffic.items() if memory in floors}
    if unit not in floors or not traffic:
        return None
    work = roofline.flops_by_unit[unit] / _FLOPS_IN_A_MICROSECOND_AT_A_TFLOP
    peak, reached = work / floors[unit], work / report.time_us
    intensities = {
        memory: roofline.flops_by_unit[unit] / nbytes for memory, nbytes in traffic.items()
    }
    rates = {memory: work / floors[memory] / intensities[memory] for memory in traffic}

    xs = [*intensities.values(), *(peak / rate for rate in rates.values())]
    x_range = floor(log10(min(xs) / 2)), ceil(log10(max(xs) * 2))
    lowest = min(reached, min(rates.values()) * 10 ** x_range[0])
    y_range = floor(log10(lowest)), ceil(log10(peak * 1.5))

    def place(intensity: float, tflops: float) -> Point:
        return _scale(intensity, x_range, _LEFT, _RIGHT), _scale(tflops, y_range, _BOTTOM, _TOP)

    least = 10.0 ** x_range[0]
    roofs = [
        Roof(
            memory,
            rate,
            foot=place(least, least * rate),
            ridge=place(peak / rate, peak),
            intensity=intensities[memory],
            launch=place(intensities[memory], reached),
        )
        for memory, rate in rates.items()
    ]
    ticks = _ticks(x_range, _LEFT, _RIGHT), _ticks(y_range, _BOTTOM, _TOP)
    return Plot(peak, reached, roofs, *ticks)


def _scale(value: float, powers: tuple[int, int], first: int, last: int) -> float:
    return round(first + (last - first) * (log10(value) - powers[0]) / (powers[1] - powers[0]), 1)


def _ticks(powers: tuple[int, int], first: int, last: int) -> list[tuple[float, str]]:
    values = [10.0**power for power in range(powers[0], powers[1] + 1)]
    return [(_scale(value, powers, first, last), f"{value:,g}") for value in values]
