"""Turns what a vector function did into a few long instructions.

Every result has its own row in a file of values, so only the flow of data orders the work. The runs
of one line that do not depend on one another, such as the trips of a loop, become one instruction
over many rows, with regions that cover exactly what each run touched.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.registers import REGISTER_BYTES, REGISTER_SPEEDS, Unit
from ascendkit.isa.memory.operands import IN_BOUNDS
from ascendkit.isa.registers.enums import MemType
from ascendkit.isa.registers.forms import Form, Place
from ascendkit.isa.registers.ordering import STORES, Access, Ordering, kinds_of, touches_of
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import UNDEFINED, Kind, Operation, RegisterWork
from ascendkit.machine.memory import POISON, Array, Buffer, Region, ScatteredRegion
from ascendkit.timing.registers import Schedule, UbUse, by_block, by_element

Node = tuple[Form, Site, tuple[int, ...], Any]
"""A call: the rows that it reads, and its `Place`, its scalar or what else it was given. Rows
beyond the form's sources are only waited for."""

_VEC_LOAD, _VEC_STORE, _BARRIER = MemType.VEC_LOAD, MemType.VEC_STORE, MemType.VEC_ALL
_IDLE = Operation("Reg.idle", Kind.VECTOR)
_ALL = REGISTER_BYTES


class Batch(NamedTuple):
    """An instruction that is ready to be issued."""

    site: Site
    op: Operation
    writes: tuple[Region, ...]
    reads: tuple[Region, ...]
    args: tuple[Any, ...]
    work: RegisterWork


class _Run(NamedTuple):
    """One call within a batch."""

    position: tuple[int, ...]
    """Its own row, those of its sources, and last its address in UB, if it has one."""
    extra: Any
    held: int
    """The cycles for which it holds its unit."""


class _Overrun(ScatteredRegion):
    """A load whose last lanes may be padding. Those beyond its buffer count as never written."""

    __slots__ = ()

    def open(self, data: Array, fill: int = POISON) -> Array:
        return super().open(data, fill or UNDEFINED)


@cache
def _leaving_undefined(op: Operation) -> Operation:
    return replace(op, leaves_undefined=True)


def check_bounds(core: Core, buffer: Buffer, low: int, high: int) -> bool:
    if buffer.start <= low and high <= buffer.end:
        return True
    return IN_BOUNDS.broken(
        core,
        f"it needs {high - low} bytes from byte {low - buffer.start} of {buffer.name} "
        f"({buffer.memory.space.name}, {buffer.end - buffer.start} bytes)",
    )


class Planner:
    """Plans one call of a function, which may come in several stretches."""

    def __init__(self) -> None:
        self.ordering = Ordering()
        self.schedule = Schedule(REGISTER_SPEEDS)

    def plan(
        self,
        core: Core,
        file: Buffer,
        nodes: Sequence[Node],
        rows: range,
        masks: Mapping[int, bytes],
        kept: Sequence[int],
    ) -> list[Batch]:
        """`nodes` fill `rows`. The rows in `kept` may still be read by a later stretch."""
        needed, certain = _demand(nodes, rows.stop, masks, kept)
        schedule, parents = self.schedule, self.ordering.parents
        began = schedule.end
        levels: dict[int, int] = {}
        groups: defaultdict[tuple[Any, ...], list[_Run]] = defaultdict(list)
        row = rows.start
        for form, site, sources, extra in nodes:
            level = 0
            for source in sources:
                if (above := levels.get(source, -1)) >= level:
                    level = above + 1
            parents[row] = sources
            results = [row]
            for offset in form.offsets[1:]:
                results.append(row + offset)
                parents[row + offset] = (row,)
            position, shape = (row, *sources[: len(form.sources)]), None
            if form.access is None:
                held = schedule.add(form.cost, sources, results)
            elif form.access is _BARRIER:
                held = self._barrier(row, *extra) if extra else schedule.begin_loop()
            else:
                core.site, core.api = site, form.api
                whole, use = extra, _use_of(form, extra)
                if form.access is _VEC_LOAD:
                    wanted = (max(table.get(r, 0) for r in results) for table in (needed, certain))
                    extra = _trimmed(core, form, whole, *wanted)
                access = Access(form.access, row, extra.register, form.api, site, extra.buffer)
                level, after = self.ordering.add(core, access, _touches(form, extra), level)
                held = schedule.add(form.cost, (*sources, *after), results, use)
                position += (extra.start,)
                shape = (extra.buffer, extra.length, extra.dims, extra.offsets is None)
            for result in results:
                levels[result] = level
            groups[level, form, site, site.callers, shape].append(_Run(position, extra, held))
            row += form.rows
        # The engine overlaps the lines, so each gets a share of the time by the work that it does.
        total = sum(run.held for runs in groups.values() for run in runs)
        scale = (schedule.end - began) / max(total, 1)
        return [
            _batch(file, key[1], key[2], runs, scale)
            for key in sorted(groups, key=lambda key: key[0])
            for runs in _evenly_spaced(groups[key])
        ]

    def _barrier(self, row: int, earlier: MemType, later: MemType) -> int:
        self.ordering.barrier(row, earlier, later)
        self.schedule.barrier(*([k in STORES for k in kinds_of(side)] for side in (earlier, later)))
        return 1


