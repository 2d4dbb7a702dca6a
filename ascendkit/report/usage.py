"""Sums up the cycle model's totals for each core into the figures of a report."""

from collections import Counter
from collections.abc import Iterator

from ascendkit.hardware.bandwidth import hbm_bytes_per_cycle, l2_bytes_per_cycle
from ascendkit.hardware.parts import Part
from ascendkit.hardware.units import PIPES_OF, CoreKind, Pipe, Space
from ascendkit.report.launch import LaunchReport, PipeUse, Roofline
from ascendkit.report.text import pipe_name, route_name
from ascendkit.timing.result import CoreTotals, Route, Step, Timing

LAUNCH = "launch"
"""The bottleneck of a kernel that takes longer to start than any pipe works."""


def cores_by_kind(timing: Timing) -> Iterator[tuple[CoreKind, list[CoreTotals]]]:
    for kind in CoreKind:
        if cores := [totals for totals in timing.cores if totals.core.kind is kind]:
            yield kind, cores


def add_usage(report: LaunchReport, timing: Timing, part: Part) -> None:
    """Fill in the figures that every launch has, profiled or not."""
    mhz = timing.clock_mhz
    report.time_us = timing.time_us
    for kind, cores in cores_by_kind(timing):
        report.cores[kind.name] = len(cores)
        running = sum(core.end - core.start for core in cores)
        for pipe in PIPES_OF[kind]:
            busy = [core.busy.get(pipe, 0.0) for core in cores]
            share = sum(busy) / running if running else 0.0
            use = PipeUse(sum(busy) / len(busy) / mhz, share, max(busy) / mhz)
            report.pipes[pipe_name(kind, pipe)] = use
    longest = {name: use.longest_us for name, use in report.pipes.items()}
    # A core's prologue keeps S busy, but belongs to the launch.
    for kind, _ in cores_by_kind(timing):
        longest[pipe_name(kind, Pipe.S)] -= timing.prologue / mhz
    longest[LAUNCH] = starting_cycles(timing) / mhz
    report.bottleneck = max(longest, key=longest.__getitem__)

    steps: Counter[Step] = Counter()
    for core in timing.cores:
        steps.update(core.steps)
    moved: Counter[Route] = Counter()
    for step, count in steps.items():
        if step.route is not None:
            moved[step.route] += count * step.nbytes
        if step.conflict_cycles:
            report.bank_conflicts += count
            lost = count * step.conflict_cycles / mhz
            report.bank_conflict_us += lost / report.cores[CoreKind.AIV.name]
        report.messages += count * step.messages
    report.bytes_moved = {route_name(route): moved[route] for route in sorted(moved)}
    gm_bytes = sum(nbytes for route, nbytes in moved.items() if Space.GM in route)
    report.roofline = _roofline(steps, gm_bytes, timing, part)


def running_cycles(timing: Timing) -> float:
    """How long the slowest core ran."""
    return max((core.end - core.start for core in timing.cores), default=0.0)


def starting_cycles(timing: Timing) -> float:
    """What passes before the slowest core's first instruction."""
    return timing.cycles - running_cycles(timing) + timing.prologue


def _roofline(steps: Counter[Step], gm_bytes: int, timing: Timing, part: Part) -> Roofline:
    units = {"Cube": (Pipe.M, part.cube_cores), "Vector": (Pipe.V, part.vector_cores)}
    cycles: dict[str, float] = {}
    flops: dict[str, int] = {}
    for unit, (pipe, cores) in units.items():
        work = [(step, count) for step, count in steps.items() if step.pipe is pipe]
        cycles[unit] = sum(step.ideal_cycles * count for step, count in work) / cores
        flops[unit] = sum(step.flops * count for step, count in work)
    unit = max((name for name in units if flops[name]), key=cycles.__getitem__, default="")
    hbm_bytes = timing.memory.hbm_read_bytes + timing.memory.hbm_write_bytes
    cycles["L2"] = gm_bytes / l2_bytes_per_cycle(part)
    cycles["HBM"] = hbm_bytes / hbm_bytes_per_cycle(part)
    floors = {name: least / timing.clock_mhz for name, least in cycles.items() if least}
    if not floors:
        return Roofline()
    limit = max(floors, key=floors.__getitem__)
    share = floors[limit] / timing.time_us
    by_unit = {name: count for name, count in flops.items() if count}
    return Roofline(unit, flops.get(unit, 0), gm_bytes, hbm_bytes, floors, limit, share, by_unit)
