"""Advice drawn from a profiled launch. Each rule speaks only when real time is at stake."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from ascendkit.hardware.speeds import LINE_BYTES, SECTOR_BYTES
from ascendkit.hardware.units import CoreKind, Pipe, Space
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import Kind
from ascendkit.report.launch import Advice, LineCost, Roofline
from ascendkit.report.recording import Recording, Tally
from ascendkit.report.text import microseconds, plural, size
from ascendkit.report.usage import cores_by_kind, running_cycles, starting_cycles
from ascendkit.timing.result import Step

_WORTH_SAYING = 0.05
"""The share of the slowest core's time below which nothing is worth a change."""
_FEW_TILES = 4
_FULL_RATE_COPY = 16 * 1024
"""The vendor's guide gives this as the size from which a GM copy reaches the full rate."""
_CORE_NAMES = {CoreKind.AIC: "Cube core", CoreKind.AIV: "Vector core"}

PAGES = {
    "double-buffering": "operator_practice/double_buffering.md#give-each-queue-two-buffers",
    "idle-cores": "operator_practice/add_tiling.md#use-every-core",
    "uneven-cores": "operator_practice/add_tiling.md#split-the-work-evenly",
    "small-copies": "operator_practice/add_tiling.md#copy-large-tiles",
    "unaligned-copies": "operator_practice/add_tiling.md#align-the-copies",
    "scalar-access": "operator_practice/add_tiling.md#copy-large-tiles",
    "bank-conflict": "operator_practice/bank_conflicts.md#remove-a-conflict",
}
"""Every code of advice, and the practice page on it."""

Weighed = Iterator[tuple[float, Advice]]
"""Advice, each with a rough count of the cycles at stake, by which it is ranked."""


def advise(recording: Recording, roofline: Roofline, lines: list[LineCost]) -> list[Advice]:
    """`lines` give each piece of advice the callers through which its line costs most."""
    timing = recording.timing
    least = _WORTH_SAYING * running_cycles(timing)
    # Close to the roofline only moving fewer bytes can help, however the pipes are arranged.
    headroom = timing.cycles * (1 - roofline.share) - starting_cycles(timing)
    rules = _TRAFFIC_RULES + _SCHEDULE_RULES if headroom > least else _TRAFFIC_RULES
    found = [weighed for rule in rules for weighed in rule(recording) if weighed[0] > least]
    ranked = (advice for _, advice in sorted(found, key=lambda weighed: -weighed[0]))
    costliest = {cost.site: cost.site for cost in lines}
    return [replace(each, site=costliest.get(each.site, each.site)) for each in ranked]


def _advice(code: str, message: str, fix: str, site: Site) -> Advice:
    return Advice(code, message, fix, PAGES[code], site)


def _double_buffering(recording: Recording) -> Weighed:
    stages = [
        (CoreKind.AIV, Pipe.MTE2, Pipe.V),
        (CoreKind.AIC, Pipe.MTE2, Pipe.MTE1),
        (CoreKind.AIC, Pipe.MTE1, Pipe.M),
    ]
    timeline = recording.timeline
    cores = dict(cores_by_kind(recording.timing))
    for kind, load, use in stages:
        if kind not in cores:
            continue
        core = max(cores[kind], key=lambda totals: totals.busy.get(load, 0.0))
        working = (timeline.core == core.core.slot) & (recording.kind < Kind.SET)
        loads, uses = (np.flatnonzero(working & (recording.pipe == pipe)) for pipe in (load, use))
        if not len(uses) or not len(loads):
            continue
        repeats = np.bincount(timeline.site[loads])
        if repeats.max() < _FEW_TILES:
            continue
        duration = recording.duration
        loading, using = duration[loads].sum(), duration[uses].sum()
        # How long `use` has worked by a given time rises during its spans and is flat between.
        edges = np.column_stack((timeline.start[uses], timeline.end[uses])).ravel()
        done = np.cumsum(duration[uses])
        worked = np.column_stack((done - duration[uses], done)).ravel()
        before, after = (np.interp(t[loads], edges, worked) for t in (timeline.start, timeline.end))
        if (after - before).sum() > 0.1 * min(loading, using):
            continue
        # If loads and the work on them are not what fills the time, overlapping them is no cure.
        running = core.end - core.start
        if loading + using < 0.5 * running:
            continue
        costs = np.bincount(timeline.site[loads], duration[loads]) * (repeats >= _FEW_TILES)
        site = timeline.sites[int(costs.argmax())]
        spaces = [space for space, _ in recording.footprints.targets[site]]
        if len(spaces) == len(set(spaces)):
            cause = "This line loads every tile into the same buffer"
            fix = "give each queue two buffers"
        else:
            cause = "This line's loads wait for the work on the tile before"
            fix = "give each queue two buffers, and let a load wait only for its own buffer"
        message = (
            f"{cause}, so {load.name} ({loading / running:.0%} busy) and {use.name} "
            f"({using / running:.0%}) take turns"
        )
        yield min(loading, using), _advice("double-buffering", message, fix, site)