def _demand(
    nodes: Sequence[Node], row: int, masks: Mapping[int, bytes], kept: Sequence[int]
) -> tuple[dict[int, int], dict[int, int]]:
    """How far into each value a store may reach, and how far one surely does, in 256ths.

    A load always fills its register, and a kernel's last one usually runs past the data. Only the
    lanes that are used count as read.
    """
    needed: dict[int, int] = dict.fromkeys(kept, _ALL)
    certain: dict[int, int] = {}
    for form, _, sources, extra in reversed(nodes):
        row -= form.rows
        if form.access is _VEC_STORE:
            for source in sources[: len(form.sources)]:
                needed[source] = max(needed.get(source, 0), extra.extent)
                certain[source] = max(certain.get(source, 0), extra.extent)
            continue
        may = must = 0
        for offset in form.offsets:
            may = max(may, needed.get(row + offset, 0))
            must = max(must, certain.get(row + offset, 0))
        if not may:
            continue
        lane = _ALL // form.lanes if form.lanes else _ALL
        may, must = may + -may % lane, must + -must % lane
        if form.reach:
            needed[sources[0]] = max(needed.get(sources[0], 0), form.reach)
        for source in sources[1 if form.reach else form.masked :]:
            if may > needed.get(source, 0):
                needed[source] = may
        if form.masked:
            mask = masks.get(sources[-1])
            if mask is None:
                must = 0
            else:
                lane = _ALL // (form.lanes or form.sources[0].lanes)
                may, must = mask.rfind(1, 0, may) + 1, mask.rfind(1, 0, must) + 1
                may, must = may + -may % lane, must + -must % lane
            for source in sources[: form.masked]:
                if may > needed.get(source, 0):
                    needed[source] = may
                if must > certain.get(source, 0):
                    certain[source] = must
    return needed, certain