def _idle_cores(recording: Recording) -> Weighed:
    kind, cores = next(cores_by_kind(recording.timing))
    part, noun = recording.part, _CORE_NAMES[kind]
    available = part.cube_cores if kind is CoreKind.AIC else part.vector_cores
    running = running_cycles(recording.timing)
    # A kernel that is over about as fast as it starts gains nothing from more cores.
    if recording.timing.cycles < 3 * starting_cycles(recording.timing):
        return
    if len(cores) < 0.8 * available:
        message = f"The launch uses {len(cores)} of the {plural(available, noun)} of {part.name}"
        fix = "launch more blocks and split the work between them"
        yield (
            running * (1 - len(cores) / available),
            _advice("idle-cores", message, fix, recording.site),
        )
    # A core that only waits has a long running time too, so its busiest pipe is the measure.
    kind, cores = max(
        cores_by_kind(recording.timing),
        key=lambda entry: max(max(core.busy.values(), default=0.0) for core in entry[1]),
    )
    work = [max(core.busy.values(), default=0.0) for core in cores]
    if fmean(work) < 0.7 * max(work):
        name = cores[work.index(max(work))].core.name
        most, mean = (microseconds(c / part.clock_mhz) for c in (max(work), fmean(work)))
        message = f"{name} has {most} of work, and the average {_CORE_NAMES[kind]} only {mean}"
        fix = "split the work evenly, or into smaller pieces"
        yield max(work) - fmean(work), _advice("uneven-cores", message, fix, recording.site)


def _gm_copies(recording: Recording, chosen: Callable[[Step], bool]) -> tuple[float, Tally] | None:
    """What the chosen GM copies cost the busiest pipe of any core, and the worst of them there."""
    by_pipe: defaultdict[tuple[Pipe, bool], list[Tally]] = defaultdict(list)
    for tally in recording.tallies:
        step = tally.step
        if step.route is not None and Space.GM in step.route and chosen(step):
            by_pipe[step.pipe, Space.UB in step.route].append(tally)
    costs = []
    for tallies in by_pipe.values():
        cycles, copies = recording.on_busiest_core({tally.step for tally in tallies}.__contains__)
        if copies >= _FEW_TILES:
            costs.append((cycles, max(tallies, key=lambda tally: tally.cycles)))
    worst = max(costs, key=lambda cost: cost[0], default=None)
    return worst if worst and worst[0] > 0.25 * running_cycles(recording.timing) else None


def _small_copies(recording: Recording) -> Weighed:
    if found := _gm_copies(recording, lambda step: step.nbytes < _FULL_RATE_COPY // 2):
        cycles, (site, step, *_) = found
        message = (
            f"This line copies {size(step.nbytes)} at a time, and a GM copy reaches the full "
            f"rate from {size(_FULL_RATE_COPY)}"
        )
        fix = "use larger tiles, or move several rows with one strided copy"
        yield cycles / 2, _advice("small-copies", message, fix, site)
    elif found := _gm_copies(recording, lambda step: 0 < step.burst_bytes < SECTOR_BYTES):
        cycles, (site, step, *_) = found
        message = (
            f"This line copies runs of {size(step.burst_bytes)}, and the smallest GM request "
            f"is {size(SECTOR_BYTES)}"
        )
        fix = "make tiles wider along the contiguous axis"
        yield cycles / 2, _advice("small-copies", message, fix, site)


def _unaligned_copies(recording: Recording) -> Weighed:
    if found := _gm_copies(recording, lambda step: step.unaligned):
        cycles, (site, step, *_) = found
        message = (
            f"This line's runs of {size(step.burst_bytes)} straddle more GM requests than "
            "aligned ones would"
        )
        fix = "start each core's share, each tile and each row at a multiple of 512 B"
        # Each run pays for one request more, which a long run hardly notices.
        wasted = LINE_BYTES / (step.burst_bytes + LINE_BYTES)
        yield cycles * wasted, _advice("unaligned-copies", message, fix, site)


def _bank_conflicts(recording: Recording) -> Weighed:
    conflicts = recording.conflicts()
    if not conflicts:
        return
    worst, timing = conflicts[0], recording.timing
    # A faster V pipe gains nothing where it already hides behind another.
    prologue = timing.prologue  # Part of the start, and of S's busy time.
    others = (
        busy - prologue * (pipe is Pipe.S)
        for core in timing.cores
        for pipe, busy in core.busy.items()
        if pipe is not Pipe.V
    )
    exposed = timing.cycles - starting_cycles(timing) - max(others, default=0.0)
    lost = sum(conflict.lost_us for conflict in conflicts)
    message = f"A {worst.kind} bank conflict adds {microseconds(worst.lost_us)} to the V pipe here"
    if len(conflicts) > 1:
        message += f", of {microseconds(lost)} on all lines"
    fix = "pad a buffer or a row, so that the blocks of one repeat fall into different bank groups"
    most = max(
        sum(step.conflict_cycles * count for step, count in core.steps.items())
        for core in timing.cores
    )
    yield min(most, exposed), _advice("bank-conflict", message, fix, worst.site)


def _scalar_access(recording: Recording) -> Weighed:
    def is_element(step: Step) -> bool:
        return step.kind is Kind.SCALAR and step.name.endswith(("get_value", "set_value"))

    cycles, _ = recording.on_busiest_core(is_element)
    share = cycles / (running_cycles(recording.timing) or 1)
    if share > 0.5:
        message = f"Reading and writing single elements takes {share:.0%} of the time"
        fix = "copy whole tiles and use vector instructions"
        site = max(
            (t for t in recording.tallies if is_element(t.step)), key=lambda t: t.cycles
        ).site
        yield cycles, _advice("scalar-access", message, fix, site)


_TRAFFIC_RULES = (_small_copies, _unaligned_copies)
_SCHEDULE_RULES = (_double_buffering, _idle_cores, _bank_conflicts, _scalar_access)