def _trimmed(core: Core, form: Form, place: Place, may: int, must: int) -> Place:
    """The part of a load that is used."""
    if place.dims or place.offsets is not None:
        return place
    if not form.in_order:
        may, must = may and _ALL, must and (_ALL if place.length == 1 else 1)
    size = form.element.itemsize
    length, surely = (-(-place.length * part // _ALL) for part in (may, must))
    if surely:
        check_bounds(core, place.buffer, place.start, place.start + surely * size)
    if length and not place.buffer.start <= place.start <= place.buffer.end - length * size:
        offsets = np.arange(length, dtype=np.int64) * size
        return place._replace(length=length, offsets=offsets.tobytes())
    return place if length == place.length else place._replace(length=length)


def _starts(place: Place) -> tuple[int, ...]:
    """The first byte of each run of elements, less what lies beyond the buffer."""
    if place.offsets is not None:
        offsets = np.frombuffer(place.offsets, np.int64)
        starts = offsets[offsets >= 0] + place.start
        return tuple(starts[(starts >= place.buffer.start) & (starts < place.buffer.end)].tolist())
    if place.dims:
        ((count, stride),) = place.dims
        return tuple([place.start + number * stride for number in range(count)])
    return (place.start,)


def _touches(form: Form, place: Place) -> tuple[tuple[int, int], ...]:
    elements = place.length if place.offsets is None else 1
    return touches_of(_starts(place), elements * form.element.itemsize)


_USES: dict[tuple[Any, ...], UbUse] = {}
_BANK_CYCLE = (REGISTER_SPEEDS.banks.block_mask + 1) * 32


def _use_of(form: Form, place: Place) -> UbUse:
    if form.cost.unit >= Unit.GATHER:
        return by_element(REGISTER_SPEEDS.banks, _starts(place))
    key = (form, place.start % _BANK_CYCLE, place.length, place.dims)
    use = _USES.get(key) if place.offsets is None else None
    if use is None:
        use = by_block(REGISTER_SPEEDS.banks, (block for block, _ in _touches(form, place)))
        if place.offsets is None:
            # A run of blocks never conflicts with itself: the form's rate covers its length.
            use = _USES[key] = use if place.dims else use._replace(passes=1)
    return use


def _evenly_spaced(runs: list[_Run]) -> Iterator[list[_Run]]:
    """Split `runs` where their rows or addresses stop rising by constant steps."""
    if len(runs) <= 1:
        yield runs
        return
    steps = np.diff(np.array([run.position for run in runs]), axis=0)
    rising = (steps.min(axis=1) >= 0).tolist()
    same = [False, *(steps[1:] == steps[:-1]).all(axis=1).tolist()]
    first = 0
    for number in range(len(steps)):
        if not (rising[number] and (number == first or same[number])):
            yield runs[first : number + 1]
            first = number + 1
    yield runs[first:]


def _batch(file: Buffer, form: Form, site: Site, runs: list[_Run], scale: float) -> Batch:
    count, first = len(runs), runs[0].position
    steps = [after - before for before, after in zip(first, runs[count > 1].position, strict=True)]
    held = sum(run.held for run in runs)
    ideal = count * form.cost.interval * form.cost.instructions
    conflict = "" if held == ideal else "write/write" if form.access in STORES else "read/read"
    lanes = count * form.results[0].lanes if form.results and form.access is None else 0
    lanes *= form.cost.unit is not Unit.MASK
    work = RegisterWork(held * scale, lanes, ideal / 2, (held - ideal) * scale, conflict)
    if form.access is _BARRIER or (form.access is not None and not runs[0].extra.length):
        return Batch(site, form.op if form.access is _BARRIER else _IDLE, (), (), ((),), work)

    def rows(row: int, step: int, operand: Any) -> Region:
        dims = ((count, step * REGISTER_BYTES),)
        return Region(file, row * REGISTER_BYTES, operand.dtype, operand.lanes, dims)

    writes = [
        rows(first[0] + offset, steps[0], result)
        for offset, result in zip(form.offsets, form.results, strict=True)
    ]
    reads = [rows(*each) for each in zip(first[1:], steps[1:], form.sources, strict=False)]
    op = form.op
    if form.access is not None:
        region = _in_ub(form, runs, steps[-1])
        (reads if form.access is _VEC_LOAD else writes).insert(0, region)
        if isinstance(region, _Overrun):
            op = _leaving_undefined(op)
    args = [] if form.immediate is None else [form.immediate([run.extra for run in runs])]
    return Batch(site, op, tuple(writes), tuple(reads), (*args, reads), work)


def _in_ub(form: Form, runs: list[_Run], step: int) -> Region:
    place: Place = runs[0].extra
    if place.offsets is None:
        dims = ((len(runs), step), *place.dims)
        return Region(place.buffer, place.start, form.element, place.length, dims)
    offsets = np.frombuffer(b"".join(run.extra.offsets for run in runs), np.int64)
    offsets = offsets.reshape(len(runs), -1)
    starts = offsets + np.array([run.extra.start for run in runs])[:, None]
    if form.access is _VEC_LOAD and not form.sources:
        return _Overrun(place.buffer, starts, form.element)
    return ScatteredRegion(place.buffer, starts, form.element, offsets >= 0)
